import numpy as np

from core.diagnostics.holdout_check import check_holdout
from tests.support import make_seasonal_values, make_study


def test_holdout_check_flags_only_a_much_higher_test_error():
    values = make_seasonal_values(300)
    assert not check_holdout(make_study(values), "linear").is_degraded
    values[240:] += np.random.default_rng(0).normal(0, 15, 60)
    assert check_holdout(make_study(values), "linear").is_degraded


def test_holdout_check_reports_a_loss_to_the_baseline():
    rising = np.r_[np.arange(80.0) + np.tile([0, 4], 40), np.full(20, 83.0)]
    check = check_holdout(make_study(rising, horizon=1, season=1), "drift")
    assert (check.is_degraded, check.is_beaten) == (False, True)
    assert check.sentence.endswith("The naive baseline did better there, with 0.")
    assert not check_holdout(make_study(np.arange(100.0), season=1), "drift").is_beaten
