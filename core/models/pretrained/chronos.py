"""Chronos-2 as a forecaster: its inputs at each origin, and its quantiles as prediction intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...features.exog import encode_exog_column
from ...features.public_holidays import make_holiday_feature
from ...utils.cache import Cache
from ...utils.errors import Refusal
from ...utils.types import FloatArray
from ..base import FitProgress, Forecaster, ForecastTask, ModelContext, ModelSpec, NativeIntervals, Predictions
from . import inference
from .weights import PretrainedWeights, describe_missing_weights, find_weights

_QUANTILES = [0.025, 0.1, 0.5, 0.9, 0.975]
# They give the mean of a quantile function that is piecewise linear in the normal score.
_MEAN_WEIGHTS = np.array([0.07, 0.205, 0.45, 0.205, 0.07])
_MAX_CONTEXT_LENGTH, _MAX_STEPS = 2_048, 1_024
_MAX_BATCH_VALUES, _MAX_BATCH_ROWS = 32_000, 128


class _InferenceRequest(NamedTuple):
    """One origin. The sort order groups equal covariates and similar lengths, which minimizes padding."""

    covariate_names: tuple[str, ...]
    context_length: int
    task_index: int
    fold: int


@dataclass(frozen=True)
class Chronos(Forecaster):
    weights: PretrainedWeights | None
    requested_revision: str | None
    known: tuple[str, ...]
    holidays: str | None
    window: int | None

    @staticmethod
    def from_context(context: ModelContext) -> Chronos:
        features = context.features
        return Chronos(
            find_weights(context.revision), context.revision, features.known, features.holidays, context.window
        )

    @property
    def is_global(self) -> bool:
        return False

    @property
    def batches_per_call(self) -> int:
        return 128

    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        if not self.weights:
            raise Refusal(describe_missing_weights())
        if (steps := max(task.folds.steps for task in tasks)) > _MAX_STEPS:
            raise Refusal(f"It can forecast {_MAX_STEPS:,} steps ahead, not {steps:,}.")
        covariates = [self._build_covariates(task) for task in tasks]
        max_length = min(self.window or _MAX_CONTEXT_LENGTH, _MAX_CONTEXT_LENGTH)
        requests = sorted(
            _InferenceRequest(tuple(covariates[index]), min(origin + 1, max_length), index, fold)
            for index, task in enumerate(tasks)
            for fold, origin in enumerate(task.folds.origins.tolist())
        )
        quantiles, completed = [np.empty((len(task.folds), steps, len(_QUANTILES))) for task in tasks], 0
        while completed < len(requests):
            batch = _select_batch(requests, completed)
            inputs = [
                _build_input(tasks[index], covariates[index], fold, length, steps) for _, length, index, fold in batch
            ]
            outputs = inference.predict_quantiles(self.weights.directory, inputs, steps, _QUANTILES)
            for request, output in zip(batch, outputs, strict=True):
                quantiles[request.task_index][request.fold] = np.sort(output, axis=1)
            completed += len(batch)
            progress(completed / len(requests))
        return [
            self._make_predictions(task_quantiles[:, : task.folds.steps], self.weights.revision)
            for task_quantiles, task in zip(quantiles, tasks, strict=True)
        ]

    def _build_covariates(self, task: ForecastTask) -> dict[str, Any]:
        series, folds = task
        length, covariates = len(series) + _MAX_STEPS, dict[str, Any]()
        for index, name in enumerate(self.known):
            values, labels = encode_exog_column(series, name, length)
            covariates[f"known {index}"] = values.astype(str) if labels else values
        # At weekly and lower frequencies, the holiday count is nearly collinear with the season.
        if self.holidays and len(folds) and (series.calendar.is_subdaily or series.calendar.unit == "day"):
            positions = np.arange(length)
            feature = make_holiday_feature(self.holidays, series.get_times(positions), series.calendar)
            covariates["holiday"] = feature.get_values(positions)
        return covariates

    def _make_predictions(self, quantiles: FloatArray, revision: str) -> Predictions:
        median = quantiles[:, :, 2]
        mean = median + (quantiles - median[:, :, None]) @ _MEAN_WEIGHTS
        offsets = np.moveaxis(quantiles, 2, 0) - median
        requested_revision = self.requested_revision or revision
        mismatch = f", not the recipe's {requested_revision[:12]}" * (requested_revision != revision)
        remark = (
            f"Chronos-2 (revision {revision[:12]}{mismatch}) may have seen well-known public series in training, "
            "which would flatter it on those."
        )
        intervals = NativeIntervals({80: offsets[[1, 3]], 95: offsets[[0, 4]]})
        return Predictions(mean, remarks=(remark,), native_intervals=intervals, medians=median.copy())


def _select_batch(requests: Sequence[_InferenceRequest], start: int) -> list[_InferenceRequest]:
    """Return the sorted `requests` from `start` on that have the same covariates and at most twice the length."""
    names, length, *_ = requests[start]
    size = max(min(_MAX_BATCH_VALUES // length, _MAX_BATCH_ROWS) // (1 + len(names)), 1)
    return [
        request
        for request in requests[start : start + size]
        if request.covariate_names == names and request.context_length <= 2 * length
    ]


def _build_input(task: ForecastTask, covariates: dict[str, Any], fold: int, length: int, steps: int) -> dict[str, Any]:
    end = int(task.folds.origins[fold]) + 1
    context = slice(end - length, end)
    return {
        "target": task.series.values[context].copy(),
        "past_covariates": {name: column[context].copy() for name, column in covariates.items()},
        "future_covariates": {name: column[end : end + steps].copy() for name, column in covariates.items()},
    }


CHRONOS = ModelSpec(
    "Chronos-2",
    "A neural network that was trained on many other series, and is only shown this one.",
    lambda argument, context: Chronos.from_context(context),
    uses_known=True,
    seasonal=True,
    is_proper_name=True,
)
