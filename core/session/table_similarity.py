"""Decide from their cells whether one table is an update of another."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from ..io import Table
from ..io.cells.grid import to_bools, to_labels, to_strings
from ..io.cells.predicates import is_number

_MIN_SHARED_FRACTION = 0.8  # allows for revised last rows, and for an export of a moving window
_MAX_ROWS = 2_000
_MAX_COLUMNS = 20


def is_updated_table(old: Table, new: Table) -> bool:
    """Return whether most rows of `old` recur verbatim in `new`, which must have all its columns."""
    names = old.columns[:_MAX_COLUMNS]
    rows = np.unique(np.linspace(0, len(old) - 1, min(len(old), _MAX_ROWS)).astype(np.int64))
    old_columns = [to_labels(old.get_cells(index).take(rows)) for index in range(len(names))]
    new_columns = [to_labels(new.get_cells(new.columns.index(name))) for name in names]
    old_rows, new_rows = (pc.binary_join_element_wise(*columns, "\x1f") for columns in (old_columns, new_columns))
    # Hashing the sample, not the new table, keeps the hash table small.
    is_shared = to_bools(pc.is_in(old_rows, new_rows.filter(pc.is_in(new_rows, old_rows))))
    subsets = [is_shared]
    for column in map(to_strings, old_columns):
        # Unrelated sparse series share most rows, so the rows that differ from the mode must recur too.
        mode, count = Counter(column).most_common(1)[0]
        if len(column) / 2 <= count < len(column) and (not mode or is_number(mode)):
            subsets.append(is_shared[np.array(column) != mode])
    return all(subset.mean() >= _MIN_SHARED_FRACTION for subset in subsets)
