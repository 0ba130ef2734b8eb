"""Exact maximum likelihood estimation of ARIMA and seasonal ARIMA for a given order."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray, cached_readonly
from .arma import ArmaProcess, build_lag_polynomial
from .levenberg_marquardt import LevenbergMarquardt
from .refitting import require_min_length

_MAX_PARTIAL_AUTOCORRELATION = 0.9995
_MAX_FACTOR_CELLS = 60_000_000
_MAX_BANDWIDTH = 750


@dataclass(frozen=True)
class ArimaOrder:
    """The orders (p,d,q)(P,D,Q)[season] of an ARIMA model."""

    p: int
    d: int
    q: int
    seasonal_p: int = 0
    seasonal_d: int = 0
    seasonal_q: int = 0
    season: int = 1
    constant: bool = False  # a mean or, after one difference, a drift

    def __str__(self) -> str:
        seasonal = f"({self.seasonal_p},{self.seasonal_d},{self.seasonal_q})[{self.season}]" if self.is_seasonal else ""
        drift = " with drift" if self.constant and self.d + self.seasonal_d else ""
        return f"ARIMA({self.p},{self.d},{self.q}){seasonal}{drift}"

    @property
    def is_seasonal(self) -> bool:
        return any((self.seasonal_p, self.seasonal_d, self.seasonal_q))

    @property
    def coefficient_count(self) -> int:
        return self.p + self.q + self.seasonal_p + self.seasonal_q

    @cached_readonly
    def difference_polynomial(self) -> FloatArray:
        factors = [build_lag_polynomial(np.ones(1), lag) for lag in [1] * self.d + [self.season] * self.seasonal_d]
        return reduce(np.convolve, factors, np.ones(1))

    def apply_differencing(self, values: FloatArray) -> FloatArray:
        return np.convolve(values, self.difference_polynomial, "valid")

    def build_process(self, partial_autocorrelations: FloatArray) -> ArmaProcess:
        ar = build_lag_polynomial(partial_autocorrelations[: self.p])
        ma = build_lag_polynomial(partial_autocorrelations[self.p : self.p + self.q])
        seasonal = partial_autocorrelations[self.p + self.q :]
        if self.seasonal_p:
            ar = np.convolve(ar, build_lag_polynomial(seasonal[: self.seasonal_p], self.season))
        if self.seasonal_q:
            ma = np.convolve(ma, build_lag_polynomial(seasonal[self.seasonal_p :], self.season))
        return ArmaProcess(ar, ma)

    def fit(self, values: FloatArray, start_parameters: FloatArray | None = None, tolerance: float = 2e-3) -> ArimaFit:
        if self.is_seasonal and self.season == 1:
            raise Refusal("Seasonal orders need a season, and this data has none. Set one, or give three orders.")
        ar_degree = self.p + self.season * self.seasonal_p
        require_min_length(values, len(self.difference_polynomial) + ar_degree + self.coefficient_count + self.constant)
        bandwidth = max(ar_degree, self.q + self.season * self.seasonal_q)
        if bandwidth > _MAX_BANDWIDTH or bandwidth * len(values) > _MAX_FACTOR_CELLS:
            raise Refusal(
                f"Terms that reach {bandwidth:,} steps back over {len(values):,} values are too much work. "
                "Use a sliding window, or no seasonal AR and MA terms."
            )
        differenced = self.apply_differencing(values)
        sample_mean = float(differenced.mean()) if self.constant else 0.0
        centered, ones = differenced - sample_mean, np.ones(len(differenced))

        def compute_residuals(partial_autocorrelations: FloatArray) -> tuple[FloatArray, float]:
            check_cancelled()
            process = self.build_process(partial_autocorrelations)
            factor = process.compute_cholesky_factor(len(centered))
            residuals, mean_correction = process.whiten(centered, factor), 0.0
            if self.constant:
                whitened_ones = process.whiten(ones, factor)
                mean_correction = float(residuals @ whitened_ones / (whitened_ones @ whitened_ones))
                residuals -= mean_correction * whitened_ones
            # Scale the residuals so that minimizing their sum of squares maximizes the likelihood.
            return residuals * np.exp(np.log(factor[0]).sum() / len(residuals)), mean_correction

        bound = np.full(self.coefficient_count, _MAX_PARTIAL_AUTOCORRELATION)
        start_parameters = np.zeros(self.coefficient_count) if start_parameters is None else start_parameters
        optimizer = LevenbergMarquardt(
            lambda points: np.array([compute_residuals(point)[0] for point in points]),
            start_parameters,
            -bound,
            bound,
            tolerance,
        )
        parameters, sse = optimizer.minimize()
        mean = sample_mean + compute_residuals(parameters)[1] if self.constant else 0
        return ArimaFit(self, parameters, sse, mean)


@dataclass(frozen=True)
class ArimaFit:
    form: ArimaOrder
    parameters: FloatArray
    sse: float
    mean: float  # of the differenced values

    def predict(self, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
        order, process = self.form, self.form.build_process(self.parameters)
        difference_offset = len(order.difference_polynomial) - 1
        ma_component = process.forecast_ma_component(
            order.apply_differencing(values) - self.mean, origins - difference_offset, steps
        )
        ma_component += self.mean * process.ar.sum()
        ar_coefficients = -np.convolve(process.ar, order.difference_polynomial)[:0:-1]
        lag_count = len(ar_coefficients)
        path = np.hstack([values[origins[:, None] + np.arange(1 - lag_count, 1)], ma_component])
        for step in range(steps):
            path[:, lag_count + step] += path[:, step : lag_count + step] @ ar_coefficients
        return path[:, lag_count:]
