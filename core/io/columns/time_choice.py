"""Choose among several columns of dates."""

from typing import NamedTuple

import numpy as np

from ...utils.types import IntArray
from ..cells.grid import combine_codes, factorize, is_blank
from ..cells.time_of_day import NAT
from ..frequency.completeness import Completeness, measure_completeness
from ..notes import AmbiguousInputError, Answer, quote, quote_list
from ..tables.table import Table
from .timestamps import parse_timestamps

_MAX_PARSED_TIMES = 20_000
_MIN_FILL_RATIO = 0.98  # to the fullest column, which allows for a few typos
_MAX_SPARSE_COVERAGE = 0.5


class _DateColumn(NamedTuple):
    column: int
    codes: IntArray
    row_count: int  # with a date
    completeness: Completeness

    def determines(self, other: _DateColumn) -> bool:
        """Return whether rows with the same date have the same `other` date, as a day determines its week."""
        return bool(combine_codes(self.codes, other.codes).max() == self.codes.max())


def choose_date_column(table: Table, columns: list[int]) -> int:
    """Return the first column that dates nearly every row, unless another is a far more complete time series."""
    options = [_parse_column(table, column) for column in columns]
    max_row_count = max(option.row_count for option in options)
    first, *others = (option for option in options if option.row_count >= _MIN_FILL_RATIO * max_row_count)
    time_count, coverage = first.completeness
    rivals = [
        other
        for other in others
        if other.completeness.is_complete
        and (coverage < _MAX_SPARSE_COVERAGE or other.completeness.time_count >= 2 * time_count)
        and (other.determines(first) or not first.determines(other))
    ]
    if not rivals or rivals[0].determines(first):
        return (rivals or [first])[0].column
    names = [table.columns[option.column] for option in (first, *rivals)]
    raise AmbiguousInputError(
        f"The file has dates in {quote_list(names)}, and {quote(names[1])} is the more complete. Which is the time?",
        "--time",
        tuple(Answer(name, {"time": (name,)}) for name in (names[1], names[0], *names[2:])),
    )


def _parse_column(table: Table, column: int) -> _DateColumn:
    codes, uniques = factorize(table.get_cells(column))
    try:
        ticks = parse_timestamps(uniques[:_MAX_PARSED_TIMES], None).ticks
    except AmbiguousInputError:
        # The question is asked if the column is chosen. Until then it counts as complete.
        return _DateColumn(column, codes, int((~is_blank(uniques))[codes].sum()), Completeness(len(uniques), 1))
    is_valid = np.append(ticks != NAT, ~is_blank(uniques)[len(ticks) :])
    return _DateColumn(column, codes, int(is_valid[codes].sum()), measure_completeness(ticks[ticks != NAT]))
