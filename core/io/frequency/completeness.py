"""Measure how nearly a set of times is a complete time series."""

from typing import NamedTuple

import numpy as np

from ...data.calendars import DAY
from ...utils.errors import Refusal
from ...utils.types import IntArray
from .inference import infer_frequencies, infer_integer_frequency

_MIN_COVERAGE = 0.9
_MIN_TIME_COUNT = 3


class Completeness(NamedTuple):
    time_count: int
    coverage: float  # the fraction of the calendar's steps that have a time; 0 without a calendar

    @property
    def is_complete(self) -> bool:
        return self.coverage >= _MIN_COVERAGE


def measure_completeness(ticks: IntArray, has_dates: bool = True) -> Completeness:
    """Measure the times or, if they are irregular as in a transaction log, their days."""
    times = np.unique(ticks)
    if len(times) < _MIN_TIME_COUNT:
        return Completeness(len(times), 0)
    if not has_dates:
        return Completeness(len(times), len(times) / len(infer_integer_frequency(times, None).ticks))
    days = np.unique(times // DAY) * DAY
    for values, frequency in zip((times, days), infer_frequencies([times, days], None), strict=True):
        if not isinstance(frequency, Refusal) and frequency.calendar.unit != "step":
            return Completeness(len(values), len(values) / len(frequency.ticks))
    return Completeness(len(days), 0)
