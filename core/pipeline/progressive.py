"""Results in an order that puts something on screen early."""

from collections.abc import Iterator

from ..forecasts.table import ForecastTable
from ..model_selection.selection import AUTO
from ..splitters.folds import Split
from .study import Study
from .table_builder import TableBuilder


def get_comparison_split(study: Study) -> Split:
    """Models are compared on the training folds, but external forecasts may exist only for the test part."""
    return "test" if study.config.external_models else "training"


def compare_models(study: Study, *models: str) -> ForecastTable:
    """Return `models` (by default all listed) and the baseline on the comparison split."""
    models = models or tuple(study.config.models)
    with_table = study.series.external_forecasts and not set(models).isdisjoint(study.config.external_models)
    return study.predict(get_comparison_split(study), [*models, study.baseline], models if with_table else ())


def iter_comparisons(study: Study) -> Iterator[ForecastTable]:
    """Yield the comparison of the cached models, then again as each other model finishes. The last is complete."""
    models = study.config.models
    pending = _list_uncached(study, get_comparison_split(study), models)
    for done_count in range(len(pending) + 1):
        if finished := [model for model in models if model not in pending[done_count:]]:
            table = compare_models(study, *finished)
            if table.scored_mask.any() or done_count == len(pending):
                yield table.require()


def get_provisional_model(study: Study) -> str:
    """Return `study.chosen`, or `auto` while cross-validation is still to run, as that nearly always selects it."""
    is_pending = AUTO in study.recipe.models and _list_uncached(study, "training", study.config.fitted_models)
    return study.recipe.get_pinned_model(study.series) or (AUTO if is_pending else study.chosen)


def _list_uncached(study: Study, split: Split, models: list[str]) -> list[str]:
    builder = TableBuilder(study.panel_config, split, study.cache, lambda model, fraction: None)
    return [model for model in models if not builder.is_cached(model, study.index)]
