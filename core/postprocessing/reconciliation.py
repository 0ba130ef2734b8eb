"""Reconciliation of series' means with the direct forecasts of their totals, by weighted least squares."""

import numpy as np
lazy from scipy.sparse import csr_array, diags_array, eye_array, kron
lazy from scipy.sparse.linalg import spsolve

from ..utils.types import FloatArray

# A total's variance is that of the sum of its members, times `(error_ratio ** _ERROR_RATIO_POWER) * _SIZE_FACTOR / √n`.
# So a total of many series, whose noise cancels out, counts for more.
_ERROR_RATIO_POWER, _MAX_ERROR_RATIO = 6, 3
_SIZE_FACTOR = 3


def reconcile_means(
    bottom: FloatArray, upper: FloatArray, summing_matrix: csr_array, rmse: FloatArray, error_ratios: FloatArray
) -> FloatArray:
    """Return `bottom`, by series and step, moved towards agreement with `upper`, by total and step.

    A series takes a share of each discrepancy in proportion to its `rmse` and, unless it is forecast below zero, to
    its forecast at that step. So a forecast of zero stays zero. `error_ratios` gives each total's past MSE
    relative to that of the sum of its members.
    """
    step_count, is_non_negative = bottom.shape[1], (bottom >= 0).all(axis=1, keepdims=True)
    level = bottom.mean(axis=1, keepdims=True)
    variances = (rmse[:, None] * np.where(is_non_negative, bottom / np.where(level > 0, level, 1), 1)).ravel()
    # One block per step, so that all are solved at once.
    summing = kron(summing_matrix, eye_array(step_count), format="csr")
    summed_variances = summing @ variances
    ratios = np.clip(error_ratios, 1 / _MAX_ERROR_RATIO, _MAX_ERROR_RATIO) ** _ERROR_RATIO_POWER
    factors = (ratios * _SIZE_FACTOR / np.sqrt(summing_matrix.sum(axis=1))).repeat(step_count)
    upper_variances = np.where(summed_variances > 0, summed_variances * factors, 1)
    covariance = summing @ diags_array(variances) @ summing.T + diags_array(upper_variances)
    multipliers = spsolve(covariance.tocsc(), upper.ravel() - summing @ bottom.ravel(), permc_spec="MMD_AT_PLUS_A")
    reconciled = bottom + (variances * (summing.T @ multipliers)).reshape(bottom.shape)
    return np.asarray(np.where(is_non_negative, np.maximum(reconciled, 0), reconciled))
