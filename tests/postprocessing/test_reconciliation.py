import numpy as np
import pytest

from core.data.hierarchy import build_summing_matrix
from core.postprocessing.reconciliation import reconcile_means


def reconcile_to_total(bottom, total, rmse, error_ratio=1):
    summing = build_summing_matrix([range(len(bottom))], len(bottom))
    arrays = (np.array(values, dtype=float) for values in (bottom, [total], rmse, [error_ratio]))
    bottom, upper, rmse, ratios = arrays
    return reconcile_means(bottom, upper, summing, rmse, ratios)


def test_an_equally_accurate_total_of_nine_moves_the_sum_halfway_in_proportion_to_rmse():
    assert reconcile_to_total([[10]] * 9, [114], rmse=[1] * 8 + [4]).ravel().tolist() == [11] * 8 + [14]


@pytest.mark.parametrize(("error_ratio", "expected"), [(0.25, 48), (4, 40)])
def test_the_more_accurate_level_prevails(error_ratio, expected):
    assert reconcile_to_total([[10], [30]], [48], [1, 3], error_ratio).sum() == pytest.approx(expected, abs=0.05)


def test_a_zero_stays_zero_and_no_value_becomes_negative():
    reconciled = reconcile_to_total([[0, 10], [5, 5]], [9, 15], rmse=[1, 1], error_ratio=0)
    assert reconciled.tolist() == [[0, 10], [pytest.approx(9, abs=0.02), 5]]
    assert reconcile_to_total([[1], [100]], [0], rmse=[1, 1])[0].tolist() == [0]


def test_it_matches_the_dense_weighted_least_squares_formula():
    """Wickramasuriya, Athanasopoulos and Hyndman (2019): (S' W⁻¹ S)⁻¹ S' W⁻¹ ŷ, with a diagonal W."""
    rng, summing = np.random.default_rng(0), build_summing_matrix([range(4), [0, 1], [2, 3], [0, 2], [1, 3]], 4)
    bottom, upper, rmse = rng.normal(-50, 5, (4, 3)), rng.normal(-100, 9, (5, 3)), rng.uniform(1, 3, 4)
    matrix = np.vstack([summing.toarray(), np.eye(4)])
    weighted = matrix.T / (matrix @ rmse * [3 / np.sqrt(4), *[3 / np.sqrt(2)] * 4, 1, 1, 1, 1])
    expected = np.linalg.solve(weighted @ matrix, weighted @ np.vstack([upper, bottom]))
    np.testing.assert_allclose(reconcile_means(bottom, upper, summing, rmse, np.ones(5)), expected)
