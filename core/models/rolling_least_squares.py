"""Least squares on many rolling or expanding windows of one matrix, from cumulative cross-products."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..features.design_matrix import LazyRows
from ..utils.types import FloatArray, IntArray
from .base import FitProgress
from .recursive_least_squares import compute_recursive_updates

_BLOCK_CELLS = 150_000  # small enough for a block's matrices to stay in the CPU cache
_CHUNK_ROWS = 20_000
# With many expanding windows, only anchor windows are solved directly; the others are recursive updates of them.
_MIN_WINDOWS_FOR_UPDATES = 5_000
_UPDATES_PER_ANCHOR = 47
# Directions with less than this fraction of a column's variance are treated as exactly collinear.
_COLLINEARITY_TOLERANCE = 1e-12
_CONSTANT_COLUMN_DAMPING = 1e-100


type RowSource = FloatArray | LazyRows


@dataclass(frozen=True)
class WindowFits:
    """One fit per window. Predict with `intercept + (x - feature_means) @ coefficients`, which is precise near 1e9."""

    coefficients: FloatArray  # a row per window
    intercepts: FloatArray
    anchor_indices: IntArray  # per window, its anchor's row in `feature_means` and `feature_stds`
    feature_means: FloatArray
    feature_stds: FloatArray


def fit_windows(rows: RowSource, starts: IntArray, ends: IntArray, penalty: float, progress: FitProgress) -> WindowFits:
    """Regress the last column on the others and an intercept, in each `rows[start:end]`.

    `starts` and `ends` must be non-decreasing. `penalty` is ridge's alpha, on columns standardized within the window.
    """
    is_expanding_ols = starts[0] == starts[-1] and not penalty and rows.shape[1] > 1
    if not (is_expanding_ols and len(ends) > _MIN_WINDOWS_FOR_UPDATES and np.diff(ends).max() == 1):
        return _fit_directly(rows, starts, ends, penalty, progress)
    coefficients, intercepts = np.empty((len(ends), rows.shape[1] - 1)), np.empty(len(ends))
    anchor_windows = np.arange(0, len(ends), _UPDATES_PER_ANCHOR + 1)
    is_stable = np.ones(len(ends), dtype=np.bool_)

    def update_block(
        block: slice, cholesky_factors: FloatArray, anchor_coefficients: FloatArray, means: FloatArray
    ) -> None:
        block_anchors = anchor_windows[block]
        anchor_ends = ends[block_anchors]
        row_indices = np.minimum(anchor_ends[:, None] + np.arange(_UPDATES_PER_ANCHOR), ends[-1] - 1)
        new_rows = rows[row_indices.ravel()].reshape(*row_indices.shape, -1) - means[:, None]
        residuals = new_rows[:, :, -1] - np.vecdot(new_rows[:, :, :-1], anchor_coefficients[:, None])
        updates = compute_recursive_updates(cholesky_factors, anchor_ends - starts[0], new_rows[:, :, :-1], residuals)
        windows = np.arange(block_anchors[0], min(block_anchors[-1] + _UPDATES_PER_ANCHOR + 1, len(ends)))
        anchor = (windows - windows[0]) // (_UPDATES_PER_ANCHOR + 1)
        added_count = ends[windows] - anchor_ends[anchor]
        coefficient_increments = np.where(added_count[:, None] > 0, updates.coefficients[anchor, added_count - 1], 0)
        intercept_increments = np.where(added_count > 0, updates.intercepts[anchor, added_count - 1], 0)
        coefficients[windows] = anchor_coefficients[anchor] + coefficient_increments
        intercepts[windows] = means[anchor, -1] + intercept_increments
        is_stable[windows] = updates.is_stable[anchor, added_count - 1] | (added_count == 0)

    anchors = _fit_directly(rows, starts[anchor_windows], ends[anchor_windows], 0, progress, update_block)
    anchor_indices = np.arange(len(ends)) // (_UPDATES_PER_ANCHOR + 1)
    refits = _fit_directly(rows, starts[~is_stable], ends[~is_stable], 0, progress)
    coefficients[~is_stable] = refits.coefficients
    intercepts[~is_stable] = refits.intercepts
    anchor_indices[~is_stable] = len(anchor_windows) + refits.anchor_indices
    return WindowFits(
        coefficients,
        intercepts,
        anchor_indices,
        np.vstack([anchors.feature_means, refits.feature_means]),
        np.vstack([anchors.feature_stds, refits.feature_stds]),
    )


def _fit_directly(
    rows: RowSource,
    starts: IntArray,
    ends: IntArray,
    penalty: float,
    progress: FitProgress,
    on_block: Callable[[slice, FloatArray, FloatArray, FloatArray], None] | None = None,
) -> WindowFits:
    """Solve each window's normal equations. Call `on_block` with each block's factors, coefficients and means."""
    feature_count = rows.shape[1] - 1
    coefficients, feature_stds = np.empty((2, len(ends), feature_count))
    means = np.empty((len(ends), feature_count + 1))
    for block, reference_row, products in _iterate_cross_products(rows, starts, ends):
        counts, totals = products[:, 0, :1], products[:, 0, 1:]
        offsets = totals / counts
        centered = products[:, 1:-1, 1:] - totals[:, :-1, None] * offsets[:, None, :]
        sums_of_squares = np.maximum(np.einsum("fii->fi", centered[:, :, :-1]), 0)
        # Centering causes cancellation, which amplifies rounding error by this factor.
        cancellation = np.einsum("fii->fi", products)[:, 1:-1] / np.where(sums_of_squares > 0, sums_of_squares, np.inf)
        tolerance = _COLLINEARITY_TOLERANCE * cancellation.max(axis=1, initial=1, keepdims=True)
        coefficients[block], lower = _solve_normal_equations(centered, sums_of_squares, penalty / counts, tolerance)
        means[block] = reference_row + offsets
        feature_stds[block] = np.sqrt(sums_of_squares / counts)
        if on_block:
            on_block(block, lower, coefficients[block], means[block])
        progress(block.stop / len(ends))
    return WindowFits(coefficients, means[:, -1], np.arange(len(ends)), means[:, :-1], feature_stds)


def _iterate_cross_products(
    rows: RowSource, starts: IntArray, ends: IntArray
) -> Iterator[tuple[slice, FloatArray, FloatArray]]:
    """Yield Z'Z of each window, a block of windows at a time, where Z is [1, rows - reference_row].

    The windows of a block share a range of rows, to which each adds its own prefix and suffix. Products are never
    subtracted, so an outlier causes no rounding error after it leaves the window. `reference_row` is in the shared
    range: it precedes every origin of the block, and makes a constant column exactly zero.
    """
    block_size = max(_BLOCK_CELLS // (rows.shape[1] + 1) ** 2, 8)
    first_window, shared_start, shared_end, shared_products = 0, -1, 0, np.zeros(())
    while first_window < len(ends):
        stop_window = min(
            first_window + block_size,
            int(np.searchsorted(starts, ends[first_window])),
            int(np.searchsorted(ends, ends[first_window] + _CHUNK_ROWS)),
        )
        block = slice(first_window, stop_window)
        start, end = int(starts[stop_window - 1]), int(ends[first_window])
        reference_row = rows[start : start + 1][0]
        if start != shared_start:
            shared_end, shared_products = start, np.zeros(())
        for chunk_start in range(shared_end, end, _CHUNK_ROWS):
            boundaries = np.array([chunk_start, min(chunk_start + _CHUNK_ROWS, end)])
            shared_products = shared_products + _compute_segment_products(rows, boundaries, reference_row)[0]
        products = _compute_segment_products(rows, np.concatenate([[end], ends[block]]), reference_row)
        products[0] = shared_products
        _accumulate_in_place(products)
        shared_start = start
        shared_end = int(ends[stop_window - 1])
        shared_products = products[-1].copy()
        if starts[first_window] != start:
            prefix_products = _compute_segment_products(rows, starts[block], reference_row)
            products[:-1] += _accumulate_in_place(prefix_products[::-1])[::-1]
        yield block, reference_row, products
        first_window = stop_window


def _compute_segment_products(rows: RowSource, boundaries: IntArray, reference_row: FloatArray) -> FloatArray:
    """Compute Z'Z of each `rows[boundaries[i]:boundaries[i + 1]]`."""
    lengths = np.diff(boundaries)
    shifted = np.ones((boundaries[-1] - boundaries[0], rows.shape[1] + 1))
    np.subtract(rows[boundaries[0] : boundaries[-1]], reference_row, out=shifted[:, 1:])
    if len(lengths) == 1:
        return np.asarray(shifted.T @ shifted)[None]
    padded = np.zeros((len(lengths), lengths.max(), shifted.shape[1]))
    padded[np.arange(lengths.max()) < lengths[:, None]] = shifted
    if padded.shape[1] == 1:
        return np.asarray(np.einsum("fi,fj->fij", padded[:, 0], padded[:, 0]))
    return np.asarray(padded.transpose(0, 2, 1) @ padded)


