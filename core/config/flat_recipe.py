"""A recipe as flat name-value settings, the form that it takes on a command line and in a link."""

from collections.abc import Mapping
from typing import Any, get_origin

from pydantic.fields import FieldInfo

from ..features.spec import Features
from ..io import Reading
from ..utils.errors import Refusal
from .recipe import Recipe, parse_recipe

_GROUPS: dict[str, Mapping[str, FieldInfo]] = {"reading": Reading.model_fields, "features": Features.model_fields}
READING_SETTINGS, FEATURE_SETTINGS = _GROUPS.values()
GENERAL_SETTINGS = {
    name: field for name, field in Recipe.model_fields.items() if name not in (*_GROUPS, "version", "defaults")
}
SETTINGS = {**READING_SETTINGS, **GENERAL_SETTINGS, **FEATURE_SETTINGS}


def is_list_setting(name: str) -> bool:
    return get_origin(SETTINGS[name].annotation) is tuple


def flatten_recipe(recipe: Recipe) -> dict[str, Any]:
    fields = recipe.model_dump(mode="json")
    return {**fields["reading"], **{name: fields[name] for name in GENERAL_SETTINGS}, **(fields["features"] or {})}


def nest_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a recipe. Once any feature setting is given, only the features named are used."""
    if unknown := [name for name in settings if name not in SETTINGS]:
        raise Refusal(f"There is no setting '{unknown[0][:40]}'.")
    reading, general, features = (
        {name: value for name, value in settings.items() if name in group}
        for group in (READING_SETTINGS, GENERAL_SETTINGS, FEATURE_SETTINGS)
    )
    return general | {"reading": reading} | ({"features": features} if features else {})


def apply_settings(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    fields, changes = recipe.model_dump(), nest_settings(settings)
    return parse_recipe(fields | changes | {"reading": fields["reading"] | changes["reading"]})
