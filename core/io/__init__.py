"""Read files and DataFrames into series and panels, with a note for every repair."""

from .limits import MAX_BYTES
from .loading import DataSource, iter_series, open_table, read, read_series
from .notes import AmbiguousInputError, Answer, Note
from .options import Reading
from .panels import LoadedPanel, read_panel
from .selection.loading import load_table
from .series.assembly import LoadedSeries
from .tables.table import Table

__all__ = [
    "MAX_BYTES",
    "AmbiguousInputError",
    "Answer",
    "DataSource",
    "LoadedPanel",
    "LoadedSeries",
    "Note",
    "Reading",
    "Table",
    "iter_series",
    "load_table",
    "open_table",
    "read",
    "read_panel",
    "read_series",
]
