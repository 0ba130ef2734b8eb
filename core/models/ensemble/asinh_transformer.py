"""A variance-stabilizing transform for series with right-skewed residuals."""

from typing import NamedTuple

import numpy as np

from ...data.window_statistics import compute_nanmedian, compute_rolling_median
from ...utils.types import FloatArray, IntArray

_MIN_OBSERVATIONS = 100
_MAX_ZERO_FRACTION = 0.2


class AsinhTransformer(NamedTuple):
    """`asinh(values / scale)`: logarithmic well above the scale, and zero at zero. The identity where it is 0."""

    scales: FloatArray  # by series, in a shape that broadcasts against the values

    @staticmethod
    def fit(training: FloatArray, season: int) -> AsinhTransformer:
        """Transform only the series whose residuals from a centered rolling median have a long upper tail."""
        scales, counts = np.zeros((len(training), 1)), (~np.isnan(training)).sum(axis=1)
        is_candidate = (counts >= _MIN_OBSERVATIONS) & ~(training < 0).any(axis=1)
        rows = np.flatnonzero(is_candidate & ((training == 0).sum(axis=1) <= _MAX_ZERO_FRACTION * counts))
        if len(rows):
            values, half_window = training[rows], max(2 * season, 12)
            padded = np.pad(values, [(0, 0), (0, half_window)], constant_values=np.nan)
            residuals = values - compute_rolling_median(padded, 2 * half_window)[:, half_window:]
            lower_tail, upper_tail = np.nanquantile(residuals, [0.005, 0.995], axis=1)
            medians = compute_nanmedian(values.T)
            is_right_skewed = (upper_tail > -1.5 * lower_tail) & (upper_tail > 0.5 * medians)
            scales[rows, 0] = 0.2 * medians * is_right_skewed
        return AsinhTransformer(scales)

    def select_rows(self, rows: IntArray) -> AsinhTransformer:
        return AsinhTransformer(self.scales[rows, 0])

    def transform(self, values: FloatArray) -> FloatArray:
        return np.where(self.scales > 0, np.arcsinh(values / self.scales), values) if self.scales.any() else values

    def inverse_transform(self, values: FloatArray) -> FloatArray:
        return np.where(self.scales > 0, self.scales * np.sinh(values), values) if self.scales.any() else values

    def compute_inverse_slope(self, values: FloatArray) -> FloatArray:
        """Return the derivative of `inverse_transform` at `values`."""
        return np.where(self.scales > 0, self.scales * np.cosh(values), 1) if self.scales.any() else np.ones(1)
