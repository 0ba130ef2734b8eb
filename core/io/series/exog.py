"""Align a table's other columns with the steps of each series, as exogenous variables."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.calendars import DAY, Calendar, to_ticks, to_times
from ...data.panel import CategoricalColumn
from ...data.series import Series
from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.predicates import is_missing
from ..columns.cached_parser import ColumnParser
from ..columns.keys import BLANK_LABEL
from ..columns.sentinels import find_sentinel
from ..grouped_arrays import Segments
from ..notes import AmbiguousInputError, Answer, Note, quote
from .alignment import Alignment
from .batch import SeriesBatch

MAX_CATEGORIES = 100


class _Labels(NamedTuple):
    """A categorical column by table row. The categories are sorted, so they do not depend on the row order."""

    codes: IntArray
    categories: pd.Index
    has_value: BoolArray


class ExogBuilder:
    """Parses the `candidates` once, for all the series of a table."""

    def __init__(self, parser: ColumnParser, candidates: list[int]) -> None:
        self._parser = parser
        self._columns: dict[str, FloatArray | _Labels] = {}
        self.notes: list[Note] = []
        for column in candidates:
            if parser.is_row_counter(column):
                continue
            parsed = self._parse_numbers(column) if parser.is_numeric(column) else self._parse_labels(column)
            if parsed is not None:
                self._columns[parser.names[column]] = parsed

    def build(
        self, batch: SeriesBatch, alignment: Alignment, values: FloatArray
    ) -> tuple[dict[str, FloatArray | CategoricalColumn], Segments]:
        """Return the aligned columns and their segments, which extend past a series' `values` if its rows do."""
        if not self._columns:
            return {}, alignment.step_segments
        rows, segments = self._find_step_rows(batch, alignment, values)
        columns: dict[str, FloatArray | CategoricalColumn] = {}
        for name, column in self._columns.items():
            if isinstance(column, _Labels):
                columns[name] = _align_labels(column, rows, segments, alignment)
            else:
                columns[name] = _align_numbers(column, rows, segments, alignment)
        return columns, segments

    def _parse_labels(self, column: int) -> _Labels | None:
        codes, labels = self._parser.get_labels(column)
        if len(labels) > min(MAX_CATEGORIES, max(len(codes) / 2, 4)) or all(map(is_missing, labels)):
            return None
        # An empty cell is a category: "no holiday" in a column of holiday names.
        uniques = pd.Categorical([label or BLANK_LABEL for label in labels])
        return _Labels(uniques.codes.astype(np.int64)[codes], uniques.categories, (uniques != BLANK_LABEL)[codes])

    def _parse_numbers(self, column: int) -> FloatArray | None:
        parser = self._parser
        name, keep = quote(parser.names[column]), parser.reading.keep
        try:
            values = parser.get_numbers(column).values
        except Refusal as refusal:
            answers = refusal.answers if isinstance(refusal, AmbiguousInputError) else ()
            self.notes.append(Note(f"Left out the column {name}. {refusal}", overrides=answers))
            return None
        notes = []
        while sentinel := find_sentinel(values, keep, lambda: parser.sorted_rows):
            values = np.where(values == float(sentinel), np.nan, values)
            answer = Answer("It is a real value", {"keep": (*keep, sentinel)})
            notes.append(Note(f"Read {sentinel} in {name} as missing.", overrides=(answer,)))
        self.notes += notes[-1:]
        return values

    def _find_step_rows(
        self, batch: SeriesBatch, alignment: Alignment, values: FloatArray
    ) -> tuple[IntArray, Segments]:
        """Return the table row of each step, or -1. A row without a target value counts if it has an exog value."""
        blank_rows, blank_segments = alignment.blank_rows, alignment.blank_segments
        has_exog = np.zeros(len(blank_rows), dtype=np.bool_)
        for column in self._columns.values():
            has_exog |= column.has_value[blank_rows] if isinstance(column, _Labels) else ~np.isnan(column[blank_rows])
        positions = np.full(len(blank_rows), -1)
        cache: dict[Hashable, IntArray] = {}  # series often share their past and future times
        timestamps = self._parser.timestamps
        for index in batch.get_valid_indices(blank_segments.any(has_exog)):
            check_cancelled()
            steps, blanks = alignment.step_segments.slices[index], blank_segments.slices[index]
            calendar, ticks, blank_ticks = (
                alignment.calendars[index],
                alignment.ticks[steps],
                timestamps.ticks[blank_rows[blanks]],
            )
            offsets = None if alignment.offsets is None else alignment.offsets[steps]
            arrays = (ticks, np.isnan(values[steps]), offsets, np.sort(blank_ticks))
            key = (calendar, *(array.tobytes() for array in arrays if array is not None))
            if key not in cache:
                times = to_times(ticks) if timestamps.has_dates else pd.Index(ticks)
                cache[key] = _extend_ticks(
                    Series("", values[steps], times, calendar, offsets=offsets), ticks, blank_ticks
                )
            positions[blanks] = _find_positions(cache[key], blank_ticks, calendar)
        positions[~has_exog] = -1
        lengths = blank_segments.max(positions + 1).clip(min=alignment.step_segments.lengths)
        segments, is_used = Segments(lengths), positions >= 0
        rows, indices = np.full(segments.size, -1), positions + blank_segments.repeat(segments.starts)
        rows[indices[is_used]] = blank_rows[is_used]
        alignment.scatter(alignment.groups.last_rows, rows, segments)
        return rows, segments


def _extend_ticks(series: Series, step_ticks: IntArray, ticks: IntArray) -> IntArray:
    """Return `step_ticks` followed by enough future steps of `series` to cover `ticks`."""
    future = ticks[ticks > step_ticks[-1]]
    if not len(future):
        return step_ticks
    future = np.unique(future)
    if series.calendar.unit != "step":
        future = to_ticks(series.get_times(len(series) + np.arange(2 * len(future))))
    return np.concatenate([step_ticks, future])


def _find_positions(step_ticks: IntArray, ticks: IntArray, calendar: Calendar) -> IntArray:
    """Return the index of each of `ticks` in `step_ticks`, or -1."""
    if calendar.unit != "step" and not calendar.is_subdaily:
        step_ticks, ticks = step_ticks // DAY, ticks // DAY
    order = step_ticks.argsort(kind="stable")
    positions = order.take(step_ticks[order].searchsorted(ticks), mode="clip")
    return np.where(step_ticks[positions] == ticks, positions, -1)


def _align_numbers(column: FloatArray, rows: IntArray, segments: Segments, alignment: Alignment) -> FloatArray:
    values = np.where(rows >= 0, column[rows], np.nan)
    if alignment.method in ("sum", "mean"):
        # Prices and temperatures are not additive, and nothing identifies the columns that are.
        means = alignment.aggregate(column[alignment.groups.rows], "mean", segments)
        np.copyto(values, means, where=~np.isnan(means))
    return values


def _align_labels(column: _Labels, rows: IntArray, segments: Segments, alignment: Alignment) -> CategoricalColumn:
    """Align `column`, omitting it from a series in which it is constant, or varies within one step."""
    codes = np.where(rows >= 0, column.codes[rows], -1)
    is_used = segments.bincount(codes + 1, len(column.categories) + 1)[:, 1:] > 0
    is_valid = is_used.sum(axis=1) >= 2
    if (groups := alignment.groups).duplicate_count:
        is_valid &= alignment.group_segments.all(Segments(groups.sizes).is_constant(column.codes[groups.rows]))
    return CategoricalColumn(codes.astype(np.int8), column.categories, is_used & is_valid[:, None])
