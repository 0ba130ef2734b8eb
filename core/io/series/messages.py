"""Notes about a series' time columns, range and calendar."""

from functools import cache

import numpy as np

from ...data.calendars import get_weekday, to_ticks
from ...data.panel import PanelArrays
from ...data.series import Series
from ...utils.number_format import format_count
from ...utils.types import BoolArray, IntArray
from ..cells.grid import MAX_PREVIEW_ROWS
from ..columns.cached_parser import ColumnParser
from ..columns.time_components import rank_resolution
from ..columns.time_detection import is_time_column
from ..frequency.candidates import MAX_OFF_GRID_RATE
from ..frequency.inference import infer_frequency
from ..grouped_arrays import Segments
from ..notes import Answer, Note, quote_list
from ..options import Reading
from .aggregation import AGGREGATION_ANSWERS
from .alignment import Alignment
from .batch import SeriesBatch

_MEAN_ANSWERS = tuple(
    Answer(f"Average each {period}", {"period": period, "repeats": "mean"}) for period in ("hour", "day")
)
_FULL_SPACING = Answer("Count closed days and hours as absent", {"spacing": "full"})
_ZERO_FILL = Answer("A step with no row is zero", {"absent": "zero"})
_KEEP_GAPS = Answer("Keep them on the calendar", {"consecutive": False})
_DROP_GAPS = Answer("Treat rows as consecutive", {"consecutive": True})


def describe_time_columns(parser: ColumnParser) -> list[Note]:
    if not parser.time:
        return [Note("Numbered the rows in the order of the file, with no dates.")]
    names = [parser.names[column] for column in parser.time]
    if len(names) == 1:
        table, earlier = parser.table, () if parser.reading.time else range(min(parser.time[0], 60))
        others = [
            table.columns[column]
            for column in earlier
            if is_time_column(table, column) and not rank_resolution(table.get_sample(column))
        ]
        answers = tuple(Answer(name, {"time": (name,)}) for name in others)
        return [Note(f"Took the times from {quote_list(names)}, not {quote_list(others)}.", overrides=answers)] * bool(
            others
        )
    answer = Answer(f"Use {names[0]} alone", {"time": (names[0],)})
    return [Note(f"Joined {quote_list(names)} into one time.", overrides=(answer,))]


def add_trimmed_row_notes(batch: SeriesBatch, alignment: Alignment) -> None:
    """Report the blank rows before each series' first value or after its last."""
    rows, segments = alignment.blank_rows, alignment.blank_segments
    if not len(rows):
        return
    observed_ticks, ticks = batch.ticks, batch.parser.timestamps.ticks[rows]
    first_ticks, last_ticks = batch.segments.min(observed_ticks), batch.segments.max(observed_ticks)
    is_outside = (ticks < segments.repeat(first_ticks)) | (ticks > segments.repeat(last_ticks))
    rows, segments = rows[is_outside], segments.filter(is_outside)
    for index in batch.get_valid_indices((segments.lengths > 0) & ~alignment.omits_zeros):
        trimmed = rows[segments.slices[index]]
        text = f"The series starts and ends at a value, which leaves out {format_count(len(trimmed), 'row')} with none."
        batch.notes[index].append(Note(text, batch.parser.format_rows(trimmed)))


def add_off_grid_notes(batch: SeriesBatch, alignment: Alignment) -> None:
    if batch.parser.reading.period or not (is_dropped := alignment.positions < 0).any():
        return
    rows, segments = alignment.groups.last_rows[is_dropped], alignment.group_segments.filter(is_dropped)
    for index in batch.get_valid_indices(segments.lengths > 0):
        dropped = rows[segments.slices[index]]
        text = f"Left out {format_count(len(dropped), 'row')} off the usual rhythm."
        batch.notes[index].append(
            Note(text, batch.parser.format_rows(dropped), (Answer("Keep them", {"spacing": None}),))
        )


