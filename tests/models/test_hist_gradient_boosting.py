import numpy as np
import pytest

from core.models.hist_gradient_boosting import limit_openmp_threads, make_cancellable, make_regressor
from core.utils.cancellation import use_cancellation_callback


@pytest.mark.parametrize("row_count", [200, 12_000])  # scikit-learn subsamples the scorer's rows above 10,000
def test_cancellable_fit_checks_after_each_tree_and_equals_the_default_fit(row_count):
    x = np.random.default_rng(0).normal(size=(row_count, 3))
    y = np.sin(x).sum(axis=1)
    estimator, tree_counts = make_cancellable(make_regressor(max_iter=15)), []
    with limit_openmp_threads():
        with use_cancellation_callback(lambda: tree_counts.append(estimator.n_iter_)):
            estimator.fit(x, y)
        np.testing.assert_array_equal(estimator.predict(x), make_regressor(max_iter=15).fit(x, y).predict(x))
    assert tree_counts == list(range(16))
