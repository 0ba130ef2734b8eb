"""What a session leaves on disk: in Chromium's profile after it quits, and in the server's temporary files."""

import hashlib
import re
import sys
import time
from urllib.parse import urlsplit

import pandas as pd
import pytest
from cryptography.fernet import Fernet, InvalidToken

from core.session.keyring import Keyring
from tests.browser.conftest import CHROMIUM_ARGS
from tests.browser.driver import TIMEOUT_SECONDS, AppDriver, create_share_link, find_executable, run_server
from tests.browser.pool import DESKTOP_VIEWPORT
from tests.support import ROOT, make_seasonal_values

FILE_NAME, CELL, PASTED_CELL, NOTE = "Zq7payroll.csv", "73519.8642", "86420.9753", "Xk4confidential"
TABLE = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100), "sales": make_seasonal_values(100)})
TABLE.loc[70:80, "sales"] = float(CELL)
FERNET_KEY_PATTERN = re.compile(rb"[\w-]{43}=")
ADD_FORM_CONTROL = """value => {
  const select = document.body.appendChild(document.createElement("select"));
  select.append(new Option(""), new Option(value));
  select.value = value;
}"""
LOG_SPOOLED_FILES = """
import tempfile
from streamlit.web.cli import main

rollover = tempfile.SpooledTemporaryFile.rollover
tempfile.SpooledTemporaryFile.rollover = lambda file: print("spooled to disk", flush=True) or rollover(file)
main()
"""


def read_files(directory):
    """Return the content of each file. Without its null bytes, UTF-16 text matches ASCII."""
    contents = {}
    for path in directory.rglob("*"):
        if path.is_file():
            contents[str(path.relative_to(directory))] = path.read_bytes().replace(b"\0", b"")
    return contents


def find_text(directory, text):
    return [name for name, content in read_files(directory).items() if text.encode() in content]


def wait_until_form_state_is_saved(page, profile_directory, marker):
    """Chromium saves form state after a delay. The marker is in a `select`, whose autocomplete the app leaves on."""
    page.evaluate(ADD_FORM_CONTROL, marker)
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not find_text(profile_directory / "Default" / "Sessions", marker):
        assert time.monotonic() < deadline, f"Chromium did not save the form state within {TIMEOUT_SECONDS} s"
        page.wait_for_timeout(200)


def test_the_profile_holds_no_plaintext_and_no_key(driver_pool, server_url, server_directory, tmp_path):
    profile_directory, upload_path = tmp_path / "profile", tmp_path / FILE_NAME
    upload_path.write_text(TABLE.to_csv(index=False))
    # The headless shell has no history and no session restore, so this needs the full browser.
    with driver_pool.browser_type.launch_persistent_context(
        profile_directory, executable_path=find_executable("chromium"), args=CHROMIUM_ARGS, viewport=DESKTOP_VIEWPORT
    ) as context:
        app = AppDriver(context, server_url)
        page = app.open_path("?models=drift&v=3")
        app.click_button("Paste cells")
        page.get_by_label("Cells copied from a spreadsheet").fill(f"Year\tSum\n2020\t5\n2021\t{PASTED_CELL}\n2022\t7")
        wait_until_form_state_is_saved(page, profile_directory, "first-marker")
        app.click_button("Read them")
        page.locator("input[type=file]").first.set_input_files(upload_path)
        app.expect_text(f"Your file: {FILE_NAME}")
        app.go_to_page("Folds")
        with page.expect_download() as download:
            assert CELL.encode() in app.download_file("Forecasts as CSV")
        app.click_button("Share")
        page.get_by_label("A note for the reader").fill(NOTE)
        link, deletion_key = create_share_link(app)
        wait_until_form_state_is_saved(page, profile_directory, "second-marker")
        app.reload()
        app.expect_text(f"Your file: {FILE_NAME}")
        record = page.evaluate("JSON.parse(sessionStorage.hindcast)")
        download_url_path = urlsplit(download.value.url).path

    digest = hashlib.sha256(upload_path.read_bytes()).hexdigest()
    secrets = (FILE_NAME, digest, CELL, PASTED_CELL, NOTE, deletion_key, link.partition("id=")[2])
    assert {text: paths for text in secrets if (paths := find_text(profile_directory, text))} == {}
    assert find_text(profile_directory / "Default" / "Cache", download_url_path) == []  # the cache compresses bodies

    # The ciphertexts are there, and the server's keys decrypt them, but no key in the profile does.
    assert find_text(profile_directory, record["id"])
    files = read_files(profile_directory)
    tokens = [content for name, content in files.items() if "IndexedDB" in name and content.startswith(b"gAAAA")]
    tab_key = Keyring(server_directory / "session-keys").unwrap_key(record["wrappedKey"])
    assert len([Fernet(tab_key).decrypt(token) for token in tokens]) == 2
    for key in {key for content in files.values() for key in FERNET_KEY_PATTERN.findall(content)}:
        for token in (*tokens, record["wrappedKey"], record["visit"]["text"]):
            with pytest.raises(InvalidToken):
                Fernet(key).decrypt(token)


def test_a_large_upload_is_not_spooled_to_disk(create_app, tmp_path):
    with run_server(tmp_path, (sys.executable, "-c", LOG_SPOOLED_FILES, "run", str(ROOT / "app.py"))) as url:
        app = create_app(url)
        app.open_path("?models=drift&v=3")
        app.upload_file("large.csv", TABLE.assign(note="x" * 20_000).to_csv(index=False))
    assert "spooled to disk" not in (tmp_path / "server.log").read_text()
