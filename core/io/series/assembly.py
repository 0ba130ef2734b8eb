"""Assemble the rows of many series into a panel's arrays, with notes. One series is a batch of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from ...data.panel import CategoricalColumn, PanelArrays, SeriesMetadata
from ...data.series import Series, Where
from ...utils.errors import Refusal, catch_refusal
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.keywords import is_percentage_name
from ..columns.targets import find_forecast_names
from ..columns.units import find_unit_columns, may_be_monetary, require_one_unit
from ..grouped_arrays import Segments
from ..notes import Note
from .absent_steps import AbsentSteps
from .alignment import Alignment, align_rows
from .batch import SeriesBatch
from .exog import ExogBuilder
from .measure_type import is_averaged_measure
from .messages import add_calendar_notes, add_off_grid_notes, add_trimmed_row_notes, describe_time_columns
from .observations import Observations
from .row_filters import select_rows
from .total_rows import mark_total_rows
from .trailing_periods import resolve_trailing_periods
from .zero_filling import fill_zeros


@dataclass(frozen=True, eq=False)
class LoadedSeries:
    series: Series
    notes: tuple[Note, ...]
    time: tuple[str, ...]  # the time columns
    target: str
    targets: tuple[str, ...]  # the columns that could be the target
    keys: Mapping[str, tuple[str, ...]]  # in a long-format table, the values of each key column
    forecast_columns: tuple[str, ...] = ()  # the exog columns that are named like forecasts


class SeriesRequest(NamedTuple):
    target: int
    rows: IntArray  # in file order
    key: str
    where: Where


class AssembledBatch(NamedTuple):
    """All fields are indexed like `requests`. A series in `errors` is empty in `arrays`."""

    requests: Sequence[SeriesRequest]
    arrays: PanelArrays
    notes: list[list[Note]]
    errors: dict[int, Refusal]
    key_columns: dict[int, list[int]]


class Assembler:
    """Holds the state that all series of a table share."""

    def __init__(self, observations: Observations, measures: list[int], targets: list[int], notes: list[Note]) -> None:
        self.parser = parser = observations.parser
        self.time_names = tuple(parser.names[column] for column in parser.time)
        self._measure_names = tuple(parser.names[column] for column in measures)
        self._measures = set(measures)
        self._notes = [*parser.table.notes, *notes, *describe_time_columns(parser), *parser.timestamps.notes]
        is_averaged = is_averaged_measure(observations)
        self._trailing = resolve_trailing_periods(observations, is_averaged)
        self._notes += self._trailing.notes
        self._absent = AbsentSteps(observations.until(self._trailing.first_tick), is_averaged)
        is_aggregated = parser.reading.repeats or parser.reading.period
        self._is_total_row = mark_total_rows(observations, self._notes) if is_aggregated else None
        self._exog = ExogBuilder(parser, sorted({*parser.data_columns} - {*targets}))
        self._find_unit_columns = cache(partial(find_unit_columns, parser))

    def assemble(self, requests: Sequence[SeriesRequest]) -> AssembledBatch:
        parser = self.parser
        batch = SeriesBatch(parser, [request.target for request in requests], [request.rows for request in requests])
        for index in batch.get_valid_indices():
            batch.notes[index] += (*self._notes, *parser.get_numbers(batch.targets[index]).notes)
        unit_errors = self._check_units(batch)
        select_rows(batch, self._is_total_row)
        alignment = align_rows(batch, self._mask_trailing_values(batch), self._absent)
        # Asked after any question about which rows form a series, because its answer changes the totals.
        if self._trailing.question and batch.get_valid_indices():
            raise self._trailing.question
        add_trimmed_row_notes(batch, alignment)
        add_off_grid_notes(batch, alignment)
        values = alignment.aggregate(batch.get_values(), alignment.method, alignment.step_segments)
        fill_zeros(batch, alignment, values, self._absent)
        exog, exog_segments = self._exog.build(batch, alignment, values)
        for notes in batch.notes:
            notes.extend(self._exog.notes)
        batch.errors = unit_errors | batch.errors
        arrays = PanelArrays(
            metadata=self._build_metadata(requests, batch, alignment),
            values=values,
            indptr=alignment.step_segments.indptr,
            ticks=alignment.ticks,
            has_dates=parser.timestamps.has_dates,
            offsets=alignment.offsets,
            exog=exog,
            exog_indptr=exog_segments.indptr,
        )
        arrays = _select_steps(arrays, _mark_observed_range(values, alignment.step_segments))
        add_calendar_notes(batch, arrays)
        if batch.errors or parser.reading.consecutive:
            is_valid = np.ones(len(batch), dtype=np.bool_)
            is_valid[list(batch.errors)] = False
            mask = is_valid.repeat(np.diff(arrays.indptr))
            arrays = _select_steps(arrays, mask & ~np.isnan(arrays.values) if parser.reading.consecutive else mask)
        return AssembledBatch(requests, arrays, batch.notes, batch.errors, alignment.key_columns)

    def get_series(self, batch: AssembledBatch, index: int) -> LoadedSeries | Refusal:
        if index in batch.errors:
            return batch.errors[index]
        series, is_measure = batch.arrays[index], batch.requests[index].target in self._measures
        return LoadedSeries(
            series,
            tuple(batch.notes[index]),
            self.time_names,
            series.name,
            self._measure_names if is_measure else (*self._measure_names, series.name),
            self._key_values | self._get_key_values(batch.key_columns.get(index, [])),
            tuple(name for name in self._forecast_names if name in series.exog),
        )

    @cached_property
    def _forecast_names(self) -> tuple[str, ...]:
        return find_forecast_names(self._measure_names)

    @cached_property
    def _key_values(self) -> dict[str, tuple[str, ...]]:
        return self._get_key_values(sorted(self.parser.keys))

    def _get_key_values(self, columns: Sequence[int]) -> dict[str, tuple[str, ...]]:
        return {self.parser.names[column]: tuple(self.parser.get_labels(column)[1]) for column in columns}

    def _build_metadata(
        self, requests: Sequence[SeriesRequest], batch: SeriesBatch, alignment: Alignment
    ) -> tuple[SeriesMetadata, ...]:
        names = self.parser.names
        targets = {batch.targets[index] for index in batch.get_valid_indices()}
        percentages = {
            target for target in targets if self.parser.get_numbers(target).percent or is_percentage_name(names[target])
        }
        return tuple(
            SeriesMetadata(names[target], key, where, target in percentages, calendar, self._absent.is_averaged)
            for (target, _, key, where), calendar in zip(requests, alignment.calendars, strict=True)
        )

    def _mask_trailing_values(self, batch: SeriesBatch) -> FloatArray:
        """Return the values of `batch`, with NaN for those that the options leave out at the end of the table."""
        if self._trailing.first_tick is None:
            return batch.get_values()
        values = self._trailing.mask_values(batch.get_values(), batch.ticks)
        for index in batch.get_valid_indices(batch.segments.all(np.isnan(values))):
            option = "--drop-partial" if self.parser.reading.drop_partial else "--trailing-zeros"
            batch.errors[index] = Refusal("All its values are in the last periods, which are left out.", option)
        return values

    def _check_units(self, batch: SeriesBatch) -> dict[int, Refusal]:
        """Return a refusal for each series whose unfiltered rows with a value have several units."""
        parser, errors = self.parser, dict[int, Refusal]()
        for column in self._find_unit_columns(True):
            has_value = ~np.isnan(batch.get_values())
            rows, segments = batch.rows[has_value], batch.segments.filter(has_value)
            for index in batch.get_valid_indices(~segments.is_constant(parser.get_labels(column)[0][rows])):
                target = batch.targets[index]
                if column in self._find_unit_columns(may_be_monetary(parser.names[target])) and (
                    refusal := catch_refusal(require_one_unit, parser, target, column, rows[segments.slices[index]])
                ):
                    errors.setdefault(index, refusal)
        return errors


def _mark_observed_range(values: FloatArray, segments: Segments) -> BoolArray:
    """Mark the steps from each series' first value to its last."""
    observed = np.flatnonzero(~np.isnan(values))
    observed_segments = Segments(np.diff(observed.searchsorted(segments.indptr)))
    first, last = observed_segments.min(observed), observed_segments.max(observed)
    indices = np.arange(len(values))
    return (indices >= segments.repeat(first)) & (indices <= segments.repeat(last))


def _select_steps(arrays: PanelArrays, mask: BoolArray) -> PanelArrays:
    """Keep the steps in `mask` and, as `Series.take` does, the exog rows after a series' last kept step."""
    if mask.all():
        return arrays
    segments, exog_segments = Segments(np.diff(arrays.indptr)), Segments(np.diff(arrays.exog_indptr))
    kept_segments, kept_positions = segments.filter(mask), segments.positions[mask]
    exog_mask = exog_segments.positions > exog_segments.repeat(kept_segments.max(kept_positions))
    exog_mask &= exog_segments.repeat(kept_segments.lengths > 0)
    exog_mask[kept_positions + kept_segments.repeat(exog_segments.starts)] = True
    return replace(
        arrays,
        values=arrays.values[mask],
        indptr=kept_segments.indptr,
        ticks=arrays.ticks[mask],
        offsets=None if arrays.offsets is None else arrays.offsets[mask],
        exog={
            name: column._replace(codes=column.codes[exog_mask])
            if isinstance(column, CategoricalColumn)
            else column[exog_mask]
            for name, column in arrays.exog.items()
        },
        exog_indptr=exog_segments.filter(exog_mask).indptr,
    )
