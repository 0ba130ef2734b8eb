"""The columns to offer as keys for a file whose rows are aggregated into one series, such as a log of orders."""

from ..io import Reading, Table
from ..io.columns.cached_parser import ColumnParser
from ..io.columns.status import find_status_columns

_MAX_COLUMNS, _MIN_ROWS_PER_LABEL = 60, 10


def find_key_candidates(table: Table, reading: Reading) -> tuple[str, ...]:
    """Return the text columns whose labels repeat, with the fewest labels first. A status is not a key."""
    parser = ColumnParser(table, reading)
    columns = parser.data_columns[:_MAX_COLUMNS]
    is_numeric = [parser.is_numeric(column) for column in columns]
    statuses = {status.column for status in find_status_columns(table, columns, is_numeric)}
    label_counts = {
        parser.names[column]: sum(map(bool, parser.get_labels(column)[1]))
        for column in columns
        if not parser.is_numeric(column) and column not in statuses
    }
    names = [name for name, count in label_counts.items() if 1 < count <= len(table) / _MIN_ROWS_PER_LABEL]
    return tuple(sorted(names, key=label_counts.__getitem__))
