"""The Feature interface. Features read the series only through LagBuffer, which ends one step before the target."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..utils.types import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class RunningStatistic:
    """A statistic of all values so far that can be updated incrementally, such as a cumulative sum."""

    history: FloatArray  # the statistic up to and including each position
    update: Callable[[FloatArray, FloatArray], FloatArray]  # (statistic, next value) -> statistic


class LagBuffer:
    """The values that precede each target: actual values up to its origin, then the model's recursive forecasts."""

    def __init__(self, values: FloatArray, origins: IntArray, lookback: int, steps: int = 0) -> None:
        self.origins = origins
        self.targets = origins + 1
        self._end = lookback
        self._states: dict[RunningStatistic, FloatArray] = {}
        windows = as_strided(values, (len(values) - lookback + 1, lookback), values.strides * 2)
        # Time is axis 0, so that each lag is one contiguous row.
        self._values = np.empty((lookback + steps, len(origins)))
        self._values[:lookback] = windows[self.targets - lookback].T

    def get_last_values(self, count: int) -> FloatArray:
        """Return the last `count` values, oldest first, with a column per target."""
        return self._values[self._end - count : self._end]

    def get_statistic(self, statistic: RunningStatistic) -> FloatArray:
        if statistic not in self._states:
            self._states[statistic] = statistic.history[self.origins]
        return self._states[statistic]

    def advance(self, forecasts: FloatArray) -> None:
        """Append `forecasts` as the latest values, and advance the targets by one step."""
        self._values[self._end] = forecasts
        self._end += 1
        self.targets = self.targets + 1
        for statistic, state in self._states.items():
            self._states[statistic] = statistic.update(state, forecasts)


class Feature(ABC):
    title: str
    lookback = 0  # number of latest values that it reads
    warm_up = 0  # number of values that must precede its first target
    parameter_count = 1  # number of coefficients that a linear model estimates for it
    level_coefficient = 0  # change in the feature when 1 is added to the whole series
    labels: tuple[str, ...] = ()  # column names, if it has several columns
    categorical = False  # whether its columns are a one-hot encoding

    @property
    def column_count(self) -> int:
        return len(self.labels) or 1

    @abstractmethod
    def compute(self, buffer: LagBuffer) -> FloatArray:
        """Compute the feature for each target: one row, or one row per label."""

    def get_source_positions(self, target: int) -> range:
        """Return the positions of the series values that the feature reads for `target`."""
        return range(0)
