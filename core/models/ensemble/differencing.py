"""The filter that removes level, seasonality and autocorrelation before effects are estimated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...utils.types import BoolArray, FloatArray

_WHITENING_COEFFICIENTS = np.array([0, 0.5, 0.85])  # few, so that series can share filtered columns


class NeighborFilter(NamedTuple):
    """Subtracts the mean of the observed neighbors a `period` apart, and then `whitening` times the previous row."""

    is_observed: BoolArray
    period: int
    whitening: float = 0

    def fit_whitening(self, values: FloatArray) -> NeighborFilter:
        residuals = self.apply(values[:, None])[:, 0]
        # Clipped, so that the autocorrelation is that of the noise and not of a few large effects.
        limit = 3 * np.median(np.abs(residuals)) if len(residuals) else 0
        clipped = residuals.clip(-limit, limit)
        autocorrelation = clipped[1:] @ clipped[:-1] / (clipped @ clipped or 1)
        whitening = _WHITENING_COEFFICIENTS[np.abs(_WHITENING_COEFFICIENTS - autocorrelation).argmin()]
        return self._replace(whitening=float(whitening))

    def apply(self, table: NDArray[np.floating]) -> FloatArray:
        """Filter each column. Rows that are unobserved or have no observed neighbor are dropped."""
        is_observed, period, whitening = self
        table = np.where(is_observed[:, None], table, 0)
        sums, counts = np.zeros_like(table), np.zeros(len(table), table.dtype)
        for lag in (1, 2, 3) if period == 1 else (period, 2 * period):
            for totals, terms in ((sums, table), (counts, is_observed)):
                totals[lag:] += terms[:-lag]
                totals[:-lag] += terms[lag:]
        rows = is_observed & (counts > 0)
        filtered = table[rows] - sums[rows] / counts[rows, None]
        if whitening:
            filtered[1:] -= whitening * filtered[:-1]
        return np.asarray(filtered)
