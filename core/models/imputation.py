"""Imputation of missing values, for models whose recursions need a value at every step."""

from collections.abc import Callable

import numpy as np

from ..utils.types import FloatArray, IntArray
from .seasonality import compute_seasonal_indices

# (values, origins, steps) -> a row of forecasts per origin
type PredictFunction = Callable[[FloatArray, IntArray, int], FloatArray]


def interpolate_missing(values: FloatArray, missing_positions: IntArray, season: int) -> FloatArray:
    """Impute by linear interpolation of the seasonally adjusted values, clipped to the range of `values`."""
    if not 0 < len(missing_positions) < len(values):
        return values
    positions, seasonal = np.arange(len(values)), np.zeros(len(values))
    observed, imputed = np.delete(positions, missing_positions), values.copy()
    if season > 1 and len(values) >= 2 * season:
        interpolated = np.interp(positions, observed, values[observed])
        seasonal = np.resize(compute_seasonal_indices(interpolated, season, multiplicative=False), len(values))
    levels = np.interp(missing_positions, observed, (values - seasonal)[observed])
    imputed[missing_positions] = np.clip(seasonal[missing_positions] + levels, values.min(), values.max())
    return imputed


def impute_with_forecasts(
    predict: PredictFunction, values: FloatArray, missing_positions: IntArray, season: int
) -> FloatArray:
    """Impute each missing value with the forecast from the last observed position, so its residual is zero."""
    # Earlier positions have too little history to forecast from.
    missing_positions = missing_positions[missing_positions > 2 * season + 2]
    imputed = values.copy()
    origins = np.maximum.accumulate(np.where(np.diff(missing_positions, prepend=-2) > 1, missing_positions - 1, 0))
    # Group by horizon, so that one long gap does not set the forecast length for every short one.
    horizon_buckets = np.log2(missing_positions - origins).astype(np.int64) // 3
    # Two passes, because each gap's forecast depends on the values imputed before it.
    for rows in 2 * [horizon_buckets == bucket for bucket in np.unique(horizon_buckets)]:
        unique_origins, origin_indices = np.unique(origins[rows], return_inverse=True)
        horizons = (missing_positions - origins)[rows]
        forecasts = predict(imputed, unique_origins, int(horizons.max()))[origin_indices, horizons - 1]
        imputed[missing_positions[rows]] = np.where(np.isfinite(forecasts), forecasts, values[missing_positions[rows]])
    return imputed
