"""A session persists across a reload, a server restart and a disconnect, and is private to its tab."""

import io
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import numpy as np
import pandas as pd
import pytest
from cryptography.fernet import Fernet
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

from tests.browser.driver import (
    AppDriver,
    create_share_link,
    find_executable,
    find_free_port,
    run_server,
    wait_until_responding,
)
from tests.support import ROOT, make_seasonal_values

DAYS = pd.date_range("2024-01-01", periods=300)
BIKES = pd.DataFrame(
    {"day": DAYS, "casual": make_seasonal_values(300, 1).round(), "cnt": 9 * make_seasonal_values(300).round()}
).to_csv(index=False)
FAST_MODELS_QUERY = "?models=linear,theta&v=2"
READ_STORED_FILES = """async () => {
  const toPromise = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const files = (await toPromise(indexedDB.open("hindcast"))).transaction("files").objectStore("files");
  return Promise.all((await toPromise(files.getAll())).map((blob) => blob.text()));
}"""


def start_session(app):
    app.open_path(FAST_MODELS_QUERY)
    app.upload_file("bikes.csv", BIKES)
    app.select_option("Column to forecast", "casual")
    app.go_to_page("Folds")
    app.fill_input("Folds", 4)
    return app.page


def assert_session_restored(app):
    app.expect_text("Your file: bikes.csv, casual")
    app.expect_text("Over 4 folds")
    table = pd.read_csv(io.BytesIO(app.download_file("Forecasts as CSV")))
    assert (set(table["unique_id"]), table["cutoff"].nunique()) == ({"casual"}, 4)


def expect_app_root(app):
    return expect(app.page.get_by_test_id("stApp"))


def test_session_survives_reload_and_is_private_to_its_tab(app):
    page = start_session(app)
    other_tab = AppDriver(page.context, app.url)
    other_tab.open_path(f"folds?{page.url.partition('?')[2]}")
    other_tab.expect_text("Now add the file")
    other_tab.upload_file("nothing.csv", "\n")
    other_tab.go_to_page("Data")
    other_tab.upload_file("renamed.csv", BIKES)
    other_tab.expect_text("Your file: renamed.csv, casual")
    assert other_tab.query_params["folds"] == "4"

    app.click_button("Share")
    page.get_by_label("A note for the reader").fill("Mind the spring")
    assert b"Mind the spring" in app.download_file("The report as one HTML file")
    app.reload()
    assert_session_restored(app)
    app.click_button("Share")
    expect(page.get_by_label("A note for the reader")).to_have_value("Mind the spring")
    app.press_key("Escape")
    app.click_button("Undo")
    assert app.query_params["folds"] != "4"
    app.click_button("Redo")
    app.expect_text("Over 4 folds")

    assert [text for text in page.evaluate(READ_STORED_FILES) if not re.fullmatch(r"gAAAA[\w=-]+", text)] == []
    # Simulate reopening a closed tab two minutes later: the browser restores its sessionStorage.
    stored, url = page.evaluate("JSON.parse(sessionStorage.hindcast)"), page.url
    page.close()
    reopened_tab = AppDriver(page.context, app.url)
    reopened_tab.page.goto(f"{app.url}/_stcore/health")
    reopened_tab.page.evaluate(
        "stored => sessionStorage.hindcast = JSON.stringify({...stored, left: Date.now() - 12e4})", stored
    )
    reopened_tab.open_path(url.removeprefix(f"{app.url}/"))
    reopened_tab.expect_text("Now add the file")


def test_link_in_same_tab_overrides_session_and_can_be_undone(app):
    start_session(app)
    app.open_path("folds?sample=co2&folds=2&v=2")
    app.expect_text("Over 2 folds")
    app.click_button("Undo")
    assert_session_restored(app)


