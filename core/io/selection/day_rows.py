"""Read tables with a row per day and a column per interval of the day, which no header names as times."""

import re
from itertools import takewhile
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...data.calendars import DAY
from ...utils.errors import Refusal
from ...utils.types import IntArray
from ..cells.grid import Cells, Grid, factorize, match_regex, to_bools
from ..cells.numbers import to_floats
from ..cells.predicates import is_date, is_free_text, is_number
from ..cells.time_of_day import NAT
from ..columns.timestamps import parse_timestamps
from ..notes import Answer, Note
from ..tables.layout import TableLayout
from ..tables.sections import label_rows
from ..tables.time_headers import DIGIT_DATE

_INTERVAL_COUNTS = (24, 48, 96, 144, 288)
_MAX_LEADING_COLUMNS = 8
_MAX_OTHER_COLUMNS = 30
_MINUTES_PER_DAY = 1440
_PROBED_ROW_COUNT = 30
_TRAILING_FIELD = re.compile(r"[A-Za-z]|\d{12,}(\.0)?")
_INTERVAL_NAME = re.compile(r"(?i)(?:h|h[erh]|hour(?: ending)?|interval|sp|period|slot)?[ _]?(\d{1,3})")


class _Intervals(NamedTuple):
    first_row: int
    date_column: int
    interval_count: int
    above: tuple[str, ...]  # the row above the first day
    is_numbered: bool  # whether that row is a header that counts the intervals


def detect_day_rows(grid: Grid) -> TableLayout | None:
    """Return the days with times as their headers, or None unless each date precedes one number per interval."""
    if not _INTERVAL_COUNTS[0] < len(grid.columns) < _INTERVAL_COUNTS[-1] + _MAX_OTHER_COLUMNS:
        return None
    grid = grid.take(np.flatnonzero(grid.get_non_empty_mask()))
    if not (intervals := _find_intervals(grid.get_rows(np.arange(min(len(grid), _PROBED_ROW_COUNT))))):
        return None
    first, date_column, count, above, is_numbered = intervals
    codes, texts = factorize(grid.columns[date_column])
    rows = np.flatnonzero(np.array([*map(_is_day, texts.to_pylist())])[codes] & (np.arange(len(grid)) >= first))
    body, start = grid.take(rows), date_column + 1
    values = body.select_columns(range(start, start + count))
    names = above[:start] if is_numbered else ("",) * date_column + ("Date",)
    # An unnamed constant is the record type.
    keys = [column for column in range(start) if names[column] or len(body.columns[column].unique()) > 1]
    is_declared = len(keys) < start or (is_numbered and not above[start].isdecimal())
    if not _has_consecutive_days(body.columns[date_column]) or (not is_declared and _has_unrelated_levels(values)):
        return None
    if not is_numbered:
        _check_interval_count(body, start, count)
    step = _MINUTES_PER_DAY // count
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(0, _MINUTES_PER_DAY, step)]
    override = Answer("They are separate series", {"header_row": int(grid.lines[first - 1]) if is_numbered else 0})
    text = f"Read the {count} values after each date as intervals of {step} minutes, from midnight."
    return TableLayout(
        body.select_columns([*keys, *range(start, start + count)]),
        (*(names[column] for column in keys), *times),
        (Note(text, overrides=(override,)),),
        sections=_find_record_sections(grid, above[0], rows) if first and 0 not in keys else None,
    )


