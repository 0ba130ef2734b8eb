"""Slow work shows its progress and can be cancelled. The server blocks it, so no test depends on its duration."""

import re
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support import make_seasonal_values


@pytest.fixture
def block_task(server_directory):
    """Return a context manager that blocks `task`, which is "read" or a model's name. See blocking_server.py."""

    @contextmanager
    def use_marker(task):
        marker_path = server_directory / f"block-{task}"
        marker_path.touch()
        try:
            yield
        finally:
            marker_path.unlink()

    return use_marker


def test_slow_read_shows_progress_and_can_be_cancelled(app, block_task):
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30), "uncached": make_seasonal_values(30)})
    page = app.open_path()
    with block_task("read"):
        file = {"name": "slow.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
        page.locator("input[type=file]").first.set_input_files(file)
        app.expect_progress_text("Reading the file")
        app.click_button("Cancel")
        app.expect_text("1,461 values")
        expect(page.get_by_text("Reading the file")).to_have_count(0)


def test_slow_backtest_shows_progress_and_offers_fewer_refits(app, block_task):
    with block_task("boosting"):
        app.page.goto(f"{app.url}/walk-forward?models=boosting&horizon=1&folds=3&v=1")
        app.expect_progress_text(re.compile(r"Running gradient boosting, about [\d,]+ s left"))
        app.page.get_by_role("button", name=re.compile("Refit every [0-9,]+ folds instead")).click()
    app.expect_progress_text(re.compile("Models are refitted only every [0-9,]+ folds"))


def test_leaderboard_shows_finished_models_while_slow_model_runs(app, block_task):
    page = app.open_path("compare?horizon=1&models=drift&v=1")
    with block_task("boosting"):
        page.get_by_role("button", name="Gradient boosting").click()
        app.expect_progress_text("Running gradient boosting")
        expect(page.locator("[data-stale=false] [data-testid=stDataFrame]")).to_contain_text("Drift")
