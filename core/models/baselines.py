"""Naive, drift and mean forecasts: the benchmarks that other models must beat."""

from dataclasses import dataclass

import numpy as np

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.types import FloatArray
from .base import FitProgress, ModelSpec, Predictions, list_too_short_folds, parse_positive_int


def _repeat_levels(levels: FloatArray, folds: Folds) -> FloatArray:
    return np.repeat(levels[:, None], folds.steps, axis=1)


def _compute_prefix_sums(values: FloatArray) -> FloatArray:
    """Return cumulative sums relative to the first value, which keeps precision for values near 1e9."""
    return np.concatenate([[0], np.cumsum(values - values[0])])


@dataclass(frozen=True)
class Naive:
    season: int = 1

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        sources = folds.origins[:, None] + 1 - self.season + np.arange(folds.steps) % self.season
        is_too_short = folds.origins + 1 < self.season
        return Predictions(
            series.filled[np.maximum(sources, 0)], list_too_short_folds(is_too_short, series, self.season)
        )


@dataclass(frozen=True)
class Drift:
    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        first, last, values = folds.fit_starts[folds.fit_index], folds.fit_origins[folds.fit_index], series.filled
        slopes = (values[last] - values[first]) / np.maximum(last - first, 1)
        forecasts = values[folds.origins, None] + slopes[:, None] * np.arange(1, folds.steps + 1)
        return Predictions(forecasts, list_too_short_folds(last == first, series, 2))


@dataclass(frozen=True)
class Mean:
    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        values = series.values[series.observed]
        first = np.searchsorted(series.observed, folds.fit_starts)
        end = np.searchsorted(series.observed, folds.fit_origins, side="right")
        sums = _compute_prefix_sums(values)
        return Predictions(
            _repeat_levels((values[0] + (sums[end] - sums[first]) / (end - first))[folds.fit_index], folds)
        )


@dataclass(frozen=True)
class MovingAverage:
    window: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        sums, end = _compute_prefix_sums(series.filled), folds.origins + 1
        means = series.filled[0] + (sums[end] - sums[np.maximum(end - self.window, 0)]) / self.window
        return Predictions(_repeat_levels(means, folds), list_too_short_folds(end < self.window, series, self.window))


NAIVE = ModelSpec("Naive", "Repeats the last value.", lambda text, context: Naive(), baseline=True)
SEASONAL_NAIVE = ModelSpec(
    "Seasonal naive",
    "Repeats the last season.",
    lambda text, context: Naive(parse_positive_int(text, 1_000_000) if text else context.season),
    example="14",
    argument_label="Steps to repeat",
    seasonal=True,
    baseline=True,
)
DRIFT = ModelSpec("Drift", "Extends the line from the first value to the last.", lambda text, context: Drift())
MEAN = ModelSpec("Mean", "The average of the training data.", lambda text, context: Mean())
MOVING_AVERAGE = ModelSpec(
    "Moving average",
    "The average of the latest few values.",
    lambda text, context: MovingAverage(parse_positive_int(text, 100_000) if text else max(context.season, 3)),
    example="7",
    argument_label="Values to average",
)
