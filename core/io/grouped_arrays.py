"""Grouped operations on a flat array that holds many series back to back."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils.types import BoolArray, FloatArray, IntArray


class Segments:
    """Segment `i` is elements `indptr[i]` to `indptr[i + 1]`. Reductions return one value per segment, 0 if empty."""

    def __init__(self, lengths: IntArray) -> None:
        self.lengths = lengths
        self.indptr: IntArray = np.append(0, lengths.cumsum())
        self.starts = self.indptr[:-1]
        self.size = int(self.indptr[-1])
        self._non_empty = lengths > 0

    @staticmethod
    def concatenate(arrays: Sequence[IntArray]) -> tuple[IntArray, Segments]:
        values = arrays[0] if len(arrays) == 1 else np.concatenate([np.zeros(0, np.int64), *arrays])
        return values, Segments(np.array([*map(len, arrays)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def slices(self) -> list[slice]:
        return [slice(*bounds) for bounds in pairwise(self.indptr.tolist())]

    @cached_property
    def ids(self) -> IntArray:
        """The segment index of each element."""
        return self.repeat(np.arange(len(self)))

    @cached_property
    def positions(self) -> IntArray:
        """The index of each element within its segment."""
        return np.arange(self.size) - self.repeat(self.starts)

    @cached_property
    def is_first(self) -> BoolArray:
        mask = np.zeros(self.size, dtype=np.bool_)
        mask[self.starts[self._non_empty]] = True
        return mask

    def split[T: np.generic](self, values: NDArray[T]) -> list[NDArray[T]]:
        return [values[bounds] for bounds in self.slices]

    def repeat[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Broadcast one value per segment to its elements."""
        return values.repeat(self.lengths)

    def filter(self, mask: BoolArray) -> Segments:
        """Return the segments of `values[mask]`."""
        return Segments(self.count(mask))

    def take(self, indices: IntArray) -> tuple[IntArray | slice, Segments]:
        """Return an indexer for the elements of the segments at the ascending `indices`, and their segments."""
        if len(indices) == len(self):
            return slice(None), self
        subset = Segments(self.lengths[indices])
        return subset.positions + subset.repeat(self.starts[indices]), subset

    def reduce[T: np.generic](self, ufunc: np.ufunc, values: NDArray[T]) -> NDArray[T]:
        result = np.zeros(len(self), dtype=values.dtype)
        result[self._non_empty] = ufunc.reduceat(values, self.starts[self._non_empty])
        return result

    def count(self, mask: BoolArray) -> IntArray:
        is_dense = 2 * np.count_nonzero(mask) > len(mask)
        counts = np.diff(np.flatnonzero(~mask if is_dense else mask).searchsorted(self.indptr))
        return self.lengths - counts if is_dense else counts

    def any(self, mask: BoolArray) -> BoolArray:
        return self.reduce(np.logical_or, mask)

    def all(self, mask: BoolArray) -> BoolArray:
        return ~self.any(~mask)

    def mean(self, mask: BoolArray) -> FloatArray:
        return self.count(mask) / self.lengths.clip(min=1)

    def min(self, values: IntArray) -> IntArray:
        return self.reduce(np.minimum, values)

    def max(self, values: IntArray) -> IntArray:
        return self.reduce(np.maximum, values)

    def is_constant(self, values: IntArray) -> BoolArray:
        return np.equal(self.min(values), self.max(values))

    def get(self, values: IntArray, positions: IntArray | int) -> IntArray:
        """Return the element at `positions` within each segment. The result is arbitrary if that is out of range."""
        return values.take(self.starts + positions, mode="clip") if self.size else np.zeros(len(self), np.int64)

    def diff(self, values: IntArray) -> tuple[IntArray, Segments]:
        """Return the differences within each segment, and their segments."""
        differences = np.diff(values)
        return differences[~self.is_first[1:]] if len(self) > 1 else differences, Segments(
            self.lengths - self._non_empty
        )

    def mark_run_starts(self, values: IntArray) -> BoolArray:
        """Mark the elements that start a segment or differ from the previous element."""
        mask = self.is_first.copy()
        mask[1:] |= values[1:] != values[:-1]
        return mask

    def is_sorted(self, values: IntArray) -> BoolArray:
        descends = np.zeros(self.size, dtype=np.bool_)
        descends[1:] = values[1:] < values[:-1]
        return ~self.any(descends & ~self.is_first)

    def argsort(self, values: IntArray) -> IntArray:
        """Return the indices that stably sort each segment."""
        if len(self) == 1:
            return values.argsort(kind="stable")
        codes, uniques = pd.factorize(values, sort=True)
        # Packing the index into each key allows a plain sort, which is several times faster than a stable one.
        keys = (self.ids * len(uniques) + codes) * self.size + np.arange(self.size)
        keys.sort()
        order: IntArray = keys % self.size
        return order

    def sort(self, values: IntArray) -> IntArray:
        if self.is_sorted(values).all():
            return values
        span = int(values.max()) - int(values.min()) + 1
        if span * len(self) >= 2**62:
            return values[self.argsort(values)]
        # Shifting each segment to its own range lets one flat sort order them all.
        shifts = self.ids * span - values.min()
        return np.sort(values + shifts) - shifts

    def median(self, values: IntArray) -> FloatArray:
        ordered = self.sort(values)
        return (self.get(ordered, (self.lengths - 1) // 2) + self.get(ordered, self.lengths // 2)) / 2

    def median_low(self, values: IntArray) -> IntArray:
        return self.get(self.sort(values), (self.lengths - 1) // 2)

    def value_counts(self, values: IntArray) -> tuple[IntArray, IntArray, Segments]:
        """Return each segment's unique values in ascending order, their counts, and the segments of both."""
        ordered = self.sort(values)
        is_start = self.mark_run_starts(ordered)
        return ordered[is_start], np.diff(np.flatnonzero(is_start), append=self.size), self.filter(is_start)

    def mode(self, values: IntArray) -> IntArray:
        """Return the most frequent value, or the smallest of several."""
        # A value that fills more than half of its segment is the mode, and is found without sorting.
        guesses = self.get(values, self.lengths // 2)
        is_majority = 2 * self.count(values == self.repeat(guesses)) > self.lengths
        indices = np.flatnonzero(~is_majority)
        if not len(indices):
            return guesses
        elements, subset = self.take(indices)
        uniques, counts, segments = subset.value_counts(values[elements])
        is_mode = counts == segments.repeat(segments.max(counts))
        guesses[indices] = segments.filter(is_mode).min(uniques[is_mode])
        return guesses

    def bincount(self, codes: IntArray, code_count: int) -> IntArray:
        """Return a matrix of the count of each code (column) in each segment (row)."""
        return np.bincount(self.ids * code_count + codes, minlength=len(self) * code_count).reshape(-1, code_count)


def group_indices[K: Hashable](indices: Iterable[int], keys: Iterable[K]) -> dict[K, IntArray]:
    """Group `indices` by their `keys`, keeping their order."""
    groups: dict[K, list[int]] = defaultdict(list)
    for index, key in zip(indices, keys, strict=True):
        groups[key].append(index)
    return {key: np.array(members) for key, members in groups.items()}
