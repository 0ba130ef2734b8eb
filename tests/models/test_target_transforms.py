import numpy as np
import pytest

from tests.support import make_seasonal_values, make_study


def run_backtest(values, model, **recipe):
    return make_study(values, **recipe).backtest(model).get_predictions(model)


def test_log_transform_linearizes_exponential_growth():
    assert run_backtest([1, 2, 4, 8, 0, 0], "drift", test="2", horizon=2, log=True) == pytest.approx([16, 32])


def test_log_transform_shifts_by_the_training_minimum():
    assert run_backtest([0, 1, 3, 7, 99], "drift", test="1", log=True) == pytest.approx([15])


def test_log_transform_fails_only_folds_trained_on_a_nonpositive_value():
    table = make_study([1, 2, 4, 8, 16, 0, 5], test="4", horizon=1, log=True).backtest("drift")
    assert table.describe_failure("drift").startswith("failed in 1 of 4 folds (4). The value for 6 Jan 2024 is too low")


def test_seasonal_differencing_is_inverted():
    values = [1, 10, 3, 12, 5, 14, 0, 0, 0]
    assert run_backtest(values, "mean", test="3", horizon=3, difference=2) == pytest.approx([7, 16, 9])


def test_differencing_matches_fitting_on_differences():
    values, recipe = make_seasonal_values(120), {"test": "20", "horizon": 1, "window": 50}
    expected = values[99:-1] + run_backtest(np.diff(values), "ar:3", **recipe)
    np.testing.assert_allclose(run_backtest(values, "ar:3", difference=1, **recipe), expected)


def test_baseline_is_not_transformed():
    assert run_backtest([1, 2, 4, 0], "naive", test="1", log=True, difference=1) == [4]
