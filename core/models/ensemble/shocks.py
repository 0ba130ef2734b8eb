"""Abrupt changes, found from earlier values alone: transient shocks, and shifts of the level that have lasted."""

import numpy as np

from ...data.window_statistics import (
    compute_ewma,
    compute_nanmedian,
    compute_rolling_mean,
    compute_rolling_median,
    lag_values,
    stack_seasonal_lags,
)
from ...utils.types import BoolArray, FloatArray, IntArray

_PROFILE_CYCLES = 3
_NOISE_SPAN, _MIN_NOISE_COUNT = 200, 10
_MAX_SHIFT_DRIFT = 0.35  # how far the level may move after a shift, relative to it
_MAX_SHIFT_AGE = 6  # in multiples of the minimum age


def suppress_shocks(values: FloatArray, lag_positions: IntArray, window: int, threshold: float) -> FloatArray:
    """Replace each value that is `threshold` mean residuals from the seasonal profile at the recent median level.

    Non-negative values are compared as logarithms, so that the upper tail of a skewed series stays in its mean.
    """
    offsets = 0.1 * compute_rolling_mean(values, values.shape[1])
    is_logged = (np.fmin.accumulate(values, axis=1) >= 0) & (offsets > 0)
    profile = compute_nanmedian(stack_seasonal_lags(values, lag_positions, _PROFILE_CYCLES + 1)[1:])
    offsets = lag_values(offsets)
    deviations = np.where(is_logged, np.log((values + offsets) / (profile + offsets)), values - profile)
    deviations[np.isinf(deviations)] = np.nan
    shifts = lag_values(compute_rolling_median(deviations, max(window, 9)))
    expected = np.where(is_logged, np.maximum((profile + offsets) * np.exp(shifts) - offsets, 0), profile + shifts)
    return np.where(find_outliers(deviations - shifts, threshold), expected, values)


def find_level_shifts(levels: FloatArray, min_age: int, threshold: float) -> BoolArray:
    """Return, by series and position, whether `levels` jumped at least `min_age` steps ago and has stayed there."""
    previous, positions = lag_values(levels), np.arange(levels.shape[1])
    # The noise of a non-negative series grows with its level.
    changes = (levels - previous) / np.where(np.fmin.accumulate(levels, axis=1) >= 0, levels + previous, 1)
    jumps = np.maximum.accumulate(np.where(find_outliers(changes, threshold), positions, 0), axis=1)
    earlier_levels = lag_values(compute_rolling_median(levels, min_age))
    after, before = (np.take_along_axis(values, jumps, axis=1) for values in (levels, earlier_levels))
    is_near = np.abs(levels - after) < _MAX_SHIFT_DRIFT * np.abs(after - before)
    is_persistent = np.maximum.accumulate(np.where(is_near, -1, positions), axis=1) < jumps
    ages = positions + 1 - jumps
    return np.asarray(is_persistent & (ages >= min_age) & (ages <= _MAX_SHIFT_AGE * min_age))


def find_outliers(residuals: FloatArray, threshold: float) -> BoolArray:
    """Return where a residual is over `threshold` times the mean magnitude of the earlier ones."""
    # A constant stretch, as before a launch, says nothing about the noise.
    magnitudes = np.where(residuals == 0, np.nan, np.abs(residuals))
    noise = lag_values(compute_ewma(magnitudes, _NOISE_SPAN))
    # Capped, so that one shock does not hide the next.
    noise = lag_values(
        compute_ewma(np.where(magnitudes > threshold * noise, threshold * noise, magnitudes), _NOISE_SPAN)
    )
    has_sample = np.cumsum(magnitudes > 0, axis=1) > _MIN_NOISE_COUNT
    return np.asarray(has_sample & (magnitudes > threshold * noise))
