from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import backtest, forecast
from core.data.ignored_periods import applies_to_series
from core.reporting.series_report import build_report
from tests.support import make_seasonal_values, make_series, make_study

DAYS = pd.date_range("2023-01-01", "2024-03-27")


@pytest.mark.parametrize("model", ["auto", "linear", "ets", "chronos"])
def test_ignored_values_do_not_affect_forecasts(model):
    data = pd.Series(make_seasonal_values(len(DAYS)), DAYS)
    other = data.mask(DAYS.isin([*DAYS[:3], *DAYS[DAYS.month == 6], DAYS[-20], DAYS[-1]]), 7 * data)
    settings = {
        "model": model,
        "horizon": 14,
        "refit": 3,
        "ignore": ["2023-01-01..2023-01-03", "2023-06", "2024-03-08", "2024-03-27"],
    }
    for call, options in ((forecast, {"sum_over": "month"}), (backtest, {"intervals": True})):
        pd.testing.assert_frame_equal(*(call(series, **settings, **options) for series in (data, other)))
    assert forecast(other, **settings)["ds"][0] == DAYS[-1]


def test_ignored_period_applies_to_its_series_and_appears_in_the_report():
    series = replace(make_series(make_seasonal_values(100)), where=(("Shop", "A"),))
    study = make_study(series, models=("naive",), ignore=["2024-01-05..2024-01-09@shop=A", "2024-02@shop=B"])
    assert np.flatnonzero(np.isnan(study.series.values)).tolist() == [4, 5, 6, 7, 8]
    assert "Ignored, for fitting and for scores: 2024-01-05 to 2024-01-09." in build_report(study, "naive").text.method


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("", True),
        ("@shop=A", True),
        ("@shop=A;item=x;y=1", True),
        ("@*=Sales;shop=A", True),
        ("@shop=AB", False),
        ("@item=x", False),
        ("@*=Visits;shop=A", False),
        ("@region=North;shop=A", False),
        ("@", False),
    ],
)
def test_a_period_applies_to_the_series_that_have_every_key_of_its_scope(scope, expected):
    series = replace(make_series([1.0, 2.0]), name="Sales", where=(("Shop", "A"), ("Item", "x;y=1")))
    assert applies_to_series(f"2024-01{scope}", series) is expected
