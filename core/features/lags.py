"""Lag features."""

from ..data.series import Series
from ..utils.types import FloatArray
from .base import Feature, LagBuffer


class Lag(Feature):
    level_coefficient = 1

    def __init__(self, series: Series, lag: int) -> None:
        self.title = f"{series.calendar.format_steps(lag)} ago"
        self.lookback = self.warm_up = lag

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return buffer.get_last_values(self.lookback)[:1]

    def get_source_positions(self, target: int) -> range:
        return range(target - self.lookback, target - self.lookback + 1)
