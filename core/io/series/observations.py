"""The values of a measure in the whole table, for the rules that compare a series with the others."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...utils.errors import Refusal, catch_refusal
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.grid import combine_codes
from ..cells.time_of_day import NAT
from ..columns.cached_parser import ColumnParser
from ..frequency.inference import IRREGULAR, Frequency, infer_frequencies
from ..grouped_arrays import Segments
from .row_filters import mark_outlier_times, mark_times_in_range


class TimeTotals(NamedTuple):
    """One element per series and time, sorted by both."""

    segments: Segments  # by series ID
    time_ids: IntArray
    values: FloatArray
    row_counts: IntArray


class Observations:
    """Every value in the `targets` columns that has a valid time. Attributes are computed on first access.

    `reading.where` filters nothing here, so that a series is read the same alone as in its panel. A series ID
    identifies a combination of key values and a target column.
    """

    def __init__(self, parser: ColumnParser, targets: Sequence[int], end_tick: int | None = None) -> None:
        self.parser, self._end_tick = parser, end_tick
        self.targets = [
            target for target in targets if not isinstance(catch_refusal(parser.get_numbers, target), Refusal)
        ]

    def until(self, end_tick: int | None) -> Observations:
        """Return the observations before `end_tick`, or all if it is None."""
        return self if end_tick is None else Observations(self.parser, self.targets, end_tick)

    @cached_property
    def has_times(self) -> bool:
        """Whether there are values, with dates of one period length."""
        timestamps = self.parser.timestamps
        lengths = timestamps.period_months
        has_one_length = lengths is None or len(np.unique(lengths[lengths > 1])) + (lengths <= 1).any() == 1
        return bool(self.targets and timestamps.has_dates and has_one_length and len(self.times))

    @property
    def has_future_rows(self) -> bool:
        """Whether the table has rows without a value after the last of `times`."""
        ticks = self.parser.timestamps.ticks
        return bool(np.isnan(self.columns[:, ticks > self.times[-1]]).all(axis=0).any())

    @cached_property
    def row_groups(self) -> IntArray:
        """The index of each table row's combination of key values."""
        codes = [self.parser.get_labels(column)[0] for column in sorted(self.parser.keys)]
        return reduce(combine_codes, codes) if codes else np.zeros(len(self.parser.table), dtype=np.int64)

    @cached_property
    def group_count(self) -> int:
        return int(self.row_groups.max()) + 1 if self.parser.keys else 1

    @property
    def series_count(self) -> int:
        return self.group_count * len(self.targets)

    def get_series_ids(self, targets: Sequence[int], rows: IntArray) -> IntArray:
        """Return the ID of the series that contains each pair of target column and table row."""
        indices = np.searchsorted(self.targets, targets).clip(max=len(self.targets) - 1)
        return indices * self.group_count + self.row_groups[rows]

    @cached_property
    def columns(self) -> FloatArray:
        """The values by target and table row."""
        columns = [self.parser.get_numbers(target).values for target in self.targets]
        return columns[0][None] if len(columns) == 1 else np.array(columns)

    @property
    def times(self) -> IntArray:
        """The sorted, unique ticks that have a value."""
        return self._time_index[0]

    @property
    def row_time_ids(self) -> IntArray:
        """The index in `times` of each table row, or -1 for a row with no value or no valid time."""
        return self._time_index[1]

    @cached_property
    def time_ids(self) -> IntArray:
        """The index in `times` of each of `values`."""
        return self._select(self.row_time_ids)

    @cached_property
    def values(self) -> FloatArray:
        return self._select(self.columns)

    @cached_property
    def series_ids(self) -> IntArray:
        if len(self.targets) == 1:
            return self._select(self.row_groups)
        return self._select(np.arange(len(self.targets))[:, None] * self.group_count + self.row_groups)

    @cached_property
    def frequency(self) -> Frequency:
        """The frequency of `times`."""
        (result,) = infer_frequencies([self.times], self.parser.reading.spacing)
        return Frequency(IRREGULAR, np.arange(len(self.times)), self.times) if isinstance(result, Refusal) else result

    @cached_property
    def time_totals(self) -> TimeTotals:
        keys, values = self.series_ids * len(self.times) + self.time_ids, self.values
        if (keys[1:] < keys[:-1]).any():
            order = keys.argsort()
            keys, values = keys[order], values[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        series_ids, time_ids = np.divmod(keys[starts], len(self.times))
        segments = Segments(np.bincount(series_ids, minlength=self.series_count))
        return TimeTotals(segments, time_ids, np.add.reduceat(values, starts), np.diff(starts, append=len(keys)))

    @cached_property
    def _time_index(self) -> tuple[IntArray, IntArray]:
        ticks = self.parser.timestamps.ticks
        is_used = (ticks != NAT) & ~np.isnan(self.columns).all(axis=0) & mark_times_in_range(self.parser, ticks)
        if self._end_tick is not None:
            is_used &= ticks < self._end_tick
        used_ticks = ticks[is_used]
        if (used_ticks[1:] > used_ticks[:-1]).all():
            codes, times = np.arange(len(used_ticks)), used_ticks
        else:
            codes, times = pd.factorize(used_ticks, sort=True)
        if (is_outlier := mark_outlier_times(times)).any():
            codes, times = np.where(is_outlier, -1, (~is_outlier).cumsum() - 1)[codes], times[~is_outlier]
        time_ids = np.full(len(ticks), -1)
        time_ids[is_used] = codes
        return times, time_ids

    @cached_property
    def _is_used(self) -> BoolArray:
        return ~np.isnan(self.columns) & (self.row_time_ids >= 0)

    def _select[T: np.generic](self, cells: NDArray[T]) -> NDArray[T]:
        cells = np.broadcast_to(cells, self._is_used.shape)
        return cells.reshape(-1) if self._is_used.all() else cells[self._is_used]
