from types import SimpleNamespace

import numpy as np

from core.probabilistic.residuals import StandardizedResiduals, pool_residuals


def test_the_latest_pooled_residuals_come_from_all_series_and_from_no_later_instant():
    def make_scaler(index):
        available_at = np.repeat([10, 20], 50)
        residuals = StandardizedResiduals(available_at, np.full(100, float(index)), np.ones(100), np.arange(100))
        return SimpleNamespace(key=f"series {index}", shared=residuals)

    latest = pool_residuals([make_scaler(index) for index in range(20)]).select_latest(15, 200)
    assert latest.available_at.tolist() == [10] * 200
    assert set(latest.values) == set(range(20))
