"""The exponentially weighted moving average feature."""

import pandas as pd

from ..data.series import Series
from ..utils.types import FloatArray
from .base import Feature, LagBuffer, RunningStatistic


class ExponentiallyWeightedMean(Feature):
    warm_up = 1
    level_coefficient = 1

    def __init__(self, series: Series, span: int) -> None:
        self.title, alpha = f"Fading mean over {series.calendar.format_steps(span)}", 2 / (span + 1)
        history = pd.Series(series.filled).ewm(span=span, adjust=False).mean().to_numpy(dtype=float)
        self._mean = RunningStatistic(history, lambda mean, value: mean + alpha * (value - mean))

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return buffer.get_statistic(self._mean)

    def get_source_positions(self, target: int) -> range:
        return range(target)
