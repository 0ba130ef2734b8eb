"""Recognise a market price or an index from its values."""

import numpy as np

from ...utils.types import FloatArray

_MIN_LENGTH = 30
_MAX_LENGTH = 3000
_LAGS = (4, 7, 12, 24, 48, 52, 96, 288)  # the usual seasons, at which a flow returns to its level
_ANNUAL_LAGS = (12, 52)
_SPREAD_RATIO_RANGE = (0.55, 2.2)
_MIN_NOISY_SPREAD_RATIO = 0.35  # for a year that fits only two to six times


def is_random_walk(values: FloatArray) -> bool:
    """Return whether `values` are fractional, and their changes grow with the square root of the lag.

    The changes of a flow are mostly noise or season, and so do not accumulate.
    """
    values = values[~np.isnan(values)][-_MAX_LENGTH:]
    if len(values) < _MIN_LENGTH or (values <= 0).mean() > 0.01 or (values % 1 == 0).mean() > 0.5:
        return False
    logs = np.log(values[values > 0])

    def measure_spread(lag: int) -> float:
        changes = logs[lag:] - logs[:-lag]
        return float(np.abs(changes - np.median(changes)).mean() / np.sqrt(lag))

    if (step_spread := measure_spread(1)) < 1e-6:
        return False
    low, high = _SPREAD_RATIO_RANGE
    ratios = {lag: measure_spread(lag) / step_spread for lag in _LAGS if 2 * lag <= len(logs)}
    return all(
        low <= ratio <= high if 6 * lag <= len(logs) else lag not in _ANNUAL_LAGS or ratio >= _MIN_NOISY_SPREAD_RATIO
        for lag, ratio in ratios.items()
    )
