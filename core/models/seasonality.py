"""Seasonal indices by classical decomposition, and a seasonality test."""

import numpy as np

from ..utils.types import FloatArray


def compute_seasonal_indices(values: FloatArray, season: int, multiplicative: bool) -> FloatArray:
    """Compute one index per position in the season, starting at `values[0]`. Requires two full seasons.

    The result equals statsmodels' `seasonal_decompose`, which takes several times as long as a whole refit.
    """
    prefix_sums = np.concatenate([[0], (values - values[0]).cumsum()])
    trend = values[0] + (prefix_sums[season:] - prefix_sums[:-season]) / season
    if season % 2 == 0:
        trend = (trend[1:] + trend[:-1]) / 2
    start, end = season // 2, season // 2 + len(trend)
    season_positions = np.arange(start, end) % season
    remove_component = np.divide if multiplicative else np.subtract
    centered_values = values[start:end]
    detrended = remove_component(centered_values, trend)
    indices = np.bincount(season_positions, detrended) / np.bincount(season_positions)
    return np.asarray(remove_component(indices, indices.sum() / season))


def is_seasonal(values: FloatArray, season: int) -> bool:
    """Test whether the autocorrelation at lag `season` is significant at the 90% level, as in the M4 benchmarks."""
    if season == 1 or len(values) < 2 * season or np.ptp(values) == 0:
        return False
    centered = values - values.mean()
    autocorrelations = np.array([centered[lag:] @ centered[:-lag] for lag in range(1, season + 1)]) / (
        centered @ centered
    )
    return bool(
        len(values) * autocorrelations[-1] ** 2 > 1.645**2 * (1 + 2 * autocorrelations[:-1] @ autocorrelations[:-1])
    )
