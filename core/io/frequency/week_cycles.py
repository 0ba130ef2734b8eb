"""Fit 4-4-5 accounting periods, and their rotations, to a series' dates."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from ...data.week_cycle import WeekCycle
from ...utils.types import IntArray

_ROTATIONS = ((4, 4, 5), (4, 5, 4), (5, 4, 4))
_EPOCH = date(1970, 1, 1)
_MAX_LEAP_INTERVAL = 84  # periods


def count_periods(days: IntArray) -> IntArray:
    """Return the number of periods from the first of `days` to each."""
    return np.rint(np.diff(days, prepend=days[0]) * 3 / 91).astype(np.int64).cumsum()


@lru_cache(maxsize=256)  # the series of a file often share their times
def fit_week_cycle(day_bytes: bytes) -> WeekCycle | None:
    """Return a cycle that reproduces every one of the int64 days, which are sorted and share a weekday."""
    days = np.frombuffer(day_bytes, np.int64)
    steps = count_periods(days)
    if steps[-1] >= 2 * len(days):
        return None  # every third period is 13 weeks on, whatever the cycle
    matches = (
        cycle
        for cycle in _iter_cycles(days)
        if np.array_equal(cycle.get_days(cycle.find_period(int(days[0])) + steps), days)
    )
    return next(matches, None)


def _iter_cycles(days: IntArray) -> Iterator[WeekCycle]:
    """Yield the cycles without leap weeks first: dates that show none do not say when the fiscal year starts."""
    weekday = int(days[0] + 3) % 7
    for offset in (0, 28, 56):
        yield WeekCycle(week_counts=_ROTATIONS[0], weekday=weekday, earliest_day=int(days[0] - offset) % 91)
    # A leap week lengthens a gap, and moves the next date to the end of its seven-day window.
    for day in days[1:][np.diff(days) > 28][:_MAX_LEAP_INTERVAL].tolist():
        for delay in (6, 5):
            earliest = _EPOCH + timedelta(day - delay)
            earliest_day = (date(_EPOCH.year, earliest.month, 1) - _EPOCH).days + earliest.day - 1
            for week_counts in _ROTATIONS:
                yield WeekCycle(
                    week_counts=week_counts, weekday=weekday, earliest_day=earliest_day, has_leap_weeks=True
                )