def _accumulate_in_place(matrices: FloatArray) -> FloatArray:
    # For large matrices the loop is several times faster than np.cumsum, whose memory access is strided.
    if matrices[0].size < 256:
        return np.cumsum(matrices, axis=0, out=matrices)
    for index in range(1, len(matrices)):
        matrices[index] += matrices[index - 1]
    return matrices


def _solve_normal_equations(
    centered: FloatArray, sums_of_squares: FloatArray, penalties: FloatArray, tolerance: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the coefficients for the centered [X'X, X'y], and the Cholesky factors.

    Collinear columns share their coefficient, and a constant column gets zero. This equals the pseudo-inverse solution
    at a tenth of its cost. Slight damping makes every matrix positive definite, and shrinks each direction by a factor
    f that is nearly 1 if the data spans it and nearly 0 if not. Refining f to 3f² - 2f³ makes both exact up to
    rounding.
    """
    damping = np.where(sums_of_squares > 0, sums_of_squares * tolerance, _CONSTANT_COLUMN_DAMPING)
    matrices, moments = centered[:, :, :-1], centered[:, :, -1]
    np.einsum("fii->fi", matrices)[...] += damping + penalties * sums_of_squares
    # Put the window axis last, so that each substitution step is one contiguous operation.
    factors: FloatArray = np.asarray(np.linalg.cholesky(matrices))
    factor_diagonal = factors.diagonal(axis1=1, axis2=2)
    lower = np.ascontiguousarray((factors / factor_diagonal[:, None]).transpose(1, 2, 0))
    diagonal, damping = (factor_diagonal**2).T, damping.T.copy()
    damped_solution = _solve_ldl(lower, diagonal, moments.T.copy())
    refined_solution = damped_solution - _solve_ldl(lower, diagonal, damping * damped_solution)
    return (refined_solution + 2 * _solve_ldl(lower, diagonal, damping * refined_solution)).T, factors


def _solve_ldl(lower: FloatArray, diagonal: FloatArray, rhs: FloatArray) -> FloatArray:
    """Solve L D L' x = rhs for every window, where L has a unit diagonal. NumPy has no batched triangular solve."""
    for row in range(1, len(rhs)):
        remaining = rhs[row:]
        remaining -= lower[row:, row - 1] * rhs[row - 1]
    rhs /= diagonal
    for row in reversed(range(1, len(rhs))):
        remaining = rhs[:row]
        remaining -= lower[row, :row] * rhs[row]
    return rhs
