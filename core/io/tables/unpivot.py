"""Unpivot tables whose column headers are times: dates, the months of a year, or the hours of a day."""

import re

import numpy as np
import pyarrow as pa

from ..cells.fiscal_years import are_year_ranges
from ..cells.grid import Cells, Grid, has_numeric_type, is_blank, sample_cells, to_cells, to_labels
from ..cells.keywords import is_time_name
from ..cells.predicates import compute_match_rate, is_date, is_free_text, is_number
from ..limits import check_shape
from ..notes import Note
from .time_headers import DIGIT_DATE, STEP, YEAR, find_time_headers, is_year


def unpivot(grid: Grid, names: tuple[str, ...], min_count: int) -> tuple[Grid, tuple[str, ...], Note] | None:
    """Return the grid with a row per time, its names and a note; or None if under `min_count` headers are times."""
    kind, columns = find_time_headers(names, min_count)
    # Rows that are days or steps stay the time, and each year's column a series.
    if (
        not kind
        and not is_time_name(names[0])
        and compute_match_rate(sample_cells(grid.columns[0]), is_free_text) > 0.5
    ):
        kind, columns = find_time_headers(names := _strip_common_prefix(names))
    if (
        not kind
        or compute_match_rate(
            [text for column in columns[-20:] for text in sample_cells(grid.columns[column], 10)], is_number
        )
        < 0.5
    ):
        return None
    # Columns after the times are summaries of them, unless they are the only labels.
    keys = [column for column in range(columns[0]) if sample_cells(grid.columns[column], 1)]
    trailing = range(columns[-1] + 1, len(names))
    keys = keys or [
        column for column in trailing if compute_match_rate(sample_cells(grid.columns[column]), is_free_text) > 0.5
    ]
    samples = [sample_cells(grid.columns[column]) for column in keys]
    has_dates = any(compute_match_rate(texts, is_date) > 0.5 for texts in samples)
    has_years = any(compute_match_rate(texts, is_year) > 0.5 or are_year_ranges(texts) for texts in samples)
    has_days = has_dates or any(compute_match_rate(texts, DIGIT_DATE.fullmatch) > 0.5 for texts in samples)
    if not {"Month": has_years, "Quarter": has_years, "Time": has_days, "Step": not (has_dates or has_years)}.get(
        kind, not has_dates
    ):
        return None
    check_shape(len(grid) * len(columns), len(keys) + 2)
    rows = np.repeat(np.arange(len(grid)), len(columns))
    indices = np.tile(np.arange(len(columns)), len(grid))
    headers = to_cells(
        [
            match[1] if (match := YEAR.fullmatch(names[column]) or STEP.fullmatch(names[column])) else names[column]
            for column in columns
        ]
    )
    values = _concat_columns([grid.columns[column] for column in columns]).take(indices * len(grid) + rows)
    long_grid = Grid((*grid.select_columns(keys).take(rows).columns, headers.take(indices), values), grid.lines[rows])
    note = Note(f"Read the {len(columns):,} columns from {names[columns[0]]} to {names[columns[-1]]} as times.")
    return long_grid, (*(names[column] for column in keys), kind, "Value"), note


def _concat_columns(columns: list[Cells]) -> Cells:
    """Concatenate `columns` as numbers, or as text if one of them contains text."""
    if not all(has_numeric_type(cells) or is_blank(cells).all() for cells in columns):
        return pa.concat_arrays([to_labels(cells) for cells in columns])
    nulls = pa.nulls(len(columns[0]), pa.float64())
    return pa.concat_arrays(
        [cells.cast(pa.float64(), safe=False) if has_numeric_type(cells) else nulls for cells in columns]
    )


def _strip_common_prefix(names: tuple[str, ...]) -> tuple[str, ...]:
    """Strip a prefix that all headers with a year share, as in "Sales 2019Q1" or R's X2019.01."""
    prefixes = {re.findall(r"^[^\W\d_]*[ _.]*", name)[0] for name in names if re.search(r"(19|20)\d\d", name)}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    return tuple(name.removeprefix(prefix) if re.search(r"\d", name) else name for name in names)
