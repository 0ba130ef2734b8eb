import numpy as np
import pytest
from statsmodels.tsa.innovations.api import arma_innovations

from core.models.arima_estimation import ArimaOrder

NOISE = np.random.default_rng(1).normal(size=260)


@pytest.mark.parametrize(
    "orders", [ArimaOrder(3, 0, 1), ArimaOrder(1, 0, 3), ArimaOrder(2, 0, 0), ArimaOrder(1, 0, 1, 1, 0, 1, 4)], ids=str
)
def test_innovations_match_statsmodels(orders):
    process = orders.build_process(np.random.default_rng(0).uniform(-0.9, 0.9, orders.coefficient_count))
    expected = arma_innovations(NOISE, -process.ar[1:], process.ma[1:], normalize=True)[0]
    np.testing.assert_allclose(process.whiten(NOISE, process.compute_cholesky_factor(len(NOISE))), expected, atol=1e-9)


@pytest.mark.parametrize("partials", [[0.5, -0.2, 0.3], [0.9, 0.1, -0.7], [0.1, 0.2, 0.9995], [0, 0, 0]])
def test_extrapolated_cholesky_factor_equals_full_factorization(partials, monkeypatch):
    process = ArimaOrder(2, 0, 1).build_process(np.array(partials, dtype=float))
    extrapolated = process.compute_cholesky_factor(3_000)
    monkeypatch.setattr("core.models.arma._CONVERGENCE_BANDWIDTHS", 3_000)
    # The last two columns have entries outside the matrix, which are never read.
    np.testing.assert_array_equal(extrapolated[:, :-2], process.compute_cholesky_factor(3_000)[:, :-2])
