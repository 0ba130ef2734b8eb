"""The span of time that each step of a series covers."""

import numpy as np

from ...data.calendars import MONTHS, TICKS, get_month_number, get_month_start, to_ticks
from ...data.series import Series
from ...utils.types import IntArray


def get_step_bounds(series: Series) -> tuple[IntArray, IntArray]:
    """Return the start and the exclusive end of each step."""
    calendar = series.calendar
    ticks = np.maximum.accumulate(to_ticks(series.times) if series.has_dates else series.times.to_numpy())
    if calendar.unit in MONTHS:
        months = MONTHS[calendar.unit] * calendar.every
        first = get_month_number(ticks) - (months - 1) * (calendar.month_day > 15)
        return get_month_start(first), get_month_start(first + months)
    return ticks, ticks + TICKS.get(calendar.unit, 1) * (calendar.every if calendar.unit != "step" else 1)
