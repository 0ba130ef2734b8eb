"""Label the sections of a table in which the same rows occur under several headings."""

from collections import Counter
from functools import reduce

import numpy as np
import pandas as pd

from ...utils.types import BoolArray, IntArray
from ..cells.grid import Cells, Grid, combine_codes, factorize, is_blank, sample_cells, to_cells
from ..cells.predicates import compute_match_rate, is_free_text, is_number
from .headers import Header
from .time_headers import find_time_headers

SECTION_NAME = "Section"
_MAX_LABEL_COLUMNS = 10
_MIN_REPEAT_RATE = 0.1  # of the rows


def find_sections(grid: Grid, header: Header, rows: IntArray, is_text_row: BoolArray) -> tuple[IntArray, Cells | None]:
    """Return the data `rows` without headings, and the section of each; or `rows` and None if no label repeats."""
    headings = _find_headings(grid, header, rows, is_text_row)
    time_columns = find_time_headers(header.names[: 5 * _MAX_LABEL_COLUMNS])[1]
    if not (headings or time_columns):
        return rows, None
    data_rows = rows[~np.isin(rows, list(headings))]
    if not len(data_rows):
        return rows, None
    leading = grid.columns[: min([_MAX_LABEL_COLUMNS, *time_columns])]
    label_columns = [
        cells.take(data_rows)
        for column, cells in enumerate(leading or grid.columns[-_MAX_LABEL_COLUMNS:])
        if (leading and (column == 0 or time_columns)) or compute_match_rate(sample_cells(cells), is_number) < 0.5
    ]
    row_ids = reduce(combine_codes, (factorize(cells)[0] for cells in label_columns), 0 * data_rows)
    repeat_count = len(data_rows) - row_ids.max() - 1
    if repeat_count < _MIN_REPEAT_RATE * len(data_rows):
        return rows, None
    # A row with a label and no values looks like a heading, but its label recurs in each section.
    counts = Counter([*headings.values(), *(text for cells in label_columns for text in cells.unique().to_pylist())])
    for subset in ({row: text for row, text in headings.items() if counts[text] == 1}, headings):
        sections = label_rows(subset, data_rows)
        if len(data_rows) - combine_codes(row_ids, factorize(sections)[0]).max() - 1 <= repeat_count / 5:
            return data_rows, sections
    if not time_columns or len(set(grid.get_rows(data_rows[:1000]))) <= len(np.unique(row_ids[:1000])):
        return rows, None
    # Each row of a wide table is a series, so without headings the nth use of a label is in the nth section.
    occurrences = pd.Series(row_ids).groupby(row_ids).cumcount()
    return data_rows, to_cells([f"{SECTION_NAME} {index + 1}" for index in occurrences])


def _find_headings(grid: Grid, header: Header, rows: IntArray, is_text_row: BoolArray) -> dict[int, str]:
    """Return the rows below the header that have only one cell, of text."""
    above = np.arange(header.start if header.row is None else header.row + 1, header.start)
    candidates = np.append(above, rows[is_text_row[rows]])
    if not len(candidates):
        return {}
    filled_counts = np.sum([~is_blank(cells) for cells in grid.take(candidates).columns], axis=0)
    candidates = candidates[filled_counts == 1]
    texts = ("".join(row) for row in grid.get_rows(candidates))
    return {row: text for row, text in zip(candidates.tolist(), texts, strict=True) if is_free_text(text)}


def label_rows(headings: dict[int, str], rows: IntArray) -> Cells:
    """Return the heading above each of `rows`. Adjacent headings are nested, the outermost first."""
    labels, path, run = [""], list[str](), list[str]()
    for row, text in headings.items():
        run.append(text)
        if row + 1 not in headings:
            path, run = path[: -len(run)] + run, []
        labels.append(", ".join(path))
    return to_cells(labels).take(np.searchsorted(list(headings), rows))
