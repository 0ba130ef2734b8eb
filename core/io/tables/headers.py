"""Detect a table's header rows and first data row."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from ...utils.errors import Refusal
from ...utils.types import IntArray
from ..cells.grid import Grid
from ..cells.keywords import is_identifier_name, is_time_name, split_words
from ..cells.predicates import compute_match_rate, is_comment_row, is_date, is_free_text, is_value
from ..options import Reading
from .time_headers import is_time_header_row, merge_year_and_period_rows

type Row = tuple[str, ...]
_HORIZONTAL_RULE = re.compile(r"[-=_+:| ]*")
_MAX_SAMPLED_COLUMNS = 40
_MAX_TITLE_ROWS = 15


@dataclass(frozen=True)
class Header:
    names: Row  # "" where a column has none
    row: int | None  # the row that gave the names
    start: int  # the first row of data
    value_columns: tuple[int, ...]  # those that hold dates or numbers


def find_header(grid: Grid, reading: Reading) -> Header:
    """Detect the header. `reading.header_row` overrides detection with a line number, or 0 for no header."""
    line = reading.header_row
    requested_row = int(np.searchsorted(grid.lines, line or 0))
    if line and (requested_row == len(grid) or grid.lines[requested_row] != line):
        raise Refusal(f"Line {line} is empty or outside the table, so it cannot name the columns.", "--header-row")
    width = len(grid.columns)
    rows = grid.get_rows(np.arange(min(len(grid), requested_row + max(30, min(300, 100_000 // width)))))
    sampled = [row[:_MAX_SAMPLED_COLUMNS] for row in rows]
    data = [row for row in sampled[requested_row:] if not is_comment_row(row) and any(map(is_value, row))]
    data = [row for row in data if sum(map(bool, row)) > 1] or data
    data = data[len(data) // 3 :][-40:]  # titles hold dates and numbers too
    columns = list(zip(*data, strict=True))
    value_columns = tuple(column for column, texts in enumerate(columns) if compute_match_rate(texts, is_value) > 0.5)
    if line:
        return Header(rows[requested_row], requested_row, requested_row + 1, value_columns)
    for index, pair in enumerate(pairwise(rows[:_MAX_TITLE_ROWS]), 1):
        if line is None and index + 1 < len(rows) and (names := merge_year_and_period_rows(*pair)):
            return Header(names, index, index + 1, value_columns)
    time = next((column for column in value_columns if compute_match_rate(columns[column], is_date) > 0.5), None)
    used_columns = [column for column, texts in enumerate(columns) if any(texts)] or list(
        range(min(width, _MAX_SAMPLED_COLUMNS))
    )
    start = _find_first_data_row(rows, value_columns, time, len(used_columns))
    if reading.rules > 2 and line is None and time is not None and start + 1 < len(rows):
        # A header of numbers, such as shop IDs, differs from data in that it names the time column.
        start += is_free_text(rows[start][time]) and _is_time_header(rows[start][time])
    header_rows = _find_header_rows(rows, grid.lines, start, used_columns) if line is None else []
    if not header_rows:
        return Header(("",) * width, None, start, value_columns)
    if reading.rules > 2:
        header_rows = _refine_header_rows(rows, header_rows, used_columns)
    names, row = _merge_header_rows(rows, header_rows, used_columns)
    return Header(names, row, start, value_columns)


def _find_first_data_row(rows: list[Row], value_columns: tuple[int, ...], time: int | None, width: int) -> int:
    if not value_columns:
        return 1

    def is_data_row(row: Row) -> bool:
        if is_comment_row(row):
            return False
        if time is not None and is_date(row[time]):
            return True
        cells = [row[column] for column in value_columns]
        text_count = sum(map(is_free_text, cells))
        return any(map(is_value, cells)) and text_count <= len(cells) / 4 and sum(map(bool, row)) >= min(2, width)

    def is_header_row(row: Row) -> bool:
        return all(is_free_text(row[column]) or not row[column] for column in value_columns) and bool(
            row[value_columns[-1]]
        )

    for index, row in enumerate(rows):
        if is_time_header_row(row, rows[index + 1 : index + 6]):
            return index + 1
        # A title row with a date or a count differs from data in that a header follows it.
        precedes_header = any(
            is_header_row(later) and sum(map(bool, later)) >= width for later in rows[index + 1 : index + 3]
        )
        if is_data_row(row) and not (precedes_header and not any(map(is_header_row, rows[max(index - 1, 0) : index]))):
            following = rows[index + 1 : index + 4]
            if any(map(is_data_row, following)) or len(following) < 3:
                return index
    return 1


def _find_header_rows(rows: list[Row], lines: IntArray, start: int, used_columns: list[int]) -> list[int]:
    """Return the rows directly above `start` that have enough non-empty cells to be headers."""
    header_rows: list[int] = []
    for index in range(min(start, len(rows)) - 1, -1, -1):
        row = rows[index]
        filled_count = sum(bool(row[column]) for column in used_columns)
        if _HORIZONTAL_RULE.fullmatch("".join(row)):
            continue
        is_comment = row[0].startswith("#") and not (
            header_rows and rows[header_rows[0]][0].startswith("#") and filled_count == len(used_columns) > 2
        )
        if header_rows and (is_comment or row[0].endswith(":") or row[0].lower().startswith("sep=")):
            break
        if (
            header_rows
            and lines[index + 1] > lines[index] + 1
            and all(rows[header_rows[0]][column] for column in used_columns[1:])
        ):
            break  # a blank line sets titles apart from a complete header
        has_empty_corner = len(used_columns) == 2 and not row[used_columns[0]]
        if (
            filled_count >= max(min(2, len(used_columns)), len(used_columns) / 3)
            or (has_empty_corner and filled_count)
            or (not header_rows and start - index == 1)
        ):
            header_rows.insert(0, index)
        elif header_rows and sum(map(bool, rows[header_rows[0]])) > 1 and start - index > 8:
            break
        if len(used_columns) == 1 and header_rows:
            break
    # A single cell above the data is a title, unless it names the only column or the time column.
    if (
        len(header_rows) == 1
        and len(used_columns) > 1
        and sum(map(bool, rows[header_rows[0]])) == 1
        and rows[header_rows[0]][used_columns[0]]
    ):
        return []
    return header_rows


def _refine_header_rows(rows: list[Row], header_rows: list[int], used_columns: list[int]) -> list[int]:
    """Drop rows of attributes below complete names, and add a row above that names the unnamed leading columns."""
    top = rows[header_rows[0]]

    def is_attribute_row(row: Row) -> bool:
        """An attribute, such as a unit or a frequency, has a label, and the same value in several columns."""
        label, *cells = (row[column] for column in used_columns)
        return bool(label and all(cells) and len(set(cells)) < len(cells) and not _is_time_header(label))

    names = [top[column] for column in used_columns[1:]]
    if all(names) and len(set(names)) == len(names):
        header_rows = [index for index in header_rows if not is_attribute_row(rows[index])]
    above = rows[header_rows[0] - 1] if header_rows[0] else ()
    unnamed = [*takewhile(lambda column: not top[column], used_columns)]
    if len(unnamed) > 1 and [column for column, cell in enumerate(above) if cell] == unnamed:
        return [header_rows[0] - 1, *header_rows]
    return header_rows


def _is_time_header(cell: str) -> bool:
    return is_time_name(cell) and (is_identifier_name(cell) or "date" in split_words(cell))


def _merge_header_rows(rows: list[Row], header_rows: list[int], used_columns: list[int]) -> tuple[Row, int]:
    def score_row(index: int) -> tuple[bool, bool, int]:
        cells = [rows[index][column] for column in used_columns]
        filled_count = sum(map(bool, cells[1:]))
        has_time_header = any(_is_time_header(cell) for cell in cells) and not any(map(is_value, cells))
        return (
            is_time_header_row(rows[index], rows[index + 1 : index + 6]),
            has_time_header and filled_count >= len(used_columns) / 2,
            filled_count,
        )

    main = max(header_rows, key=score_row) if len(header_rows) > 1 else header_rows[0]
    names = list(rows[main])
    names[0] = names[0].lstrip("#").strip() or names[0]
    others = [rows[index] for index in header_rows if index != main]
    for row in others:
        is_single_cell = sum(map(bool, row)) == 1
        names = [
            cell if cell and (not name or (is_single_cell and _is_time_header(cell))) else name
            for name, cell in zip(names, row, strict=True)
        ]
    repeated = {name for name in names if name and names.count(name) > 1} if len(set(names)) < len(names) else set()
    for index in header_rows:
        if index != main and repeated and sum(map(bool, rows[index])) > 1:
            group = ""
            for column, cell in enumerate(rows[index]):
                group = cell or group  # a merged cell is written only in its first column
                if rows[main][column] in repeated and group:
                    names[column] = f"{group} {names[column]}" if index < main else f"{names[column]} {group}"
            if len(set(names)) == len(names):
                break
    return tuple(names), main
