"""Calibration windows: origins before and between the requested ones, whose residuals give prediction intervals."""

import math
from dataclasses import replace

import numpy as np

from ..data.series import Series
from ..utils.types import IntArray
from .folds import NEVER, FoldLayout, Folds

MAX_CALIBRATION_WINDOWS = 200  # only the latest are used
_MIN_CALIBRATION_STEPS = 40
_CALIBRATION_REFITS = 10


def get_calibration_stride(steps: int, season: int) -> int:
    """Return about a quarter of the horizon, coprime with the season and the week so that every phase occurs."""
    return next(stride for stride in range(max(steps // 4, 1), 0, -1) if math.gcd(stride, 7 * season) == 1)


def get_calibration_origins(folds: Folds, earliest: int, season: int, first_step: int) -> IntArray:
    """Return origins on a grid offset by `first_step`, so that all series of a panel share them."""
    stride = get_calibration_stride(folds.steps, season)
    lookback = MAX_CALIBRATION_WINDOWS * stride + folds.steps
    first = int(folds.origins[0])
    # Residuals from before the first full season are not representative.
    start = max(earliest, first - lookback, season if first >= 1.5 * season else 1)
    origins = np.arange(start + -(start + first_step) % stride, folds.origins[-1], stride)
    return origins[folds.origins[np.searchsorted(folds.origins, origins)] - origins <= lookback]


def make_calibration_folds(series: Series, layout: FoldLayout, season: int, folds: Folds) -> Folds:
    """Return folds for a model that makes no calibration forecasts itself, with about ten refits before `folds`."""
    first = int(folds.origins[0])
    # Early origins have little training data, so their residuals are not representative.
    origins = get_calibration_origins(
        folds, min(first // 2, max(first - _MIN_CALIBRATION_STEPS, first // 3)), season, series.first_step
    )
    earlier_count = int(np.searchsorted(origins, first))
    early_interval = max(earlier_count // _CALIBRATION_REFITS, 1)
    late_interval = max(early_interval, layout.stride * layout.refit // get_calibration_stride(folds.steps, season))
    refits = np.r_[
        0:earlier_count:early_interval,
        earlier_count : len(origins) if layout.refit != NEVER else earlier_count + 1 : late_interval,
    ]
    windows = replace(layout, horizon=folds.steps, gap=0).split_at(series, origins, folds.forecast_end)
    return replace(windows, refits=refits[refits < len(origins)])