def test_session_survives_reload_while_the_server_is_down(create_app, tmp_path):
    port = find_free_port()
    with run_server(tmp_path, port=port) as url:
        page = start_session(app := create_app(url))
    with pytest.raises(PlaywrightError, match="ERR_CONNECTION_REFUSED"):
        page.reload()
    with run_server(tmp_path, port=port):
        app.reload()
        assert_session_restored(app)


def test_session_survives_server_restart_without_server_storage(create_app, tmp_path):
    port = find_free_port()
    with run_server(tmp_path, port=port) as url:
        start_session(app := create_app(url))
    expect_app_root(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    shutil.rmtree(tmp_path / "session-keys")  # as on a host with an ephemeral disk
    with run_server(tmp_path, port=port):
        expect_app_root(app).to_have_attribute("data-test-connection-state", "CONNECTED")
        app.wait_until_idle()
        assert_session_restored(app)
        app.go_to_page("Features")
        app.expect_text("Over 4 folds")
        app.reload()
        app.expect_text("Your file: bikes.csv, casual")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["server.log", "session-keys"]
    assert {file.stat().st_size for file in (tmp_path / "session-keys").iterdir()} == {len(Fernet.generate_key())}


@contextmanager
def run_nginx(directory, port, upstream_port):
    """Run nginx with the location block from docs/hosting.md."""
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1]
    paths = "".join(f"{kind}_temp_path {directory};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen 127.0.0.1:{port}; {block.replace('8501', str(upstream_port))} }}"
    config = (
        f"daemon off; master_process off; pid {directory}/pid; events {{}} http {{ access_log off; {paths} {server} }}"
    )
    (directory / "nginx.conf").write_text(config)
    process = subprocess.Popen(
        [find_executable("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", directory / "nginx.conf"]
    )
    try:
        wait_until_responding(f"http://127.0.0.1:{port}/hindcast/_stcore/health", process)
        yield
    finally:
        process.terminate()
        process.wait()


def test_session_survives_proxy_disconnect_and_share_link_expires(create_app, tmp_path):
    port, upstream_port = find_free_port(), find_free_port()
    url = f"http://127.0.0.1:{port}/hindcast"
    # With a TTL of 0 the server discards the session on disconnect, so the tab has to restore it.
    with run_server(tmp_path, port=upstream_port, base_path="hindcast", STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="0"):
        with run_nginx(tmp_path, port, upstream_port):
            start_session(author := create_app(url))
        expect_app_root(author).not_to_have_attribute("data-test-connection-state", "CONNECTED")
        with run_nginx(tmp_path, port, upstream_port):
            expect_app_root(author).to_have_attribute("data-test-connection-state", "CONNECTED")
            author.wait_until_idle()
            assert_session_restored(author)
            author.click_button("Share")
            author.select_option("Expires", "After a day")
            link = create_share_link(author)[0].removeprefix("hindcast/")
            author.expect_text("It expires on")
            reader = create_app(url)
            reader.open_path(link)
            reader.expect_text("Forecasts of “casual”")
            with closing(sqlite3.connect(tmp_path / "snapshots.sqlite", isolation_level=None)) as store:
                store.execute("UPDATE snapshots SET expires = expires - 86400")
            reader.reload()
            reader.expect_text("No report here")
            author.press_key("Escape")
            author.click_button("Share")
            expect(author.page.get_by_role("dialog").locator("code")).to_have_count(0)


def test_file_larger_than_one_message_is_restored(app, tmp_path):
    noise = np.random.default_rng(0).bytes(21_000_000).hex()
    cells = [noise[start : start + 70_000] for start in range(0, len(noise), 70_000)]
    table = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=600), "sales": make_seasonal_values(600), "note": cells}
    )
    table.to_csv(tmp_path / "large.csv", index=False)
    app.open_path(FAST_MODELS_QUERY).locator("input[type=file]").first.set_input_files(tmp_path / "large.csv")
    app.expect_text("600 values")
    app.reload()
    app.expect_text("600 values")
