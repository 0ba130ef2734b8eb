"""Find the tables of a file that are time series."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...utils.errors import Refusal, catch_refusal
from ...utils.types import IntArray
from ..cells.grid import RawTable, sample_cells
from ..cells.keywords import is_time_name, parse_month_name, split_words
from ..cells.predicates import compute_match_rate, is_date, is_number
from ..cells.time_of_day import NAT
from ..columns.cached_parser import ColumnParser
from ..columns.targets import find_measure_columns
from ..notes import AmbiguousInputError, Note, quote
from ..options import Reading
from ..tables.layout import Block, TableLayout, split_blocks
from ..tables.table import Table, build_table
from ..tables.unpivot import unpivot
from .day_rows import detect_day_rows

YEAR_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MAX_QUESTIONS = 3
_MAX_HEADER_ROW = 15


@dataclass(frozen=True, eq=False)
class Sheet:
    """A sheet of a workbook, or the whole of any other file. Its tables are numbered from 1."""

    raw: RawTable
    reading: Reading

    @cached_property
    def _whole_layout(self) -> TableLayout | None:
        """The layout of a sheet that is one table and needs no header detection."""
        raw, reading = self.raw, self.reading
        if raw.names and len(raw.grid):
            return TableLayout(raw.grid, raw.names)
        return detect_day_rows(raw.grid) if reading.header_row is None and reading.rules > 2 else None

    @cached_property
    def _blocks(self) -> tuple[list[Block], int]:
        return split_blocks(self.raw.grid, self.reading)

    @property
    def table_count(self) -> int:
        return 1 if self._whole_layout else len(self._blocks[0])

    @property
    def first_number(self) -> int:
        return 1 if self._whole_layout else self._blocks[1] + 1

    def count_numbers(self) -> int:
        samples = map(sample_cells, self.raw.grid.columns[:50])
        return sum(sum(map(is_number, texts)) for texts in samples if compute_match_rate(texts, is_number) >= 0.5)

    def format_preview(self, number: int) -> str:
        block = self._blocks[0][number - 1]
        return "; ".join(block.sheet.format_rows(block.rows[:2]))

    def get_layout(self, number: int) -> TableLayout:
        return self._whole_layout or self._blocks[0][number - 1].detect_layout()

    def build_table(self, number: int) -> Table:
        return build_table(self.raw, self.get_layout(number))


def _build_period_table(sheet: Sheet) -> Table | None:
    """Return the table of a sheet that is named for a year or month, which its own times may omit."""
    if len(years := YEAR_IN_NAME.findall(sheet.raw.sheet)) != 1 or sheet.raw.names or sheet.table_count > 1:
        return None
    if table := _unpivot_year(sheet, years[0]):
        return table
    months = [*filter(_is_month_name, split_words(re.sub(r"\d", " ", sheet.raw.sheet)))]
    components, layout = dict(zip(("Year", "Month"), (*years, *months), strict=False)), sheet.get_layout(1)
    columns = (*(pa.repeat(text, len(layout.body)) for text in components.values()), *layout.body.columns)
    note = Note(f"Took the {' and '.join(components).lower()} from the sheet's name, as in {quote(sheet.raw.sheet)}.")
    body, names = replace(layout.body, columns=columns), (*components, *layout.names)
    table = build_table(sheet.raw, replace(layout, body=body, names=names, notes=(*layout.notes, note)))
    return table if len(ColumnParser(table, Reading()).time) > len(components) else None


def _unpivot_year(sheet: Sheet, year: str) -> Table | None:
    """Unpivot headers that are months or dates of `year`, even the one or two of a year that has just begun."""
    grid = sheet.raw.grid
    rows = grid.get_rows(np.arange(min(len(grid), _MAX_HEADER_ROW)))
    for line, row in zip(grid.lines.tolist(), rows, strict=False):
        has_times = any((year in cell and is_date(cell)) or _is_month_name(cell) for cell in row[1:])
        if has_times and not any(map(is_number, row)):
            layout = Sheet(sheet.raw, Reading(header_row=line)).get_layout(1)
            # The labels of the rows may be named in the line above, though not by a title alone.
            above = rows[line - 2] if line > 1 and sum(map(bool, rows[line - 2])) > 1 else row
            names = tuple(
                f"{name} {year}" if _is_month_name(name) else name or upper
                for name, upper in zip(layout.names, above, strict=True)
            )
            if unpivot(layout.body, names, min_count=1):
                return build_table(sheet.raw, replace(layout, names=names), min_time_headers=1)
    return None


def _is_month_name(text: str) -> bool:
    return text.rstrip(".").isalpha() and parse_month_name(text) is not None


@dataclass(frozen=True, eq=False)
class Candidate:
    """A table with times and a measure."""

    sheet: Sheet
    number: int
    table: Table
    time: tuple[int, ...]
    measures: list[int]
    ticks: IntArray  # unique and sorted
    has_dates: bool


def find_candidates(sheets: list[Sheet]) -> list[Candidate]:
    """Return the tables with dates or, if there are none, those with numbered steps."""
    candidates = [candidate for sheet in sheets for candidate in _find_sheet_candidates(sheet)]
    return [candidate for candidate in candidates if candidate.has_dates] or candidates


def _find_sheet_candidates(sheet: Sheet) -> list[Candidate]:
    if isinstance(catch_refusal(lambda: sheet.table_count), Refusal):
        return []  # it is empty, or lacks the requested header row
    candidates = []
    for number in range(1, sheet.table_count + 1):
        table = catch_refusal(sheet.build_table, number)
        if not isinstance(table, Refusal):
            candidates.append(_assess_table(sheet, number, table))
        elif table.option == "--separator" and sheet.reading.table in (None, number):
            raise table  # a table with a misaligned row may be the time series, so another must not replace it
    if not any(item and item.has_dates and len(item.ticks) > 1 for item in candidates):
        with suppress(Refusal):
            if period_table := _build_period_table(sheet):
                candidates = [_assess_table(sheet, 1, period_table)]
    return [*filter(None, candidates)]


def _assess_table(sheet: Sheet, number: int, table: Table) -> Candidate | None:
    """Parse the times with the first answer to each question. The user is asked if the table is chosen."""
    reading = Reading()
    for _ in range(_MAX_QUESTIONS):
        try:
            parser = ColumnParser(table, reading)
            timestamps, measures = parser.timestamps, find_measure_columns(parser)
        except AmbiguousInputError as error:
            reading = reading.model_copy(update=error.answers[0].changes)
            continue
        ticks = np.unique(timestamps.ticks[timestamps.ticks != NAT])
        has_times = parser.time and (timestamps.has_dates or is_time_name(table.columns[parser.time[0]]))
        if has_times and measures and len(ticks):
            return Candidate(sheet, number, table, parser.time, measures, ticks, timestamps.has_dates)
        break
    return None
