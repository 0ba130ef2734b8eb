"""Convert between a recipe that leaves settings to their defaults and one that states them, for storage."""

from contextlib import suppress

from ..data.panel import Panel
from ..models import is_pretrained
from ..models.pretrained.weights import find_weights
from ..utils.errors import Refusal
from .panel_config import PanelConfig
from .recipe import DEFAULTS_VERSION, Recipe


def pin_defaults(recipe: Recipe, panel: Panel, index: int = 0) -> Recipe:
    """Return `recipe` with its defaults stated, so that it keeps its meaning if the defaults change.

    Among several series only the shared horizon is stated: the other defaults differ by series.
    """
    config = PanelConfig(panel, recipe).get_config(index)
    settings: dict[str, object] = {"horizon": recipe.horizon or config.horizon}
    if len(panel) == 1:
        settings = config.resolved_defaults | {"defaults": DEFAULTS_VERSION}
    weights = find_weights(recipe.revision) if any(map(is_pretrained, recipe.referenced_models)) else None
    return recipe.model_copy(update=settings | {"revision": recipe.revision or (weights and weights.revision)})


def unpin_defaults(recipe: Recipe, panel: Panel, index: int = 0) -> Recipe:
    """Return the same analysis with each setting that equals its default unset, so that it follows later changes."""

    def resolve_defaults(recipe: Recipe) -> dict[str, object]:
        return PanelConfig(panel, recipe).get_config(index).resolved_defaults

    expected, recipe = resolve_defaults(recipe), pin_defaults(recipe, panel, index)
    for setting in expected:
        with suppress(Refusal):
            if resolve_defaults(unpinned := recipe.with_settings(**{setting: None})) == expected:
                recipe = unpinned
    return recipe
