"""`WeekCycle`: the dates of 4-4-5 accounting periods, which are months of whole weeks."""

from typing import Annotated

import numpy as np
from pydantic import Field

from ..utils.types import FrozenModel, IntArray

type WeekCount = Annotated[int, Field(ge=4, le=5)]
PERIODS_PER_YEAR = 12


class WeekCycle(FrozenModel):
    """Days are counted from 1970. Period 0 falls on the first `weekday` on or after `earliest_day`.

    With `has_leap_weeks`, every twelfth period keeps to that rule in its own year, so that the period before it has
    an extra week every five or six years. Without it, every year has 52 weeks.
    """

    week_counts: tuple[WeekCount, WeekCount, WeekCount]  # of the periods of a quarter
    weekday: int = Field(ge=0, le=6)
    earliest_day: int = Field(ge=0, le=366)
    has_leap_weeks: bool = False

    def get_days(self, periods: IntArray) -> IntArray:
        years, indices = np.divmod(periods, PERIODS_PER_YEAR)
        earliest = self.earliest_day + 364 * years
        if self.has_leap_weeks:
            month = np.datetime64(self.earliest_day, "D").astype("datetime64[M]")
            months = (month.astype(np.int64) + 12 * years).view("datetime64[M]")
            earliest = self.earliest_day + (months.astype("datetime64[D]") - month).view(np.int64)
        weeks = np.cumsum([0, *self.week_counts * 4])[indices]
        return np.asarray(earliest + (self.weekday - 3 - earliest) % 7 + 7 * weeks)

    def find_period(self, day: int) -> int:
        """Return the period whose date is nearest to `day`."""
        year_days = 365.2425 if self.has_leap_weeks else 364
        periods = round((day - self.earliest_day) * PERIODS_PER_YEAR / year_days) + np.arange(-1, 2)
        return int(periods[np.abs(self.get_days(periods) - day).argmin()])
