"""Latency of the app in Chromium, compared with a baseline Streamlit page that plots the same series."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from tests.browser.driver import AppDriver, run_server

from .environment import BENCHMARKS_DIRECTORY, ROOT
from .inputs import generate_series_csv

BASELINE_COMMAND = [
    *(sys.executable, "-m", "streamlit", "run", str(BENCHMARKS_DIRECTORY / "baseline_page.py")),
    *("--server.address", "127.0.0.1", "--server.fileWatcherType", "none", "--browser.gatherUsageStats", "false"),
]
PAGES = ("Split", "Folds", "Features", "Walk-forward", "Compare", "Forecast", "Data")
# `window.repaintLatency` resolves to the milliseconds from a click until the script ends and `selectors` are repainted.
REPAINT_LATENCY_SCRIPT = """selectors => {
  const texts = () => selectors.map((selector) => document.querySelector(selector)?.textContent);
  const before = texts();
  let startTime;
  addEventListener("pointerup", () => (startTime = performance.now()), { capture: true, once: true });
  window.repaintLatency = new Promise((resolve, reject) => {
    setTimeout(() => reject(`no change in ${selectors}`), 10000);
    const finished = () => document.querySelector("[data-test-script-state=notRunning]");
    const check = () => finished() && texts().every((text, index) => text && text !== before[index])
      ? requestAnimationFrame(() => resolve(performance.now() - startTime)) : requestAnimationFrame(check);
    check();
  });
}"""
FIRST_ROW_LATENCY_SCRIPT = """() => {
  let startTime;
  addEventListener("pointerup", () => (startTime = performance.now()), { capture: true, once: true });
  window.repaintLatency = new Promise((resolve) => {
    const check = () => document.querySelector("[data-testid=stDataFrame] canvas")
      ? requestAnimationFrame(() => resolve(performance.now() - startTime)) : requestAnimationFrame(check);
    check();
  });
}"""
FRAME_INTERVALS_SCRIPT = """async () => {
  const times = [];
  while (times.length < 180) times.push(await new Promise(requestAnimationFrame));
  return times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b);
}"""


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def create_driver(browser: Browser, url: str) -> AppDriver:
    return AppDriver(browser.new_context(viewport={"width": 1366, "height": 900}), url)


def measure_latency(page: Page, selectors: list[str], actions: list[Callable[[], None]]) -> float:
    durations = []
    for action in actions:
        page.wait_for_timeout(700)
        page.evaluate(REPAINT_LATENCY_SCRIPT, selectors)
        action()
        durations.append(page.evaluate("window.repaintLatency"))
    return median(durations)


def benchmark_interactions(browser: Browser, directory: Path, length: int, unit: str) -> None:
    input_path = directory / "series.csv"
    input_path.write_text(generate_series_csv(length, unit))
    with run_server(directory, BASELINE_COMMAND, SERIES=str(input_path)) as url:
        page = create_driver(browser, url).page
        page.goto(url)
        page.locator(".gtitle").wait_for()
        track = page.get_by_test_id("stSlider").bounding_box()

        def make_click_action(fraction: float, box: dict = track) -> Callable[[], None]:
            return lambda: page.mouse.click(box["x"] + fraction * box["width"], box["y"] + 0.7 * box["height"])

        fractions = [0.6 + 0.03 * step for step in range(7)]
        baseline_latency = measure_latency(page, [".gtitle"], [make_click_action(fraction) for fraction in fractions])
        page.context.close()
    with run_server(directory) as url:
        driver = create_driver(browser, url)
        page = driver.open_path()
        driver.upload_file("series.csv", input_path.read_bytes())
        driver.go_to_page("Split")
        cutoff_latency = measure_latency(
            page,
            ["h5"],
            [make_click_action(fraction, page.locator("svg.chart").bounding_box()) for fraction in fractions],
        )
        driver.go_to_page("Features")
        names = ("3", "Median", "Sum", "4", "Trend", "Min", "Season")
        toggles = [page.get_by_role("button", name=name, exact=True).first.click for name in names]
        toggle_latency = measure_latency(page, ["[data-testid=stMetric]"], toggles)
        driver.go_to_page("Forecast")
        horizon_latency = measure_latency(page, ["h5"], [page.get_by_test_id("stNumberInputStepUp").first.click] * 7)
        link, first_row_latencies = page.get_by_test_id("stTopNavLink").get_by_text("Compare").first, []
        for _ in range(5):
            # Change the horizon to invalidate the cache.
            driver.go_to_page("Split")
            page.get_by_test_id("stNumberInputStepUp").first.click()
            driver.wait_until_idle()
            page.evaluate(FIRST_ROW_LATENCY_SCRIPT)
            link.click()
            first_row_latencies.append(page.evaluate("window.repaintLatency"))
            driver.wait_until_idle()
        page.context.close()
    latencies = (cutoff_latency, toggle_latency, horizon_latency, median(first_row_latencies))
    cells = (f"{duration:.0f} ({duration / baseline_latency:.1f}x)" for duration in latencies)
    print(f"| {length:,} | {baseline_latency:.0f} | {' | '.join(cells)} |", flush=True)


def measure_startup(browser: Browser, directory: Path, **server_options: object) -> float:
    durations = []
    for _ in range(3):
        start_time = time.perf_counter()
        with run_server(directory, **server_options) as url:
            page = create_driver(browser, url).page
            page.goto(url)
            page.locator(".js-line").first.wait_for(state="attached")
            durations.append(time.perf_counter() - start_time)
            page.context.close()
    return median(durations)


def benchmark_pages(browser: Browser, directory: Path, length: int) -> None:
    with run_server(directory) as url:
        driver, message_sizes = create_driver(browser, url), []
        driver.page.on(
            "websocket", lambda websocket: websocket.on("framereceived", lambda frame: message_sizes.append(len(frame)))
        )
        page, input_path = driver.open_path(), directory / "series.csv"
        input_path.write_text(generate_series_csv(length, "hour"))
        start_time = time.perf_counter()
        page.locator("input[type=file]").first.set_input_files(input_path)
        driver.expect_text(f"{length:,} values")
        driver.wait_until_idle()
        seconds = [time.perf_counter() - start_time]
        for title in PAGES:
            start_time = time.perf_counter()
            driver.go_to_page(title)
            seconds.append(time.perf_counter() - start_time)
            assert not page.get_by_test_id("stAlertContentError").count(), title
            if title == "Walk-forward":
                message_count = len(driver.sent_messages) + driver.received_count
                page.get_by_role("button", name="Play").click()
                frame_intervals = page.evaluate(FRAME_INTERVALS_SCRIPT)
                message_count = len(driver.sent_messages) + driver.received_count - message_count
        cells = [f"{length:,}", *(f"{duration:.1f}" for duration in seconds[:-1]), f"{max(message_sizes) / 1e3:.0f}"]
        print(
            f"| {' | '.join(cells)} | {frame_intervals[len(frame_intervals) * 95 // 100]:.0f} | {message_count} |",
            flush=True,
        )
        page.context.close()


def main() -> None:
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        actions = "Releasing the cutoff | Toggling a feature | A new horizon on Forecast | First row of Compare"
        print(f"| Points | Baseline page, ms | {actions} |")
        print("|---" * 6 + "|")
        for length, unit in ((144, "month"), (3_650, "day"), (17_000, "hour")):
            benchmark_interactions(browser, directory, length, unit)
        baseline_seconds = measure_startup(
            browser, directory, command=BASELINE_COMMAND, SERIES=str(ROOT / "data" / "temperatures.csv")
        )
        app_seconds = measure_startup(browser, directory)
        print(
            f"\nServer start to first chart: {app_seconds:.1f} s, and {baseline_seconds:.1f} s for the baseline page "
            f"({app_seconds / baseline_seconds:.1f}x).\n"
        )
        metrics = "Largest message, kB | Frame interval (p95), ms | Messages during playback"
        print(f"| Points | Upload | {' | '.join(PAGES[:-1])} | {metrics} |")
        print("|---" * (len(PAGES) + 4) + "|")
        for length in (17_000, 100_000, 1_000_000):
            benchmark_pages(browser, directory, length)


if __name__ == "__main__":
    main()
