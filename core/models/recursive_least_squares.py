"""Recursive least squares: update a fit after each new row, with one Cholesky factorization per batch of rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.linalg.lapack import dtrtri

from ..utils.types import BoolArray, FloatArray, IntArray

# Above this leverage, as for the first row of a new category, the update loses precision.
_MAX_LEVERAGE = 1e3


class RecursiveUpdates(NamedTuple):
    """Increments to each fit, indexed by [fit, number of added rows - 1]."""

    coefficients: FloatArray
    intercepts: FloatArray
    is_stable: BoolArray


def compute_recursive_updates(
    cholesky_factors: FloatArray, row_counts: IntArray, x: FloatArray, residuals: FloatArray
) -> RecursiveUpdates:
    """Compute how new rows change fits of `row_counts` rows, whose centered X'X have the given `cholesky_factors`.

    `x` holds the new rows minus each fit's feature means, and `residuals` their prediction errors under that fit. No
    update depends on a later row.
    """
    inverse = _invert_lower_triangular(cholesky_factors)
    whitened = x @ inverse.mT
    is_stable = np.logical_and.accumulate(np.vecdot(whitened, whitened) < _MAX_LEVERAGE, axis=1)
    whitened *= is_stable[:, :, None]
    intercept_variance = 1 / row_counts[:, None, None]
    innovation_transform = _invert_lower_triangular(
        np.linalg.cholesky(np.eye(x.shape[1]) + intercept_variance + whitened @ whitened.mT)
    )
    weights = innovation_transform * (innovation_transform @ residuals[:, :, None])
    intercepts = weights.sum(axis=2) * intercept_variance[:, 0]
    return RecursiveUpdates((weights @ (whitened @ inverse)).cumsum(axis=1), intercepts.cumsum(axis=1), is_stable)


def _invert_lower_triangular(cholesky_factors: NDArray[np.floating]) -> FloatArray:
    return np.array([dtrtri(factor, lower=1)[0] for factor in cholesky_factors])