def _find_intervals(rows: list[tuple[str, ...]]) -> _Intervals | None:
    """Find the first date that precedes a day's intervals, under no header or one that counts them."""
    for index, row in enumerate(rows):
        date_column = next((column for column in range(_MAX_LEADING_COLUMNS) if _is_day(row[column])), None)
        if date_column is None or sum(map(is_number, row[date_column:])) < _INTERVAL_COUNTS[0] / 2:
            continue
        start, above = date_column + 1, rows[index - 1] if index else ("",) * len(row)
        numbers = [int(match[1]) for match in takewhile(bool, map(_INTERVAL_NAME.fullmatch, above[start:])) if match]
        is_numbered = len(numbers) > 1 and numbers[0] <= 1 and bool((np.diff(numbers) == 1).all())
        counts = (_count_values(other[start:]) for other in rows[index:] if _is_day(other[date_column]))
        count = len(numbers) if is_numbered else mode(counts)
        has_names = any(sum(map(bool, other[start : start + count])) > count / 2 for other in rows[:index])
        is_match = count in _INTERVAL_COUNTS and (is_numbered or not has_names)
        return _Intervals(index, date_column, count, above, is_numbered) if is_match else None
    return None


def _has_consecutive_days(dates: Cells) -> bool:
    """Return whether the `dates` are daily in some order of day and month, and have no time but midnight."""
    for order in ("dmy", "mdy", "ymd"):
        ticks = np.unique(parse_timestamps(dates.unique()[:1000], order).ticks)
        ticks = ticks[ticks != NAT]
        if len(ticks) and not (ticks % DAY).any() and (len(ticks) == 1 or DAY in np.diff(ticks)):
            return True
    return False


def _has_unrelated_levels(values: Grid) -> bool:
    """Return whether each column has its own level, as shops do. The level of an interval is near its neighbours'."""
    matrix = np.array([to_floats(cells[:1000]) for cells in values.columns])
    matrix = matrix[:, ~np.isnan(matrix).any(axis=0)]
    if matrix.shape[1] < 2:
        return False
    means, noise = matrix.mean(axis=1), matrix.var(axis=1, ddof=1).mean() / matrix.shape[1]
    return bool(means.var() > 10 * noise and np.diff(means).var() > means.var())


def _find_record_sections(grid: Grid, record_type: str, rows: IntArray) -> Cells | None:
    """Label `rows` by what differs between the records of `record_type` above them, such as a meter's channel."""
    heading_rows = np.setdiff1d(np.flatnonzero(to_bools(pc.equal(grid.columns[0], record_type))), rows)
    if len(heading_rows) < 2:
        return None
    cells = np.array(grid.select_columns(range(_MAX_OTHER_COLUMNS // 2)).get_rows(heading_rows))
    differences = cells[:, (cells != cells[:1]).any(axis=0)].tolist()
    labels = [" ".join(dict.fromkeys(filter(None, texts))) for texts in differences]
    return label_rows(dict(zip(heading_rows.tolist(), labels, strict=True)), rows) if any(labels) else None


def _is_day(text: str) -> bool:
    return is_date(text) or DIGIT_DATE.fullmatch(text) is not None


def _count_values(cells: tuple[str, ...]) -> int:
    """Return the number of cells up to the last value, before trailing fields such as a flag or an update time."""
    kinds = "".join(
        "t" if is_free_text(cell) or _TRAILING_FIELD.fullmatch(cell) else "n" if is_number(cell) else " "
        for cell in cells
    )
    # Text before two more numbers is an unreadable value.
    return len(re.split("t(?!nn)", kinds, maxsplit=1)[0].rstrip())


def _check_interval_count(body: Grid, start: int, count: int) -> None:
    """Raise if a day has more values than `count`, or has a record's trailing fields in their place."""
    is_suspect = match_regex(body.columns[start + count - 1], r"^$|\pL")
    for cells in body.columns[start + count :][:1]:
        is_suspect |= match_regex(cells, r"^[-\d.,]{1,11}$")
    rows = np.flatnonzero(is_suspect)[:1000]
    for line, row in zip(body.lines[rows], body.get_rows(rows), strict=True):
        other = _count_values(row[start:])
        if other > count or (
            other in _INTERVAL_COUNTS and other < count and any(map(is_free_text, row[start + other : start + count]))
        ):
            raise Refusal(
                f"Line {line} has {other} intervals in a day, and line {body.lines[0]} has {count}. "
                "Export one interval length at a time."
            )
