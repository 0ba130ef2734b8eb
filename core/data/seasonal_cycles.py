"""The seasonal cycles of a calendar, and the position of each step in the previous cycle."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.types import IntArray
from .calendars import DAY, WEEK, Calendar, get_month_number, get_month_start, to_ticks

_YEAR = int(365.25 * DAY)
_EASTER_WINDOW_BEFORE, _EASTER_WINDOW_AFTER = 7 * DAY, 7 * DAY


class SeasonalCycle(NamedTuple):
    name: str
    steps: int
    history_count: int  # number of recent cycles in the seasonal profile
    by_date: bool = False  # aligned by date, because the length in steps varies


def get_seasonal_cycles(calendar: Calendar, season: int) -> list[SeasonalCycle]:
    """Return the seasonal cycles, shortest first."""
    days, is_default_season = len(calendar.weekdays) or 7, season == calendar.season
    if calendar.unit == "week" and is_default_season:
        return [SeasonalCycle("year", season, 3, by_date=True)] * (season > 1)
    if not is_default_season or season == 1 or not calendar.repeats_weekly:
        name = "year" if is_default_season and calendar.unit in ("month", "quarter") else "season"
        return [SeasonalCycle(name, season, 3)] * (season > 1)
    week = season * days if calendar.is_subdaily else season
    day = [SeasonalCycle("day", season, 7)] * calendar.is_subdaily
    return [*day, SeasonalCycle("week", week, 5), SeasonalCycle("year", 52 * week, 3, by_date=True)]


def find_previous_cycle_positions(cycle: SeasonalCycle, times: pd.Index, same_weekday: bool = True) -> IntArray:
    """Return each step's position one cycle earlier; negative if that precedes the series."""
    if not cycle.by_date:
        return np.arange(len(times)) - cycle.steps
    ticks = to_ticks(times)
    previous_ticks = (
        _get_previous_year_ticks(times, cycle.steps <= 52)
        if same_weekday
        else to_ticks(pd.DatetimeIndex(times) - pd.DateOffset(years=1))
    )
    ticks = np.maximum.accumulate(ticks)
    step = _YEAR // cycle.steps
    positions = np.searchsorted(ticks, previous_ticks - step // 2)
    return np.where((previous_ticks < ticks[0] - step // 2) | (positions >= np.arange(len(ticks))), -1, positions)


@cache
def get_easter(year: int) -> pd.Timestamp:
    return pd.Timestamp(max(year, 1), 1, 1) + pd.offsets.Easter()


def count_weeks_to_new_year(ticks: IntArray) -> IntArray:
    """Count the whole weeks until the next 1 January."""
    return np.asarray((get_month_start((get_month_number(ticks) // 12 + 1) * 12) - ticks - 1) // WEEK)


def _get_previous_year_ticks(times: pd.Index, weekly: bool) -> IntArray:
    """Return the same weekday nearest the same date a year earlier; near Easter, the same offset from Easter."""
    ticks = to_ticks(times)
    years = get_month_number(ticks) // 12 + 1970
    first_year = int(years.min()) - 1
    easters = to_ticks(pd.DatetimeIndex([get_easter(year) for year in range(first_year, int(years.max()) + 1)]))
    easter, previous_easter = easters[years - first_year], easters[years - first_year - 1]

    def is_near_easter(ticks: IntArray, sunday: IntArray) -> np.ndarray:
        return (ticks > sunday - _EASTER_WINDOW_BEFORE) & (ticks < sunday + _EASTER_WINDOW_AFTER)

    previous_ticks = ticks - 52 * WEEK
    if weekly:
        # Count weeks back from 1 January, so that a 53-week year keeps Christmas aligned.
        weeks_left = count_weeks_to_new_year(ticks)
        previous_ticks -= WEEK * (count_weeks_to_new_year(previous_ticks) != weeks_left) * (weeks_left < 52)
    # A day outside the Easter window must not map into the previous year's window.
    shift = np.where(previous_ticks < previous_easter, -2, 2) * WEEK
    previous_ticks += np.where(is_near_easter(previous_ticks, previous_easter), shift, 0)
    return np.where(is_near_easter(ticks, easter), ticks - easter + previous_easter, previous_ticks)
