"""The part of the migration from version 1 that needs the data: that version's rules for unset settings."""

from ..data.series import Series
from .defaults import get_default_horizon
from .recipe import Recipe
from .resolved import ResolvedConfig

_MIN_HORIZONS_PER_SERIES = 10


def apply_version_1_defaults(recipe: Recipe, series: Series) -> Recipe:
    """Return `recipe` with explicit values wherever version 1 resolved a setting differently."""
    if recipe.defaults != 1:
        return recipe
    if not (recipe.horizon or series.external_forecasts):
        horizon = min(get_default_horizon(series), max(len(series) // _MIN_HORIZONS_PER_SERIES, 1))
        recipe = recipe.with_settings(horizon=horizon)
    # Its default folds never overlapped.
    recipe = recipe.with_settings(fold_stride=recipe.fold_stride or ResolvedConfig(series, recipe).stride)
    config = ResolvedConfig(series, recipe)
    fold_count, layout = config.fold_count, config.fold_layout
    # It counted folds back from the cutoff, ignoring the gap, so its earliest folds may not fit.
    if fold_count <= layout.count_max_folds(config.cutoff):
        fold_count = min(fold_count, layout.count_max_folds(config.folds_end))
    # It used known columns only when they were named.
    return recipe.with_settings(folds=fold_count, features=recipe.features or config.features.with_settings(known=()))
