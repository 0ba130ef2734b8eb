"""`auto:chronos`: a combination of `auto` and Chronos-2, weighted by their past errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.signal import lfilter

from ...utils.cache import Cache
from ...utils.errors import Failure, capture_failure
from ...utils.types import FloatArray, IntArray
from ..base import FitProgress, Forecaster, ForecastTask, NativeIntervals, Predictions
from .chronos import Chronos

_CALIBRATION_WINDOW_COUNT = 4  # each costs one Chronos-2 forecast
_INVERSE_TEMPERATURE = 4
_SHRINKAGE_COUNT = 8  # the sample size at which the mean skill is shrunk by half
_LOCAL_DECAY = 0.95
_MIN_WEIGHT = 0.15
_AUTO_PROGRESS_SHARE = 0.2


@dataclass(frozen=True)
class AutoChronosEnsemble(Forecaster):
    auto: Forecaster
    chronos: Chronos

    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        auto_results = self.auto.predict(tasks, lambda fraction: progress(_AUTO_PROGRESS_SHARE * fraction), cache)
        extended_tasks = [
            ForecastTask(task.series, replace(task.folds, origins=_extend_origins(task, predictions)))
            for task, predictions in zip(tasks, auto_results, strict=True)
        ]
        chronos_results = capture_failure(
            self.chronos.predict,
            extended_tasks,
            lambda fraction: progress(1 - (1 - _AUTO_PROGRESS_SHARE) * (1 - fraction)),
            cache,
        )
        if isinstance(chronos_results, Failure):
            remark = f"Auto ran without Chronos-2. {chronos_results.message}"
            return [replace(predictions, remarks=(*predictions.remarks, remark)) for predictions in auto_results]
        records = list(map(_compute_skill_record, tasks, extended_tasks, auto_results, chronos_results, strict=True))
        pooled_record = np.concatenate(records, axis=1)
        return [
            _combine_predictions(*arguments, pooled_record)
            for arguments in zip(tasks, auto_results, chronos_results, records, strict=True)
        ]


def _extend_origins(task: ForecastTask, auto: Predictions) -> IntArray:
    """Return the requested origins, preceded by a few of `auto`'s calibration origins that are a horizon apart."""
    origins, candidates = (
        task.folds.origins.tolist(),
        auto.calibration.origins if auto.calibration else task.folds.origins,
    )
    for _ in range(_CALIBRATION_WINDOW_COUNT if origins else 0):
        origins[:0] = candidates[candidates <= origins[0] - task.folds.steps][-1:].tolist()
    return np.array(origins, dtype=np.int64)


def _compute_skill_record(
    task: ForecastTask, extended_task: ForecastTask, auto: Predictions, chronos: Predictions
) -> FloatArray:
    """Return two rows: the instant at which each origin's errors are known, and Chronos-2's skill, from -1 to 1."""
    series, origins, steps = task.series, extended_task.folds.origins, task.folds.steps
    if not auto.calibration or auto.calibration.medians is None or chronos.medians is None:
        return np.empty((2, 0))
    actuals = np.append(series.values, np.nan).take(origins[:, None] + np.arange(1, steps + 1), mode="clip")
    auto_values = auto.calibration.medians[np.searchsorted(auto.calibration.origins, origins)]
    auto_loss = np.nansum(np.abs(auto_values - actuals), axis=1)
    chronos_loss = np.nansum(np.abs(chronos.medians - actuals), axis=1)
    is_scored = (origins + steps < len(series)) & (auto_loss + chronos_loss > 0)
    # Auto's calibration forecasts depend on the data up to the first requested origin.
    instants = series.instants[np.maximum(origins[is_scored] + steps, task.folds.origins[0])]
    skills = (auto_loss - chronos_loss) / (auto_loss + chronos_loss)
    return np.array([instants, skills[is_scored]], dtype=np.float64)


def _compute_mean_skill(record: FloatArray, instants: IntArray, decay: float) -> FloatArray:
    """Return the decayed mean skill as of each of `instants`, shrunk towards zero in small samples."""
    record_instants, skills = record[:, np.argsort(record[0], kind="stable")]
    sums, counts = lfilter([1], [1, -decay], [np.append(0, skills), np.arange(len(skills) + 1) > 0])
    return np.asarray((sums / (counts + _SHRINKAGE_COUNT))[np.searchsorted(record_instants, instants, side="right")])


def _combine_predictions(
    task: ForecastTask, auto: Predictions, chronos: Predictions, record: FloatArray, pooled_record: FloatArray
) -> Predictions:
    if not len(task.folds) or not chronos.native_intervals or auto.medians is None or chronos.medians is None:
        return auto
    instants, requested_rows = task.series.instants[task.folds.origins], slice(-len(task.folds), None)
    skill = _compute_mean_skill(record, instants, _LOCAL_DECAY) + _compute_mean_skill(pooled_record, instants, 1)
    weights = np.clip(1 / (1 + np.exp(-2 * _INVERSE_TEMPERATURE * skill)), _MIN_WEIGHT, 1 - _MIN_WEIGHT)
    offsets = {level: bounds[:, requested_rows] for level, bounds in chronos.native_intervals.bounds.items()}
    interval_weights = weights
    if (closure := auto.native_intervals) and closure.weights is not None:
        offsets = {
            level: np.where(closure.weights[:, None], closure.bounds[level], offsets[level]) for level in offsets
        }
        interval_weights, weights = np.maximum(weights, closure.weights), weights * (1 - closure.weights)
    return replace(
        auto,
        values=auto.values + weights[:, None] * (chronos.values[requested_rows] - auto.values),
        medians=auto.medians + weights[:, None] * (chronos.medians[requested_rows] - auto.medians),
        form=f"to give Chronos-2 {weights[0]:.0%} of the weight, and for the rest {auto.form}",
        remarks=(*auto.remarks, *chronos.remarks),
        native_intervals=NativeIntervals(offsets, interval_weights, closure.persistence if closure else None),
    )
