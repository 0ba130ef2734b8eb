"""Values on a calendar, with the file's other columns beside them."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..utils.time_format import Precision, Timestamps, format_iso, format_time
from ..utils.types import BoolArray, FloatArray, IntArray, cached_readonly
from .calendars import DAY, HOUR, MINUTE, SECOND, Calendar, get_weekday, to_ticks
from .external_forecasts import ExternalForecasts
from .future_times import Timeline

Where = tuple[tuple[str, str], ...]
NO_EXOG = pd.DataFrame()  # shared, as making one takes longer than reading a short series


def format_selector(where: Where) -> str:
    """Return a canonical text for `where`, the same whether the series was read alone or in its panel."""
    return ";".join(sorted(f"{column.casefold()}={value.strip()}" for column, value in where))


@dataclass(frozen=True, eq=False)
class Series:
    """One entry per calendar step, from the first observed value to the last. A step's index is its *position*."""

    name: str
    values: FloatArray  # NaN at an unobserved step
    times: pd.Index  # local clock times without a zone, or integers where the file has no dates
    calendar: Calendar
    # One row per position, float64 or categorical. Rows past the last value are the file's trailing rows.
    exog: pd.DataFrame = field(default_factory=lambda: NO_EXOG)
    offsets: IntArray | None = None  # minutes east of UTC at each step, where the file gave them
    key: str = ""  # which series of its file this is
    where: Where = ()  # the key columns and values that pick out its rows
    percent: bool = False  # the file says that its values are percentages
    external_forecasts: ExternalForecasts | None = None
    uses_regular_calendar: bool = False  # future steps ignore market holidays and clock changes
    is_averaged: bool = False  # the measure is a price, rate or level, so it is aggregated by its mean
    is_total: bool = False  # a sum of other series of its panel, so a global model does not train on it

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_dates(self) -> bool:
        return isinstance(self.times, pd.DatetimeIndex)

    @property
    def selector(self) -> str:
        return format_selector(self.where)

    @property
    def history(self) -> Series:
        """The series without its exogenous columns and external forecasts."""
        return self._without_exog if self.exog.shape[1] or self.external_forecasts else self

    @cached_readonly
    def _without_exog(self) -> Series:
        return replace(self, exog=NO_EXOG, external_forecasts=None)

    @cached_readonly
    def observed(self) -> IntArray:
        """The positions that have a value."""
        return (~np.isnan(self.values)).nonzero()[0]

    @cached_readonly
    def filled(self) -> FloatArray:
        """The values, forward-filled."""
        if len(self.observed) == len(self):
            return self.values.view()
        return self.values[np.maximum.accumulate(np.where(np.isnan(self.values), 0, np.arange(len(self))))]

    @property
    def has_regular_steps(self) -> bool:
        return not self.has_dates or self.calendar.unit != "step"

    @cached_property
    def first_step(self) -> int:
        return self.get_step_number(0)

    @cached_property
    def last_step(self) -> int:
        return self.get_step_number(len(self) - 1)

    def get_step_number(self, position: int) -> int:
        """Return it on a scale that all series of this calendar share. For irregular times, return `position`."""
        if not self.has_dates:
            return int(self.times[position]) // self.calendar.every
        if not self.has_regular_steps:
            return position
        ticks = self.instants if self.calendar.is_continuous else to_ticks(self.times)
        return self.calendar.get_step_number(int(ticks[position]))

    @cached_readonly
    def instants(self) -> IntArray:
        """Its times as strictly increasing integers, comparable between series."""
        ticks, steps = to_ticks(self.times) if self.has_dates else self.times.to_numpy(), np.arange(len(self))
        if self.offsets is not None and self.calendar.is_subdaily:
            ticks = ticks - MINUTE * self.offsets
        return np.asarray(np.maximum.accumulate(ticks - steps) + steps)

    @cached_property
    def digest(self) -> str:
        """Identifies the whole content, for caches."""
        flags = (self.percent, self.is_averaged, self.is_total, self.uses_regular_calendar)
        digest = hashlib.sha256(repr((self.name, self.key, self.where, flags, vars(self.calendar))).encode())
        for array in (self.values, np.asarray(self.times.values), self.offsets):
            digest.update(b"" if array is None else array.tobytes())
        digest.update(self.external_forecasts.to_bytes() if self.external_forecasts else b"")
        if self.exog.shape[1]:
            digest.update(repr(list(self.exog)).encode())
            digest.update(pd.util.hash_pandas_object(self.exog, index=False).to_numpy().tobytes())
        return digest.hexdigest()

    def has_same_times(self, other: Series) -> bool:
        same_offsets = self.offsets is other.offsets or np.array_equal(
            np.asarray(self.offsets), np.asarray(other.offsets)
        )
        return same_offsets and self.times.equals(other.times) and vars(self.calendar) == vars(other.calendar)

    def with_values(self, values: FloatArray) -> Series:
        return replace(self, values=values)

    def take(self, positions: IntArray) -> Series:
        """Return the steps at `positions`, keeping the exogenous rows after the last of them."""
        exog, offsets = self.exog, None if self.offsets is None else self.offsets[positions]
        if exog.shape[1]:
            exog = exog.iloc[np.append(positions, np.arange(positions[-1] + 1, len(exog)))].reset_index(drop=True)
        return replace(self, values=self.values[positions], times=self.times[positions], exog=exog, offsets=offsets)

    def get_times(self, positions: IntArray) -> pd.Index:
        """Return the times of `positions`, which may lie beyond the end."""
        future_count = int(positions.max(initial=0)) + 1 - len(self)
        if future_count <= 0:
            return self.times.take(positions)
        first = min(int(positions.min()), len(self))
        return self.times[first:].append(self.timeline.get_future_times(future_count).times).take(positions - first)

    @cached_readonly
    def timeline(self) -> Timeline:
        return Timeline(self.times, self.calendar, self.offsets, self.values, self.uses_regular_calendar)

    @cached_readonly
    def closed_day_mask(self) -> BoolArray:
        if not self.calendar.weekdays or self.calendar.unit == "week":
            return np.zeros(0, dtype=np.bool_)
        # A day stamped in another zone can fall on the evening before.
        days = get_weekday(to_ticks(self.times) + np.array([[0], [0 if self.calendar.is_subdaily else 3 * HOUR]]))
        return np.asarray(~np.isin(days, self.calendar.weekdays).any(axis=0))

    def format_span(self, first: int, last: int) -> str:
        return " to ".join(dict.fromkeys([self.format_label(first), self.format_label(last)]))

    def format_iso(self, positions: IntArray) -> list[str]:
        """Return the times of `positions` as ISO 8601 text, with the file's own offsets."""
        return format_iso(*self.get_timestamps(positions))

    def get_timestamps(self, positions: IntArray) -> Timestamps:
        times, offsets, future_count = self.times.values, self.offsets, int(positions.max(initial=0)) + 1 - len(self)
        times = np.asarray(self.get_times(positions) if future_count > 0 else times[positions])
        if offsets is None:
            return Timestamps(times, self._precision if self.has_dates else "D", None)
        offsets = (
            np.append(offsets, self.timeline.get_future_times(future_count).utc_offsets)
            if future_count > 0
            else offsets
        )
        return Timestamps(times, self._precision, offsets[positions])

    def format_label(self, position: int) -> str:
        """Format one time for display: "3 Jan 1989", "Jan 1989", "1989 Q1", "3 Jan 1989 14:00", "step 12"."""
        time = self.get_times(np.array([position]))[0]
        if not self.has_dates:
            return f"step {time}"
        unit = self.calendar.unit
        # Quarters stamped in their middle month may be fiscal ones, whose numbers the file does not give.
        if unit == "quarter" and time.month % 3 != (1 if self.calendar.month_day <= 15 else 0):
            unit = "month"
        return format_time(time, "day" if unit == "step" and self._precision == "D" else unit)

    @cached_readonly
    def _precision(self) -> Precision:
        """The coarsest unit that writes every time in full, so that all are written alike."""
        ticks = to_ticks(self.times)
        if not (self.calendar.is_subdaily or (ticks % DAY).any()):
            return "D"
        return "us" if (ticks % SECOND).any() else "s"
