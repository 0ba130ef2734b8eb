"""`auto` on a whole panel: train the global learners, forecast each series with every member, and combine."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...data.seasonal_cycles import get_seasonal_cycles
from ...data.series import Series
from ...features.exog import get_exog_column
from ...utils.cache import Cache
from ...utils.cancellation import check_cancelled
from ...utils.errors import Failure, catch_refusal
from ..base import CalibrationForecasts, FitProgress, Forecaster, ForecastTask, Predictions
from .blocks import SeriesBlock, group_into_blocks
from .closures import apply_closures
from .combination import combine_forecasts, compute_weights, describe_weights
from .config import AutoConfig
from .error_record import PooledLogWeights, RecordSettings
from .member_forecasts import BlockForecasts, BlockJob, FittedEnsemble, forecast_blocks
from .members import EnsembleMembers
from .preprocessor import PreprocessorSettings
from .progress import scale_progress
from .timeline import build_timeline
from .training import train_learners
from .zero_mixture import MaskedTask

_FEWER_REFITS_REMARK = "To stay quick, auto is refitted less often than asked. It still sees every fresh value."


@dataclass(frozen=True)
class Auto(Forecaster):
    season: int
    known: tuple[str, ...]
    holidays: str | None
    window: int | None
    config: AutoConfig = field(default_factory=AutoConfig)

    def predict(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        """Return results that depend on neither the order of `tasks` nor the number of workers."""
        groups, predictions = defaultdict(list), dict[int, Predictions]()
        for index in sorted(range(len(tasks)), key=lambda index: _get_sort_key(tasks[index])):
            series, folds = tasks[index]
            if refusal := catch_refusal(self._require_known_columns, series):
                predictions[index] = Predictions.failed(folds, str(refusal))
                continue
            calendar = series.calendar
            groups[calendar.unit, calendar.every, calendar.weekdays].append(index)
        for indices in groups.values():
            start, end = len(predictions) / len(tasks), (len(predictions) + len(indices)) / len(tasks)
            group = [tasks[index] for index in indices]
            with np.errstate(all="ignore"):
                results = self._predict_group(group, scale_progress(progress, start, end), cache)
            predictions |= zip(indices, results, strict=True)
        return [predictions[index] for index in range(len(tasks))]

    def _require_known_columns(self, series: Series) -> None:
        for name in self.known:
            get_exog_column(series, name)

    def _predict_group(self, tasks: Sequence[ForecastTask], progress: FitProgress, cache: Cache) -> list[Predictions]:
        """Forecast series of one frequency, given in canonical order."""
        predictions = [Predictions(np.empty((0, task.folds.steps))) for task in tasks]
        if not (series_count := sum(len(task.folds) > 0 for task in tasks)):
            return predictions
        progress(0)
        timeline = build_timeline([task.series for task in tasks], self.window, self.config.refit_growth)
        groups = list(group_into_blocks(tasks, timeline, self.season))
        blocks = [SeriesBlock([tasks[index] for index in group], timeline, self.season) for group in groups]
        cycles = tuple(get_seasonal_cycles(tasks[0].series.calendar, self.season))
        settings = PreprocessorSettings(cycles, self.known, self.holidays, self.window, self.config)
        # Training takes most of the time for one series, and little of it for thousands.
        training_share = 0.8 / math.cbrt(series_count)
        learners, preprocessors = train_learners(blocks, settings, scale_progress(progress, 0, training_share), cache)

        indices = [index for index, block in enumerate(blocks) if len(block.folds)]
        jobs = [BlockJob(blocks[index], preprocessors.pop(index, {})) for index in indices]
        members = EnsembleMembers.from_cycles(cycles, self.config)
        record_settings = RecordSettings.from_blocks([job.block for job in jobs], self.config)
        ensemble = FittedEnsemble(members, learners, settings, record_settings)
        results, pooled = forecast_blocks(ensemble, jobs, scale_progress(progress, training_share, 1))
        for index in reversed(indices):
            progress(1)
            block_predictions = self._make_predictions(blocks[index], results.pop(), pooled, members)
            for task_index, task_predictions in zip(groups[index], block_predictions, strict=True):
                predictions[task_index] = task_predictions
        return predictions

    def _make_predictions(
        self, block: SeriesBlock, result: BlockForecasts | Failure, pooled: PooledLogWeights, members: EnsembleMembers
    ) -> Iterator[Predictions]:
        if isinstance(result, Failure):
            yield from (Predictions.failed(folds, result.message) for _, folds in block.tasks)
            return
        origins, first_rows, rows, _, fit_indices = block.schedule
        pooled_weights = pooled.select_times(block.timeline.floor(block.longest.instants[block.folds.origins]))
        weights = compute_weights(result.requested, pooled_weights, members, self.config)
        values = result.calibration_values
        values[:, :, rows] = combine_forecasts(result.requested.values, weights, self.config.trim_fraction)
        regressor_names = [f"holidays ({self.holidays})"] * bool(self.holidays) + [f"“{name}”" for name in self.known]
        remarks = (_FEWER_REFITS_REMARK,) * (len(np.unique(fit_indices[rows])) < len(block.folds.refits))
        for row, (task, start, first) in enumerate(zip(block.tasks, block.starts, first_rows, strict=True)):
            medians, means = values[:, row]
            predictions = Predictions(
                means[rows],
                form=describe_weights(weights[1, :, row, 0], members, regressor_names),
                remarks=remarks,
                calibration=CalibrationForecasts(origins[first:] - start, means[first:], medians[first:]),
                medians=medians[rows],
            )
            masked = MaskedTask(*task, block.values[row, start:], self.season)
            yield apply_closures(predictions, masked, result.is_closure_explained[row])


def _get_sort_key(task: ForecastTask) -> tuple[str, ...]:
    check_cancelled()
    return task.series.key, task.series.digest, task.folds.digest
