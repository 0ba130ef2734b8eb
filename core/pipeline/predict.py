"""The predict stage: run forecasters, record their failures, and constrain their point forecasts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import batched, groupby, islice

import numpy as np

from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..models import get_inline_title, get_model_title
from ..models.base import CalibrationForecasts, FitProgress, ForecastTask, Point, Predictions
from ..postprocessing.constraints import apply_constraints, constrain_aligned_series
from ..splitters.folds import Folds
from ..utils.cache import Cache
from ..utils.errors import Failure, capture_failure
from ..utils.parallel import map_parallel
from ..utils.types import FloatArray, IntArray
from .forecast_batch import Batch

_DIVERGED = "Its forecast grew without limit. Try a simpler form or a shorter horizon."
_MAX_GROWTH = 1e6
# Large chunks are checked as one array; many chunks balance the workers and keep progress smooth.
_MAX_CHUNK_SIZE, _MIN_CHUNK_COUNT = 64, 32


def predict_batches(batches: Sequence[Batch], progress: FitProgress, cache: Cache) -> Iterator[list[Predictions]]:
    """Yield the predictions of each batch, one per task."""
    is_global = batches[0].forecaster.is_global
    size = max(min(len(batches) // _MIN_CHUNK_COUNT, _MAX_CHUNK_SIZE), batches[0].forecaster.batches_per_call)
    chunks = [
        chunk
        for _, group in groupby(batches, lambda batch: batch.forecaster)
        for chunk in batched(group, 1 if is_global else size, strict=False)
    ]
    if len(chunks) == 1 or any(len(batch.tasks) > 1 for batch in batches):
        # In this process, the forecaster shares the cache and distributes its own work.
        results: Iterator[list[list[Predictions]]] = (predict_chunk(chunk, progress, cache) for chunk in chunks)
    else:
        results = map_with_progress(predict_chunk, chunks, progress)
    for result in results:
        yield from result


def map_with_progress[T, R](function: Callable[[T], R], items: Sequence[T], progress: FitProgress) -> Iterator[R]:
    with closing(map_parallel(function, items)) as results:
        for done_count, result in enumerate(results, 1):
            progress(done_count / len(items))
            yield result


def predict_chunk(
    batches: Sequence[Batch], progress: FitProgress = lambda fraction: None, cache: Cache | None = None
) -> list[list[Predictions]]:
    """Predict batches that share a forecaster, in one call of it."""
    tasks = [task for batch in batches for task in batch.tasks]
    with np.errstate(all="ignore"):
        results = capture_failure(batches[0].forecaster.predict, tasks, progress, cache or Cache())
    if isinstance(results, Failure):
        results = [Predictions.failed(task.folds, results.message) for task in tasks]
    positions_by_folds: dict[Folds, list[int]] = defaultdict(list)
    for position, task in enumerate(tasks):
        positions_by_folds[task.folds].append(position)
    for positions in positions_by_folds.values():
        for aligned in batched(positions, _MAX_CHUNK_SIZE, strict=False):
            checked = _check_aligned([tasks[i] for i in aligned], [results[i] for i in aligned], batches[0].unbounded)
            for position, predictions in zip(aligned, checked, strict=True):
                results[position] = predictions
    remaining = iter(results)
    return [list(islice(remaining, len(batch.tasks))) for batch in batches]


def build_column(model: str, predictions: Predictions, index: ForecastIndex, point: Point = "mean") -> ModelColumn:
    means, medians = index.select_rows(predictions.values), predictions.medians if point == "median" else None
    return ModelColumn(
        means if medians is None else index.select_rows(medians),
        get_model_title(model),
        get_inline_title(model),
        predictions.failures,
        predictions.form,
        predictions.remarks,
        coefficients=predictions.coefficients,
        means=None if medians is None else means,
    )


def _check_aligned(tasks: list[ForecastTask], results: list[Predictions], unbounded: bool) -> Iterator[Predictions]:
    """Blank the failed and diverged folds of series that share their folds, and constrain the rest."""
    values = results[0].values[None] if len(results) == 1 else np.array([result.values for result in results])
    failures = [result.failures for result in results]
    largest = np.abs(values).max(axis=(1, 2), initial=0)
    for index in np.flatnonzero(~(largest <= _MAX_GROWTH)).tolist():
        diverged = _find_diverged_folds(results[index], tasks[index])
        failures[index] = dict.fromkeys(diverged, _DIVERGED) | dict(failures[index])
    for index, failed in enumerate(failures):
        if failed:
            values[index, list(failed)] = np.nan
    notes: list[tuple[str, ...]] = [()] * len(tasks)
    if not unbounded:
        values, notes = constrain_aligned_series(values, [task.series for task in tasks], tasks[0].folds.origins)
    for index, result in enumerate(results):
        if result.medians is not None:
            result = replace(result, medians=result.medians + 0 * values[index])  # NaN for a failed fold
        result = result if unbounded else _constrain_other_forecasts(result, tasks[index])
        yield replace(result, values=values[index], failures=failures[index], remarks=result.remarks + notes[index])


def _constrain_other_forecasts(predictions: Predictions, task: ForecastTask) -> Predictions:
    """Constrain the medians and the calibration forecasts, of a model that makes them."""

    def constrain_values(values: FloatArray, origins: IntArray) -> FloatArray:
        return apply_constraints(values, task.series, origins)[0]

    if predictions.medians is not None:
        predictions = replace(predictions, medians=constrain_values(predictions.medians, task.folds.origins))
    if predictions.calibration:
        origins, values, medians = predictions.calibration
        medians = None if medians is None else constrain_values(medians, origins)
        predictions = replace(
            predictions, calibration=CalibrationForecasts(origins, constrain_values(values, origins), medians)
        )
    return predictions


def _find_diverged_folds(predictions: Predictions, task: ForecastTask) -> list[int]:
    series, folds = task
    in_holdout = folds.origins[:, None] + np.arange(1, folds.steps + 1) < folds.end
    largest = np.maximum.accumulate(np.abs(series.filled))[folds.origins, None]
    limit = _MAX_GROWTH * np.maximum(largest, 1)
    diverged = in_holdout & ~(np.abs(predictions.values) <= limit)
    return list(np.flatnonzero(diverged.any(axis=1)).tolist())
