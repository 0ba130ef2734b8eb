"""Propose calendars for each series from the gaps between its times."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...data.calendars import (
    DAY,
    HOUR,
    MINUTE,
    MONTHS,
    SECOND,
    TICKS,
    WEEK,
    Calendar,
    Unit,
    get_month_number,
    get_month_start,
    get_weekday,
)
from ...utils.types import BoolArray, IntArray
from ..grouped_arrays import Segments, group_indices
from .week_cycles import count_periods, fit_week_cycle

MAX_MULTIPLE = 1_000_000  # the limit of `Calendar.every`
MAX_OFF_GRID_RATE = 0.02  # the largest fraction of a series' times that may be off its calendar
_MIN_CYCLE_GAPS = 6  # two quarters of 4-4-5 periods


class TimeBatch(NamedTuple):
    """The unique, sorted times of several series."""

    indices: IntArray  # of each series in the caller's list
    ticks: IntArray
    segments: Segments

    def select(self, mask: BoolArray) -> TimeBatch:
        elements, segments = self.segments.take(np.flatnonzero(mask))
        return TimeBatch(self.indices[mask], self.ticks[elements], segments)


class Candidate(NamedTuple):
    calendar: Calendar
    times: TimeBatch
    steps: IntArray  # the number of the step nearest to each time


def iter_candidates(times: TimeBatch, pending: BoolArray) -> Iterator[Candidate]:
    """Yield calendars, coarsest first. The caller clears `pending` at the index of each series that it has fitted."""
    gaps, gap_segments = times.segments.diff(times.ticks)
    median_gaps = gap_segments.median_low(gaps)
    is_weekly = (gap_segments.lengths > 2) & gap_segments.is_constant(gaps) & (median_gaps % WEEK == 0)
    if (mask := ~is_weekly & (median_gaps >= 4 * WEEK) & (gap_segments.lengths >= _MIN_CYCLE_GAPS)).any():
        yield from _iter_week_cycles(times.select(mask & gap_segments.all(gaps % WEEK == 0)))
    for shift in (0, DAY, WEEK):
        if (mask := pending[times.indices] & (median_gaps >= 25 * DAY) & ~is_weekly).any():
            yield from _iter_monthly(times.select(mask), shift)
    if (mask := pending[times.indices] & (median_gaps >= 20 * HOUR)).any():
        yield from _iter_daily(times.select(mask), pending)
    if (mask := pending[times.indices] & (median_gaps < 2 * DAY)).any():
        yield from _iter_intraday(times.select(mask), median_gaps[mask], pending)


def _group_series(
    times: TimeBatch, steps: IntArray, mask: BoolArray, *parameters: IntArray | BoolArray
) -> Iterator[tuple[tuple[int, ...], TimeBatch, IntArray]]:
    """Yield the parameters, times and steps of each group of series in `mask` that have equal `parameters`."""
    keys = zip(*(values[mask].tolist() for values in parameters), strict=True)
    for key, members in group_indices(np.flatnonzero(mask).tolist(), keys).items():
        elements, segments = times.segments.take(members)
        yield key, TimeBatch(times.indices[members], times.ticks[elements], segments), steps[elements]


def _iter_week_cycles(times: TimeBatch) -> Iterator[Candidate]:
    """Yield 4-4-5 calendars, for times that are whole weeks apart."""
    series_days = times.segments.split(times.ticks // DAY)
    cycles = (fit_week_cycle(days.tobytes()) for days in series_days)
    for cycle, members in group_indices(range(len(series_days)), cycles).items():
        if cycle:
            subset = times.select(np.isin(np.arange(len(series_days)), members))
            steps = np.concatenate([count_periods(series_days[index]) for index in members])
            yield Candidate(Calendar(unit="week", every=4, weekdays=(cycle.weekday,), week_cycle=cycle), subset, steps)


def _iter_monthly(times: TimeBatch, shift: int) -> Iterator[Candidate]:
    """Yield calendars of months and longer, counting a time up to `shift` before a month as part of it."""
    segments = times.segments
    months = get_month_number(times.ticks + shift)
    gaps, gap_segments = segments.diff(months)
    strides = gap_segments.mode(gaps).clip(min=1)
    # Only the last period may be incomplete. Every other gap must be a multiple of the stride.
    is_off_stride = gaps % gap_segments.repeat(strides) != 0
    is_off_stride[gap_segments.indptr[1:] - 1] = False
    strides = np.where(gap_segments.any(is_off_stride), gap_segments.reduce(np.gcd, gaps), strides)
    month_days, is_often_shifted = _infer_month_days(times, months)
    avoids_weekends = is_often_shifted & segments.all(get_weekday(times.ticks) < 5)
    steps = -((segments.repeat(segments.min(months)) - months) // segments.repeat(strides))
    for (stride, day, avoids), subset, subset_steps in _group_series(
        times, steps, strides > 0, strides, month_days, avoids_weekends
    ):
        unit: Unit = "year" if stride % 12 == 0 else "quarter" if stride == 3 else "month"
        every = stride // MONTHS[unit]
        yield Candidate(
            Calendar(unit=unit, every=every, month_day=day, avoids_weekends=bool(avoids)), subset, subset_steps
        )


def _infer_month_days(times: TimeBatch, months: IntArray) -> tuple[IntArray, BoolArray]:
    """Return each series' day of the month (31 for the last), and whether its times often fall on another day."""
    segments = times.segments
    days = (times.ticks - get_month_start(months)) // DAY + 1
    days_left = (get_month_start(months + 1) - 1 - times.ticks) // DAY
    modal_days = segments.mode(days)
    is_near_end = (segments.median(days_left) <= 2) & (segments.mean(days == segments.repeat(modal_days)) < 0.9)
    is_near_start = (segments.median(days) <= 2) & (segments.min(days) <= 1)
    is_month_end = segments.mean(days_left == 0) > 0.9
    month_days = np.select([is_month_end, is_near_start, is_near_end], [31, 1, 31], modal_days.clip(min=1))
    expected_days = segments.repeat(month_days)
    is_shifted = np.where(expected_days == 31, days_left > 0, days != expected_days)
    return month_days, segments.mean(is_shifted) > 0.1


