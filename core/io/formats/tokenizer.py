"""Split text with a known separator into a grid of cells."""

import csv
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...utils.errors import Refusal
from ..cells.grid import Grid, match_regex, to_cells
from ..cells.predicates import is_value
from ..limits import check_shape

MAX_LINE_LENGTH = 2_000_000


def get_first_lines(text: str) -> list[str]:
    lines = text[:MAX_LINE_LENGTH].split("\n", 400)[:400]
    if len(lines[0]) == MAX_LINE_LENGTH:
        raise Refusal(f"The file starts with a line of over {MAX_LINE_LENGTH:,} characters, so it is not a table.")
    return lines


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator == " "), [])
    except csv.Error as error:
        raise Refusal("The file has a cell too long to be part of a table. Save it as CSV, xlsx or Parquet.") from error


def tokenize(text: str, separator: str) -> Grid:
    head = (line for line in get_first_lines(text) if line)
    widths = Counter(len(split_line(line, separator)) if '"' in line else line.count(separator) + 1 for line in head)
    width = max(widths, key=widths.__getitem__, default=1)
    if f'{separator} "' in text[:100_000]:
        text = re.sub(f'{re.escape(separator)} +"(?=[^{separator}\n])', f'{separator}"', text)
    data = (text if text.endswith("\n") else text + "\n").encode(errors="replace")
    blocks = np.array_split(np.frombuffer(data, np.uint8), len(data) // 250_000 + 1)  # each stays in the cache
    line_count = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    check_shape(line_count, width)
    grid = _merge_ragged_rows(*_parse_csv(data, separator, width))
    if len(grid) < line_count:
        _check_unclosed_quotes(grid, separator)
    return grid


def _parse_csv(data: bytes, separator: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """Return the rows with `width` cells as a table, and the other rows by index."""
    names = [str(column) for column in range(width)]
    ragged: dict[int, str] = {}

    def record_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    def parse(parallel: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=parallel, block_size=2 * MAX_LINE_LENGTH),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=None if parallel else record_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    # The threaded reader is faster, but does not report the index of a ragged row.
    if len(data) > 2 * MAX_LINE_LENGTH:
        with suppress(pa.ArrowInvalid):
            return parse(parallel=True), {}
    try:
        return parse(parallel=False), {row: split_line(line, separator) for row, line in ragged.items()}
    except pa.ArrowInvalid as error:
        raise Refusal("The file has a quotation mark that is never closed, or a line too long for a table.") from error


def _merge_ragged_rows(table: pa.Table, ragged: dict[int, list[str]]) -> Grid:
    """Insert the `ragged` rows at their original indices."""
    count = table.num_rows + len(ragged)
    lengths = np.full(count, table.num_columns, dtype=np.int64)
    columns = [to_cells(column) for column in table.columns]
    if ragged:
        lengths[list(ragged)] = [len(row) for row in ragged.values()]
        check_shape(count, int(lengths.max()))
        order = np.argsort(np.argsort(lengths != table.num_columns, kind="stable"))
        columns += [pa.repeat("", table.num_rows)] * (int(lengths.max()) - len(columns))
        for column, cells in enumerate(columns):
            added = to_cells([row[column] if column < len(row) else "" for row in ragged.values()])
            columns[column] = pa.concat_arrays([cells, added]).take(order)
    return Grid(tuple(columns), np.arange(1, count + 1, dtype=np.int64), lengths)


def _check_unclosed_quotes(grid: Grid, separator: str) -> None:
    """Raise if an unclosed quote has merged the following rows into one cell."""
    for cells in grid.columns:
        for row in np.flatnonzero(match_regex(cells, rf"\n.*{re.escape(separator)}"))[:1000]:
            inner = (line.split(separator) for line in cells[row].as_py().split("\n", 3)[1:3])
            if any(sum(is_value(cell.strip('" ')) for cell in line) >= 2 for line in inner):
                raise Refusal(
                    f"Line {grid.lines[row]} opens a quotation mark and does not close it. Remove or close it."
                )
