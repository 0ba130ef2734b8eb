"""The calibrate stage: prediction intervals for a batch, from its model's residuals at earlier origins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..forecasts.table import ForecastTable
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..models.base import FitProgress, ForecastTask, Predictions
from ..probabilistic.calibration import Calibration, calibrate_intervals, finalize_calibration
from ..probabilistic.quantile_distribution import QuantileDistribution
from ..splitters.calibration_windows import make_calibration_folds
from ..splitters.folds import Folds
from .forecast_batch import Batch
from .predict import build_column, map_with_progress, predict_chunk

type PredictedBatch = tuple[Batch, list[Predictions]]


def calibrate_batches(batches: Sequence[PredictedBatch], progress: FitProgress) -> Iterator[list[Calibration]]:
    """Yield the intervals of each batch, one per task."""
    if len(batches) == 1 or any(len(batch.tasks) > 1 for batch, _ in batches):
        return map(partial(_calibrate_batch, progress=progress), batches)
    return map_with_progress(_calibrate_batch, batches, progress)


def attach_intervals(column: ModelColumn, rows: ForecastIndex, result: Calibration, unbounded: bool) -> ModelColumn:
    distribution = QuantileDistribution(rows, result, is_constrained=not unbounded)
    return replace(column, intervals=replace(result.intervals, distribution=distribution))


def _calibrate_batch(predicted: PredictedBatch, progress: FitProgress = lambda fraction: None) -> list[Calibration]:
    batch, results = predicted
    tables = [_build_table(batch, *pair) for pair in zip(batch.tasks, results, strict=True)]
    native = [predictions.native_intervals for predictions in results]
    calibrated: Sequence[Calibration | None] = [None] * len(results)
    if any(not intervals or intervals.weights is not None for intervals in native):
        windows = (_predict_windows(batch, *pair, progress) for pair in zip(batch.tasks, results, strict=True))
        calibrated = calibrate_intervals(tables, windows, batch.model)
    return [
        finalize_calibration(table, batch.model, empirical, result.native_intervals, batch.unbounded)
        for table, empirical, result in zip(tables, calibrated, results, strict=True)
    ]


def _predict_windows(
    batch: Batch, task: ForecastTask, predictions: Predictions, progress: FitProgress
) -> ForecastTable:
    """Return the model's forecasts from the calibration origins, which lie before and between the task's."""
    series, folds = task
    if predictions.calibration:
        origins, values, medians = predictions.calibration
        folds = Folds(origins, 0 * origins, folds.steps, 0, folds.forecast_end, folds.refits[:1])
        return _build_table(batch, ForecastTask(series, folds), Predictions(values, medians=medians))
    if batch.forecaster.is_global:
        # A global model returns its own calibration forecasts, so this one failed.
        return _build_table(batch, ForecastTask(series, folds.empty), Predictions.failed(folds.empty, ""))
    task = ForecastTask(series, make_calibration_folds(series, batch.layout, batch.season, folds))
    return _build_table(batch, task, predict_chunk([replace(batch, tasks=(task,))], progress)[0][0])


def _build_table(batch: Batch, task: ForecastTask, predictions: Predictions) -> ForecastTable:
    """Bounds are calibrated around the median, whose residuals scale with volatility as the mean's do not."""
    index = ForecastIndex(task.series.history, task.folds, batch.season)
    return ForecastTable.from_series(index, {batch.model: build_column(batch.model, predictions, index, "median")})
