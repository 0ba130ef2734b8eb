"""A Streamlit server on loopback, and a Playwright driver for the app."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import ROOT

# The limit of every wait. Each returns as soon as its condition holds, so only a failing test takes this long.
TIMEOUT_SECONDS = 180
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))
_POLL_INTERVAL_SECONDS = 0.05
_PROTOCOL = {
    "rerunScriptField": BackMsg.RERUN_SCRIPT_FIELD_NUMBER,
    "newSessionField": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
    "scriptFinishedField": ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
    "finishedEarlyStatus": ForwardMsg.FINISHED_EARLY_FOR_RERUN,
}
_IDLE_TRACKER = Path(__file__).with_name("idle.js").read_text(encoding="utf-8")
_FIND_HORIZONTAL_OVERFLOW = """() => [...document.querySelectorAll("body *")]
  .filter((node) => node.scrollWidth > node.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(node).overflowX))
  .filter((node) => !node.closest("[data-testid=stDataFrame], [data-testid=stTable]"))
  .map((node) => node.outerHTML.slice(0, 200))"""
_PUSH_HISTORY_ENTRY = """url => {
  history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}"""
# A poll can miss a fold during playback, but a MutationObserver is called for every one.
PAUSE_AT_FOLD = """(player, foldNumber) => {
  const label = player.querySelector(".fold");
  new MutationObserver((_, observer) => {
    if (!label.textContent.startsWith(`Forecast ${foldNumber} of`)) return;
    observer.disconnect();
    [...player.querySelectorAll("button")].find((button) => button.textContent === "Pause").click();
  }).observe(label, { childList: true });
}"""

expect.set_options(timeout=1_000 * TIMEOUT_SECONDS)


def find_executable(*names):
    """Return the first of `names` on PATH. If there is none, skip, or fail if HINDCAST_TEST_EVERYTHING is set."""
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("HINDCAST_TEST_EVERYTHING") else pytest.skip)(f"{names[0]} is not installed")
    return path


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_responding(url, process):
    """Poll `url` until it returns a success status. Fail if `process`, which serves it, exits."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        with suppress(OSError), urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS):
            return
        assert process.poll() is None, f"{process.args} exited with code {process.returncode}"
        assert time.monotonic() < deadline, f"{url} did not respond within {TIMEOUT_SECONDS} s"
        time.sleep(_POLL_INTERVAL_SECONDS)


