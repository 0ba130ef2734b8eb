"""A recipe resolved against a whole panel: the settings that its series share, and each series' configuration."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from ..data.activity import has_ended
from ..data.ignored_periods import mask_ignored_periods
from ..data.panel import Panel
from ..data.series import Series
from ..splitters.cutoff import count_training_values
from ..utils.errors import Refusal
from .recipe import Recipe
from .resolved import ResolvedConfig
from .version_1_defaults import apply_version_1_defaults

_BYTES_PER_CONFIG = 4_000


def resolve_config(series: Series, recipe: Recipe, panel_end: int | None = None) -> ResolvedConfig:
    return ResolvedConfig(series, apply_version_1_defaults(recipe, series), panel_end)


class PanelConfig:
    """Each series is resolved on first access, so viewing one series of a large panel does not resolve the rest."""

    def __init__(self, panel: Panel, recipe: Recipe) -> None:
        self.panel, self._panel_ends = panel, _find_panel_ends(panel, recipe)
        self.recipe = self._pin_shared_settings(recipe)
        self._configs: dict[int, ResolvedConfig] = {}
        # Ignored periods give each configuration its own copy of the series.
        self.nbytes = _BYTES_PER_CONFIG * len(panel) + (3 * panel.values.nbytes if recipe.ignore else 0)

    def get_config(self, index: int) -> ResolvedConfig:
        if index not in self._configs:
            series = self.panel[index]
            self._configs[index] = resolve_config(series, self.recipe, self._get_panel_end(series))
        return self._configs[index]

    def get_validation_config(self, index: int) -> ResolvedConfig:
        """Return the configuration whose folds rank the models: the default folds, if the recipe leaves none."""
        config = self.get_config(index)
        if config.fold_count:
            return config
        series = config.series
        test_size = len(series.observed) - count_training_values(series, max(config.folds_end, 0))
        defaults = dict.fromkeys(("horizon", "stride", "folds", "fold_stride"))
        return resolve_config(self.panel[index], self.recipe.with_settings(test=test_size, gap=0, **defaults))

    def _get_panel_end(self, series: Series) -> int | None:
        return self._panel_ends.get(series.calendar.step_kind) if self._panel_ends else None

    def _pin_shared_settings(self, recipe: Recipe) -> Recipe:
        """Take from the longest series one horizon, so scores compare, and for `sum_series` one cutoff."""
        if len(self.panel) == 1:
            return recipe
        longest = self.panel.longest
        # If even the longest series cannot be split, each series reports that for itself.
        if not recipe.horizon:
            with suppress(Refusal):
                recipe = recipe.with_settings(horizon=resolve_config(longest, recipe.with_settings(test="1")).horizon)
        if recipe.sum_series:
            active = (item for item in self.panel if not has_ended(item, self._get_panel_end(item) or item.last_step))
            longest = max(active, key=lambda series: (len(series), series.last_step, series.key), default=longest)
            with suppress(Refusal):
                config = resolve_config(longest, recipe)
                time = config.series.format_iso(np.array([config.cutoff]))[0][:19]
                recipe = recipe.with_settings(test=f"after {time}")
        return recipe


def _find_panel_ends(panel: Panel, recipe: Recipe) -> dict[Hashable, int]:
    """Return, for each frequency, the step number of the last value that is not ignored."""
    ends: dict[Hashable, int] = {}
    for series in panel if len(panel) > 1 else ():
        if series.has_regular_steps:
            with suppress(Refusal):
                end, kind = mask_ignored_periods(series, recipe.ignore).last_step, series.calendar.step_kind
                ends[kind] = max(ends.get(kind, end), end)
    return ends
