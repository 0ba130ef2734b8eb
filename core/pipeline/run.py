"""The one route from a panel and a recipe to forecasts: resolve, split, select, predict, constrain and calibrate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..config.defaults import get_baseline_candidates
from ..config.future_exog import require_future_exog
from ..config.panel_config import PanelConfig
from ..config.recipe import Recipe
from ..data.external_forecasts import is_external_table
from ..data.panel import Panel
from ..forecasts.table import ForecastTable
from ..forecasts.table_components import ForecastIndex
from ..model_selection.selection import DEFAULT_BASELINE, select_baseline, select_model, select_without_validation
from ..models import uses_future_exog
from ..models.base import Predictions
from ..utils.cache import Cache
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal, catch_refusal
from .predict import build_column
from .result import ForecastResult, Role, SeriesResult
from .table_builder import ProgressCallback, Splitter, TableBuilder


def run_pipeline(
    panel: Panel,
    recipe: Recipe,
    *,
    splits: Sequence[Splitter] = ("test", "future"),
    models: Sequence[str] = tuple(Role),
    intervals: Sequence[str] = (Role.SELECTED, Role.EXTERNAL),
    indices: Iterable[int] | None = None,
    cache: Cache | None = None,
    progress: ProgressCallback | None = None,
) -> ForecastResult:
    """Forecast `splits` with `models`, and calibrate those in `intervals`. Both take model names and `Role`s.

    The keywords choose what is computed, and never change a number: with `indices`, a global model still learns from
    the whole panel, so the result is a view of the full one.
    """
    cache, progress = cache or Cache(), progress or (lambda model, fraction: None)
    configs = resolve_panel(panel, recipe, cache)
    indices = range(len(panel)) if indices is None else indices
    series, excluded = _partition(lambda index: SeriesResult(configs.get_config(index)), indices)
    if Role.BASELINE in models or Role.SELECTED in models:
        validation = TableBuilder(configs, "training", cache, progress)
        _, unsplittable = _partition(validation.get_task, series)
        if len(panel) == 1:
            # Folds that were asked for and do not fit are an error, but a history too short to test is not.
            excluded |= {index: refusal for index, refusal in unsplittable.items() if series[index].config.has_cutoff}
        splittable = {index: result for index, result in series.items() if index not in unsplittable}
        selected = _select_models(validation, splittable, Role.SELECTED in models)
        series = {
            index: selected.get(index) or _select_unvalidated(result)
            for index, result in series.items()
            if index not in excluded
        }
    tables = {
        split: _forecast_split(TableBuilder(configs, split, cache, progress), split, series, models, intervals)
        for split in splits
    }
    series = {
        index: replace(result, tables={split: tables[split][index] for split in splits})
        for index, result in series.items()
    }
    return ForecastResult(panel, configs.recipe, series, excluded)


def resolve_panel(panel: Panel, recipe: Recipe, cache: Cache) -> PanelConfig:
    return cache.get(("config", panel.digest, recipe), lambda: PanelConfig(panel, recipe))


def _partition[T](function: Callable[[int], T], indices: Iterable[int]) -> tuple[dict[int, T], dict[int, Refusal]]:
    """Apply `function` to each series index, and separate the refusals, so that one series never stops the rest."""
    results, refusals = dict[int, T](), dict[int, Refusal]()
    for index in indices:
        check_cancelled()
        if isinstance(result := catch_refusal(function, index), Refusal):
            refusals[index] = result
        else:
            results[index] = result
    return results, refusals


def _select_models(builder: TableBuilder, series: dict[int, SeriesResult], with_model: bool) -> dict[int, SeriesResult]:
    """Select each series' baseline and, if `with_model`, the model to forecast with."""
    candidates = {}
    for index in series:
        config, task = builder.get_task(index)
        training_size = int(task.folds.origins[0]) + 1 if len(task.folds) else 0
        candidates[index] = get_baseline_candidates(config.series, config.season, training_size)
    tables = builder.build_tables({index: names for index, names in candidates.items() if len(names) > 1}, {})
    baselines = dict.fromkeys(series, DEFAULT_BASELINE)
    baselines |= {index: select_baseline(table, series[index].config.score) for index, table in tables.items()}
    if with_model:
        names = {index: _deduplicate([*series[index].config.fitted_models, baselines[index]]) for index in series}
        tables = builder.build_tables(names, {})
    selected = {}
    for index, result in series.items():
        check_cancelled()
        config, recipe = result.config, result.config.recipe
        if with_model:
            pinned = recipe.get_pinned_model(config.series)
            selection = select_model(tables[index], baselines[index], config.score, pinned)
            result = replace(result, selection=selection, validation=tables[index])
        selected[index] = replace(result, baseline=baselines[index] if config.fold_count else DEFAULT_BASELINE)
    return selected


def _select_unvalidated(result: SeriesResult) -> SeriesResult:
    recipe, series = result.config.recipe, result.config.series
    selection = select_without_validation(recipe.models, recipe.get_pinned_model(series))
    return replace(result, baseline=DEFAULT_BASELINE, selection=selection)


def _forecast_split(
    builder: TableBuilder,
    split: Splitter,
    series: dict[int, SeriesResult],
    models: Sequence[str],
    intervals: Sequence[str],
) -> dict[int, ForecastTable | Refusal]:
    def list_models(index: int) -> list[str]:
        names = _expand_roles(models, series[index])
        if split == "training":
            # An external table has forecasts only at its own origins, which are the test split's.
            names = [name for name in names if not is_external_table(name)]
        config, task = builder.get_task(index)
        if split == "future" and config.features.known and any(map(uses_future_exog, names)):
            require_future_exog(task.series, config.features.known, task.folds.steps)
        return names

    names, refusals = _partition(list_models, series)
    empty = {
        index: _build_empty_table(series[index], names[index])
        for index in names
        if split == "training" and not series[index].config.fold_count
    }
    names = {index: names[index] for index in names if index not in empty}
    calibrated = {index: _expand_roles(intervals, series[index]) for index in names if intervals}
    return {**builder.build_tables(names, calibrated), **empty, **refusals}


def _build_empty_table(result: SeriesResult, models: Sequence[str]) -> ForecastTable:
    """For a recipe that leaves no training fold. The default folds that select its model are not reported."""
    config, folds = result.config, result.config.training_folds
    index = ForecastIndex(config.series.history, folds, config.season)
    return ForecastTable.from_series(
        index, {name: build_column(name, Predictions.failed(folds, ""), index) for name in models}
    )


def _expand_roles(names: Sequence[str], result: SeriesResult) -> list[str]:
    roles: dict[str, Sequence[str]] = {
        Role.LISTED: result.config.models,
        Role.EXTERNAL: result.config.external_models,
        Role.SELECTED: [result.selection.chosen],
        Role.BASELINE: [result.baseline],
    }
    return _deduplicate(model for name in names for model in roles.get(name, [name]))


def _deduplicate(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
