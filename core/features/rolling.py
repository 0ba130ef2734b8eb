"""Rolling window statistics."""

from collections.abc import Callable

import numpy as np

from ..data.series import Series
from ..utils.types import FloatArray
from .base import Feature, LagBuffer

STATISTIC_TITLES = {
    "mean": "Mean",
    "median": "Median",
    "min": "Lowest",
    "max": "Highest",
    "sum": "Sum",
    "std": "Spread",
}
STATISTICS: dict[str, Callable[..., FloatArray]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
    "std": lambda values, axis: values.std(axis=axis, ddof=1),
}


class RollingStatistic(Feature):
    def __init__(self, series: Series, statistic: str, window: int) -> None:
        self.title = f"{STATISTIC_TITLES[statistic]} of last {series.calendar.format_steps(window)}"
        self.lookback = self.warm_up = window
        self.level_coefficient = {"std": 0, "sum": window}.get(statistic, 1)
        self._statistic = STATISTICS[statistic]

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return self._statistic(buffer.get_last_values(self.lookback), axis=0)

    def get_source_positions(self, target: int) -> range:
        return range(target - self.lookback, target)
