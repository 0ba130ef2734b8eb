"""An adapter that gives seasonal models a regular local-time grid, despite DST changes and irregular closed days."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..data.calendars import HOUR, MINUTE, to_ticks, to_times
from ..utils.cache import Cache
from ..utils.types import FloatArray, IntArray
from .base import CalibrationForecasts, FitProgress, Forecaster, ForecastTask, Predictions


@dataclass(frozen=True)
class LocalTimeAdapter(Forecaster):
    forecaster: Forecaster

    @property
    def is_global(self) -> bool:
        return self.forecaster.is_global

    @property
    def batches_per_call(self) -> int:
        return self.forecaster.batches_per_call

    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        position_maps = [_compute_grid_positions(task) for task in tasks]
        grid_tasks = [
            task if grid_positions is None else _map_task_to_grid(task, grid_positions)
            for task, grid_positions in zip(tasks, position_maps, strict=True)
        ]
        results = self.forecaster.predict(grid_tasks, progress, cache)
        return [
            predictions if grid_positions is None else _map_predictions_from_grid(predictions, task, grid_positions)
            for predictions, task, grid_positions in zip(results, tasks, position_maps, strict=True)
        ]


def _compute_grid_positions(task: ForecastTask) -> IntArray | None:
    """Map each position, up to the last target, to its index on the regular grid. Return None for the identity."""
    (series, folds), calendar = task, task.series.calendar
    if not len(folds) or not (calendar.is_subdaily or calendar.unit == "day"):
        return None
    if (offsets := series.timeline.utc_offsets) is None and not calendar.weekdays:
        return None
    grid_positions = np.arange(len(series))
    if calendar.is_continuous and offsets is not None:
        shifts, remainders = np.divmod((offsets - offsets[0]) * MINUTE, calendar.ticks)
        if remainders.any() or ((grid_positions := grid_positions + shifts) < 0).any():
            return None
    elif calendar.weekdays:
        grid_positions = np.maximum(grid_positions - np.cumsum(series.closed_day_mask), 0)
    if (future_length := max(len(series.exog), folds.forecast_end) - len(series)) > 0:
        grid_positions = np.append(
            grid_positions, grid_positions[-1] + series.timeline.get_future_times(future_length).steps
        )
    return grid_positions if (np.diff(grid_positions) != 1).any() else None


def _map_task_to_grid(task: ForecastTask, grid_positions: IntArray) -> ForecastTask:
    """Reindex `task` to the grid. A skipped step is missing, and a repeated step keeps its first value."""
    (series, folds), max_positions = task, np.maximum.accumulate(grid_positions)
    source_positions = np.searchsorted(max_positions, np.arange(max_positions[-1] + 1))
    is_present = grid_positions[source_positions] == np.arange(len(source_positions))
    grid_length = max_positions[len(series) - 1] + 1
    calendar = series.calendar
    times = series.times[source_positions[:grid_length]]
    if calendar.is_continuous:
        times = to_times(to_ticks(times[:1]) + np.arange(grid_length) * calendar.ticks)
    grid_series = replace(
        series,
        values=np.where(is_present[:grid_length], series.values[source_positions[:grid_length]], np.nan),
        times=times,
        exog=series.exog.reindex(source_positions).reset_index(drop=True),
        offsets=None if series.offsets is None else series.offsets[source_positions[:grid_length]],
        uses_regular_calendar=True,
    )
    # Extend the horizon to cover a holdout that includes a DST change or holidays.
    extra_steps = HOUR // calendar.ticks if calendar.is_continuous else int((np.diff(grid_positions) - 1).clip(0).sum())
    horizon = folds.horizon + extra_steps
    end = int(max_positions[folds.origins[-1]]) + folds.gap + horizon + 1
    origins, starts = max_positions[folds.origins], max_positions[folds.starts]
    return ForecastTask(grid_series, replace(folds, origins=origins, starts=starts, horizon=horizon, end=end))


def _map_predictions_from_grid(predictions: Predictions, task: ForecastTask, grid_positions: IntArray) -> Predictions:
    max_positions = np.maximum.accumulate(grid_positions)

    def select_original_steps(values: FloatArray, origins: IntArray) -> FloatArray:
        grid_steps = (
            grid_positions[origins[:, None] + np.arange(1, task.folds.steps + 1)] - max_positions[origins, None]
        )
        return np.take_along_axis(values, np.clip(grid_steps - 1, 0, values.shape[1] - 1), axis=1)

    calibration = None
    if predictions.calibration:
        origins, rows = np.unique(np.searchsorted(max_positions, predictions.calibration.origins), return_index=True)
        _, values, medians = predictions.calibration
        medians = None if medians is None else select_original_steps(medians[rows], origins)
        calibration = CalibrationForecasts(origins, select_original_steps(values[rows], origins), medians)
    origins, intervals = task.folds.origins, predictions.native_intervals
    if intervals:
        intervals = intervals._replace(
            bounds={
                level: np.array([select_original_steps(bound, origins) for bound in bounds])
                for level, bounds in intervals.bounds.items()
            }
        )
    return replace(
        predictions,
        values=select_original_steps(predictions.values, origins),
        medians=None if predictions.medians is None else select_original_steps(predictions.medians, origins),
        calibration=calibration,
        native_intervals=intervals,
    )
