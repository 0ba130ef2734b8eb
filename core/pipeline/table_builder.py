"""Build the forecast tables of one split: group series into batches, and run or look up each batch."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..config.panel_config import PanelConfig
from ..config.resolved import ResolvedConfig
from ..data.external_forecasts import is_external
from ..forecasts.table import ForecastTable
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..models import is_global_model
from ..models.base import FitProgress, Forecaster, ForecastTask, Predictions
from ..splitters.folds import Folds, Split
from ..utils.cache import Cache
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from .calibrate import attach_intervals, calibrate_batches
from .external import join_external
from .forecast_batch import Batch
from .predict import build_column, predict_batches
from .reconcile import reconcile_batch

type Splitter = Split | Callable[[ResolvedConfig], Folds]  # a named split, or a function that places custom folds
type ProgressCallback = Callable[[str, float], None]  # receives a model's name and the fraction of it that is done
type ModelsBySeries = Mapping[int, Sequence[str]]


class ConfiguredTask(NamedTuple):
    config: ResolvedConfig
    task: ForecastTask


class TableBuilder:
    def __init__(self, configs: PanelConfig, split: Splitter, cache: Cache, progress: ProgressCallback) -> None:
        self._configs, self._split, self._cache, self._progress = configs, split, cache, progress
        self._tasks: dict[int, ConfiguredTask] = {}
        self._folds: dict[Hashable, Folds] = {}

    def get_task(self, index: int) -> ConfiguredTask:
        """Raise `Refusal` if the split does not fit series `index`."""
        if index not in self._tasks:
            split, configs = self._split, self._configs
            config = configs.get_validation_config(index) if split == "training" else configs.get_config(index)
            folds = split(config) if callable(split) else self._get_shared_folds(config, split)
            series = config.scenario_series if split == "future" else config.series
            self._tasks[index] = ConfiguredTask(config, ForecastTask(series, folds))
        return self._tasks[index]

    def build_tables(self, models: ModelsBySeries, intervals: ModelsBySeries) -> dict[int, ForecastTable]:
        """Return a table for each series in `models`, with intervals for the models that `intervals` names."""
        rows, indices_by_model, templates = {}, defaultdict(list), dict[Hashable, ForecastIndex]()
        for index, names in models.items():
            config, task = self.get_task(index)
            history, key = config.series.history, (task.folds, config.alignment)
            if key in templates:
                rows[index] = templates[key].with_history(history)
            else:
                rows[index] = templates[key] = ForecastIndex(history, task.folds, config.season)
            for name in names:
                indices_by_model[name].append(index)
        columns = {
            name: self._build_columns(
                name, {index: rows[index] for index in indices}, {i for i in indices if name in intervals.get(i, ())}
            )
            for name, indices in indices_by_model.items()
        }
        return {
            index: ForecastTable.from_series(rows[index], {name: columns[name][index] for name in names})
            for index, names in models.items()
        }

    def is_cached(self, model: str, index: int) -> bool:
        return is_external(model) or all(
            batch.prediction_key in self._cache for batch in self._get_batches(model, [index])
        )

    def _get_shared_folds(self, config: ResolvedConfig, split: Split) -> Folds:
        """Aligned series share one `Folds` object, which lets later stages process them as one array."""
        if config.alignment not in self._folds:
            self._folds[config.alignment] = config.get_folds(split)
        return self._folds[config.alignment]

    def _build_columns(
        self, model: str, rows: dict[int, ForecastIndex], calibrated: set[int]
    ) -> dict[int, ModelColumn]:
        if is_external(model):
            return {i: join_external(model, self.get_task(i).task.series, rows[i], i in calibrated) for i in rows}
        progress, batches, recipe = partial(self._progress, model), self._get_batches(model, rows), self._configs.recipe
        results = self._predict(batches, progress)
        results = [self._reconcile(*pair, progress) for pair in zip(batches, results, strict=True)]
        columns = {
            index: build_column(model, predictions, rows[index], recipe.point)
            for batch, result in zip(batches, results, strict=True)
            for index, predictions in zip(batch.indices, result, strict=True)
            if index in rows
        }
        calibrated = {index for index in calibrated if len(rows[index].folds)}
        predicted = [pair for pair in zip(batches, results, strict=True) if not calibrated.isdisjoint(pair[0].indices)]
        intervals = self._cache.get_many(
            [batch.interval_key for batch, _ in predicted],
            lambda missing: calibrate_batches([predicted[position] for position in missing], progress),
        )
        for (batch, _), result in zip(predicted, intervals, strict=True):
            for index, calibration in zip(batch.indices, result, strict=True):
                if index in calibrated:
                    columns[index] = attach_intervals(columns[index], rows[index], calibration, batch.unbounded)
        return columns

    def _predict(self, batches: Sequence[Batch], progress: FitProgress) -> list[list[Predictions]]:
        return self._cache.get_many(
            [batch.prediction_key for batch in batches],
            lambda missing: predict_batches([batches[position] for position in missing], progress, self._cache),
        )

    def _reconcile(self, batch: Batch, results: list[Predictions], progress: FitProgress) -> list[Predictions]:
        if len(batch.tasks) == 1:
            return results
        return self._cache.get(
            ("reconciled", batch.prediction_key, self._configs.panel.digest),
            lambda: reconcile_batch(
                batch,
                results,
                [self.get_task(index).config for index in batch.indices],
                self._configs.panel.hierarchy,
                lambda other: self._predict([other], progress)[0],
            ),
        )

    def _get_batches(self, model: str, indices: Iterable[int]) -> list[Batch]:
        """Return the batches that forecast these series, ordered by key so that the file's row order has no effect."""
        panel, recipe, requested = self._configs.panel, self._configs.recipe, set(indices)
        if len(panel) == 1 or recipe.no_pooling or not is_global_model(model):
            # Series with the same folds are adjacent, so that they fall in the same chunk.
            ordered = sorted(panel.sort_by_key(requested), key=lambda index: self.get_task(index).task.folds.digest)
            return [self._make_batch(model, [index]) for index in ordered]
        # The forecaster is in the key because a pretrained member changes when its weights are downloaded.
        key = "batches", panel.digest, recipe, self._split, self.get_task(min(requested)).config.build_forecaster(model)
        batches = self._cache.get((*key, model), partial(self._make_global_batches, model))
        return [batch for batch in batches if not requested.isdisjoint(batch.indices)]

    def _make_global_batches(self, model: str) -> list[Batch]:
        groups: dict[Forecaster, list[int]] = defaultdict(list)
        for index in self._configs.panel.sort_by_key(range(len(self._configs.panel))):
            check_cancelled()
            # A series that cannot be split is left out here, and reports its own refusal when it is requested.
            with suppress(Refusal):
                groups[self.get_task(index).config.build_forecaster(model)].append(index)
        return [self._make_batch(model, indices) for indices in groups.values()]

    def _make_batch(self, model: str, indices: Sequence[int]) -> Batch:
        config, tasks = self.get_task(indices[0]).config, tuple(self.get_task(index).task for index in indices)
        forecaster = config.build_forecaster(model)
        return Batch(model, forecaster, tasks, tuple(indices), config.layout, config.season, config.recipe.unbounded)
