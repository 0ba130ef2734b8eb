"""Playwright cannot drive the stock Firefox, so this uses Mozilla's own client."""

import gc

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import MarionetteException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.driver import PAUSE_AT_FOLD, TIMEOUT_SECONDS, find_executable, find_free_port
from tests.browser.test_backtest_workflow import SALES

GET_IDLE_TEXT = """
const shadows = [...document.querySelectorAll("*")].map((node) => node.shadowRoot?.querySelector("#root")?.textContent);
const idle = document.querySelector("[data-test-script-state=notRunning]");
return idle ? [document.body.innerText, ...shadows].join(" ") : "";
"""
QUERY_SHADOW_ROOTS = """
return [...document.querySelectorAll("*")].map((node) => node.shadowRoot?.querySelector(arguments[0])).find(Boolean);
"""


@pytest.fixture
def firefox(tmp_path):
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    options = {"headless": True, "port": find_free_port(), "gecko_log": str(tmp_path / "log"), "prefs": preferences}
    options["startup_timeout"] = TIMEOUT_SECONDS
    browser = Marionette(bin=find_executable("firefox-esr", "firefox"), **options)
    try:
        browser.start_session({"strictFileInteractability": False})
        browser.set_window_rect(width=1366, height=900)
        yield browser
    finally:
        browser.cleanup()
        gc.collect()  # Marionette deletes its profiles in a finalizer, which fails at interpreter exit.


def test_backtest_workflow_in_firefox(firefox, server_url, tmp_path):
    def wait_until(condition, message=""):
        # A Wait's deadline is set when it is constructed, so each condition needs a new one.
        wait = Wait(firefox, TIMEOUT_SECONDS, 0.1, ignored_exceptions=MarionetteException)
        return wait.until(condition, message=message)

    def expect_text(text):
        wait_until(lambda _: text in firefox.execute_script(GET_IDLE_TEXT), message=f"no {text}")

    def click_element(label):
        xpath = f"//*[self::button or self::a][.//*[text()='{label}']]"
        wait_until(lambda _: firefox.find_element(By.XPATH, xpath).click() or True, message=f"no {label}")

    def find_in_shadow_dom(selector):
        return wait_until(lambda _: firefox.execute_script(QUERY_SHADOW_ROOTS, [selector]))

    (tmp_path / "sales.csv").write_text(SALES)
    firefox.navigate(server_url)
    wait_until(lambda _: firefox.find_element(By.CSS_SELECTOR, "input[type=file]")).send_keys(
        str(tmp_path / "sales.csv")
    )
    expect_text("500 values, every day")
    click_element("Split")
    expect_text("tested on the 100 values")
    find_in_shadow_dom("input[aria-label=Cutoff]").send_keys(Keys.ARROW_LEFT)
    expect_text("tested on the 101 values")
    wait_until(lambda _: "test=101&" in firefox.get_url(), message="no test=101 in the URL")
    firefox.refresh()
    expect_text("tested on the 101 values")
    click_element("Features")
    expect_text("What earns its place")
    click_element("14")
    expect_text("from adding “14 days ago”")
    click_element("Walk-forward")
    expect_text("Next: compare models")
    firefox.execute_script(f"({PAUSE_AT_FOLD})(...arguments)", [find_in_shadow_dom(".player"), 3], sandbox=None)
    find_in_shadow_dom(".play").click()
    expect_text("Forecast 3 of")
    click_element("Forecasts as CSV")
    wait_until(lambda _: [file for file in tmp_path.glob("forecasts.csv") if file.read_text().count("\n") == 102])
