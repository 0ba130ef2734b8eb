"""Record walk-forward.gif and forecast.png from a running app: python docs/animation.py http://127.0.0.1:8501"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

OUTPUT_DIRECTORY = Path(__file__).parent
FRAME_COUNT = 21
FRAME_DURATION_MS = 800
TIMEOUT_MS = 180_000
IS_RENDERED = """() => document.querySelector("[data-test-script-state=notRunning]")
  && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
  && document.getAnimations().every((animation) => animation.playState !== "running")"""


def wait_until_rendered(page: Page) -> None:
    page.wait_for_function(IS_RENDERED)
    # The charts draw in the next animation frame.
    page.evaluate("new Promise(requestAnimationFrame)")


def record_walk_forward(page: Page, url: str) -> None:
    page.goto(f"{url}/walk-forward?sample=footfall")
    frames = []
    for _ in range(FRAME_COUNT):
        page.get_by_role("button", name="Step forward").click()
        wait_until_rendered(page)
        frames.append(Image.open(io.BytesIO(page.locator(".player").screenshot())).convert("RGB"))
    output_path = OUTPUT_DIRECTORY / "walk-forward.gif"
    frames[0].save(output_path, save_all=True, append_images=frames[1:], duration=FRAME_DURATION_MS, loop=0)


def capture_forecast(page: Page, url: str) -> None:
    page.goto(f"{url}/forecast?sample=footfall&horizon=91&v=3")
    page.get_by_text("Its 80% range held").wait_for()
    wait_until_rendered(page)
    page.screenshot(path=OUTPUT_DIRECTORY / "forecast.png", clip={"x": 0, "y": 0, "width": 1366, "height": 700})


def main(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 800}, reduced_motion="reduce")
        page.set_default_timeout(TIMEOUT_MS)
        record_walk_forward(page, url)
        capture_forecast(page, url)


if __name__ == "__main__":
    main(sys.argv[1])
