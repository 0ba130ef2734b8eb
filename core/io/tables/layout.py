"""Split a grid into its stacked tables. In each, drop titles and footers, and name the columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ...utils.errors import Refusal
from ...utils.number_format import format_count
from ...utils.types import BoolArray, IntArray
from ..cells.grid import Cells, Grid, factorize, match_regex, starts_with_digit, to_bools
from ..cells.keywords import TOTAL_LABEL, is_time_name
from ..cells.predicates import compute_match_rate, is_comment_row, is_date, is_free_text, is_value
from ..notes import Answer, Note
from ..options import Reading
from .headers import Header, find_header
from .sections import find_sections
from .time_headers import is_time_header_row

_MAX_TABLES = 50
_MIN_TABLE_ROWS = 3
_MAX_FOOTER_ROWS = 200
_MAX_PROBED_ROWS = 2000
_TITLE_ROW_COUNT = 30  # at the top of the file, and directly above the table


@dataclass(frozen=True, eq=False)
class TableLayout:
    body: Grid
    names: tuple[str, ...]
    notes: tuple[Note, ...] = ()
    titles: tuple[str, ...] = ()  # the rows above the data
    sections: Cells | None = None  # the label of each row's section, if rows repeat in several


@dataclass(frozen=True, eq=False)
class Block:
    """The non-empty rows of one table, with its titles and footer."""

    sheet: Grid
    rows: IntArray
    reading: Reading

    @cached_property
    def grid(self) -> Grid:
        return self.sheet.take(self.rows)

    @cached_property
    def header(self) -> Header:
        return find_header(self.grid, self.reading)

    @cached_property
    def is_text_row(self) -> BoolArray:
        return _find_text_rows(self.grid, self.header)

    def detect_layout(self) -> TableLayout:
        grid, header = self.grid, self.header
        notes = _describe_header(grid, header)
        is_non_data = _find_non_data_rows(grid, header, self.is_text_row)
        skipped = header.start + np.flatnonzero(is_non_data[header.start :])
        if len(skipped):
            text = f"Skipped {format_count(len(skipped), 'row')} of totals, notes or repeated headings."
            notes.append(Note(text, grid.format_rows(skipped)))
        rows = header.start + np.flatnonzero(~is_non_data[header.start :])
        if not len(rows):
            raise Refusal(
                "The file has no rows of data under its header. It needs a column of times and one of numbers."
            )
        rows, sections = find_sections(grid, header, rows, self.is_text_row)
        body = grid.take(rows)
        return TableLayout(body, _align_names(body, header, grid), tuple(notes), self._get_titles(), sections)

    def _get_titles(self) -> tuple[str, ...]:
        rows = np.arange(self.rows[0] + (self.header.start if self.header.row is None else self.header.row))
        rows = np.union1d(rows[:_TITLE_ROW_COUNT], rows[-_TITLE_ROW_COUNT:])
        columns = self.sheet.select_columns(range(min(len(self.sheet.columns), 10)))
        return tuple(" ".join(filter(None, row))[:300] for row in columns.get_rows(rows))


def split_blocks(grid: Grid, reading: Reading) -> tuple[list[Block], int]:
    """Return the stacked tables, and the index of the first that is not a few rows of export settings."""
    grid = grid.take(np.flatnonzero(grid.get_non_empty_mask()))
    if not len(grid):
        raise Refusal("The file is empty. It needs a column of times and a column of numbers.")
    whole = Block(
        grid, np.arange(len(grid)), reading.model_copy(update={"header_row": None}) if reading.table else reading
    )
    tables = _split_stacked_tables(grid, whole.header, whole.is_text_row)
    if len(tables) == 1 and not reading.table:
        return [whole], 0
    sizes = np.array([np.count_nonzero(~whole.is_text_row[rows]) for rows in tables])
    first = int(np.argmax(sizes > np.clip(sizes.max() / 10, 1, 5)))
    return [Block(grid, rows, reading) for rows in tables], first


def _describe_header(grid: Grid, header: Header) -> list[Note]:
    notes = []
    if skipped := [row for row in range(min(header.start, len(grid))) if row != header.row]:
        answers = (
            Answer(f"Line {line} names the columns", {"header_row": int(line)}) for line in grid.lines[skipped[-5:]]
        )
        text = f"Skipped {format_count(len(skipped), 'title row')}."
        notes.append(Note(text, grid.format_rows(np.array(skipped)), tuple(answers)))
    if header.row is None and header.start < len(grid):
        first = Answer("The first row names the columns", {"header_row": int(grid.lines[header.start])})
        notes.append(Note("Found no header, so the columns are numbered.", overrides=(first,)))
    return notes


def _find_text_rows(grid: Grid, header: Header) -> BoolArray:
    """Mark the possible headers and notes: they start like the header, or have no digit in the first value column."""
    if not header.value_columns:
        return np.zeros(len(grid), dtype=np.bool_)
    cells = grid.columns[header.value_columns[0]]
    is_text_row = ~starts_with_digit(cells)
    is_text_row[is_text_row] = ~match_regex(cells.filter(is_text_row), r"^\S{0,3}\d|^\pL+\W+\d")
    if header.row is not None and (name := grid.columns[0][header.row].as_py()):
        is_text_row |= to_bools(pc.equal(grid.columns[0], name))
    return is_text_row


def _split_stacked_tables(grid: Grid, header: Header, is_text_row: BoolArray) -> list[IntArray]:
    """Return the rows of each table. A header that repeats above new times continues the same table."""
    follows_gap = np.diff(grid.lines, prepend=0) > 1
    follows_comment = np.roll(to_bools(pc.starts_with(grid.columns[0], "#")), 1)
    first = _find_first_table_row(grid, header) + 1
    masks = (is_text_row, follows_gap | follows_comment)
    rows = np.union1d(*(first + np.flatnonzero(mask[first:-1])[:_MAX_PROBED_ROWS] for mask in masks))
    names = grid.get_rows(np.array([header.row]))[0] if header.row is not None and len(rows) else ()
    starts = [0]
    for row, cells, following in zip(rows.tolist(), grid.get_rows(rows), grid.get_rows(rows + 1), strict=True):
        has_times = names[:1] == cells[:1] and is_time_header_row(
            cells, grid.get_rows(np.arange(row + 1, len(grid))[:3])
        )
        has_names = not any(map(is_value, cells)) and sum(map(is_free_text, cells)) >= 2
        if not (has_times or (has_names and any(map(is_value, following)))):
            continue
        top = row
        while top - 1 > starts[-1] and _is_title(grid, top - 1):
            top -= 1
        is_separated = top < row or bool(follows_gap[top])
        if has_times:
            is_new_table = cells != names or top < row
        elif cells == names and row != header.row and header.value_columns:
            times = factorize(grid.columns[header.value_columns[0]])[0]
            before, after = times[max(starts[-1], header.start) : top], times[row + 1 : row + 11]
            is_new_table = is_separated and bool(np.isin(after, before).mean() > 0.5)
        else:
            is_new_table = is_separated and sum(map(bool, cells)) >= sum(map(bool, following))
        if is_new_table and len(starts) < _MAX_TABLES:
            starts, names = [*starts, top], cells
    return np.split(np.arange(len(grid)), starts[1:])


def _find_first_table_row(grid: Grid, header: Header) -> int:
    """Return the first row of data, which precedes `header.start` if a table of another shape was taken for titles."""
    if (header.row or 0) <= _MIN_TABLE_ROWS:
        return header.start
    rows = grid.select_columns(range(min(len(grid.columns), 10))).get_rows(np.arange(header.row or 0))
    is_data = [is_value(row[0]) and any(map(is_value, row[1:])) for row in rows]
    return is_data.index(True) if sum(is_data) >= _MIN_TABLE_ROWS else header.start


def _is_title(grid: Grid, row: int) -> bool:
    cells = [cell for cell in grid.get_rows(np.array([row]))[0] if cell]
    return is_comment_row(cells) or (len(cells) == 1 and is_free_text(cells[0]))


def _find_non_data_rows(grid: Grid, header: Header, is_text_row: BoolArray) -> BoolArray:
    """Mark totals, comments, repeated headers and the footer."""
    is_non_data = np.zeros(len(grid), dtype=np.bool_)
    if not header.value_columns:
        return is_non_data
    rows = header.start + np.flatnonzero(is_text_row[header.start :])
    if len(rows):
        candidates = grid.take(rows)
        is_header = np.full(len(rows), header.row is not None)
        for cells, name in zip(candidates.columns, grid.get_rows(np.array([header.row or 0]))[0], strict=True):
            if not is_header.any():
                break
            is_header &= to_bools(pc.equal(cells, name))
        is_non_data[rows] = is_header | match_regex(candidates.columns[header.value_columns[0]], TOTAL_LABEL)
        is_non_data[rows] |= match_regex(candidates.columns[0], r"^#([#-]| \D| \d+\D)")
    for row in range(len(grid) - 1, max(header.start, len(grid) - _MAX_FOOTER_ROWS), -1):
        texts = [
            text for text in grid.select_columns(range(min(len(grid.columns), 40))).get_rows(np.array([row]))[0] if text
        ]
        if not (is_non_data[row] or (any(map(is_free_text, texts)) and not any(map(is_value, texts)))):
            break
        is_non_data[row] = True
    return is_non_data


def _align_names(body: Grid, header: Header, grid: Grid) -> tuple[str, ...]:
    """Return the column names, or raise if a row with more cells than the header would misalign values."""
    if header.row is None or body.lengths is None or grid.lengths is None:
        return header.names
    width = int(grid.lengths[header.row])
    long_rows = np.flatnonzero(body.select_columns(range(width, len(body.columns))).get_non_empty_mask())
    if not len(long_rows):
        return header.names
    # R leaves the name of its row labels out of the header.
    labels = body.columns[0][:20].to_pylist()
    is_counter = labels[:2] in (["0", "1"], ["1", "2"])
    if (
        (body.lengths == width + 1).all()
        and (is_counter or compute_match_rate(labels, is_date) > 0.5)
        and (is_counter or not any(map(is_time_name, header.names)))
    ):
        return ("", *header.names[:-1])
    for row, cells in zip(long_rows, body.get_rows(long_rows[:1000]), strict=False):
        # Separators inside a trailing comment do not shift any value.
        is_comment = is_free_text(cells[width - 1]) or not any(map(is_value, cells[width - 1 :]))
        if any(map(is_value, cells[:width])) and not is_comment:
            raise Refusal(
                f"Line {body.lines[row]} has {body.lengths[row]} cells but the header has {width}. "
                "Put quotes around any number that contains the separator, or name the right separator.",
                "--separator",
            )
    return header.names
