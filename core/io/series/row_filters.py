"""Filter and validate each series' rows, with a note for every row that is dropped."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np

from ...data.calendars import DAY
from ...utils.errors import Refusal
from ...utils.number_format import format_count
from ...utils.types import BoolArray, IntArray
from ..cells.grid import to_text
from ..cells.time_of_day import NAT
from ..columns.cached_parser import ColumnParser
from ..columns.sentinels import find_sentinel, may_be_sentinel
from ..grouped_arrays import Segments
from ..notes import AmbiguousInputError, Answer, Note, quote, quote_list
from .batch import SeriesBatch

_PERIOD_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_MAX_UNPARSEABLE_RATE = 0.1  # above this rate, and above three rows, the column's format was misdetected


def select_rows(batch: SeriesBatch, is_total_row: BoolArray | None) -> None:
    """Apply each rule in turn to the series that it concerns. `is_total_row` is None unless rows are aggregated."""
    reading, timestamps = batch.parser.reading, batch.parser.timestamps
    batch.apply(_drop_invalid_times, batch.segments.any(batch.ticks == NAT))
    if timestamps.period_months is not None:
        batch.apply(_keep_one_period_length, ~batch.segments.is_constant(timestamps.period_months[batch.rows]))
    _filter_range(batch)
    if is_total_row is not None:
        is_total = is_total_row[batch.rows]
        batch.apply(partial(_drop_totals, is_total_row), batch.segments.any(is_total) & batch.segments.any(~is_total))
    if timestamps.has_dates and reading.spacing != "irregular":
        batch.apply(_drop_outlier_times, _measure_time_spans(batch.ticks, batch.segments).has_long_tails)
    values = batch.get_values()
    minima, maxima = batch.segments.reduce(np.fmin, values), batch.segments.reduce(np.fmax, values)
    if np.isnan(values).any():
        is_invalid = batch.gather(lambda numbers: numbers.unreadable | numbers.errors, np.bool_)
        batch.apply(_check_missing_values, np.isnan(minima) | batch.segments.any(is_invalid))
    batch.apply(_check_sentinels, may_be_sentinel(minima) | may_be_sentinel(maxima))


def _drop_invalid_times(parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]) -> IntArray:
    is_invalid = parser.timestamps.ticks[rows] == NAT
    table, invalid_rows = parser.table, rows[is_invalid]
    rows_with_values = invalid_rows[~np.isnan(parser.get_numbers(target).values[invalid_rows])]
    if is_invalid.all() or len(rows_with_values) > max(min(3, len(rows) // 3), len(rows) * _MAX_UNPARSEABLE_RATE):
        row = (rows_with_values if len(rows_with_values) else invalid_rows)[0]
        raise table.make_text_error(
            f"{len(invalid_rows):,} of {format_count(len(rows), 'row')} have no readable time in "
            f"{quote_list([parser.names[column] for column in parser.time])}, "
            f"such as {quote(parser.format_time(row))} on line {table.grid.lines[row]}. "
            "Write every time in one format, choose another column, or number the rows.",
            "--time",
            (Answer("Number the rows", {"undated": True}),),
        )
    example = f", such as {quote(first)}" if (first := parser.format_time(invalid_rows[0])) else ""
    notes.append(
        Note(
            f"Skipped {format_count(len(invalid_rows), 'row')} without a readable time{example}.",
            parser.format_rows(invalid_rows),
        )
    )
    return rows.compress(~is_invalid)


def _keep_one_period_length(parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]) -> IntArray:
    """Keep one period length: yearly rows among quarterly or monthly rows are a different series."""
    assert parser.timestamps.period_months is not None
    period_months = parser.timestamps.period_months[rows]
    counts = np.bincount(period_months)
    ticks = parser.timestamps.ticks[rows]
    # A month name among first-of-month dates is only another format.
    if counts[0] and not counts[2:].any() and len(np.unique(ticks)) == len(ticks):
        return rows
    requested = _PERIOD_MONTHS.get(parser.reading.grain or "", -1)
    chosen = requested if requested in period_months else int(counts.argmax())
    others = (
        Answer(f"The {name}s", {"grain": name})
        for name, size in _PERIOD_MONTHS.items()
        if size != chosen and size in period_months
    )
    name = next((name for name, size in _PERIOD_MONTHS.items() if size == chosen), "date")
    dropped = format_count(int((period_months != chosen).sum()), "row")
    text = f"Kept the {name}s and left out {dropped} for periods of other lengths."
    notes.append(Note(text, parser.format_rows(rows[period_months != chosen]), tuple(others)))
    return rows.compress(period_months == chosen)


def _filter_range(batch: SeriesBatch) -> None:
    start, end = batch.parser.reading.start, batch.parser.reading.end
    if start or end:
        batch.keep_rows(mark_times_in_range(batch.parser, batch.ticks))
    for index in batch.get_valid_indices(batch.segments.lengths == 0):
        message = f"No rows lie between {start or 'the start'} and {end or 'the end'}. Widen the range."
        batch.errors[index] = Refusal(message, "--start")


def mark_times_in_range(parser: ColumnParser, ticks: IntArray) -> BoolArray:
    start, end, dated = parser.reading.start, parser.reading.end, parser.timestamps.has_dates
    mask = np.ones(len(ticks), dtype=np.bool_)
    if start:
        mask &= ticks >= _parse_bounds(start, dated, "--start")[0]
    if end:
        mask &= ticks <= _parse_bounds(end, dated, "--end")[1]
    return mask


def _parse_bounds(text: str, dated: bool, option: str) -> tuple[int, int]:
    """Return the first and last tick of the period in `text`: "2020-12" is all of December."""
    try:
        if not dated:
            return int(text), int(text)
        if not re.fullmatch(r"[12]\d{3}(-\d\d(-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?)?)?", text):
            raise ValueError(text)
        time = np.datetime64(text[:10] + text[10:].replace("-", "+").replace("Z", "+").split("+")[0])
    except ValueError as error:
        example = "a date such as 2020-01-31" if dated else "a step number"
        raise Refusal(f"The range needs {example}, not {quote(text)}.", option) from error
    one = np.ones(1, f"timedelta64[{np.datetime_data(time.dtype)[0]}]")[0]
    first, end = np.array([time, time + one]).astype("datetime64[us]").view(np.int64).tolist()
    return first, end - 1


def _drop_totals(
    is_total_row: BoolArray, parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]
) -> IntArray:
    totals = is_total_row[rows]
    text = f"Left out {format_count(int(totals.sum()), 'row')} of totals, which would count twice."
    notes.append(Note(text, parser.format_rows(rows[totals])))
    return rows[~totals]


def _check_missing_values(parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]) -> None:
    table, reading, numbers = parser.table, parser.reading, parser.get_numbers(target)
    is_missing = np.isnan(numbers.values[rows])
    name, invalid_rows = quote(parser.names[target]), rows[numbers.unreadable[rows]]
    cells: list[str] = to_text(table.get_cells(target).take(invalid_rows[:1000]).unique()).to_pylist()
    if is_missing.all():
        detail = f", only text such as {quote_list(cells, 3)}" if cells else ""
        raise table.make_text_error(
            f"{name} holds no numbers in these {format_count(len(rows), 'row')}{detail}.", "--target"
        )
    if len(invalid_rows) > max(3, len(rows) * _MAX_UNPARSEABLE_RATE):
        raise table.make_text_error(
            f"{len(invalid_rows):,} of {len(rows):,} cells in {name} are not numbers, such as {quote(cells[0])} "
            f"on line {table.grid.lines[invalid_rows[0]]}. Correct them, or say that they are missing values.",
            "--missing",
            (Answer("They are missing values", {"missing": (*reading.missing, *cells)}),)
            if len(reading.missing) + len(cells) <= 20 and max(map(len, cells)) <= 40
            else (),
        )
    if cells:
        count = format_count(len(invalid_rows), "cell")
        text = f"Treated {count} that could not be read as missing: {quote_list(cells, 3)}."
        notes.append(Note(text, parser.format_rows(invalid_rows)))
    if len(errors := rows[is_missing & numbers.errors[rows]]):
        text = f"Treated {format_count(len(errors), 'cell')} holding a spreadsheet's error as missing."
        notes.append(Note(text, parser.format_rows(errors)))


def _check_sentinels(parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]) -> None:
    reading, values = parser.reading, parser.get_numbers(target).values[rows]
    if sentinel := find_sentinel(values, reading.keep, lambda: _argsort_rows(parser, rows)):
        name, lines = quote(parser.names[target]), parser.table.grid.lines[rows[values == float(sentinel)]]
        raise AmbiguousInputError(
            f"{name} holds {sentinel} in {format_count(len(lines), 'row')}, first on line {lines[0]}, unlike its other "
            "values. "
            "Is it a code for a missing value, or a real one to keep?",
            "--missing",
            (
                Answer(f"{sentinel} means missing", {"missing": (*reading.missing, sentinel)}),
                Answer(f"{sentinel} is a real value", {"keep": (*reading.keep, sentinel)}),
            ),
        )


def _argsort_rows(parser: ColumnParser, rows: IntArray) -> IntArray:
    """Return the indices that sort `rows` by time. Rows with duplicate times may be several series, and stay put."""
    ticks = parser.timestamps.ticks[rows]
    return ticks.argsort() if len(np.unique(ticks)) == len(ticks) else np.arange(len(rows))


class _TimeSpans(NamedTuple):
    sorted_ticks: IntArray
    tail_counts: IntArray  # by series, the number of times at each end that may be outliers
    inner_spans: IntArray  # the range of the other times
    has_long_tails: BoolArray


def _measure_time_spans(ticks: IntArray, segments: Segments) -> _TimeSpans:
    ordered, tail_counts = segments.sort(ticks), (segments.lengths // 100).clip(min=1)
    spans = segments.get(ordered, segments.lengths - tail_counts - 1) - segments.get(ordered, tail_counts)
    full_spans = segments.get(ordered, segments.lengths - 1) - segments.get(ordered, 0)
    return _TimeSpans(ordered, tail_counts, spans, (segments.lengths >= 6) & (spans > 0) & (full_spans > 2 * spans))


def mark_outlier_times(ticks: IntArray) -> BoolArray:
    """Mark times far from all others. A mistyped year would extend the calendar by decades of missing values."""
    ordered, (tail_count,), (span,), (has_long_tails,) = _measure_time_spans(*Segments.concatenate([ticks]))
    if not has_long_tails:
        return np.zeros(len(ticks), dtype=np.bool_)
    gaps = np.diff(ordered)
    is_large_gap = gaps > max(span, 300 * DAY, 50 * np.median(gaps[gaps > 0]))
    first = ordered[1 : tail_count + 1][is_large_gap[:tail_count]].max(initial=ordered[0])
    last = ordered[-tail_count - 1 : -1][is_large_gap[-tail_count:]].min(initial=ordered[-1])
    return np.asarray((ticks < first) | (ticks > last))


def _drop_outlier_times(parser: ColumnParser, target: int, rows: IntArray, notes: list[Note]) -> IntArray:
    is_outlier = mark_outlier_times(parser.timestamps.ticks[rows])
    if is_outlier.any():
        example = quote(parser.table.format_cell(rows[is_outlier][0], parser.time[0]))
        text = (
            f"Left out {format_count(int(is_outlier.sum()), 'row')} dated far from all the others, such as {example}."
        )
        keep = Answer("Keep every row, with no calendar", {"spacing": "irregular"})
        notes.append(Note(text, parser.format_rows(rows[is_outlier]), (keep,)))
    return rows.compress(~is_outlier)
