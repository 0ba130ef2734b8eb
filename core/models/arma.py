"""Exact likelihood and forecasts of a stationary ARMA process, by Ansley's (1979) banded Cholesky factorization.

The innovations equal those of statsmodels' `arma_innovations`. This method is several times faster, and one factor also
gives the forecasts from every origin.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg.blas import dtbsv
lazy from scipy.linalg.lapack import dgesv, dpbtrf
lazy from scipy.signal import lfilter

from ..utils.types import FloatArray, IntArray

_CONVERGENCE_BANDWIDTHS = 100  # length of the prefix that is tested for convergence, in bandwidths


def build_lag_polynomial(partial_autocorrelations: FloatArray, period: int = 1) -> FloatArray:
    """Build 1 - a₁B - a₂B² - … from partial autocorrelations. Values in (-1, 1) give a stationary process."""
    terms: list[float] = []
    for partial in partial_autocorrelations.tolist():
        terms = [term - partial * reversed_term for term, reversed_term in zip(terms, terms[::-1], strict=True)]
        terms.append(-partial)
    polynomial = np.zeros(period * len(terms) + 1)
    polynomial[::period] = [1, *terms]
    return polynomial


@dataclass(frozen=True)
class ArmaProcess:
    """ar(B) w = ma(B) e. Filtering w by `ar`, after its first p values, leaves a series with a banded covariance."""

    ar: FloatArray
    ma: FloatArray

    @property
    def bandwidth(self) -> int:
        return max(len(self.ar) - 1, len(self.ma))

    def compute_cholesky_factor(self, length: int) -> FloatArray:
        """Compute the Cholesky factor L of the covariance, with L[t + lag, t] at [lag, t]; NaN if it fails."""
        if length > 4 * (prefix_length := _CONVERGENCE_BANDWIDTHS * self.bandwidth):
            # The columns converge. Once `bandwidth` consecutive columns are identical, all later ones are too.
            prefix = self._factorize(prefix_length)[:, : -self.bandwidth]
            if (prefix[:, -self.bandwidth - 1 :] == prefix[:, -1:]).all():
                factor = np.tile(prefix[:, -1], length).reshape(length, -1).T
                factor[:, : prefix.shape[1]] = prefix
                return factor
        return self._factorize(length)

    def _factorize(self, length: int) -> FloatArray:
        ar, ma, p, q = self.ar, self.ma, len(self.ar) - 1, len(self.ma) - 1
        columns = np.zeros((length, self.bandwidth))
        columns[:, : q + 1] = np.correlate(ma, ma, "full")[q:]
        if p:
            cross_covariances = np.zeros(self.bandwidth + 1)
            cross_covariances[: q + 1] = np.correlate(ma, lfilter([1], ar, ma), "full")[q:]
            lags = np.arange(p + 1)
            flat_indices = (p + 1) * lags[:, None] + np.abs(lags[:, None] - lags)
            equations = np.bincount(flat_indices.ravel(), np.concatenate([ar] * (p + 1)), (p + 1) ** 2)
            autocovariances = cross_covariances.copy()
            autocovariances[: p + 1] = dgesv(equations.reshape(p + 1, -1), cross_covariances[: p + 1])[2]
            is_initial_block = lags[:p, None] + np.arange(self.bandwidth) < p
            columns[:p] = np.where(is_initial_block, autocovariances[:-1], cross_covariances[:-1])[:length]
        factor, error_code = dpbtrf(columns.T, lower=1, overwrite_ab=1)
        return np.asarray(factor * np.nan if error_code else factor)

    def whiten(self, values: FloatArray, factor: FloatArray) -> FloatArray:
        """Return the innovations, each divided by its standard deviation."""
        p, filtered = len(self.ar) - 1, np.convolve(values, self.ar)[: len(values)]
        filtered[:p] = values[:p]
        return np.asarray(dtbsv(self.bandwidth - 1, factor[:, : len(values)], filtered, lower=1, overwrite_x=1))

    def forecast_ma_component(self, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
        """Compute the contribution of the innovations up to each origin to each forecast step."""
        factor = self.compute_cholesky_factor(len(values) + self.bandwidth)
        innovations, component = self.whiten(values, factor), np.zeros((len(origins), steps))
        for lag in range(self.bandwidth - 1):
            positions, step_count = origins - lag, min(steps, self.bandwidth - 1 - lag)
            weights = factor[lag + 1 : lag + 1 + step_count, positions].T
            component[:, :step_count] += weights * np.where(positions >= 0, innovations[positions], 0)[:, None]
        return component
