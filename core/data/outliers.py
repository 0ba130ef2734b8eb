"""Detection of outliers and temporary shocks to exclude from training."""

import numpy as np
import pandas as pd

from ..utils.types import BoolArray, FloatArray
from .series import Series
from .window_statistics import compute_nanmedian

_MIN_HISTORY = 6
_RANGE_MULTIPLIER = 3  # times the expanding range
_ONE_DIGIT_TYPO_RATIO = 7  # times the expanding maximum magnitude
_TWO_DIGIT_TYPO_RATIO = 50
_SHOCK_THRESHOLD = 5  # robust standard deviations
_MAX_ZERO_FRACTION = 0.2


def mask_outliers(series: Series, season: int) -> FloatArray:
    """Return the values with extreme outliers set to NaN. Each value is tested against earlier values only."""
    values = series.values.copy()
    observed = series.observed
    start = _MIN_HISTORY
    outliers = list[int]()
    periods = {season, series.calendar.steps_per_year} - {0, 1}
    while start < len(observed):
        observed_values = values[observed]
        low = np.fmin.accumulate(observed_values)[start - 1 : -1]
        high = np.fmax.accumulate(observed_values)[start - 1 : -1]
        max_magnitude = np.maximum(high, -low)
        margin = np.maximum(_RANGE_MULTIPLIER * (high - low), max_magnitude)
        # The first nonzero values after a run of zeros are not outliers.
        has_nonzero_history = np.cumsum(np.abs(observed_values) > 0)[start - 1 : -1] >= _MIN_HISTORY
        is_outside = (observed_values[start:] > high + margin) | (observed_values[start:] < low - margin)
        is_extreme = has_nonzero_history & is_outside
        if not is_extreme.any():
            break
        first = int(is_extreme.argmax())
        start += first
        position = int(observed[start])
        ratio = abs(observed_values[start]) / max_magnitude[first]
        similar_outlier_lags = [
            position - outlier for outlier in outliers if 1 / 3 < series.values[outlier] / observed_values[start] < 3
        ]
        # Keep an extreme value in the first season, directly after an outlier, or if it recurs often or seasonally.
        is_valid = position < season and ratio < _TWO_DIGIT_TYPO_RATIO
        is_valid |= len(similar_outlier_lags) >= (3 if ratio > _ONE_DIGIT_TYPO_RATIO else 1)
        is_valid |= bool(outliers) and outliers[-1] == observed[start - 1]
        is_valid |= any(
            min(lag % period, -lag % period) <= period // 26 < lag for lag in similar_outlier_lags for period in periods
        )
        if not is_valid:
            values[position] = np.nan
            outliers.append(position)
        start += 1
    return values


def find_single_shock(values: FloatArray, season: int) -> BoolArray:
    """Return the mask of the run that `replace_shocks` replaces, or all False if there are several runs."""
    is_shock = replace_shocks(values, season) != values
    return np.asarray(is_shock & (np.count_nonzero(np.diff(np.flatnonzero(is_shock)) > 2) == 0))


def replace_shocks(values: FloatArray, season: int) -> FloatArray:
    """Replace temporary deviations with trend plus seasonality. A deviation at either end of `values` is kept."""
    if len(values) < max(3 * season, 12) or np.mean(values == 0) > _MAX_ZERO_FRACTION:
        return values
    use_log = values.min() > 0
    transformed = np.log(values) if use_log else values
    padded = np.append(transformed, np.full(-len(values) % season, np.nan)).reshape(-1, season)
    seasonal = np.zeros(len(values))
    for _ in range(2 if season > 1 else 1):
        trend = np.asarray(pd.Series(transformed - seasonal).rolling(max(season + 1, 7) | 1, 1, center=True).median())
        if season > 1:
            padded.flat[: len(values)] = transformed - trend
            seasonal = np.resize(compute_nanmedian(padded), len(values))
    absolute_residuals = np.abs(transformed - trend - seasonal)
    is_shock = absolute_residuals > _SHOCK_THRESHOLD * max(np.quantile(absolute_residuals, 0.8) / 1.28, 1e-9)
    inliers = np.flatnonzero(~is_shock)
    is_shock[: inliers[0]] = is_shock[inliers[-1] :] = False
    return np.where(is_shock, np.exp(trend + seasonal) if use_log else trend + seasonal, values)
