"""Croston's method for intermittent demand, with Syntetos's bias correction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.types import FloatArray, IntArray
from .base import FitProgress, ModelSpec, Predictions
from .refitting import forecast_per_refit

_ALPHA = 0.1


@dataclass(frozen=True)
class Croston:
    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        def fit_and_forecast(start: int, origins: IntArray) -> FloatArray:
            # Skip missing values: forward filling would repeat the last demand.
            observed = series.observed[slice(*np.searchsorted(series.observed, [start, origins[-1] + 1]))]
            demand_indices = np.flatnonzero(series.values[observed])
            demands = pd.DataFrame(
                {"size": series.values[observed[demand_indices]], "interval": np.diff(demand_indices, prepend=-1)}
            )
            size, interval = demands.ewm(alpha=_ALPHA, adjust=False).mean().to_numpy().T
            rates = np.append(0, (1 - _ALPHA / 2) * size / (interval - _ALPHA / 2))
            demand_counts = np.searchsorted(observed[demand_indices], origins, side="right")
            return np.repeat(rates[demand_counts, None], folds.steps, axis=1)

        return forecast_per_refit(folds, progress, fit_and_forecast)


CROSTON = ModelSpec(
    "Croston",
    "The usual size of a sale over the usual wait, for series that are mostly zero.",
    lambda text, context: Croston(),
    is_proper_name=True,
)
