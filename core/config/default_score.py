"""The default score of a series: MAE, which the median minimises, unless the median differs much from the mean."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..metrics.scores import MetricName
from ..utils.types import FloatArray

_WINDOW_SIZE = 5
_MIN_VALUE_COUNT, _MIN_SEASON_COUNT = 1_000, 8  # the latest values that are examined cover both
_MIN_MEDIAN_BIAS = 0.15  # as a fraction of the sum of the absolute values
_MIN_T_STATISTIC = 2  # a few outliers stay below it


def get_default_score(training_values: FloatArray, season: int) -> MetricName:
    """Return RMSE if a centred rolling median is biased both across adjacent steps and across seasons.

    The first median follows any trend and the second any seasonal peak, so only skewed noise biases both.
    """
    values = training_values[-max(_MIN_VALUE_COUNT, _MIN_SEASON_COUNT * season) :]
    centres, medians = _compute_centred_medians(values[~np.isnan(values)], 1, _WINDOW_SIZE)
    residuals = centres - medians
    is_significant = abs(residuals.sum()) > _MIN_T_STATISTIC * np.linalg.norm(residuals) or not medians.any()
    if not (is_significant and abs(residuals.sum()) > _MIN_MEDIAN_BIAS * np.abs(centres).sum()):
        return "MAE"
    has_many_seasons = len(values) >= _MIN_SEASON_COUNT * season
    centres, medians = _compute_centred_medians(values, season, _WINDOW_SIZE if has_many_seasons else 3)
    is_seasonal = season > 1 and abs((centres - medians).sum()) < _MIN_MEDIAN_BIAS / 2 * np.abs(centres).sum()
    return "MAE" if is_seasonal else "RMSE"


def _compute_centred_medians(values: FloatArray, step: int, window_size: int) -> tuple[FloatArray, FloatArray]:
    """Return the centre and the median of each window of `window_size` values, `step` apart, that has no NaN."""
    span = step * (window_size - 1) + 1
    if len(values) < span:
        return values[:0], values[:0]
    windows = sliding_window_view(values, span)[:, ::step]
    ordered = np.sort(windows, axis=1)
    is_complete = ~np.isnan(ordered[:, -1])
    return windows[is_complete, window_size // 2], ordered[is_complete, window_size // 2]
