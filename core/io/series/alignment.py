"""Sort and group the observed rows of each series, and map the groups to the steps of its calendar."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...data.calendars import DAY, MINUTE, Calendar, get_period_numbers
from ...utils.errors import Refusal, catch_refusal
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.keywords import is_additive_name
from ..columns.keys import infer_key_columns, make_series_choice_error
from ..frequency.inference import IRREGULAR, Frequency, infer_frequencies, infer_integer_frequency
from ..grouped_arrays import Segments
from ..notes import Answer, Note
from ..options import AggregationPeriod
from .absent_steps import AbsentSteps
from .aggregation import RowGroups, build_period_frequency
from .batch import SeriesBatch
from .daylight_saving import get_step_offsets, infer_frequencies_with_offsets, infer_offsets
from .duplicates import METHOD_LABELS, METHOD_VERBS, resolve_duplicates
from .shared_calendar import iter_shared_frequencies

_DST_NOTE = Note(
    "The clocks change: a repeated hour is two steps, and a skipped one is none.",
    overrides=(Answer("Use the clock as it is, averaging a repeated hour", {"repeats": "mean"}),),
)
_REVERSED_NOTE = Note("Reversed the rows, which ran newest first.")
_SORTED_NOTE = Note("Sorted the rows by time.")
_MAX_NEW_LENGTH = 3  # values, which are too few to infer any calendar from
_MAX_SHORT_LENGTH = 30  # values, which may be too few to infer closed days and hours from


@dataclass(frozen=True, eq=False)
class Alignment:
    """The mapping from a batch's rows to its steps. A refused series has no steps."""

    groups: RowGroups
    group_segments: Segments
    positions: IntArray  # of each group within its series; -1 if it is dropped
    step_segments: Segments
    ticks: IntArray  # of each step
    offsets: IntArray | None  # of each step
    calendars: list[Calendar]
    blank_rows: IntArray  # rows with a time and no target value
    blank_segments: Segments
    key_columns: dict[int, list[int]]  # by series, where it aggregates several series of a long-format table
    fills_zeros: BoolArray  # by series, whether a step with no row is zero
    omits_zeros: BoolArray  # by series, whether that was inferred from its values
    method: str | None  # how the rows of a group are aggregated

    def scatter[T: np.generic](self, group_values: NDArray[T], output: NDArray[T], segments: Segments) -> None:
        """Write each group's value to its position in `output`, which has the series bounds in `segments`."""
        kept = self.positions >= 0
        indices = self.positions + self.group_segments.repeat(segments.starts)
        output[indices[kept]] = group_values[kept]

    def aggregate(self, row_values: FloatArray, method: str | None, segments: Segments) -> FloatArray:
        """Aggregate the values of `groups.rows` by step, with NaN where a step has no row."""
        values = np.full(segments.size, np.nan)
        self.scatter(self.groups.aggregate(row_values, method), values, segments)
        return values


def align_rows(batch: SeriesBatch, values: FloatArray, absent: AbsentSteps) -> Alignment:
    """Reduce `batch` to its rows that have one of `values`, in time order, and align them."""
    reading = batch.parser.reading
    aligner = _Aligner(batch, values, absent)
    if not (reading.by and (reading.repeats or reading.period)):
        batch.visit(batch.get_valid_indices(aligner.has_duplicates), aligner.check_key_columns)
    return aligner.align_periods(reading.period) if reading.period else aligner.align_times()