def add_calendar_notes(batch: SeriesBatch, arrays: PanelArrays) -> None:
    reading, segments = batch.parser.reading, Segments(np.diff(arrays.indptr))
    missing_counts = segments.count(np.isnan(arrays.values)).tolist()
    has_other_weekdays = _find_series_with_other_weekdays(arrays, segments)
    closure_notes: dict[int, Note] = {}  # series share calendar objects, which are slow to hash

    def add_notes(index: int) -> None:
        calendar, notes = arrays.metadata[index].calendar, batch.notes[index]
        if calendar.unit == "step" and arrays.has_dates:
            answers = (*_offer_usual_spacing(reading, arrays, index), *AGGREGATION_ANSWERS, *_MEAN_ANSWERS)
            notes.append(Note("The times keep no regular rhythm, so each row is one step.", overrides=answers))
            return
        if calendar.clock_times or (calendar.weekdays and calendar.unit != "week"):
            if id(calendar) not in closure_notes:
                text = f"The file has a value {calendar.description}, so only those are steps."
                closure_notes[id(calendar)] = Note(text, overrides=(_FULL_SPACING,))
            notes.append(closure_notes[id(calendar)])
        if has_other_weekdays[index] and len(positions := np.flatnonzero(arrays[index].closed_day_mask)):
            text = (
                f"Kept {format_count(len(positions), 'row')} on days that are otherwise closed, each as an extra step."
            )
            answer = Answer("Leave them out", {"spacing": "usual"})
            notes.append(Note(text, () if reading.by else _format_steps(arrays[index], positions), (answer,)))
        if missing_counts[index]:
            notes.append(_describe_missing_steps(reading, arrays, index, missing_counts[index]))

    batch.visit(batch.get_valid_indices(), add_notes)


def _find_series_with_other_weekdays(arrays: PanelArrays, segments: Segments) -> BoolArray:
    """Mark the series whose calendar lists weekdays, and that have a step on another weekday."""
    get_bitmask = cache(lambda weekdays: sum(1 << day for day in weekdays))
    bitmasks = np.array([get_bitmask(item.calendar.weekdays) for item in arrays.metadata])
    if not bitmasks.any():
        return np.zeros(len(segments), dtype=np.bool_)
    is_listed = (segments.repeat(bitmasks) >> get_weekday(arrays.ticks)) & 1
    result: BoolArray = (bitmasks > 0) & segments.any(is_listed == 0)
    return result


def _describe_missing_steps(reading: Reading, arrays: PanelArrays, index: int, count: int) -> Note:
    treatment = (
        "dropped, so that rows are consecutive" if reading.consecutive else "filled from the past when used as inputs"
    )
    text = f"{arrays.metadata[index].calendar.format_steps(count)} absent, {treatment}."
    answers = [_KEEP_GAPS if reading.consecutive else _DROP_GAPS] + [_ZERO_FILL] * (reading.absent != "zero")
    if reading.by:
        return Note(text, overrides=tuple(answers))
    series = arrays[index]
    if series.has_dates and count > len(series) / 8:
        answers = _offer_usual_spacing(reading, arrays, index) + answers
    return Note(text, _format_steps(series, np.flatnonzero(np.isnan(series.values))), tuple(answers))


def _offer_usual_spacing(reading: Reading, arrays: PanelArrays, index: int) -> list[Answer]:
    """Offer to drop a few off-grid rows, if that gives the series a coarser or regular calendar."""
    if reading.spacing or reading.period or reading.by:
        return []
    series = arrays[index]
    frequency = infer_frequency(np.unique(to_ticks(series.times)[series.observed]), "usual")
    count = int((frequency.positions < 0).sum())
    answer = Answer(
        f"Leave out {format_count(count, 'stray row')}", {"spacing": "usual"}, frequency.calendar.description
    )
    return [answer] if 0 < count <= len(series) * MAX_OFF_GRID_RATE else []


def _format_steps(series: Series, positions: IntArray) -> tuple[str, ...]:
    return tuple(map(series.format_label, positions[:MAX_PREVIEW_ROWS]))
