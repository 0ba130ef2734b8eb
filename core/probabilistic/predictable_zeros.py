"""Zeros that a model foresees, such as a closed season. Their residuals say nothing about those of open periods."""

import numpy as np

from ..data.activity import NEAR_ZERO_FRACTION
from ..forecasts.table import ForecastTable
from ..utils.types import BoolArray, FloatArray

_MIN_ZERO_RATE_DIFFERENCE = 0.5


def find_near_zero(table: ForecastTable, values: FloatArray) -> BoolArray:
    """Return a mask of the rows of `table` where `values` are about zero, if the series has never been negative."""
    history = table.history.filled
    means = history.cumsum() / np.arange(1, len(history) + 1)
    thresholds = np.where(np.minimum.accumulate(history) >= 0, NEAR_ZERO_FRACTION * means, -np.inf)
    return np.asarray(values <= thresholds[table.origin])


def has_predictable_zeros(calibration: ForecastTable, model: str, origin: int) -> bool:
    """Return whether, up to `origin`, zeros were far more frequent where `model` forecast zero than elsewhere."""
    is_known = calibration.target <= origin
    is_forecast_zero = find_near_zero(calibration, calibration.columns[model].mean)[is_known]
    if not is_forecast_zero.any():
        return False
    is_zero = find_near_zero(calibration, calibration.actual)[is_known]
    rate_elsewhere = 0 if is_forecast_zero.all() else is_zero[~is_forecast_zero].mean()
    return bool(is_zero[is_forecast_zero].mean() - rate_elsewhere > _MIN_ZERO_RATE_DIFFERENCE)