class _Aligner:
    def __init__(self, batch: SeriesBatch, values: FloatArray, absent: AbsentSteps) -> None:
        self.batch, self.parser, self.reading = batch, batch.parser, batch.parser.reading
        is_blank = np.isnan(values)
        self.blank_rows, self.blank_segments = batch.rows[is_blank], batch.segments.filter(is_blank)
        batch.keep_rows(~is_blank)
        self.ticks = batch.ticks
        self.offsets, self.has_offsets = self._find_offsets()
        uses_utc = self.has_offsets.any() and not self.reading.period
        self.instants = self.ticks - self.offsets * MINUTE if uses_utc else self.ticks
        self._sort_rows()
        self.is_group_start = batch.segments.mark_run_starts(self.instants)
        self.has_duplicates = ~batch.segments.all(self.is_group_start)
        self.key_columns: dict[int, list[int]] = {}
        self.frequencies: dict[int, Frequency] = {}
        self.absent, self.observations = absent, absent.observations
        self.omits_zeros = np.zeros(len(batch), dtype=np.bool_)
        self.uses_table = self.reading.rules > 2 and bool(len(batch.rows)) and self.observations.has_times

    def check_key_columns(self, index: int) -> None:
        """Raise if duplicate times belong to different series, unless the options aggregate them."""
        bounds = self.batch.segments.slices[index]
        order = self.batch.rows[bounds].argsort()
        rows = self.batch.rows[bounds][order]
        if keys := infer_key_columns(self.parser, self.batch.targets[index], rows, self.instants[bounds][order]):
            if not (self.reading.repeats or self.reading.period):
                raise make_series_choice_error(self.parser, keys, rows)
            self.key_columns[index] = keys

    def align_periods(self, period: AggregationPeriod) -> Alignment:
        batch = self.batch
        method = self.reading.repeats or ("mean" if self.absent.is_averaged and self.reading.rules > 2 else "sum")
        if not self.parser.timestamps.has_dates:
            refusal = Refusal(f"The rows have no dates, so they cannot be totalled by {period}.", "--period")
            batch.errors |= dict.fromkeys(batch.get_valid_indices(), refusal)
        series_ticks = batch.segments.filter(self.is_group_start).split(self.ticks[self.is_group_start])
        fills_zeros = np.full(len(batch), self.reading.absent == "zero" if self.reading.absent else method == "sum")
        is_period_start = batch.segments.mark_run_starts(get_period_numbers(self.ticks, period))
        other = "mean" if method == "sum" else "sum"
        note = Note(
            f"{METHOD_VERBS[method]} the rows of each {period}.",
            overrides=(Answer(METHOD_LABELS[other], {"repeats": other}),),
        )
        for notes in batch.notes:
            notes.append(note)
        if self.uses_table and fills_zeros.any() and self.observations.series_count > 1:
            self._share_periods(period, is_period_start)
        indices = self._get_pending_indices()
        self._store(indices, infer_frequencies([series_ticks[index] for index in indices], None))

        def resample(index: int) -> None:
            notes, native = batch.notes[index], self.frequencies[index]
            self.frequencies[index] = build_period_frequency(series_ticks[index], native, period, self.reading, notes)

        batch.visit([index for index in indices if index not in batch.errors], resample)
        return self._build_alignment(is_period_start, None, fills_zeros, method)

    def align_times(self) -> Alignment:
        batch, reading, timestamps = self.batch, self.reading, self.parser.timestamps

        def add_duplicates_note(index: int) -> None:
            batch.notes[index].append(resolve_duplicates(self.parser, batch.targets[index], self._get_groups(index)))

        batch.visit(batch.get_valid_indices(self.has_duplicates), add_duplicates_note)
        self._raise_transaction_question()
        segments = batch.segments.filter(self.is_group_start)
        series_ticks = segments.split(self.ticks[self.is_group_start])
        series_offsets = segments.split(self.offsets[self.is_group_start]) if self.has_offsets.any() else []
        is_extended = self._extend_zero_filled()
        self._infer_frequencies(series_ticks, series_offsets)
        is_daily = np.zeros(len(batch), dtype=np.bool_)
        is_daily[[index for index, item in self.frequencies.items() if item.calendar.unit in ("day", "step")]] = True
        if is_daily.any():
            is_daily &= batch.segments.all(self.ticks % DAY == 0) & timestamps.has_dates
        fills_zeros = np.full(len(batch), reading.absent == "zero") | is_extended
        for index in () if reading.absent else batch.get_valid_indices(is_daily & ~is_extended):
            fills_zeros[index] = self._is_transaction_log(index)
        if timestamps.has_dates and reading.spacing != "irregular":
            self._refit_irregular(series_ticks, fills_zeros & is_daily)
            self._share_calendar(series_ticks, segments.lengths, ~is_extended)
        offsets = None
        if timestamps.offsets is not None:
            arrays = [
                get_step_offsets(self.frequencies[index], series_offsets[index]) for index in batch.get_valid_indices()
            ]
            offsets = Segments.concatenate(arrays)[0]
        return self._build_alignment(self.is_group_start, offsets, fills_zeros, reading.repeats)

    def _raise_transaction_question(self) -> None:
        """Ask how to total a transaction log for the whole panel. Otherwise its busiest series would be left out."""
        if self.uses_table and not self.reading.repeats and self.observations.series_count > 1:
            errors = (error for index, error in self.batch.errors.items() if self.has_duplicates[index])
            if (error := next(errors, None)) and self.reading.by and self.absent.is_transaction_log:
                raise error

    def _extend_zero_filled(self) -> BoolArray:
        """Give the table's calendar to the series in which a step with no row is zero, and return their mask."""
        reading, absent = self.reading, self.absent
        mask = np.zeros(len(self.batch), dtype=np.bool_)
        if (
            not (self.uses_table and self.batch.get_valid_indices())
            or reading.absent == "unknown"
            or reading.spacing == "irregular"
        ):
            return mask
        is_summed = reading.repeats == "sum" or (not reading.repeats and self.parser.has_unique_transaction_ids)
        if is_summed and absent.is_transaction_log:
            mask[:] = True
        elif reading.absent == "zero":
            mask = ~absent.has_own_frequency[self._series_ids]
        elif not reading.consecutive and reading.repeats in (None, "sum"):
            absent.check_ambiguity()
            mask = self.omits_zeros = absent.omits_zeros[self._series_ids]
        if mask.any() and absent.frequency.calendar.unit != "step":
            self._share(absent.frequency, self.is_group_start, mask, fills_zeros=True)
        mask[self._get_pending_indices()] = False
        return mask

    def _share_periods(self, period: AggregationPeriod, is_period_start: BoolArray) -> None:
        """Give the table's periods to the series in which a period with no row is zero."""
        absent, times, notes = self.absent, self.observations.times, list[Note]()
        mask = np.ones(len(self.batch), dtype=np.bool_)
        if not (self.reading.absent or absent.is_transaction_log):
            mask = (absent.is_sparse | absent.omits_zeros)[self._series_ids]
        shared = catch_refusal(build_period_frequency, times, self.observations.frequency, period, self.reading, notes)
        if isinstance(shared, Refusal):
            return  # each series reports it
        period_ids = np.unique(get_period_numbers(times, period), return_inverse=True)[1]
        self._share(shared._replace(positions=shared.positions[period_ids]), is_period_start, mask, fills_zeros=True)
        for index in self.frequencies:
            self.batch.notes[index] += notes

    def _share_calendar(self, series_ticks: list[IntArray], lengths: IntArray, mask: BoolArray) -> None:
        """Give the table's calendar to the series in `mask` that are too short or too sparse to show it."""
        if not self.uses_table:
            return
        if self.observations.series_count == 1:
            if 0 < lengths[0] <= _MAX_NEW_LENGTH and mask[0] and len(self.blank_rows) and not self.has_offsets[0]:
                self._refit(
                    {0: np.union1d(series_ticks[0], self.parser.timestamps.ticks[self.blank_rows])}, series_ticks
                )
            return
        # A series of 4-4-5 periods may be years long and still not include a leap week.
        is_short = (lengths <= _MAX_SHORT_LENGTH) | [
            index in self.frequencies and bool(self.frequencies[index].calendar.week_cycle)
            for index in range(len(mask))
        ]
        indices = [
            index
            for index in self.batch.get_valid_indices(mask)
            if (is_short[index] or self.frequencies[index].calendar.unit == "step")
            and self.frequencies[index].calendar != self.observations.frequency.calendar
        ]
        if indices and self.absent.is_calendar_shared:
            mask = np.isin(np.arange(len(mask)), indices) & ~self.absent.has_own_frequency[self._series_ids]
            self._share(self.observations.frequency, self.is_group_start, mask, fills_zeros=False)

    def _share(self, shared: Frequency, is_group_start: BoolArray, mask: BoolArray, fills_zeros: bool) -> None:
        if shared.calendar.is_subdaily and not self.reading.period:
            mask = mask & ~self.has_offsets  # the table's times are local, so they repeat when the clocks change
        ticks, segments = self.ticks[is_group_start], self.batch.segments.filter(is_group_start)
        mask = mask & (segments.lengths > 0)
        self.frequencies.update(
            iter_shared_frequencies(shared, self.observations.times, ticks, segments, mask, fills_zeros)
        )

    @cached_property
    def _series_ids(self) -> IntArray:
        return self.observations.get_series_ids(self.batch.targets, self.batch.segments.get(self.batch.rows, 0))

    def _get_pending_indices(self, mask: BoolArray | None = None) -> list[int]:
        return [index for index in self.batch.get_valid_indices(mask) if index not in self.frequencies]

    def _find_offsets(self) -> tuple[IntArray, BoolArray]:
        """Return each row's UTC offset, and whether each series has offsets, from the file or inferred."""
        batch, reading, timestamps = self.batch, self.reading, self.parser.timestamps
        if timestamps.offsets is not None:
            return timestamps.offsets[batch.rows], np.ones(len(batch), dtype=np.bool_)
        offsets, has_offsets = np.zeros(len(batch.rows), dtype=np.int64), np.zeros(len(batch), dtype=np.bool_)
        if timestamps.has_clock and not (reading.repeats or reading.period or reading.spacing):
            for index, inferred in infer_offsets(self.ticks, batch.segments):
                offsets[batch.segments.slices[index]], has_offsets[index] = inferred, True
                batch.notes[index].append(_DST_NOTE)
        return offsets, has_offsets

    def _sort_rows(self) -> None:
        batch = self.batch
        if not (unsorted := batch.get_valid_indices(~batch.segments.is_sorted(self.instants))):
            return
        is_descending = batch.segments.is_sorted(-self.instants)
        for index in unsorted:
            batch.notes[index].append(_REVERSED_NOTE if is_descending[index] else _SORTED_NOTE)
        order = batch.segments.argsort(self.instants)
        batch.rows, self.ticks = batch.rows[order], self.ticks[order]
        self.offsets, self.instants = self.offsets[order], self.instants[order]

    def _get_groups(self, index: int) -> RowGroups:
        bounds = self.batch.segments.slices[index]
        return RowGroups(self.batch.rows[bounds], self.is_group_start[bounds].nonzero()[0])

    def _store(self, indices: list[int], results: Iterable[Frequency | Refusal]) -> None:
        for index, result in zip(indices, results, strict=True):
            if isinstance(result, Refusal):
                self.batch.errors[index] = result
            else:
                self.frequencies[index] = result

    def _infer_frequencies(self, series_ticks: list[IntArray], series_offsets: list[IntArray]) -> None:
        spacing = self.reading.spacing
        if indices := self._get_pending_indices(~self.has_offsets):
            ticks = [series_ticks[index] for index in indices]
            if self.parser.timestamps.has_dates:
                self._store(indices, infer_frequencies(ticks, spacing))
            else:
                self._store(indices, (infer_integer_frequency(numbers, spacing) for numbers in ticks))
        if indices := self._get_pending_indices(self.has_offsets):
            ticks, offsets = [series_ticks[index] for index in indices], [series_offsets[index] for index in indices]
            self._store(indices, infer_frequencies_with_offsets(ticks, offsets, spacing))

    def _is_transaction_log(self, index: int) -> bool:
        """Return whether each row is a transaction, so that a day with no row is zero."""
        parser, has_duplicates = self.parser, bool(self.has_duplicates[index])
        if self.reading.repeats != "sum":
            has_one_per_day = not (self.reading.repeats or has_duplicates) and parser.has_unique_transaction_ids
            return has_one_per_day and is_additive_name(parser.names[self.batch.targets[index]])
        return bool(parser.transaction_columns) or (
            has_duplicates
            and (self.frequencies[index].calendar.unit == "step" or self._get_groups(index).has_varying_sizes)
        )

    def _refit_irregular(self, series_ticks: list[IntArray], has_every_day: BoolArray) -> None:
        """Infer a calendar for irregular series from the times of their zeros or blank rows too."""
        unions: dict[int, IntArray] = {}
        for index in self.batch.get_valid_indices():
            if self.frequencies[index].calendar.unit != "step":
                continue
            ticks = series_ticks[index]
            if has_every_day[index]:
                others = np.arange(ticks[0], ticks[-1], DAY)
            else:
                others = self.parser.timestamps.ticks[self.blank_rows[self.blank_segments.slices[index]]]
            is_inside = (others > ticks[0]) & (others < ticks[-1])
            if is_inside.any() and len(union := np.union1d(ticks, others[is_inside])) != len(ticks):
                unions[index] = union
        self._refit(unions, series_ticks)

    def _refit(self, unions: dict[int, IntArray], series_ticks: list[IntArray]) -> None:
        """Give each series the frequency of its entry in `unions`, a superset of its ticks, if that is regular."""
        results = infer_frequencies([*unions.values()], self.reading.spacing) if unions else []
        for (index, union), result in zip(unions.items(), results, strict=True):
            if isinstance(result, Refusal):
                self.batch.errors[index] = result
            elif result.calendar.unit != "step":
                self.frequencies[index] = result._replace(
                    positions=result.positions[union.searchsorted(series_ticks[index])]
                )

    def _build_alignment(
        self, is_group_start: BoolArray, offsets: IntArray | None, fills_zeros: BoolArray, method: str | None
    ) -> Alignment:
        batch = self.batch
        group_segments = batch.segments.filter(is_group_start)
        for index in batch.errors:
            dropped = np.full(group_segments.lengths[index], -1)
            self.frequencies[index] = Frequency(IRREGULAR, dropped, dropped[:0])
        calendars, positions, ticks = zip(*(self.frequencies[index] for index in range(len(batch))), strict=True)
        step_ticks, step_segments = Segments.concatenate(ticks)
        return Alignment(
            groups=RowGroups(batch.rows, np.flatnonzero(is_group_start)),
            group_segments=group_segments,
            positions=Segments.concatenate(positions)[0],
            step_segments=step_segments,
            ticks=step_ticks,
            offsets=offsets,
            calendars=list(calendars),
            blank_rows=self.blank_rows,
            blank_segments=self.blank_segments,
            key_columns=self.key_columns,
            fills_zeros=fills_zeros,
            omits_zeros=self.omits_zeros,
            method=method,
        )
