"""Reference values from statsmodels' AutoReg and Hyndman and Athanasopoulos, Forecasting: Principles and Practice."""

import pytest

from core import Reading, read, score, score_table
from core.diagnostics.refit_strategies import compare_refit_strategies
from tests.support import get_reference_path, make_study

TEXTBOOK_METRICS = ["RMSE", "MAE", "MAPE", "MASE"]


def read_reference_series(name, **reading):
    return read(get_reference_path(name), Reading(consecutive=True, **reading)).series


@pytest.mark.parametrize(
    ("test", "naive", "strategy_scores"),
    [("7", 3.422857, [1.501245, 1.451128, 1.452901]), ("20%", 6.154890, [15.654510, 4.889401, 4.899532])],
)
def test_melbourne(test, naive, strategy_scores):
    study = make_study(read_reference_series("daily-min-temperatures.csv"), test=test, horizon=1, score="MSE")
    assert score(study.backtest("naive"), "naive", "MSE") == pytest.approx(naive, abs=1e-6)
    assert list(compare_refit_strategies(study, "ar:29").scores.values()) == pytest.approx(strategy_scores, abs=1e-6)


def test_melbourne_gain_comes_from_updating_and_not_from_refitting():
    study = make_study(read_reference_series("daily-min-temperatures.csv"), horizon=1, score="MSE")
    assert compare_refit_strategies(study, "ar:29").sentence.startswith(
        "The gain comes mainly from seeing fresh values"
    )


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("mean", [38.45, 34.83, 8.28, 2.44]),
        ("naive", [62.69, 57.40, 14.18, 4.01]),
        ("seasonal-naive", [14.31, 13.40, 3.17, 0.94]),
        ("drift", [64.90, 58.88, 14.58, 4.12]),
    ],
)
def test_beer(model, expected):
    study = make_study(
        read_reference_series("aus_production.csv", target="Beer", start="1992-01-01"), test="10", horizon=10
    )
    assert score_table(study.backtest(model)).loc[model, TEXTBOOK_METRICS].tolist() == pytest.approx(
        expected, abs=0.0051
    )


@pytest.mark.parametrize(
    ("model", "end", "test", "horizon", "expected"),
    [
        ("naive", "2016-01-31", "after 2015-12-31", 19, [43.43, 40.38, 5.67, 5.67]),
        ("drift", "2016-01-31", "after 2015-12-31", 19, [53.07, 49.82, 6.99, 6.99]),
        ("drift", "2015-12-31", "after 2015-01-06", 1, [11.27, 7.26, 1.19, 1.168]),
    ],
)
def test_google(model, end, test, horizon, expected):
    series = read_reference_series("GOOG.csv", target="Close", start="2015-01-01", end=end)
    scores = score_table(make_study(series, test=test, horizon=horizon, season=1).backtest(model))
    assert scores.loc[model, TEXTBOOK_METRICS].tolist() == pytest.approx(expected, abs=0.0051)
