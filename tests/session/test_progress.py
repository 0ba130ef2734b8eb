from core.session.progress import ProgressEstimator
from core.splitters.folds import NEVER


def make_estimator():
    estimator = ProgressEstimator()
    estimator.update("Auto", 0.25, now=100)
    estimator.update("Auto", 0.5, now=105)
    return estimator


def test_the_remaining_time_is_extrapolated():
    assert make_estimator().describe(1) == "Running Auto, about 10 s left"
    assert make_estimator().describe(1200) == "Running Auto on 1,200 series, about 10 s left in this pass"


def test_a_new_pass_restarts_the_estimate():
    estimator = make_estimator()
    estimator.update("Auto", 0.1, now=106)
    assert estimator.describe(1) == "Running Auto"


def test_a_slow_run_suggests_a_refit_interval():
    assert (make_estimator().suggest_refit_interval(1), make_estimator().suggest_refit_interval(NEVER)) == (10, None)
