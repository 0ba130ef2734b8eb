import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from core import Refusal
from core.splitters.folds import NEVER, FoldLayout
from tests.support import make_series


def test_eighteen_points_give_five_folds_of_three():
    folds = FoldLayout(3, 3).split_backward(make_series(range(18)), 17, 5)
    assert (folds.origins + 1).tolist() == [3, 6, 9, 12, 15]


@pytest.mark.parametrize("seed", range(20))
def test_folds_equal_time_series_split(seed):
    count, horizon, gap, window = np.random.default_rng(seed).integers([2, 1, 0, 0], [7, 8, 4, 30]).tolist()
    folds = FoldLayout(horizon, horizon, gap, window or None).split_backward(make_series(range(70)), 59, count)
    expected_splits = TimeSeriesSplit(count, test_size=horizon, gap=gap, max_train_size=window or None).split(range(60))
    bounds = np.column_stack([folds.starts, folds.origins, folds.holdout_starts, folds.holdout_ends])
    assert bounds.tolist() == [[train[0], train[-1], test[0], test[-1]] for train, test in expected_splits]


def test_test_holdouts_run_forward_from_the_cutoff_and_the_last_may_be_short():
    folds = FoldLayout(3, 3, gap=1).split_forward(make_series(range(12)), 4, 12)
    assert folds.origins.tolist() == [3, 6, 9]
    assert folds.holdout_starts.tolist() == [5, 8, 11]
    assert folds.holdout_ends.tolist() == [7, 10, 11]


def test_a_window_counts_observed_values():
    folds = FoldLayout(1, 1, window=3).split_forward(make_series([1, 2, np.nan, 4, 5, 6]), 4, 6)
    assert folds.starts.tolist() == [1]


@pytest.mark.parametrize(("refit", "expected_refits"), [(1, [4, 5, 6, 7, 8]), (2, [4, 4, 6, 6, 8]), (NEVER, [4] * 5)])
def test_folds_between_refits_keep_the_latest_fit(refit, expected_refits):
    folds = FoldLayout(1, 1, refit=refit).split_forward(make_series(range(10)), 4, 10)
    assert folds.fit_origins[folds.fit_index].tolist() == expected_refits


def test_too_many_folds_are_refused_with_the_most_that_fit():
    with pytest.raises(Refusal, match=r"6 folds need 19 days of training data, and there are 18\. At most 5 fit"):
        FoldLayout(3, 3).split_backward(make_series(range(18)), 17, 6)


def test_unbounded_work_is_refused():
    with pytest.raises(Refusal, match="more than 20,000,000 forecasts"):
        FoldLayout(9_000, 1).split_forward(make_series(range(10_000)), 10, 10_000)
