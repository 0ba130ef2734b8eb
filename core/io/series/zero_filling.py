"""Set the steps that have no row to zero, in the series for which that is what they mean."""

import numpy as np

from ...data.calendars import get_period_numbers
from ...utils.number_format import format_count
from ...utils.types import BoolArray, FloatArray, IntArray
from ..columns.cached_parser import ColumnParser
from ..notes import Answer, Note
from .absent_steps import AbsentSteps
from .alignment import Alignment
from .batch import SeriesBatch

_UNKNOWN_ANSWERS = (Answer("They are unknown", {"absent": "unknown"}),)


def fill_zeros(batch: SeriesBatch, alignment: Alignment, values: FloatArray, absent: AbsentSteps) -> None:
    """Update `values` in place. A step with only blank rows stays NaN, unless the table writes zero as a blank."""
    parser, segments = batch.parser, alignment.step_segments
    if not alignment.fills_zeros.any():
        return
    is_zero = np.isnan(values) & segments.repeat(alignment.fills_zeros)
    is_unknown = alignment.blank_segments.repeat(alignment.fills_zeros)
    if alignment.omits_zeros.any():
        is_outage = np.isin(alignment.ticks, absent.frequency.ticks[absent.outages])
        is_zero &= ~(is_outage & segments.repeat(alignment.omits_zeros))
        if absent.has_blank_gaps:
            is_unknown &= ~_mark_blank_zeros(batch, alignment)
    rows, row_segments = alignment.blank_rows[is_unknown], alignment.blank_segments.filter(is_unknown)
    blank_rows = {
        index: rows[row_segments.slices[index]] for index in batch.get_valid_indices(row_segments.lengths > 0)
    }
    for index, rows in blank_rows.items():
        steps = segments.slices[index]
        is_zero[steps] &= ~_mark_blank_steps(parser, alignment.ticks[steps], rows)
    values[is_zero] = 0
    counts = segments.count(is_zero)
    for index in batch.get_valid_indices(counts > 0):
        text = f"Counted {alignment.calendars[index].format_steps(int(counts[index]))} with no rows as zero."
        batch.notes[index].append(Note(text, overrides=_UNKNOWN_ANSWERS))
    for index, rows in blank_rows.items() if parser.reading.period or parser.reading.repeats else ():
        text = f"The totals lack {format_count(len(rows), 'row')} with no value."
        batch.notes[index].append(Note(text, parser.format_rows(rows)))


def _mark_blank_zeros(batch: SeriesBatch, alignment: Alignment) -> BoolArray:
    """Mark the blank rows of the series that omit zeros, except for cells that are errors, unreadable or invalid."""
    mask = np.zeros(len(alignment.blank_rows), dtype=np.bool_)
    for index in batch.get_valid_indices(alignment.omits_zeros):
        numbers, bounds = batch.parser.get_numbers(batch.targets[index]), alignment.blank_segments.slices[index]
        rows = alignment.blank_rows[bounds]
        mask[bounds] = ~(
            numbers.unreadable[rows]
            | numbers.errors[rows]
            | np.broadcast_to(numbers.is_masked, len(numbers.values))[rows]
        )
    return mask


def _mark_blank_steps(parser: ColumnParser, step_ticks: IntArray, blank_rows: IntArray) -> BoolArray:
    ticks, period = parser.timestamps.ticks[blank_rows], parser.reading.period
    if period:
        return np.isin(get_period_numbers(step_ticks, period), get_period_numbers(ticks, period))
    positions = step_ticks.searchsorted(ticks[ticks <= step_ticks[-1]], side="right") - 1
    return np.isin(np.arange(len(step_ticks)), positions)
