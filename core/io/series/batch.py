"""The working state of the series that are assembled together."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.numbers import ParsedNumbers
from ..columns.cached_parser import ColumnParser
from ..grouped_arrays import Segments
from ..notes import Note

# Takes the parser and one series' target column, rows and notes. Returns the rows to keep, or None for all.
type RowRule = Callable[[ColumnParser, int, IntArray, list[Note]], IntArray | None]


class SeriesBatch:
    """The table rows of several series, back to back, with each series' notes and any refusal.

    A stage finds the series that need attention with array operations, and visits only those. A refusal ends one
    series, and the others continue.
    """

    rows: IntArray
    segments: Segments

    def __init__(self, parser: ColumnParser, targets: Sequence[int], series_rows: Sequence[IntArray]) -> None:
        self.parser, self.targets = parser, targets
        self.notes: list[list[Note]] = [[] for _ in targets]
        self.errors: dict[int, Refusal] = {}
        self.visit(range(len(targets)), lambda index: parser.get_numbers(targets[index]))
        self._set_rows(list(series_rows))

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def ticks(self) -> IntArray:
        return self.parser.timestamps.ticks[self.rows]

    def get_values(self) -> FloatArray:
        return self.gather(lambda numbers: numbers.values, np.float64)

    def gather[T: np.generic](self, get_field: Callable[[ParsedNumbers], NDArray[T]], dtype: type[T]) -> NDArray[T]:
        """Return a field of each series' parsed target column at its rows."""
        if len(self.rows) and len(set(self.targets)) == 1:
            values: NDArray[T] = get_field(self.parser.get_numbers(self.targets[0]))[self.rows]
            return values
        pairs = zip(self.targets, self.segments.split(self.rows), strict=True)
        arrays = (get_field(self.parser.get_numbers(target))[rows] for target, rows in pairs if len(rows))
        return np.concatenate([np.zeros(0, dtype), *arrays])

    def get_valid_indices(self, mask: BoolArray | None = None) -> list[int]:
        """Return the indices of the series in `mask` (default: all) that have not been refused."""
        indices = range(len(self)) if mask is None else np.flatnonzero(mask).tolist()
        return [index for index in indices if index not in self.errors]

    def visit(self, indices: Iterable[int], function: Callable[[int], object]) -> None:
        """Call `function` with each index, and record a refusal as that series' error."""
        for index in indices:
            check_cancelled()
            try:
                function(index)
            except Refusal as refusal:
                self.errors[index] = refusal.detached()

    def apply(self, rule: RowRule, mask: BoolArray) -> None:
        """Apply `rule` to each series in `mask`. A series that it refuses loses all its rows."""
        if not (indices := self.get_valid_indices(mask)):
            return
        series_rows = self.segments.split(self.rows)

        def apply_to_series(index: int) -> None:
            rows = rule(self.parser, self.targets[index], series_rows[index], self.notes[index])
            if rows is not None:
                series_rows[index] = rows

        self.visit(indices, apply_to_series)
        self._set_rows(series_rows)

    def keep_rows(self, mask: BoolArray) -> None:
        if not mask.all():
            self.rows, self.segments = self.rows[mask], self.segments.filter(mask)

    def _set_rows(self, series_rows: list[IntArray]) -> None:
        for index in self.errors:
            series_rows[index] = series_rows[index][:0]
        self.rows, self.segments = Segments.concatenate(series_rows)
