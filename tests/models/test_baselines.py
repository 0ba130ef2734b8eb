import numpy as np
import pytest

from tests.support import make_study

VALUES = [1, 3, 8, 4, 9, 5, 7, 6]


@pytest.mark.parametrize(
    ("model", "recipe", "expected"),
    [
        ("naive", {}, [4, 4, 5, 5]),
        ("naive", {"gap": 1}, [8, 8, 9, 9]),
        ("seasonal-naive", {"season": 3}, [3, 8, 4, 9]),
        ("seasonal-naive", {"season": 3, "horizon": 4}, [3, 8, 4, 3]),
        ("drift", {}, [5, 6, 5.8, 6.6]),
        ("drift", {"refit": 0}, [5, 6, 6, 7]),
        ("drift", {"window": 3}, [4.5, 5, 5.5, 6]),
        ("mean", {}, [4, 4, 5, 5]),
        ("mean", {"refit": 0}, [4, 4, 4, 4]),
        ("mean", {"window": 3}, [5, 5, 6, 6]),
        ("moving-average:2", {"refit": 0}, [6, 6, 7, 7]),
    ],
)
def test_forecasts_match_hand_computed_values(model, recipe, expected):
    study = make_study(VALUES, **({"test": "4", "horizon": 2} | recipe))
    assert study.backtest(model).get_predictions(model) == pytest.approx(expected)


def test_mean_excludes_missing_values():
    assert make_study([1, np.nan, np.nan, 5, 0], test="1").backtest("mean").get_predictions("mean") == [3]


def test_seasonal_naive_requires_one_full_season():
    assert "at least 7 days" in make_study(VALUES, test="2", horizon=2).backtest("seasonal-naive").describe_failure(
        "seasonal-naive"
    )
