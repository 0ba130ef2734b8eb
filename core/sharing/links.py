"""Encoding of a `Recipe` as URL query parameters."""

import json
from collections.abc import Mapping
from typing import Any

from ..config.flat_recipe import READING_SETTINGS, SETTINGS, flatten_recipe, is_list_setting, nest_settings
from ..config.migrations import VERSION
from ..config.recipe import Recipe, parse_recipe
from ..config.view import ViewState
from ..utils.errors import Refusal

_MAX_QUERY_LENGTH = 32_000
_PAGE_PARAMETERS = ("v", "sample", "file", "snapshot", "lesson", "present", *ViewState.model_fields)


def to_query(recipe: Recipe) -> dict[str, str]:
    """Encode every setting that has a value. The version is last, so that a truncated link can be detected."""
    query = {}
    for name, value in flatten_recipe(recipe).items():
        is_unset = value is None or (value is False and name != "average") or value == []
        is_default = name in READING_SETTINGS and getattr(recipe.reading, name) == READING_SETTINGS[name].default
        # An empty `lags` is kept to distinguish "no features" from "the default features".
        if not (is_unset or is_default) or name == "lags":
            query[name] = _encode_list(value) if isinstance(value, list) else str(value)
    return query | {"v": str(VERSION)}


def from_query(query: Mapping[str, str]) -> Recipe:
    """Decode a recipe, ignoring unknown parameters. `describe_unknown_parameters` reports those."""
    settings = {name: text for name, text in query.items() if name in SETTINGS}
    if sum(map(len, settings.values())) > _MAX_QUERY_LENGTH:
        raise Refusal(f"Its settings are longer than {_MAX_QUERY_LENGTH:,} characters.")
    if settings and not query.get("v"):
        raise Refusal(f"It was cut short: it should end in v={VERSION}. Ask for the whole link.")
    if (version := query.get("v", str(VERSION))) not in map(str, range(1, VERSION + 1)):
        raise Refusal(f"It is of version {version[:10]}, and this Hindcast reads up to version {VERSION}.")
    values = {name: _decode_list(name, text) if is_list_setting(name) else text for name, text in settings.items()}
    return parse_recipe(nest_settings(values) | {"version": int(version)})


def describe_unknown_parameters(query: Mapping[str, str]) -> str:
    """Return a warning instead of raising, because mail clients and social sites append their own parameters."""
    names = [f"“{name[:40]}”" for name in query if name not in SETTINGS and name not in _PAGE_PARAMETERS]
    return f"This link has settings that are not understood, and so not used: {', '.join(names[:8])}." * bool(names)


def _encode_list(items: list[Any]) -> str:
    is_comma_safe = all(str(item) and not set(str(item)) & set(",[") for item in items)
    return ",".join(map(str, items)) if is_comma_safe else json.dumps(items, ensure_ascii=False, separators=(",", ":"))


def _decode_list(name: str, text: str) -> Any:
    if not text.startswith("["):
        return text.split(",") if text else []
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"Its setting '{name}' is damaged.") from error
