"""Infer each series' calendar, and the position of each of its times on that calendar."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...data.calendars import WEEK, Calendar, get_weekday
from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal, catch_refusal
from ...utils.types import BoolArray, IntArray
from ..grouped_arrays import Segments, group_indices
from ..limits import MAX_STEPS
from .candidates import MAX_MULTIPLE, MAX_OFF_GRID_RATE, Candidate, TimeBatch, iter_candidates
from .closures import remove_closures

_MIN_DENSITY = 0.4
IRREGULAR = Calendar()


class Frequency(NamedTuple):
    calendar: Calendar
    positions: IntArray  # of each input time; -1 for an off-grid time that is dropped
    ticks: IntArray  # of each step; the input time where there is one

    @property
    def is_full(self) -> bool:
        """Whether times and steps correspond one to one."""
        return bool(len(self.positions) == len(self.ticks) and self.positions.min() >= 0)


def infer_frequency(ticks: IntArray, spacing: str | None) -> Frequency:
    (result,) = infer_frequencies([ticks], spacing)
    if isinstance(result, Refusal):
        raise result
    return result


def infer_frequencies(series_ticks: Sequence[IntArray], spacing: str | None) -> list[Frequency | Refusal]:
    """Infer a frequency from each array of unique, sorted ticks. One that exceeds `MAX_STEPS` gives a refusal."""
    times = TimeBatch(np.arange(len(series_ticks)), *Segments.concatenate(series_ticks))
    results: dict[int, Frequency | Refusal] = {}
    if spacing != "irregular":
        for index, calendar in _iter_uniform_calendars(times):
            results[index] = _make_full_frequency(series_ticks[index], calendar)
        pending = times.segments.lengths > 1
        pending[list(results)] = False
        results |= _fit_candidates(times, pending, spacing)
    return [results.get(index) or _make_full_frequency(ticks, IRREGULAR) for index, ticks in enumerate(series_ticks)]


def infer_integer_frequency(numbers: IntArray, spacing: str | None) -> Frequency:
    """Infer the frequency of unique, sorted step numbers."""
    every = int(np.gcd.reduce(np.diff(numbers))) or 1
    step_count = (int(numbers[-1]) - int(numbers[0])) // every + 1
    if spacing == "irregular" or step_count > min(3 * len(numbers), MAX_STEPS) or every > MAX_MULTIPLE:
        return _make_full_frequency(numbers, IRREGULAR)
    grid = numbers[0] + np.arange(step_count, dtype=np.int64) * every
    return Frequency(Calendar(every=every), (numbers - numbers[0]) // every, grid)


def check_step_count(step_count: int, calendar: Calendar) -> None:
    if step_count > MAX_STEPS:
        raise Refusal(
            f"The times span {calendar.format_steps(step_count)} and the limit is {MAX_STEPS:,} steps. "
            "Choose a shorter date range, or total the rows over a longer period.",
            "--period",
        )


def _make_full_frequency(ticks: IntArray, calendar: Calendar) -> Frequency:
    return Frequency(calendar, np.arange(len(ticks), dtype=np.int64), ticks)


def _iter_uniform_calendars(times: TimeBatch) -> Iterator[tuple[int, Calendar]]:
    """Yield the index and calendar of each series with one time, or with equal gaps of at most a week."""
    segments = times.segments
    daily = Calendar(unit="day")
    yield from ((index, daily) for index in np.flatnonzero(segments.lengths == 1).tolist())
    gaps, gap_segments = segments.diff(times.ticks)
    sizes = gap_segments.max(gaps)
    is_uniform = (segments.lengths > 10) & (sizes <= WEEK) & gap_segments.is_constant(gaps)
    phases = segments.get(times.ticks, 0) % WEEK
    grids = zip(phases[is_uniform].tolist(), sizes[is_uniform].tolist(), strict=True)
    groups = group_indices(np.flatnonzero(is_uniform).tolist(), grids)
    for members, calendar in zip(groups.values(), _infer_grid_calendars(tuple(groups)), strict=True):
        if calendar:
            yield from ((index, calendar) for index in members.tolist())


@lru_cache(maxsize=32)
def _infer_grid_calendars(grids: tuple[tuple[int, int], ...]) -> list[Calendar | None]:
    """Return the calendar of each (first tick in the week, gap), which determine it regardless of the length."""
    series_ticks = [first + gap * np.arange(100, dtype=np.int64) for first, gap in grids]
    times = TimeBatch(np.arange(len(grids)), *Segments.concatenate(series_ticks))
    results = _fit_candidates(times, np.ones(len(grids), dtype=np.bool_), "full")
    return [
        IRREGULAR if result is None else result.calendar if isinstance(result, Frequency) and result.is_full else None
        for result in map(results.get, range(len(grids)))
    ]


def _fit_candidates(times: TimeBatch, pending: BoolArray, spacing: str | None) -> dict[int, Frequency | Refusal]:
    """Return the frequency of the first candidate that fits each `pending` series, if any does."""
    results: dict[int, Frequency | Refusal] = {}
    for candidate in iter_candidates(times.select(pending), pending) if pending.any() else ():
        check_cancelled()
        fitted = dict(_fit_candidate(candidate, spacing))
        pending[list(fitted)] = False
        results |= fitted
    return results


def _fit_candidate(candidate: Candidate, spacing: str | None) -> Iterator[tuple[int, Frequency | Refusal]]:
    (indices, ticks, segments), steps = candidate.times, candidate.steps
    on_grid = _find_on_grid_times(candidate)
    fits = segments.mean(on_grid) >= (1 - MAX_OFF_GRID_RATE if spacing == "usual" else 1)
    if not fits.any():
        return
    calendars, kept = [candidate.calendar] * len(segments), on_grid
    if spacing != "full":
        calendars, steps, is_open = remove_closures(candidate, on_grid, spacing == "usual")
        kept = on_grid & is_open
    kept_segments, kept_steps = segments.filter(kept), steps[kept]
    first_steps = kept_segments.min(kept_steps)
    step_counts = kept_segments.max(kept_steps) - first_steps + 1
    gaps, gap_segments = kept_segments.diff(kept_steps)
    fits &= (kept_segments.lengths >= step_counts * _MIN_DENSITY) | (gap_segments.mean(gaps == 1) >= _MIN_DENSITY)
    positions = np.where(kept, steps - segments.repeat(first_steps), -1)
    grids: dict[tuple[int, int], IntArray] = {}
    series_positions, series_ticks = segments.split(positions), segments.split(ticks)
    rows = zip(indices.tolist(), step_counts.tolist(), kept_segments.lengths.tolist(), strict=True)
    for member, (index, step_count, kept_count) in compress(enumerate(rows), fits.tolist()):
        frequency = Frequency(calendars[member], series_positions[member], series_ticks[member])
        if step_count == kept_count == len(frequency.ticks):
            yield index, frequency
        else:
            yield index, catch_refusal(_fill_gaps, frequency, step_count, kept_count, spacing != "usual", grids)


def _fill_gaps(
    sparse: Frequency, step_count: int, kept_count: int, keep_off_grid: bool, grids: dict[tuple[int, int], IntArray]
) -> Frequency:
    """Return `sparse`, whose `ticks` are the input times, with a tick for each of its `step_count` steps.

    `grids` caches the steps by calendar object and first tick, which many series share.
    """
    calendar, positions, ticks = sparse
    check_step_count(step_count, calendar)
    kept = slice(None) if kept_count == len(ticks) else positions >= 0
    kept_ticks = ticks[kept]
    origin = int(kept_ticks[0])
    if len(grids.get(key := (id(calendar), origin), ())) < step_count:
        grids[key] = calendar.shift_ticks(origin, np.arange(step_count))
    grid = grids[key][:step_count].copy()
    grid[positions[kept]] = kept_ticks
    if keep_off_grid and kept_count < len(ticks):
        # A rare row on a closed day becomes an extra step, and does not change the length of the week.
        grid = np.union1d(grid, ticks)
        positions = grid.searchsorted(ticks)
    return Frequency(calendar, positions, grid)


def _find_on_grid_times(candidate: Candidate) -> BoolArray:
    """Mark the first time that is close enough to each step."""
    calendar, (_, ticks, segments), steps = candidate
    step_ids = segments.mark_run_starts(steps).cumsum()
    on_grid = np.ones(len(ticks), dtype=np.bool_)
    if calendar.is_subdaily:
        drifts = ticks - steps * calendar.ticks
        drifts -= segments.repeat(segments.mode(drifts))
        on_grid = np.abs(drifts) <= calendar.ticks // 4
    elif calendar.unit == "week":
        is_on_weekday = get_weekday(ticks) == calendar.weekdays[0]
        on_grid = is_on_weekday | ~np.isin(step_ids, step_ids[is_on_weekday])
    if not len(step_ids) or step_ids[-1] == len(step_ids):
        return on_grid
    indices = np.flatnonzero(on_grid)
    is_repeat = np.diff(step_ids[indices], prepend=0) == 0
    on_grid[indices[is_repeat]] = False
    return on_grid
