"""Expanding window statistics."""

import numpy as np

from ..data.series import Series
from ..utils.types import FloatArray
from .base import Feature, LagBuffer, RunningStatistic
from .rolling import STATISTIC_TITLES


class ExpandingStatistic(Feature):
    warm_up = 1

    def __init__(self, statistic: str) -> None:
        self.title = f"{STATISTIC_TITLES[statistic]} so far"
        self.level_coefficient = int(statistic != "std")

    def get_source_positions(self, target: int) -> range:
        return range(target)


class ExpandingExtremum(ExpandingStatistic):
    def __init__(self, series: Series, statistic: str) -> None:
        super().__init__(statistic)
        ufunc = np.minimum if statistic == "min" else np.maximum
        self._extremum = RunningStatistic(ufunc.accumulate(series.filled), ufunc)

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return buffer.get_statistic(self._extremum)


class ExpandingMoment(ExpandingStatistic):
    def __init__(self, series: Series, statistic: str) -> None:
        super().__init__(statistic)
        self._is_std = statistic == "std"
        self.warm_up = 2 if self._is_std else 1
        # Subtract the first value to preserve precision for values near 1e9.
        self._offset = offset = series.filled[0]
        shifted = series.filled - offset
        self._sum = RunningStatistic(np.cumsum(shifted), lambda total, value: total + (value - offset))
        self._sum_of_squares = RunningStatistic(
            np.cumsum(shifted**2), lambda total, value: total + (value - offset) ** 2
        )

    def compute(self, buffer: LagBuffer) -> FloatArray:
        total, count = buffer.get_statistic(self._sum), buffer.targets
        if not self._is_std:
            return np.asarray(self._offset + total / count)
        return np.sqrt(np.maximum(buffer.get_statistic(self._sum_of_squares) - total**2 / count, 0) / (count - 1))


STATISTICS: dict[str, type[ExpandingExtremum | ExpandingMoment]] = {
    "mean": ExpandingMoment,
    "min": ExpandingExtremum,
    "max": ExpandingExtremum,
    "std": ExpandingMoment,
}
