import shutil
import sys

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import run_server
from tests.browser.pool import DriverPool
from tests.support import ROOT

BLOCKING_SERVER_COMMAND = (sys.executable, "-m", "tests.browser.blocking_server", "run", str(ROOT / "app.py"))
# A document lives for a few seconds, which does not repay V8's optimizing compilers or frequent garbage collections.
V8_FLAGS = (
    "--no-turbofan --invocation-count-for-maglev=5000 --no-flush-bytecode "
    "--min-semi-space-size=64 --initial-old-space-size=512 --single-threaded-gc"
)
# Chromium's software compositor takes far less CPU time than an emulated GPU.
CHROMIUM_ARGS = [
    "--disable-gpu",
    "--disable-gpu-rasterization",
    "--disable-software-rasterizer",
    f"--js-flags={V8_FLAGS}",
]


@pytest.fixture(scope="session")
def driver_pool():
    with sync_playwright() as playwright:
        executable_path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        yield DriverPool(playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_ARGS))


@pytest.fixture(scope="session")
def server_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server_url(server_directory):
    # Streamlit's full garbage collection after each script run takes longer than most runs.
    environment = {"PYTHONPATH": str(ROOT), "STREAMLIT_RUNNER_POST_SCRIPT_GC": "false"}
    with run_server(server_directory, BLOCKING_SERVER_COMMAND, **environment) as url:
        yield url


@pytest.fixture
def create_app(driver_pool):
    """Return a factory of drivers with separate browser contexts. Fail on a script error or an external request."""
    yield driver_pool.acquire
    assert driver_pool.release_all() == []


@pytest.fixture
def app(create_app, server_url):
    return create_app(server_url)
