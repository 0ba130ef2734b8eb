"""Refit loops over the folds, for models that are fitted one origin at a time."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Protocol

import numpy as np

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils import parallel
from ..utils.errors import Failure, Refusal, capture_failure
from ..utils.types import FloatArray, IntArray
from .base import FitProgress, Predictions
from .imputation import impute_with_forecasts, interpolate_missing

# Longer training data does not improve so few parameters, and would take minutes to fit.
MAX_TRAINING_STEPS = 20_000
# A warm start can stay in a local minimum, so also fit from the defaults when the data has grown by this factor.
_COLD_START_GROWTH_FACTOR = 1.25
_IMPUTATION_ITERATIONS = 2


class FittedModel(Protocol):
    @property
    def form(self) -> ModelForm: ...

    @property
    def sse(self) -> float: ...

    @property
    def parameters(self) -> FloatArray: ...

    def predict(self, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
        """Forecast from each origin. `values` begins with the training data and may extend past it."""


class ModelForm(Protocol):
    """A model's structure without its parameters, such as an ARIMA order. `str()` gives its display name."""

    def fit(self, values: FloatArray, start_parameters: FloatArray | None = None) -> FittedModel: ...


def require_min_length(values: FloatArray, min_length: int) -> None:
    if len(values) < min_length:
        raise Refusal(
            f"It needs at least {min_length:,} values to learn from and has {len(values):,}. "
            "Give it more data or a simpler form."
        )


def forecast_per_refit(
    folds: Folds,
    progress: FitProgress,
    fit_and_forecast: Callable[[int, IntArray], FloatArray],
    sequential: bool = True,
) -> Predictions:
    """Call `fit_and_forecast(training_start, origins)` once per refit. An error fails only that refit's folds.

    Unless `sequential`, the refits may run in parallel.
    """

    def run_refit(fold_range: range) -> FloatArray | Failure:
        return capture_failure(
            fit_and_forecast, int(folds.starts[fold_range.start]), folds.origins[fold_range.start : fold_range.stop]
        )

    fold_ranges = [range(*bounds) for bounds in pairwise([*folds.refits.tolist(), len(folds)])]
    values, failures = np.full((len(folds), folds.steps), np.nan), dict[int, str]()
    results = (
        (run_refit(fold_range) for fold_range in fold_ranges)
        if sequential
        else parallel.map_parallel(run_refit, fold_ranges)
    )
    with closing(results):
        for fold_range, result in zip(fold_ranges, results, strict=True):
            if isinstance(result, Failure):
                failures |= dict.fromkeys(fold_range, result.message)
            else:
                values[fold_range.start : fold_range.stop] = result
            progress(fold_range.stop / len(folds))
    return Predictions(values, failures)


def refit_with_warm_start(
    series: Series,
    folds: Folds,
    progress: FitProgress,
    season: int,
    form: ModelForm | Callable[[FloatArray], FittedModel],
) -> Predictions:
    """Start each fit from the previous parameters. A callable `form` makes the first fit, whose form is then fixed."""
    selected_form, cold_start_origin = "", 0.0
    last_fit: list[FittedModel] = []

    def fit_and_forecast(start: int, origins: IntArray) -> FloatArray:
        nonlocal form, selected_form, cold_start_origin
        start = max(start, int(origins[0]) + 1 - MAX_TRAINING_STEPS)
        values = series.filled[start : origins[-1] + 1]
        training_length = int(origins[0]) + 1 - start
        missing_positions = np.flatnonzero(np.isnan(series.values[start : origins[-1] + 1]))
        training_missing = missing_positions[missing_positions < training_length]
        training = interpolate_missing(values[:training_length], training_missing, season)
        fits = [form.fit(training, last_fit.pop().parameters)] if last_fit and not callable(form) else []
        if not fits or origins[0] >= cold_start_origin:
            fits.append(form(training) if callable(form) else form.fit(training))
            cold_start_origin = start + _COLD_START_GROWTH_FACTOR * len(training)
        if callable(form):
            form = fits[0].form
            selected_form = str(form)
        last_fit.append(min(fits, key=lambda fit: fit.sse))
        for _ in range(_IMPUTATION_ITERATIONS if len(training_missing) else 0):
            training = impute_with_forecasts(last_fit[0].predict, training, training_missing, season)
            last_fit[0] = form.fit(training, last_fit[0].parameters)
        if len(missing_positions):
            values = impute_with_forecasts(
                last_fit[0].predict, np.append(training, values[training_length:]), missing_positions, season
            )
        return last_fit[0].predict(values, origins - start, folds.steps)

    predictions = forecast_per_refit(folds, progress, fit_and_forecast)
    return replace(predictions, form=selected_form)
