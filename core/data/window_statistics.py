"""Trailing window statistics along the last axis. Each skips NaN and uses no value after the current step."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
lazy from scipy.signal import lfilter

from ..utils.types import FloatArray, IntArray

_MAX_SORTED_WINDOW = 64  # up to this size, sorting each window is faster than pandas


def replace_nan(values: FloatArray, replacement: ArrayLike = 0) -> FloatArray:
    """`np.nan_to_num` is several times slower."""
    return np.where(np.isnan(values), replacement, values)


def compute_rolling_mean(values: FloatArray, window_size: int) -> FloatArray:
    sums = np.cumsum([replace_nan(values), ~np.isnan(values)], axis=-1)
    sums[..., window_size:] -= sums[..., :-window_size]
    return np.asarray(sums[0] / sums[1])


def compute_rolling_median(values: FloatArray, window_size: int) -> FloatArray:
    if window_size > _MAX_SORTED_WINDOW:
        return np.asarray(pd.DataFrame(values.T).rolling(window_size, 1).median()).T.reshape(values.shape)
    padded = np.concatenate([np.full((*values.shape[:-1], window_size - 1), np.nan), values], axis=-1)
    return compute_nanmedian(np.moveaxis(sliding_window_view(padded, window_size, axis=-1), -1, 0))


def compute_discounted_sum(values: ArrayLike, rate: float) -> FloatArray:
    """Return the running sum in which each earlier term loses the share `rate` per step. NaN is not skipped."""
    return np.asarray(lfilter([1], [1, rate - 1], values))


def compute_ewma(values: FloatArray, span: float) -> FloatArray:
    sums, counts = compute_discounted_sum([replace_nan(values), ~np.isnan(values)], 2 / (span + 1))
    return np.asarray(sums / counts)


def forward_fill(values: FloatArray, initial: float = 0) -> FloatArray:
    """Replace each NaN with the previous value, or with `initial` if there is none."""
    is_missing = np.isnan(values)
    if (is_missing[..., 1:] > is_missing[..., :-1]).any():
        positions = np.maximum.accumulate(np.where(is_missing, 0, np.arange(values.shape[-1])), axis=-1)
        values = np.take_along_axis(values, positions, axis=-1)
    return replace_nan(values, initial)


def compute_nanmedian(rows: Iterable[FloatArray]) -> FloatArray:
    """Compute the median along axis 0, ignoring NaN. `np.nanmedian` is many times slower."""
    stacked = rows if isinstance(rows, np.ndarray) else np.array(list(rows))
    ordered = np.moveaxis(stacked, 0, -1).copy()
    ordered.sort()
    count = len(stacked) - np.isnan(stacked).sum(axis=0, dtype=np.int32)
    starts = np.arange(0, ordered.size, len(stacked)).reshape(count.shape)
    return np.asarray((ordered.take(starts + np.maximum(count - 1, 0) // 2) + ordered.take(starts + count // 2)) / 2)


def take_or_nan(values: FloatArray, positions: IntArray) -> FloatArray:
    """Return `values[..., positions]`, with NaN for negative positions."""
    return np.where(positions >= 0, values.take(positions, axis=-1, mode="clip"), np.nan)


def lag_values(values: FloatArray, steps: int = 1) -> FloatArray:
    return take_or_nan(values, np.arange(values.shape[-1]) - steps)


def stack_seasonal_lags(values: FloatArray, previous_positions: IntArray, cycle_count: int) -> FloatArray:
    """Return `values` and its seasonal lags, `cycle_count` arrays in total."""
    rows = [values]
    for _ in range(cycle_count - 1):
        rows.append(take_or_nan(rows[-1], previous_positions[: values.shape[-1]]))
    return np.array(rows)
