"""Find the series of a panel whose values are the sum of other series."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...utils.cancellation import check_cancelled
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.grid import combine_codes
from ..grouped_arrays import Segments
from ..notes import quote
from .total_labels import TotalCandidate, find_total_candidates

_BLOCK_COUNT = 8  # of consecutive times, whose sums screen the candidates
MAX_RELATIVE_ERROR = 0.05  # however coarse the rounding
MIN_MATCH_RATE = 0.8  # of the steps, which allows for late and suppressed parts
_MIN_MATCH_COUNT = 3
_MAX_KEY_COLUMNS = 6  # above this, only the outer key columns define groups
_MAX_FLAT_SERIES = 300  # for the search that has no key columns to guide it
_MAX_LABELLED_DIFFERENCE = 0.1  # between a series labelled as a total and the sum of its parts, relative to the sum
_MAX_RESIDUAL_RATIO = 0.7  # of standard deviations, difference to sum; independent series have 1 or more
_MIN_TRACKING_COUNT = 6  # steps
_MAX_COPY_ERROR = 0.005  # between a subtotal and its only part, which may be a sum of rounded rows
_MAX_LISTED_DIFFERENCES = 5


class TotalSeries(NamedTuple):
    is_total: BoolArray
    differences: dict[int, float]  # series labelled as a total -> its relative difference from the sum of its parts

    def describe_differences(self, names: Sequence[str], is_total: bool) -> str:
        """Return a note on the `differences` of the totals or, if not `is_total`, of the kept series; "" if none."""
        phrases = [
            f"{quote(names[index])} is {abs(difference):.1%} {'below' if difference < 0 else 'above'}"
            for index, difference in self.differences.items()
            if self.is_total[index] == is_total
        ]
        if not phrases:
            return ""
        text = f"{', '.join(phrases[:_MAX_LISTED_DIFFERENCES])} the sum of the other series in its group"
        if len(phrases) > _MAX_LISTED_DIFFERENCES:
            text += f", and {len(phrases) - _MAX_LISTED_DIFFERENCES:,} more differ too"
        if is_total:
            return f"{text}. That difference is in no series that was read."
        return f"{text}. Kept as data, because the values do not track that sum. If it is a total, it counts twice."


def find_total_series(
    values: FloatArray, ticks: IntArray, segments: Segments, keys: pd.DataFrame, shared_key_count: int = 0
) -> TotalSeries:
    """Find the totals and subtotals. Each series has a segment of `values` and `ticks`, and a row of `keys`.

    A total and its parts have the same values in the first `shared_key_count` columns of `keys`.
    """
    finder, shared = _TotalFinder(values, ticks, segments, keys), tuple(range(shared_key_count))
    candidates = find_total_candidates(keys, shared_key_count)
    finder.search_derived_labels(candidates)
    if len(keys) >= 3:
        for columns in _iter_groupings(keys.shape[1]):
            if columns[:shared_key_count] == shared:
                finder.search_groups(columns)
        is_flat = keys.shape[1] == shared_key_count + 1 and all(
            keys.iloc[:, column].nunique() == 1 for column in shared
        )
        if is_flat and len(keys) <= _MAX_FLAT_SERIES:
            finder.search_runs()
            finder.search_combinations()
        finder.search_total_labels(candidates)
    return TotalSeries(finder.is_total, finder.differences)


def _iter_groupings(key_count: int) -> Iterator[tuple[int, ...]]:
    """Yield the sets of key columns that a total may share with its parts, finest first."""
    for size in reversed(range(key_count)):
        yield from combinations(range(key_count), size) if key_count <= _MAX_KEY_COLUMNS else [tuple(range(size))]


class _TotalFinder:
    def __init__(self, values: FloatArray, ticks: IntArray, segments: Segments, keys: pd.DataFrame) -> None:
        self.is_total = np.zeros(len(keys), dtype=np.bool_)
        self.differences: dict[int, float] = {}
        self._values, self._ticks, self._segments = values, ticks, segments
        self._labels = keys.to_numpy()
        self._codes = np.array([pd.factorize(labels)[0] for labels in self._labels.T], dtype=np.int64)
        self._total_labels: set[str] = set()

    def search_derived_labels(self, candidates: Sequence[TotalCandidate]) -> None:
        """Find each subtotal such as "North Total", which need not share any key value with its parts."""
        candidates = [item for item in candidates if item.derived_labels]
        for index, parts in self._iter_parts(candidates):
            if len(parts) == 1:
                self._accept_copy(index, parts)
            elif _are_close(self._block_sums[index], self._block_sums[parts].sum(axis=0)):
                self._accept(index, parts)
        # Products such as "Colgate" and "Colgate Total" may have equal prices, so one such label is not evidence.
        matches = [item for item in candidates if self.is_total[item.series_index]]
        if len({item.derived_labels for item in matches}) == 1:
            self.is_total[[item.series_index for item in matches if not item.has_wildcard]] = False

    def search_total_labels(self, candidates: Sequence[TotalCandidate]) -> None:
        """Find each series that is labelled as a total and tracks the sum of its parts, which may be incomplete."""
        for index, parts in self._iter_parts([item for item in candidates if item.has_total_label]):
            if len(parts) > 1 and not self._accept(index, parts):
                total, values = self._align_parts(index, parts)
                sums = values.sum(axis=0)
                self.is_total[index] = _is_tracking(total, sums)
                if sums.any():
                    self.differences[index] = float((total - sums).sum() / np.abs(sums).sum())

    def search_groups(self, columns: tuple[int, ...]) -> None:
        """Find each series that is the sum of the others with the same values in the key `columns`."""
        groups = reduce(combine_codes, (self._codes[column] for column in columns), 0 * self._codes[0])
        indices = np.flatnonzero(~self.is_total)
        groups, sums = groups[indices], self._block_sums[indices]
        group_sums = np.column_stack([np.bincount(groups, block) for block in sums.T])
        sizes = np.bincount(groups)[groups]
        is_close = _are_close(sums, group_sums[groups] - sums)
        varying = [column for column in range(len(self._codes)) if column not in columns]
        for position in np.flatnonzero(is_close & (sizes > 2)).tolist():
            index = indices[position]
            if self._accept(index, indices[(groups == groups[position]) & (indices != index)]):
                self._total_labels.update(
                    self._get_distinct_labels(index, indices[groups == groups[position]], varying)
                )
        # A subtotal of one series equals it, so it is known by a label that has proved to mark totals.
        for position in np.flatnonzero(is_close & (sizes == 2)).tolist() if self._total_labels else ():
            index, pair = indices[position], indices[groups == groups[position]]
            labels = self._get_distinct_labels(index, pair, varying)
            if labels and labels <= self._total_labels and not self.is_total[pair].any():
                self.is_total[index] = np.allclose(*np.nan_to_num(self._to_matrix(pair)))

    def search_runs(self) -> None:
        """Find each series that is the sum of those just before or just after it in the file."""
        count = -1
        while count != (count := int(self.is_total.sum())):
            for direction in (1, -1):
                indices = np.flatnonzero(~self.is_total)[::direction]
                sums = self._block_sums[indices]
                cumulative = np.vstack([np.zeros(_BLOCK_COUNT), sums.cumsum(axis=0)])
                for end in range(2, len(indices)):
                    run_sums = cumulative[end] - cumulative[: end - 1]
                    start = int(np.abs(run_sums - sums[end]).sum(axis=1).argmin())
                    if _are_close(sums[end], run_sums[start]):
                        self._accept(indices[end], indices[start:end])

    def search_combinations(self) -> None:
        """Find each series that is the sum of any smaller ones, which takes more steps than there are series."""
        indices = np.flatnonzero(~self.is_total & self._block_sums.any(axis=1))
        if not 3 <= len(indices) < len(self._times):
            return
        matrix = np.nan_to_num(self._to_matrix(indices, max(1, len(self._times) // (4 * _MAX_FLAT_SERIES))))
        order = np.abs(matrix).sum(axis=1).argsort(kind="stable")
        indices, triangle = indices[order], np.linalg.qr(matrix[order].T, mode="r")
        # A diagonal element is the part of a series that the smaller ones do not explain.
        is_dependent = np.abs(triangle.diagonal()) <= 0.005 * np.linalg.norm(triangle, axis=0)
        for position in np.flatnonzero(is_dependent).tolist():
            smaller = np.flatnonzero(~self.is_total[indices[:position]])
            if len(smaller) >= 2:
                weights = np.linalg.lstsq(triangle[:position, smaller], triangle[:position, position])[0]
                if np.isin(weights.round(), (0, 1)).all():
                    self._accept(indices[position], indices[smaller[weights > 0.5]])

    def _accept(self, index: int | np.int64, parts: IntArray) -> bool:
        """Mark series `index` as a total if it is the sum of `parts` at nearly every step."""
        check_cancelled()
        if len(parts) < 2 or self.is_total[parts].any():
            return False
        total, values = self._align_parts(index, parts)
        unit, sizes = infer_rounding_unit(total, values), np.abs(values).sum(axis=0)
        rounding_error = unit * min((len(parts) + 1) / 2, np.sqrt(len(parts) + 1))
        tolerances = np.minimum(rounding_error, MAX_RELATIVE_ERROR * sizes) + 1e-6 * sizes
        errors = np.abs(values.sum(axis=0) - total)
        is_match = errors <= tolerances
        if is_match.sum() < max(_MIN_MATCH_COUNT, MIN_MATCH_RATE * len(total)):
            return False
        is_copy = np.abs(values - total)[:, is_match].sum(axis=1).min() <= errors[is_match].sum()
        self.is_total[index] = self._is_significant(sizes[is_match], unit) and not is_copy
        return bool(self.is_total[index])

    def _accept_copy(self, index: int, parts: IntArray) -> None:
        """Mark series `index` as a subtotal if it equals the one series in `parts` at nearly every step."""
        total, (values,) = self._align_parts(index, parts)
        is_match = np.abs(total - values) <= _MAX_COPY_ERROR * np.abs(values)
        if is_match.sum() >= max(_MIN_MATCH_COUNT, MIN_MATCH_RATE * len(total)):
            self.is_total[index] = self._is_significant(np.abs(values[is_match]), infer_rounding_unit(total, values))

    def _is_significant(self, sizes: FloatArray, unit: float) -> bool:
        """Among many series, a few small counts match by chance."""
        return bool(np.log2(1 + sizes / unit).sum() >= 2 * np.log2(len(self.is_total)) + 2)

    def _iter_parts(self, candidates: Sequence[TotalCandidate]) -> Iterator[tuple[int, IntArray]]:
        """Yield the index of each unmarked candidate that has unmarked parts, and their indices."""
        for candidate in candidates:
            check_cancelled()
            if not self.is_total[candidate.series_index]:
                parts = candidate.find_parts(self._codes)
                if len(parts := parts[~self.is_total[parts]]):
                    yield candidate.series_index, parts

    def _align_parts(self, index: int | np.int64, parts: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the values of series `index` and of `parts` where the former is observed and any is non-zero."""
        (total,), values = self._to_matrix(np.array([index])), np.nan_to_num(self._to_matrix(parts))
        is_used = ~np.isnan(total) & ((total != 0) | values.any(axis=0))
        return total[is_used], values[:, is_used]

    def _get_distinct_labels(self, index: int | np.int64, group: IntArray, columns: list[int]) -> set[str]:
        """Return the labels of series `index` in `columns` that the others in `group` do not have."""
        labels = self._labels[group[group != index]]
        return {
            self._labels[index, column] for column in columns if self._labels[index, column] not in labels[:, column]
        }

    def _to_matrix(self, indices: IntArray, stride: int = 1) -> FloatArray:
        """Return the values of the series at the given `indices` by time, with NaN where they have none."""
        segments = Segments(self._segments.lengths[indices])
        elements = segments.positions + segments.repeat(self._segments.starts[indices])
        matrix = np.full((len(indices), len(self._times)), np.nan)
        matrix[segments.ids, self._times.searchsorted(self._ticks[elements])] = self._values[elements]
        return matrix[:, ::stride]

    @cached_property
    def _times(self) -> IntArray:
        return np.sort(pd.unique(self._ticks))

    @cached_property
    def _block_sums(self) -> FloatArray:
        """The sum of each series (row) over each block of times (column)."""
        bounds = self._times[np.arange(1, _BLOCK_COUNT) * len(self._times) // _BLOCK_COUNT]
        cells = bounds.searchsorted(self._ticks, side="right")
        cells += self._segments.repeat(np.arange(len(self.is_total)) * _BLOCK_COUNT)
        sums = np.bincount(cells, np.nan_to_num(self._values), len(self.is_total) * _BLOCK_COUNT)
        return sums.reshape(-1, _BLOCK_COUNT)


def _is_tracking(total: FloatArray, sums: FloatArray) -> bool:
    """Return whether `total` is close to `sums` at nearly every step, and varies with them."""
    is_close = np.abs(total - sums) <= _MAX_LABELLED_DIFFERENCE * np.abs(sums)
    if is_close.sum() < max(_MIN_TRACKING_COUNT, MIN_MATCH_RATE * len(total)):
        return False
    return bool((total - sums)[is_close].std() < _MAX_RESIDUAL_RATIO * sums[is_close].std())


def _are_close(sums: FloatArray, other_sums: FloatArray) -> BoolArray:
    """Return whether at least half of the non-zero block `sums` are close to `other_sums`."""
    is_used = sums != 0
    match_counts = (is_used & (np.abs(sums - other_sums) <= MAX_RELATIVE_ERROR / 2 * np.abs(sums))).sum(axis=-1)
    return np.asarray(2 * match_counts >= is_used.sum(axis=-1).clip(min=1))


def infer_rounding_unit(total: FloatArray, parts: FloatArray) -> float:
    """Return the coarser of the powers of ten to which `total` and `parts` are rounded."""
    for unit in 10.0 ** np.arange(0, -7, -1):
        if any(np.allclose(values / unit, (values / unit).round(), rtol=0, atol=1e-4) for values in (total, parts)):
            return float(unit)
    return 1e-7
