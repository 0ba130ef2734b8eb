"""ACF and PACF, and the lags that they suggest as features."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
lazy from statsmodels.tsa.stattools import acf, levinson_durbin

from ..config.resolved import ResolvedConfig
from ..utils.errors import Refusal
from ..utils.types import FloatArray
from .seasonal_decomposition import get_training_positions

_MAX_LAGS = 400
_MAX_SUGGESTED_LAGS = 5


@dataclass(frozen=True)
class Autocorrelation:
    acf: FloatArray  # ACF, from lag 1
    pacf: FloatArray  # PACF, from lag 1
    sample_size: int

    @property
    def significance_threshold(self) -> float:
        """The 5% significance threshold for white noise, with a Bonferroni correction over the lags."""
        return NormalDist().inv_cdf(1 - 0.025 / len(self.acf)) / float(np.sqrt(self.sample_size))

    @property
    def suggested_lags(self) -> list[int]:
        strongest = np.argsort(-np.abs(self.pacf))[:_MAX_SUGGESTED_LAGS]
        return sorted(int(index) + 1 for index in strongest if abs(self.pacf[index]) > self.significance_threshold)


def compute_autocorrelation(values: FloatArray, lag_count: int) -> Autocorrelation:
    lag_count = min(lag_count, len(values) // 3, _MAX_LAGS)
    if lag_count < 1 or np.ptp(values) == 0:
        raise Refusal(f"Autocorrelation needs at least 3 values that are not all the same; there are {len(values):,}.")
    correlations = acf(values, nlags=lag_count)
    return Autocorrelation(correlations[1:], levinson_durbin(correlations, lag_count, isacov=True)[2][1:], len(values))


def compute_training_autocorrelation(config: ResolvedConfig) -> Autocorrelation:
    return compute_autocorrelation(config.series.filled[get_training_positions(config)], max(2 * config.season + 2, 30))


def describe_autocorrelation(autocorrelation: Autocorrelation, config: ResolvedConfig) -> str:
    if not autocorrelation.suggested_lags:
        return "In the training part, no earlier value says more about the next than chance would."
    *others, last = autocorrelation.suggested_lags
    other_lags = f"{', '.join(map(str, others))} and " if others else ""
    longest_lag = config.series.calendar.format_steps(last)
    return f"In the training part, the values from {other_lags}{longest_lag} earlier say the most."
