"""Downsampling of series that have more points than a chart can show."""

import numpy as np

from ...data.series import Series
from ...utils.types import FloatArray, IntArray

MAX_POINTS = 4_000


def downsample_minmax(values: FloatArray, max_count: int = MAX_POINTS) -> IntArray:
    """Return about `max_count` indices: the first, the last, and each bucket's extrema, which preserves spikes."""
    if len(values) <= max_count:
        return np.arange(len(values))
    bucket_size = -(-2 * len(values) // max_count)
    buckets = np.append(values, np.full(-len(values) % bucket_size, np.nan)).reshape(-1, bucket_size)
    is_missing, starts = np.isnan(buckets), bucket_size * np.arange(len(buckets))
    minima = np.where(is_missing, np.inf, buckets).argmin(axis=1)
    maxima = np.where(is_missing, -np.inf, buckets).argmax(axis=1)
    return np.unique(np.concatenate([[0, len(values) - 1], starts + minima, starts + maxima]))


def sample_evenly(count: int, max_count: int) -> IntArray:
    """Return at most `max_count` evenly spaced indices below `count`, including the first and the last."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.int64)


def downsample_range(series: Series, first: int, last: int, max_count: int = MAX_POINTS) -> IntArray:
    """Return the downsampled positions of `series` from `first` to `last`, inclusive."""
    first = max(first, 0)
    return first + downsample_minmax(series.values[first : last + 1], max_count)
