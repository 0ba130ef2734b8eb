"""The series that are forecast together, in contiguous arrays. One series is a panel of one."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils.types import BoolArray, FloatArray, IntArray
from .calendars import Calendar, to_times
from .hierarchy import Hierarchy
from .series import NO_EXOG, Series, Where, format_selector


class SeriesMetadata(NamedTuple):
    name: str
    key: str
    where: Where
    percent: bool
    calendar: Calendar
    is_averaged: bool


class CategoricalColumn(NamedTuple):
    codes: NDArray[np.int8]  # -1 for a missing value
    categories: pd.Index
    is_used: BoolArray  # by series and category; a series that uses none does not have the column


@dataclass(frozen=True, eq=False)
class PanelArrays:
    """Every field of a panel's series in contiguous arrays. A `Series` view is built on first access, and cached."""

    metadata: tuple[SeriesMetadata, ...]
    values: FloatArray
    indptr: IntArray  # into `values`, `ticks` and `offsets`
    ticks: IntArray
    has_dates: bool  # if False, `ticks` are step numbers
    offsets: IntArray | None
    exog: dict[str, FloatArray | CategoricalColumn]
    exog_indptr: IntArray
    _views: list[Series | None] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        # The length is fixed, so that a cache can traverse it while another thread builds views.
        self._views.extend([None] * len(self.metadata))

    @staticmethod
    def concatenate(batches: Sequence[PanelArrays]) -> PanelArrays:
        """Join `batches` that have the same exog columns, and drop their empty series."""
        lengths = np.concatenate([np.diff(batch.indptr) for batch in batches])
        exog_lengths = np.concatenate([np.diff(batch.exog_indptr) for batch in batches])
        kept = lengths > 0
        offsets = [batch.offsets for batch in batches if batch.offsets is not None]
        return PanelArrays(
            metadata=tuple(compress((item for batch in batches for item in batch.metadata), kept)),
            values=np.concatenate([batch.values for batch in batches]),
            indptr=np.append(0, lengths[kept].cumsum()),
            ticks=np.concatenate([batch.ticks for batch in batches]),
            has_dates=batches[0].has_dates,
            offsets=np.concatenate(offsets) if offsets else None,
            exog={name: _concatenate_column([batch.exog[name] for batch in batches], kept) for name in batches[0].exog},
            exog_indptr=np.append(0, exog_lengths[kept].cumsum()),
        )

    def select(self, mask: BoolArray) -> PanelArrays:
        """Return the series in `mask`."""
        lengths, exog_lengths = np.diff(self.indptr), np.diff(self.exog_indptr)
        steps, rows = mask.repeat(lengths), mask.repeat(exog_lengths)
        return PanelArrays(
            metadata=tuple(compress(self.metadata, mask)),
            values=self.values[steps],
            indptr=np.append(0, lengths[mask].cumsum()),
            ticks=self.ticks[steps],
            has_dates=self.has_dates,
            offsets=None if self.offsets is None else self.offsets[steps],
            exog={
                name: column._replace(codes=column.codes[rows], is_used=column.is_used[mask])
                if isinstance(column, CategoricalColumn)
                else column[rows]
                for name, column in self.exog.items()
            },
            exog_indptr=np.append(0, exog_lengths[mask].cumsum()),
        )

    def __getitem__(self, index: int) -> Series:
        index = range(len(self.metadata))[index]
        if (view := self._views[index]) is None:
            view = self._views[index] = self._build_view(index)
        return view

    def _build_view(self, index: int) -> Series:
        name, key, where, percent, calendar, is_averaged = self.metadata[index]
        steps = slice(self.indptr[index], self.indptr[index + 1])
        offsets = None if self.offsets is None else self.offsets[steps]
        times, exog = self._get_times(steps), self._build_exog(index)
        values = self.values[steps]
        return Series(name, values, times, calendar, exog, offsets, key, where, percent, is_averaged=is_averaged)

    def _get_times(self, steps: slice) -> pd.Index:
        """Return one shared index for series with equal times, which makes comparing their times trivial."""
        ticks = self.ticks[steps]
        shape = (len(ticks), int(ticks[0]), int(ticks[-1]))
        times = self._indexes.get(shape)
        if times is None or not np.array_equal(np.asarray(times).view(np.int64), ticks):
            times = self._indexes[shape] = to_times(ticks) if self.has_dates else pd.Index(ticks)
        return times

    def _build_exog(self, index: int) -> pd.DataFrame:
        rows = slice(self.exog_indptr[index], self.exog_indptr[index + 1])
        columns: dict[str, FloatArray | pd.Categorical] = {}
        for name, column in self.exog.items():
            if not isinstance(column, CategoricalColumn):
                columns[name] = column[rows]
            elif (is_used := column.is_used[index]).any():
                if (key := (name, is_used.tobytes())) not in self._dtypes:
                    self._dtypes[key] = pd.CategoricalDtype(column.categories[is_used])
                codes = np.append(is_used.cumsum() - 1, -1)[column.codes[rows]]
                columns[name] = pd.Categorical.from_codes(codes, dtype=self._dtypes[key], validate=False)
        return pd.DataFrame(columns, copy=False) if columns else NO_EXOG

    @cached_property
    def _indexes(self) -> dict[tuple[int, int, int], pd.Index]:
        return {}

    @cached_property
    def _dtypes(self) -> dict[tuple[str, bytes], pd.CategoricalDtype]:
        return {}


