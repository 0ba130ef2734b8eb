"""A table with named columns, and its construction from a layout."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...utils.errors import Refusal
from ..cells.grid import Cells, Grid, RawTable, is_blank, sample_columns, to_text
from ..cells.numbers import are_plain_numbers
from ..notes import AmbiguousInputError, Answer, Note, quote, quote_list
from ..options import EACH_COLUMN, Reading
from .component_normalization import normalize_time_component
from .layout import TableLayout
from .sections import SECTION_NAME
from .time_headers import MIN_TIME_HEADERS
from .unpivot import unpivot

_BLOCK_CELLS = 30_000


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[str, ...]
    grid: Grid
    has_name: tuple[bool, ...]  # whether the file gave each column its name
    notes: tuple[Note, ...] = ()
    separator: str = ""
    sheets: tuple[str, ...] = ()
    encodings: tuple[Answer, ...] = ()
    percent_values: frozenset[float] = frozenset()  # the numbers that a workbook formats as percentages
    titles: tuple[str, ...] = ()  # the rows above the header
    # Raised when a series is read, so that the file's sheets can still be listed and previewed.
    question: AmbiguousInputError | None = None
    skipped_first: Table | None = None  # the file's first table of numbers, if this is another
    _samples: dict[int, list[str]] = field(default_factory=dict, repr=False)
    _is_plain: dict[int, bool] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.grid)

    @property
    def nbytes(self) -> int:
        size = int(sum(cells.nbytes for cells in self.grid.columns)) + 2 * self.grid.lines.nbytes
        return size + (self.skipped_first.nbytes if self.skipped_first else 0)

    def head(self, count: int) -> pd.DataFrame:
        return pd.DataFrame(
            self.grid.get_rows(np.arange(min(count, len(self)))), columns=list(self.columns), dtype="str"
        )

    def get_cells(self, column: int) -> Cells:
        return self.grid.columns[column]

    def format_cell(self, row: int, column: int) -> str:
        return str(to_text(self.get_cells(column).slice(row, 1))[0].as_py())

    def get_sample(self, column: int) -> list[str]:
        if column not in self._samples:
            block, cells = self.get_block(column)
            self._samples.update(zip(block, sample_columns(cells, len(block)), strict=True))
        return self._samples[column]

    def has_plain_numbers(self, column: int) -> bool:
        """Return whether the sample of `column` is all unformatted numbers, which rules out most other roles."""
        if column not in self._is_plain:
            self._is_plain[column] = are_plain_numbers(self.get_sample(column))
        return self._is_plain[column]

    def get_block(self, column: int) -> tuple[list[int], Cells]:
        """Return nearby columns of the same type as `column`, including it, and their concatenated cells.

        Processing short columns in blocks avoids the overhead of thousands of Arrow calls on a wide table.
        """
        cells, width = self.get_cells(column), _BLOCK_CELLS // len(self)
        if width < 2 or pa.types.is_dictionary(cells.type):
            return [column], cells
        start = column - column % width
        block = [
            index
            for index, other in enumerate(self.grid.columns[start : start + width], start)
            if other.type == cells.type
        ]
        return block, pa.concat_arrays([self.grid.columns[index] for index in block])

    def get_key_columns(self, reading: Reading) -> set[int]:
        """Return the columns that `reading.where` and `reading.by` name."""
        return {*(self.find_column(name, "--where") for name, _ in reading.where), *self.get_by_columns(reading)}

    def get_by_columns(self, reading: Reading) -> list[int]:
        return [self.find_column(name, "--by") for name in reading.by if name != EACH_COLUMN]

    def find_column(self, name: str, option: str) -> int:
        """Return the index of the column with this name or, failing that, this 1-based position."""
        name = " ".join(name.split())
        if name in self.columns:
            return self.columns.index(name)
        matches = [
            column for column, other in enumerate(self.columns) if _normalize_name(other) == _normalize_name(name)
        ]
        if len(matches) == 1:
            return matches[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise self.make_text_error(
            f"There is no column {quote(name)}. The file has {quote_list(self.columns, 20)}.", option
        )

    def make_text_error(self, message: str, option: str, answers: tuple[Answer, ...] | None = None) -> Refusal:
        """Return the error for text that does not match or parse, with any other encodings that the file may have."""
        if self.encodings:
            message += " If its letters look wrong, the cause is the file's encoding: pick the one that reads well."
            option, answers = f"{option}, or --encoding", (*(answers or ()), *self.encodings)
        return Refusal(message, option) if answers is None else AmbiguousInputError(message, option, answers)


def build_table(raw: RawTable, layout: TableLayout, min_time_headers: int = MIN_TIME_HEADERS) -> Table:
    grid, names, notes = layout.body, layout.names, raw.notes + layout.notes
    if unpivoted := unpivot(grid, names, min_time_headers):
        grid, names, notes = unpivoted[0], unpivoted[1], (*notes, unpivoted[2])
    # Drop only trailing empty columns, so that column positions match the file.
    width = len(names)
    while width > 1 and not names[width - 1] and is_blank(grid.columns[width - 1]).all():
        width -= 1
    names = tuple(" ".join(name.split())[:900] for name in names[:width])
    if layout.sections is not None:
        sections = layout.sections.take(layout.body.lines.searchsorted(grid.lines))
        grid, names = replace(grid, columns=(*grid.columns[:width], sections)), (*names, SECTION_NAME)
        notes += (
            Note(f"The same rows occur in several sections, which the column {quote(SECTION_NAME)} tells apart."),
        )
    columns = [normalize_time_component(*column) for column in zip(names, grid.columns, strict=False)]
    return Table(
        _deduplicate_names(names),
        replace(grid, columns=tuple(cells for cells, _ in columns)),
        tuple(map(bool, names)),
        (*notes, *(note for _, column_notes in columns for note in column_notes)),
        raw.separator,
        raw.sheets,
        raw.encodings,
        raw.percent_values,
        layout.titles,
    )


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _deduplicate_names(names: tuple[str, ...]) -> tuple[str, ...]:
    taken: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, name in enumerate(names, 1):
        unique = name = name or f"Column {position}"
        while unique in taken:
            copies[name] += 1
            unique = f"{name} ({copies[name] + 1})"
        taken[unique] = None
    return tuple(taken)
