"""The summary of a whole panel, cached so that redrawing its page does not go through every series again."""

from functools import partial

from ..config.recipe import Recipe
from ..io import LoadedPanel
from ..models import is_pretrained
from ..models.pretrained.weights import find_weights
from ..pipeline.run import run_pipeline
from ..pipeline.table_builder import ProgressCallback
from ..reporting.panel_summary import PanelSummary
from ..utils.cache import Cache


def get_panel_summary(
    loaded: LoadedPanel,
    recipe: Recipe,
    focus: str | None,
    cache: Cache,
    progress: ProgressCallback | None = None,
    aligned: bool = False,
) -> PanelSummary:
    """`aligned` adds the run that the total's backtest can need, so that a page can show the forecast first."""
    # Totals are aggregated from finished forecasts, so changing how reruns no model.
    forecast_recipe = recipe.with_settings(sum_over=None, average=None)
    weights = any(map(is_pretrained, recipe.referenced_models)) and find_weights(recipe.revision)

    def summarize() -> PanelSummary:
        result = run_pipeline(loaded.panel, forecast_recipe, cache=cache, progress=progress)
        return PanelSummary.from_result(result, loaded)

    key = "summary", loaded.panel.digest, forecast_recipe, weights
    summary = cache.get(key, summarize)
    if needs_alignment := aligned and not summary.has_aligned_folds:
        summary = cache.get((*key, "aligned"), partial(summary.with_aligned_backtest, cache, progress))
    aggregation = needs_alignment, recipe.sum_over, recipe.average, focus
    return cache.get((*key, aggregation), partial(summary.with_aggregation, recipe, focus))
