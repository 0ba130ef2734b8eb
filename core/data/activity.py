"""When a series counts as inactive, by having no rows or only zeros, and after how long it has ended."""

import math

from .calendars import Calendar
from .series import Series

NEAR_ZERO_FRACTION = 0.02  # of the mean of the series so far
_MAX_INACTIVE_DAYS = {"second": 7, "minute": 7, "hour": 7, "day": 35, "week": 56, "month": 91}
_MIN_INACTIVE_STEPS, _UNDATED_INACTIVE_STEPS = 2, 3


def get_max_inactive_steps(calendar: Calendar) -> int:
    if calendar.unit == "step":
        return _UNDATED_INACTIVE_STEPS
    days = _MAX_INACTIVE_DAYS.get(calendar.unit, 0)
    return max(math.floor(calendar.steps_per_year * days / 365.25 + 0.5), _MIN_INACTIVE_STEPS)


def has_ended(series: Series, panel_end: int) -> bool:
    """Return whether `series` stops so long before step number `panel_end` that it is not merely late."""
    lag = panel_end - series.last_step
    return lag > _MIN_INACTIVE_STEPS and lag > get_max_inactive_steps(series.calendar)