def _iter_daily(times: TimeBatch, pending: BoolArray) -> Iterator[Candidate]:
    segments, times_of_day = times.segments, times.ticks % DAY
    # Local midnight written in UTC crosses into the previous day at a daylight saving transition.
    spans_midnight = segments.max(times_of_day) > 20 * HOUR + segments.min(times_of_day)
    spans_midnight &= segments.all((times_of_day + 3 * HOUR) % DAY <= 6 * HOUR)
    days = (times.ticks + segments.repeat(3 * HOUR * spans_midnight)) // DAY
    gaps, gap_segments = segments.diff(days)
    strides = gap_segments.mode(gaps).clip(min=1)
    if (strides % 7 == 0).any():
        yield from _iter_weekly(times, days, strides, pending)
    if (strides > 1).any():
        mask = pending[times.indices] & (strides > 1) & gap_segments.all(gaps % gap_segments.repeat(strides) == 0)
        for (stride,), subset, subset_steps in _group_series(
            times, _count_strides(segments, days, strides), mask, strides
        ):
            yield Candidate(Calendar(unit="day", every=stride), subset, subset_steps)
    mask = pending[times.indices]
    for _, subset, subset_steps in _group_series(times, days, mask, mask):
        yield Candidate(Calendar(unit="day"), subset, subset_steps)


def _iter_weekly(times: TimeBatch, days: IntArray, day_strides: IntArray, pending: BoolArray) -> Iterator[Candidate]:
    segments, weekdays = times.segments, (days + 3) % 7
    modal_weekdays = segments.mode(weekdays)
    anchors = segments.repeat(modal_weekdays)
    is_weekly = (day_strides % 7 == 0) & (segments.mean(weekdays == anchors) >= 0.7)
    strides = (day_strides // 7).clip(min=1)
    # Weeks are centred on the modal weekday or, which suits an incomplete last week, start on Monday.
    centred, from_monday = (days + 6 - anchors) // 7, (days + 3) // 7

    def count_irregular_gaps(weeks: IntArray) -> IntArray:
        gaps, gap_segments = segments.diff(weeks)
        return gap_segments.count(gaps != gap_segments.repeat(strides))

    prefers_monday = segments.repeat(count_irregular_gaps(from_monday) < count_irregular_gaps(centred))
    for uses_monday in (prefers_monday, ~prefers_monday):
        weeks = np.where(uses_monday, from_monday, centred)
        mask = pending[times.indices] & is_weekly & segments.is_constant(weeks % segments.repeat(strides))
        steps = _count_strides(segments, weeks, strides)
        for (stride, weekday), subset, subset_steps in _group_series(times, steps, mask, strides, modal_weekdays):
            yield Candidate(Calendar(unit="week", every=stride, weekdays=(weekday,)), subset, subset_steps)


def _count_strides(segments: Segments, numbers: IntArray, strides: IntArray) -> IntArray:
    return (numbers - segments.repeat(segments.min(numbers))) // segments.repeat(strides)


def _iter_intraday(times: TimeBatch, median_gaps: IntArray, pending: BoolArray) -> Iterator[Candidate]:
    tried: list[IntArray] = []
    for sizes in _propose_step_sizes(times, median_gaps):
        mask = pending[times.indices] & (sizes >= SECOND) & (sizes % SECOND == 0) & (sizes != DAY)
        for previous in tried:
            mask &= sizes != previous
        tried.append(sizes)
        for (size,), subset, ticks in _group_series(times, times.ticks, mask, sizes):
            unit: Unit = "hour" if size % HOUR == 0 else "minute" if size % MINUTE == 0 else "second"
            if (every := size // TICKS[unit]) <= MAX_MULTIPLE:
                phases = subset.segments.repeat(subset.segments.mode(ticks % size))
                yield Candidate(Calendar(unit=unit, every=every), subset, (ticks - phases + size // 2) // size)


def _propose_step_sizes(times: TimeBatch, median_gaps: IntArray) -> Iterator[IntArray]:
    """Yield a step size in ticks for each series, or 0 for none, in order of preference."""
    gaps, segments = times.segments.diff(times.ticks)
    modal_gaps = segments.mode(gaps)
    repeated_modes = segments.repeat(modal_gaps)
    mode_counts = segments.count(gaps == repeated_modes)
    # Jittered gaps scatter around a round step size. Any other size must recur.
    recurs = (mode_counts > 1) | (segments.lengths == 1)
    is_short = ~recurs & (segments.lengths < 5)
    yield modal_gaps * (recurs & (mode_counts >= 0.8 * segments.lengths))
    for unit_ticks in (HOUR, 5 * MINUTE, MINUTE, SECOND):
        rounded = (median_gaps / unit_ticks).round().astype(np.int64) * unit_ticks
        errors = np.abs(rounded - median_gaps)
        yield rounded * (~is_short & (errors <= median_gaps / 10))
    yield modal_gaps * (recurs | (is_short & segments.all(gaps % repeated_modes == 0)))
