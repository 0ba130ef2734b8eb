"""Remove closed weekdays and hours, at which a series never has a value, from its calendar."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from ...data.calendars import DAY, MINUTE, SECOND, TICKS, WEEK, Calendar
from ...utils.types import BoolArray, IntArray
from ..grouped_arrays import Segments, group_indices
from .candidates import MAX_OFF_GRID_RATE, Candidate

type _Schedule = tuple[tuple[int, ...], tuple[int, ...]]  # `Calendar.weekdays` and `Calendar.clock_times`

_RARE_RATE = 5 * MAX_OFF_GRID_RATE  # of the most frequent weekday or time of day
_MAX_SAMPLED_STEPS = 100_000
_WEEKDAYS = np.arange(7)
_IS_WEEKEND = _WEEKDAYS >= 5


def remove_closures(
    candidate: Candidate, on_grid: BoolArray, drop_rare: bool
) -> tuple[list[Calendar], IntArray, BoolArray]:
    """Return each series' calendar, each time's step on it, and whether the time is in an open period.

    `on_grid` marks the times that fit `candidate`. With `drop_rare`, weekdays and hours that rarely occur are closed.
    """
    calendar, times, steps = candidate
    calendars, is_open = [calendar] * len(times.segments), np.ones(len(steps), dtype=np.bool_)
    size = TICKS.get(calendar.unit, 0) * calendar.every
    if not MINUTE <= size <= DAY or DAY % size:
        return calendars, steps, is_open
    indices = np.flatnonzero(_may_have_closures(times.segments, steps, on_grid, WEEK // size))
    if not len(indices):
        return calendars, steps, is_open
    phases = times.segments.mode(times.ticks % size) if size < DAY else np.zeros(len(calendars), np.int64)
    step_ticks = steps * size + times.segments.repeat(phases)
    elements, segments = times.segments.take(indices)
    schedules = dict(_infer_schedules(segments, step_ticks[elements], on_grid[elements], size, drop_rare))
    indices = indices[list(schedules)]
    keys = zip(schedules.values(), phases[indices].tolist(), strict=True)
    steps = steps.copy()
    for ((weekdays, clock_times), phase), members in group_indices(indices.tolist(), keys).items():
        reduced = calendar.model_copy(update={"weekdays": weekdays, "clock_times": clock_times})
        pattern, elements = reduced.get_week_pattern(phase), times.segments.take(members)[0]
        weeks, ticks_in_week = np.divmod(step_ticks[elements] + 3 * DAY, WEEK)
        slots = pattern.searchsorted(ticks_in_week).clip(max=len(pattern) - 1)
        steps[elements], is_open[elements] = weeks * len(pattern) + slots, pattern[slots] == ticks_in_week
        for index in members.tolist():
            calendars[index] = reduced
    return calendars, steps, is_open


def _may_have_closures(segments: Segments, steps: IntArray, on_grid: BoolArray, steps_per_week: int) -> BoolArray:
    """Mark the series that have a gap, and a step of the week that rarely or never occurs."""
    has_gaps = segments.max(steps) - segments.min(steps) >= segments.lengths
    if not has_gaps.any():
        return has_gaps
    sampled = on_grid & (segments.positions < _MAX_SAMPLED_STEPS)
    _, counts, slots = segments.filter(sampled).value_counts(steps[sampled] % steps_per_week)
    return has_gaps & ((slots.lengths < steps_per_week) | (slots.min(counts) <= slots.max(counts) * _RARE_RATE))


def _infer_schedules(
    segments: Segments, ticks: IntArray, on_grid: BoolArray, size: int, drop_rare: bool
) -> Iterator[tuple[int, _Schedule]]:
    """Yield the index and schedule of each series that has closures, given `ticks` on steps of `size`."""
    days, times_of_day = np.divmod(ticks, DAY)
    first_days = segments.min(days)
    day_spans = segments.max(days) - first_days
    fitted = segments.filter(on_grid)
    is_closed = _find_closed_weekdays(fitted, days[on_grid], first_days, day_spans, drop_rare)
    slots, counts, slot_segments = fitted.value_counts(times_of_day[on_grid])
    occurs = counts > slot_segments.repeat(slot_segments.max(counts)) * _RARE_RATE * drop_rare
    slots, slot_segments = slots[occurs], slot_segments.filter(occurs)
    slot_counts = slot_segments.lengths
    has_hours = (slot_counts < DAY // size) & (fitted.lengths >= 1.9 * slot_counts)
    has_hours &= slot_segments.all(slots % SECOND == 0) & ((day_spans >= 3) | (slot_counts <= 0.9 * DAY // size))
    seconds, has_closed_days = slots // SECOND, is_closed.any(axis=1)
    for index in np.flatnonzero(has_hours | has_closed_days).tolist():
        weekdays = compress(range(7), (~is_closed[index]).tolist()) if has_closed_days[index] else ()
        clock_times = seconds[slot_segments.slices[index]].tolist() if has_hours[index] else ()
        yield index, (tuple(weekdays), tuple(clock_times))


def _find_closed_weekdays(
    segments: Segments, days: IntArray, first_days: IntArray, day_spans: IntArray, drop_rare: bool
) -> BoolArray:
    """Return a mask with a row per series and a column per weekday."""
    counts = segments.bincount((days + 3) % 7, 7)
    occurs = counts > counts.max(axis=1, keepdims=True) * _RARE_RATE * drop_rare
    is_absent = ~(occurs & _find_working_days(segments, days))
    # How often each weekday falls in the first three weeks of the series' range.
    days_until = (_WEEKDAYS - 3 - first_days[:, None]) % 7
    occurrences = (day_spans.clip(max=21)[:, None] - days_until) // 7 + 1
    # A weekday must be absent twice, unless exactly the weekend is absent.
    lacks_weekend = ((is_absent & (occurrences > 0)) == _IS_WEEKEND).all(axis=1, keepdims=True)
    is_closed = is_absent & (lacks_weekend | (occurrences >= 2))
    is_uncertain = (is_closed & (occurrences < 2)).any(axis=1, keepdims=True)
    result: BoolArray = is_closed & (_IS_WEEKEND | ~is_uncertain)
    return result


def _find_working_days(segments: Segments, days: IntArray) -> BoolArray:
    """Mark all seven weekdays, unless at least four nearly always occur and the others almost never do."""
    is_new_day = segments.mark_run_starts(days)
    days, segments = days[is_new_day], segments.filter(is_new_day)
    counts = segments.bincount((days + 3) % 7, 7)
    week_counts = (segments.max(days) - segments.min(days)) / 7
    is_regular = counts >= 0.7 * week_counts[:, None]
    regular_counts, exception_counts = is_regular.sum(axis=1), (counts * ~is_regular).sum(axis=1)
    allows_one = (week_counts > 3) & (regular_counts > 4)
    has_few_exceptions = (exception_counts <= MAX_OFF_GRID_RATE * segments.lengths) | (exception_counts <= allows_one)
    has_working_days = (regular_counts >= 4) & has_few_exceptions
    result: BoolArray = is_regular | ~has_working_days[:, None]
    return result
