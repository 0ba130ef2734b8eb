import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Recipe, Refusal, Study, score, score_table
from core.data.calendars import Calendar
from core.data.panel import Panel
from core.forecasts.intervals import PredictionIntervals
from core.pipeline.run import run_pipeline
from core.reporting.charts.player import build_player_data
from core.sharing.forecast_parquet import forecasts_from_parquet, forecasts_to_parquet
from tests.support import make_seasonal_values, make_series

SERIES = make_series(make_seasonal_values(120, absent=6), secret=np.arange(120.0))
PANELS = {
    "one": [SERIES],
    "several": [
        replace(SERIES, key="a", offsets=np.full(120, 60)),
        replace(make_series(make_seasonal_values(70, 1)), key="b"),
    ],
    "numbered": [replace(SERIES, times=pd.Index(range(120)), calendar=Calendar())],
}


@pytest.mark.parametrize("split", ["test", "future"])
@pytest.mark.parametrize("kind", PANELS)
def test_parquet_round_trip(kind, split):
    recipe = Recipe(horizon=3, gap=1, window=30, refit=2)
    options = {"splits": [split], "models": ["drift", "ar:60"], "intervals": ["drift"]}
    table = run_pipeline(Panel.from_series(PANELS[kind]), recipe, **options).get_table(split)
    copy = forecasts_from_parquet(forecasts_to_parquet(table))
    pd.testing.assert_frame_equal(copy.table(ranges=True, iso=True), table.table(ranges=True, iso=True))
    pd.testing.assert_frame_equal(score_table(copy), score_table(table))
    for restored, original in zip(copy.split_by_series(), table.split_by_series(), strict=True):
        assert restored.describe_failures() == original.describe_failures() != []
        assert (restored.folds.digest, restored.history.digest) == (original.folds.digest, original.history.digest)
        assert build_player_data(restored, "drift", "drift", "MAE") == build_player_data(
            original, "drift", "drift", "MAE"
        )


def test_the_file_is_a_long_table_without_the_other_columns():
    data = forecasts_to_parquet(
        Study(make_series([1, 2, 4, 7], secret=np.ones(4)), Recipe(test="2", horizon=1)).backtest("drift")
    )
    rows = pd.read_parquet(io.BytesIO(data)).query("model != ''")
    expected = [["drift", 4, 3], ["drift", 7, 5.5], ["naive", 4, 2], ["naive", 7, 4]]
    assert rows[["model", "value", "forecast"]].to_numpy().tolist() == expected
    assert b"secret" not in data


def test_one_table_holds_and_scores_every_series_of_a_panel():
    panel = Panel.from_series((replace(make_series([1, 2, 4]), key="a"), replace(make_series([9, 9, 9, 5]), key="b")))
    table = run_pipeline(panel, Recipe(test="1"), splits=["test"], models=["naive"]).get_table("test")
    assert table.table()[["unique_id", "y", "naive"]].to_numpy().tolist() == [["a", 4, 2], ["b", 5, 9]]
    assert [score(part, "naive", "bias") for part in (table, *table.split_by_series())] == [1, -2, 4]
    with pytest.raises(Refusal, match="This needs one series, and the table has 2"):
        _ = table.history


def test_interval_bounds_are_inclusive():
    intervals = PredictionIntervals({80: np.array([0, 0, 0, np.nan])}, {80: np.array([2, 2, 2, np.nan])})
    assert intervals.coverage(np.array([0, 2, 3, 1]), 80) == 2 / 3