def _concatenate_column(
    parts: Sequence[FloatArray | CategoricalColumn], kept: BoolArray
) -> FloatArray | CategoricalColumn:
    if categoricals := [part for part in parts if isinstance(part, CategoricalColumn)]:
        codes, categories, is_used = zip(*categoricals, strict=True)
        return CategoricalColumn(np.concatenate(codes), categories[0], np.concatenate(is_used)[kept])
    return np.concatenate([part for part in parts if isinstance(part, np.ndarray)])


@dataclass(frozen=True, eq=False)
class Panel:
    """Series `i` occupies `indptr[i]` to `indptr[i + 1]` of `values`, and `panel[i]` is a view of it."""

    values: FloatArray
    indptr: IntArray
    _series: tuple[Series, ...] | PanelArrays
    _keys: pd.DataFrame | None

    @staticmethod
    def from_series(series: Sequence[Series], keys: pd.DataFrame | None = None) -> Panel:
        indptr = np.array([0, *map(len, series)]).cumsum()
        if len(series) == 1:
            return Panel(series[0].values, indptr, tuple(series), keys)
        values = np.concatenate([item.values for item in series])
        views = (replace(item, values=view) for item, view in zip(series, np.split(values, indptr[1:-1]), strict=True))
        return Panel(values, indptr, tuple(views), keys)

    @staticmethod
    def from_arrays(arrays: PanelArrays, keys: pd.DataFrame) -> Panel:
        return Panel(arrays.values, arrays.indptr, arrays, keys)

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __getitem__(self, index: int) -> Series:
        return self._series[index]

    def __iter__(self) -> Iterator[Series]:
        return map(self.__getitem__, range(len(self)))

    @property
    def keys(self) -> pd.DataFrame:
        """The key columns, outermost first, with a row per series."""
        return pd.DataFrame({"key": [series.key for series in self]}) if self._keys is None else self._keys

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("".join(series.digest for series in self).encode()).hexdigest()

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy.from_keys(self.keys)

    @cached_property
    def longest(self) -> Series:
        lengths = np.diff(self.indptr)
        return self[self.sort_by_key(np.flatnonzero(lengths == lengths.max()).tolist())[0]]

    @cached_property
    def without_external_forecasts(self) -> Panel:
        """The same series, whose test folds are placed by a recipe instead of by a table's origins."""
        return Panel.from_series([replace(series, external_forecasts=None) for series in self], self._keys)

    def sort_by_key(self, indices: Iterable[int]) -> list[int]:
        """Return `indices` in an order that does not depend on the order of the file's rows."""
        return sorted(indices, key=lambda index: self._metadata[index].key)

    def find_series(self, series: Series) -> int | None:
        """Return the index of the series with the same target and key values."""
        return self._indices.get((series.name, series.selector))

    @cached_property
    def _indices(self) -> dict[tuple[str, str], int]:
        return {(item.name, format_selector(item.where)): index for index, item in enumerate(self._metadata)}

    @property
    def _metadata(self) -> Sequence[Series | SeriesMetadata]:
        """Each series' name and keys, available without building its view."""
        return self._series.metadata if isinstance(self._series, PanelArrays) else self._series
