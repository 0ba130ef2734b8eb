"""`Calendar`: the frequency of a series, and date arithmetic on it."""

from collections.abc import Hashable
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from ..utils.time_format import DAY_NAMES
from ..utils.types import FrozenModel, IntArray
from .week_cycle import PERIODS_PER_YEAR, WeekCycle

Unit = Literal["second", "minute", "hour", "day", "week", "month", "quarter", "year", "step"]

# A tick is a time in whole microseconds since 1970.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
TICKS = {"second": SECOND, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": WEEK}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
WORKING_WEEK = (0, 1, 2, 3, 4)


def to_ticks(times: pd.Index) -> IntArray:
    return np.asarray(times, dtype="datetime64[us]").view(np.int64)


def to_times(ticks: IntArray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(ticks.view("datetime64[us]"))


def get_weekday(ticks: IntArray) -> IntArray:
    return (ticks // DAY + 3) % 7  # 1970 began on a Thursday


def get_month_number(ticks: IntArray) -> IntArray:
    """Return the number of months since January 1970."""
    return ticks.view("datetime64[us]").astype("datetime64[M]").view(np.int64)


def get_month_start(months: IntArray) -> IntArray:
    return months.view("datetime64[M]").astype("datetime64[us]").view(np.int64)


def get_period_numbers(ticks: IntArray, period: str) -> IntArray:
    if period in MONTHS:
        return get_month_number(ticks) // MONTHS[period]
    return (ticks + 3 * DAY) // WEEK if period == "week" else ticks // TICKS[period]


class Calendar(FrozenModel):
    """The frequency of a series. The unit "step" covers both integer indexes and irregular timestamps."""

    unit: Unit = "step"
    every: int = Field(1, ge=1, le=1_000_000)
    # Included weekdays (Monday is 0), or empty for all. A weekly calendar has exactly one.
    weekdays: tuple[Annotated[int, Field(ge=0, le=6)], ...] = Field((), max_length=7)
    # Included times of day in seconds after midnight, or empty for all.
    clock_times: tuple[Annotated[int, Field(ge=0, lt=86_400)], ...] = Field((), max_length=1440)
    month_day: int = Field(1, ge=1, le=31)  # for units of a month or longer; 31 means month end
    avoids_weekends: bool = False  # such as the last working day of each month
    # 4-4-5 periods, on a calendar of every 4 weeks.
    week_cycle: WeekCycle | None = Field(None, exclude_if=lambda cycle: cycle is None)

    @field_validator("weekdays", "clock_times")
    @classmethod
    def _sort_unique(cls, values: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(values)))

    @property
    def step_kind(self) -> Hashable:
        """Equal for calendars whose step numbers are on the same scale."""
        return self.unit, self.every, () if self.unit == "week" else self.weekdays, self.clock_times, self.week_cycle

    @property
    def is_subdaily(self) -> bool:
        return self.unit in ("second", "minute", "hour")

    @property
    def is_continuous(self) -> bool:
        """Whether the frequency is sub-daily and excludes no weekday or time of day."""
        return self.is_subdaily and not self.weekdays and not self.clock_times

    @property
    def ticks(self) -> int:
        """The length of one step in ticks, for units of a week or less."""
        return TICKS[self.unit] * self.every

    @property
    def repeats_weekly(self) -> bool:
        """Whether the seasonal period is one day, or one week of daily steps."""
        if self.is_subdaily:
            return bool(self.clock_times) or (self.season > 1 and self.ticks * self.season == DAY)
        return self.unit == "day" and self.every == 1 and self.season > 1

    @property
    def steps_per_year(self) -> int:
        """The approximate number of steps per year; 0 for the unit "step"."""
        if self.unit == "step":
            return 0
        if self.week_cycle:
            return PERIODS_PER_YEAR
        if self.unit in MONTHS:
            return 12 // (MONTHS[self.unit] * self.every)
        if self.unit != "week" and (self.weekdays or self.clock_times):
            return round(len(self.get_week_pattern(0)) * 365.25 / 7)
        return round(365.25 * DAY / self.ticks)

    @property
    def season(self) -> int:
        """The default seasonal period in steps; 1 if there is none."""
        if self.week_cycle:
            return PERIODS_PER_YEAR
        if self.is_subdaily:
            if self.clock_times:
                return len(self.clock_times)
            step = self.ticks
            cycles = (DAY, WEEK) if step >= MINUTE else (MINUTE, HOUR)
            return next((cycle // step for cycle in cycles if cycle % step == 0), 1)
        cycle = {"day": len(self.weekdays) or 7, "week": 52, "month": 12, "quarter": 4}.get(self.unit, 1)
        return cycle // self.every if cycle % self.every == 0 else 1

    @property
    def description(self) -> str:
        """Such as "every day", "every weekday" or "every hour from 09:00 to 17:00"."""
        text = (
            f"every {self._unit_name}" if self.every == 1 or self.week_cycle else f"every {self.every:,} {self.unit}s"
        )
        if self.clock_times:
            first, last = (f"{time // 3600:02}:{time // 60 % 60:02}" for time in self._opening_hours)
            text += f" from {first} to {last}"
        if self.unit in MONTHS and self.month_day == 31:
            text += ", on its last working day" if self.avoids_weekends else ", on its last day"
        if not self.weekdays or self._unit_name == "weekday":
            return text
        if self.weekdays == WORKING_WEEK:
            return f"{text} on weekdays"
        if len(self.weekdays) > 4:
            return f"{text} except {' and '.join(DAY_NAMES[day] for day in range(7) if day not in self.weekdays)}"
        days = ", ".join(DAY_NAMES[day] for day in self.weekdays)
        return f"every {days}" if self.unit == "day" else f"{text} on {days}"

    def format_steps(self, count: int) -> str:
        """Format `count` steps in the calendar's unit, such as "7 days" or "4 steps of 15 minutes"."""
        plural = "" if count == 1 else "s"
        if self.every == 1 or self.unit == "step" or self.week_cycle:
            return f"{count:,} {self._unit_name}{plural}"
        return f"{count:,} step{plural} of {self.every:,} {self.unit}s"

    def get_next_times(self, times: pd.Index, count: int) -> pd.Index:
        """Return the `count` timestamps that follow the last of `times`."""
        steps = np.arange(1, count + 1, dtype=np.int64)
        if not isinstance(times, pd.DatetimeIndex):
            return pd.Index(int(times[-1]) + steps * self.every)
        recent_ticks = to_ticks(times[-100:])
        if self.unit != "step":
            return to_times(self.shift_ticks(int(recent_ticks[-1]), steps))
        # Irregular timestamps have no frequency, so extrapolate with the median recent interval.
        gaps = np.sort(np.diff(recent_ticks))
        return to_times(recent_ticks[-1] + steps * (max(int(gaps[len(gaps) // 2]), 1) if len(gaps) else DAY))

    def shift_ticks(self, origin: int, steps: IntArray) -> IntArray:
        """Return the ticks that are `steps` steps after the tick `origin`."""
        if self.unit in MONTHS:
            return self._move_by_months(origin, steps)
        if cycle := self.week_cycle:
            return cycle.get_days(cycle.find_period(origin // DAY) + steps) * DAY + origin % DAY
        step = self.ticks
        if self.unit == "week" and self.weekdays:
            # A holiday may have shifted `origin` from the calendar's weekday.
            origin += ((self.weekdays[0] - origin // DAY) % 7 - 3) * DAY
        elif self.weekdays or self.clock_times:
            pattern = self.get_week_pattern(origin)
            week, week_offset = divmod(origin + 3 * DAY, WEEK)
            weeks, pattern_indices = np.divmod(np.abs(pattern - week_offset).argmin() + steps, len(pattern))
            ticks: IntArray = (week + weeks) * WEEK + pattern[pattern_indices] - 3 * DAY
            return ticks
        return origin + steps * step

    def get_step_number(self, tick: int) -> int:
        """Return the step index of `tick` from a fixed epoch, which all series with this calendar share."""
        if self.week_cycle:
            return self.week_cycle.find_period(tick // DAY)
        if self.unit in MONTHS:
            month = int(get_month_number(np.array([tick + DAY * (self.month_day == 1)]))[0])
            return month // (MONTHS[self.unit] * self.every)
        if self.unit != "week" and (self.weekdays or self.clock_times):
            week, week_offset = divmod(tick + 3 * DAY, WEEK)
            pattern = self.get_week_pattern(tick)
            return week * len(pattern) + int(np.abs(pattern - week_offset).argmin())
        return (tick + 3 * DAY) // self.ticks

    def get_week_pattern(self, origin: int) -> IntArray:
        """Return the steps of one week, as ticks after Monday 00:00."""
        step = min(self.ticks, DAY)
        times_of_day = np.array(self.clock_times) * SECOND if self.clock_times else np.arange(origin % step, DAY, step)
        days = np.array(self.weekdays or range(7)) * DAY
        return np.asarray(np.add.outer(days, times_of_day).ravel(), dtype=np.int64)

    def _move_by_months(self, origin: int, steps: IntArray) -> IntArray:
        # A month start recorded in another time zone can fall on the previous evening.
        zone_margin = DAY if self.month_day == 1 else 0
        months = get_month_number(np.array([origin + zone_margin])) + steps * MONTHS[self.unit] * self.every
        days = np.minimum(get_month_start(months) + (self.month_day - 1) * DAY, get_month_start(months + 1) - DAY)
        if self.avoids_weekends:
            roll: Literal["backward", "forward"] = "backward" if self.month_day > 15 else "forward"
            days = np.busday_offset((days // DAY).view("datetime64[D]"), 0, roll=roll).view(np.int64) * DAY
        return np.asarray(days + origin % DAY, dtype=np.int64)

    @property
    def _unit_name(self) -> str:
        if self.week_cycle:
            return "4-4-5 period"
        return "weekday" if self.unit == "day" and self.weekdays == WORKING_WEEK else self.unit

    @property
    def _opening_hours(self) -> tuple[int, int]:
        """The opening and closing times around the longest closed interval, which need not include midnight."""
        closures = np.diff(self.clock_times, append=self.clock_times[0] + 86_400)
        last = int(closures.argmax())
        return self.clock_times[(last + 1) % len(closures)], self.clock_times[last]