@contextmanager
def run_server(data_directory, command=STREAMLIT_COMMAND, port=None, base_path="", **environment):
    """Yield the URL of a new server. Fail if its log contains a traceback."""
    port, log_path = port or find_free_port(), data_directory / "server.log"
    options = ["--server.port", str(port), "--server.headless", "true", "--server.baseUrlPath", base_path]
    environment = os.environ | {"HINDCAST_DATA": str(data_directory), "NO_COLOR": "1"} | environment
    with log_path.open("w") as log:
        process = subprocess.Popen([*command, *options], cwd=data_directory, env=environment, stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{port}/{base_path}".rstrip("/")
        wait_until_responding(f"{url}/_stcore/health", process)
        yield url
    except Exception as error:
        error.add_note(f"Server log:\n{log_path.read_text()}")
        raise
    finally:
        process.kill()
        process.wait()
        assert "Traceback" not in log_path.read_text(), log_path.read_text()


class AppDriver:
    """Drives the app at `url` in a new tab of `context`. Each action returns when the app is idle again."""

    def __init__(self, context, url):
        self.page, self.url = context.new_page(), url
        self.errors, self.sent_messages, self.received_count = [], [], 0
        self.page.set_default_timeout(1_000 * TIMEOUT_SECONDS)
        self.page.add_init_script(f"({_IDLE_TRACKER})({json.dumps(_PROTOCOL)})")
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", self._record_request)
        self.page.on("websocket", self._record_messages)

    def _record_messages(self, websocket):
        websocket.on("framesent", lambda frame: self.sent_messages.append(frame))
        websocket.on("framereceived", lambda frame: setattr(self, "received_count", self.received_count + 1))

    def _record_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.errors.append(f"external request to {request.url}")

    def open_path(self, path=""):
        """Load `path` as a new document, which starts a new server session."""
        self.page.goto(f"{self.url}/{path}")
        self.wait_until_idle()
        return self.page

    def navigate_to_path(self, path):
        """Show `path` in the current session, as the browser's Forward button does."""
        self.page.evaluate(_PUSH_HISTORY_ENTRY, f"{self.url}/{path}")
        self.wait_until_idle()

    def wait_until_idle(self):
        """Wait until every requested script run has finished and is rendered. Fail if it raised an exception."""
        try:
            self.page.wait_for_function("waitUntilIdle()")
        except PlaywrightTimeoutError:
            pytest.fail(f"The app is busy after {TIMEOUT_SECONDS} s: {self.page.evaluate('getBusyReason()')}")
        assert self.page.evaluate("document.querySelector('[data-testid=stException]')?.innerText") is None

    def go_to_page(self, title):
        heading = self.page.locator("h1").first.inner_text()
        self.page.get_by_test_id("stTopNavLink").get_by_text(title, exact=True).first.click()
        self.wait_until_idle()
        expect(self.page.locator("h1").first).not_to_have_text(heading)

    def upload_file(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.locator("input[type=file]").first.set_input_files(file)
        self.expect_text(f"Your file: {name}")

    def fill_input(self, label, value):
        field = self.page.get_by_label(label, exact=True)
        field.fill(str(value))
        field.press("Enter")
        self.wait_until_idle()

    def select_option(self, label, option):
        combobox = self.page.get_by_role("combobox", name=label)
        # Scrolling closes the listbox, so expanders must finish opening, and the page scrolling, before the click.
        self.wait_until_idle()
        combobox.scroll_into_view_if_needed()
        self.wait_until_idle()
        combobox.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.wait_until_idle()

    def search_option(self, label, text):
        """Type `text` into the combobox `label`, and select the first option that contains it."""
        self.page.get_by_role("combobox", name=label).fill(text)
        self.wait_until_idle()
        self.page.get_by_role("option", name=text).first.click()
        self.wait_until_idle()

    def click_button(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.wait_until_idle()

    def press_key(self, key):
        self.page.keyboard.press(key)
        self.wait_until_idle()

    def download_file(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).click()
        content = download.value.path().read_bytes()
        self.wait_until_idle()
        return content

    def reload(self):
        self.page.reload()
        self.wait_until_idle()

    @property
    def query_params(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def find_horizontal_overflow(self):
        """Return the HTML of the elements that scroll horizontally, except data tables."""
        return self.page.evaluate(_FIND_HORIZONTAL_OVERFLOW)

    def expect_text(self, text):
        """Assert that the page contains `text` once the app is idle."""
        self.wait_until_idle()
        expect(self.page.locator("body")).to_contain_text(text)
        # A run can start after the first wait, as an upload's does, and renders `text` before it writes the URL.
        self.wait_until_idle()

    def expect_progress_text(self, text):
        """Assert that `text` appears, without waiting for the script to finish."""
        expect(self.page.locator("body")).to_contain_text(text)


def play_until_fold(page, fold_number):
    """Click Play, and assert that playback reaches `fold_number` and that Pause stops it there."""
    player = page.locator(".player")
    player.evaluate(PAUSE_AT_FOLD, fold_number)
    player.get_by_role("button", name="Play").click()
    expect(player.locator(".fold")).to_contain_text(f"Forecast {fold_number} of")
    expect(player.get_by_role("button", name="Play")).to_be_visible()


def create_share_link(app):
    """Return the relative URL and the deletion key of a new share link."""
    code_blocks = app.page.get_by_role("dialog").locator("code:not([data-testid=stExpander] *)")
    initial_count = code_blocks.count()
    app.click_button("Make a link")
    expect(code_blocks).to_have_count(initial_count + 2)
    link = urlsplit(code_blocks.nth(0).inner_text())
    return f"{link.path[1:]}?{link.query}", code_blocks.nth(1).inner_text()
