"""Target transforms: wrappers that fit a model to logarithms or differences, and invert its forecasts."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.errors import Refusal
from .base import FitProgress, LocalModel, Predictions, list_too_short_folds


@dataclass(frozen=True)
class LogTransformedModel:
    model: LocalModel

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        minimum = float(series.filled[: folds.origins[0] + 1].min())
        shift = 0 if minimum > 0 else 1 - minimum
        shifted = series.values + shift
        predictions = self.model.forecast(
            series.with_values(np.log(np.where(shifted > 0, shifted, np.nan))), folds, progress
        )
        failures = dict(predictions.failures)
        if (shifted <= 0).any():
            first_invalid = int(np.argmax(shifted <= 0))
            reason = (
                f"The value for {series.format_label(first_invalid)} is too low to take its logarithm. Switch that off."
            )
            failures |= dict.fromkeys(np.flatnonzero(folds.origins >= first_invalid).tolist(), reason)
        return replace(predictions, values=np.exp(predictions.values) - shift, failures=failures)


@dataclass(frozen=True)
class DifferencedModel:
    model: LocalModel
    lag: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        lag, filled = self.lag, series.filled
        if folds.origins[-1] < lag:
            raise Refusal(f"Changes over {series.calendar.format_steps(lag)} need more training data than that.")
        differences = series.values[lag:] - filled[:-lag]
        differences[0] = filled[lag] - filled[0]
        differenced = replace(
            series, values=differences, times=series.times[lag:], exog=series.exog.iloc[lag:], offsets=None
        )
        origins, starts = (np.maximum(positions - lag, 0) for positions in (folds.origins, folds.starts))
        predictions = self.model.forecast(
            differenced, replace(folds, origins=origins, starts=starts, end=folds.end - lag), progress
        )
        path = np.hstack([filled[np.maximum(folds.origins[:, None] + np.arange(1 - lag, 1), 0)], predictions.values])
        for step in range(folds.steps):
            path[:, lag + step] += path[:, step]
        failures = dict(predictions.failures) | list_too_short_folds(
            folds.fit_origins[folds.fit_index] < lag, series, lag + 1
        )
        coefficients = predictions.coefficients and predictions.coefficients._replace(
            origins=predictions.coefficients.origins + lag
        )
        return Predictions(path[:, lag:], failures, predictions.form, coefficients)
