"""Load test on a loopback server. Clients use Streamlit's WebSocket protocol, as 30 browsers would measure Chromium."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from tests.browser.driver import run_server

from .browser import create_driver, launch_chromium
from .environment import ROOT
from .inputs import generate_series_csv

SESSION_COUNT = 30
UPLOAD_COUNT = 300
CACHE_MB = 100
SLOW_QUERY = 'sample=demand&models=["arima:4,1,4,2,1,2"]&stride=1&folds=1000&v=1'
# Starts the app and logs a line for each forecaster call of the predict stage.
INSTRUMENTED_APP_SCRIPT = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from core import cli
from core.pipeline import predict
predict_chunk = predict.predict_chunk
predict.predict_chunk = lambda *arguments: print("MODEL RUN", flush=True) or predict_chunk(*arguments)
cli.main(sys.argv[1:])
"""
LESSON_LINK, REPORT_LINK = ("learn", "lesson=walk-forward"), ("report", "id=version-1")


async def open_page(url: str, page: str, query: str) -> float:
    """Return the seconds until the script finishes. Assert that the page shows no error."""
    start_time, request = time.perf_counter(), BackMsg()
    request.rerun_script.page_name, request.rerun_script.query_string = page, query
    async with connect(f"ws{url[4:]}/_stcore/stream", max_size=None, open_timeout=60, proxy=None) as websocket:
        await websocket.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(await websocket.recv())).HasField("script_finished"):
            assert message.delta.new_element.WhichOneof("type") not in ("exception", "alert"), message
    return time.perf_counter() - start_time


async def benchmark_concurrent_sessions(url: str, log_path: Path) -> None:
    seconds = await asyncio.gather(*(open_page(url, *link) for link in (LESSON_LINK, REPORT_LINK) * SESSION_COUNT))
    print(
        f"{SESSION_COUNT} sessions each opened a lesson and a report at once, with no errors: median "
        f"{median(seconds):.1f} s, slowest {max(seconds):.1f} s, {log_path.read_text().count('MODEL RUN')} model runs."
    )


async def benchmark_contention(url: str) -> None:
    async def measure_median_latency(first_size: int) -> float:
        return median([await open_page(url, "folds", f"test={size}&v=1") for size in range(first_size, first_size + 9)])

    idle_seconds = await measure_median_latency(100)
    slow_request = asyncio.create_task(open_page(url, "compare", SLOW_QUERY))
    await asyncio.sleep(4)
    loaded_seconds = await measure_median_latency(200)
    assert not slow_request.done()
    slow_request.cancel()
    print(
        f"Folds at a new cutoff takes {idle_seconds * 1e3:.0f} ms on an idle server, "
        f"and {loaded_seconds * 1e3:.0f} ms during a long ARIMA run."
    )


def benchmark_upload_memory(directory: Path) -> None:
    with run_server(directory, HINDCAST_CACHE_MB=str(CACHE_MB)) as url, launch_chromium() as browser:
        server = next(child for child in psutil.Process().children() if "streamlit" in child.cmdline())
        memory_samples = []
        for index in range(UPLOAD_COUNT):
            if index % 25 == 0:
                driver = create_driver(browser, url)
                driver.open_path()
            upload = {
                "name": f"{index}.csv",
                "mimeType": "text/csv",
                "buffer": generate_series_csv(30_000 + index, "hour").encode(),
            }
            driver.page.locator("input[type=file]").first.set_input_files(upload)
            driver.expect_text(f"{30_000 + index:,} values")
            if index % 25 == 24:
                driver.page.context.close()
            if index % 50 == 49:
                memory_samples.append(f"{server.memory_info().rss / 1e6:.0f}")
    print(
        f"With a {CACHE_MB} MB cache, "
        f"memory after every 50 of {UPLOAD_COUNT} different uploads: {', '.join(memory_samples)} MB."
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory, command = Path(directory_name), [sys.executable, "-c", INSTRUMENTED_APP_SCRIPT]
        shutil.copy(ROOT / "tests/fixtures/version-1/snapshots.sqlite", directory)
        with run_server(directory, command) as url:
            asyncio.run(open_page(url, *LESSON_LINK))
            print(f"One session's lesson takes {(directory / 'server.log').read_text().count('MODEL RUN')} model runs.")
        with run_server(directory, command) as url:
            asyncio.run(benchmark_concurrent_sessions(url, directory / "server.log"))
            asyncio.run(benchmark_contention(url))
        benchmark_upload_memory(directory)


if __name__ == "__main__":
    main()
