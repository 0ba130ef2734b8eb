"""Future timestamps of a series, which skip market holidays and follow daylight saving time (DST)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..utils.types import FloatArray, IntArray, cached_readonly, make_read_only
from .calendar_inference import DstRule, get_market_holidays, infer_dst_rule, infer_market
from .calendars import DAY, HOUR, MINUTE, WORKING_WEEK, Calendar, to_ticks, to_times


class FutureTimes(NamedTuple):
    times: pd.Index
    steps: IntArray  # steps after the last value, on the regular calendar
    utc_offsets: IntArray  # UTC offsets in minutes


class Timeline:
    """Generates a series' future timestamps. With `is_regular`, it ignores market holidays and DST."""

    def __init__(
        self, times: pd.Index, calendar: Calendar, offsets: IntArray | None, values: FloatArray, is_regular: bool
    ) -> None:
        self._times = times
        self._calendar = calendar
        self._offsets = offsets
        self._values = values
        self._is_regular = is_regular
        self._cached: FutureTimes | None = None

    @property
    def utc_offsets(self) -> IntArray | None:
        """The UTC offsets in minutes or, for naive timestamps with DST transitions, the offsets from standard time."""
        return self._dst[0] if self._offsets is None else self._offsets

    def get_future_times(self, count: int) -> FutureTimes:
        cached = self._cached
        if not cached or len(cached.steps) != count:
            cached = self._cached = make_read_only(self._compute_future_times(count))
        return cached

    def _compute_future_times(self, count: int) -> FutureTimes:
        calendar = self._calendar
        steps = np.arange(1, count + 1)
        (past_offsets, rule) = self._dst
        times = calendar.get_next_times(self._times, 2 * count + 20 * calendar.season if self._market else count)
        if self._market:
            days = to_ticks(times) // DAY
            steps = np.flatnonzero(~np.isin(days, get_market_holidays(self._market, days[0], days[-1])))[:count] + 1
            times = times[steps - 1]
        if past_offsets is None or not rule or self._is_regular:
            return FutureTimes(times, steps, np.full(count, 0 if past_offsets is None else past_offsets[-1]))
        shifts = rule.get_offsets(to_ticks(times) - past_offsets[-1] * MINUTE)
        if calendar.is_continuous:
            shift_ticks = (shifts - past_offsets[-1]) * MINUTE
            times = to_times(to_ticks(times) + shift_ticks)
            steps = steps + shift_ticks // calendar.ticks
        return FutureTimes(times, steps, shifts)

    @cached_readonly
    def _dst(self) -> tuple[IntArray | None, DstRule | None]:
        if self._offsets is not None:
            return self._offsets, infer_dst_rule(to_ticks(self._times), self._offsets)
        if self._calendar.is_continuous:
            ticks = to_ticks(self._times)
            hours = (ticks - np.arange(len(ticks)) * self._calendar.ticks - ticks[0]) / HOUR
            if 0.5 < np.ptp(hours) < 1.5:
                shifts = 60 * (hours - hours.min()).round().astype(np.int64)
                if rule := infer_dst_rule(ticks, shifts):
                    return shifts, rule
        return None, None

    @cached_property
    def _market(self) -> str | None:
        if self._calendar.weekdays != WORKING_WEEK or self._is_regular:
            return None
        return infer_market(to_ticks(self._times), ~np.isnan(self._values))
