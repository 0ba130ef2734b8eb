"""The settings that belong to one file: how it is read, and what was ignored, typed or supposed for its data."""

from collections.abc import Mapping
from typing import Any

from ..config.flat_recipe import READING_SETTINGS, apply_settings, flatten_recipe
from ..config.recipe import Recipe
from ..data.ignored_periods import describe_period
from ..io import Reading
from ..io.options import EACH_COLUMN
from ..utils.text import join_words
from ..utils.types import FrozenModel
from .recipe_transfer import TARGET_SETTINGS, describe_settings

type FileSettings = dict[str, Any]  # flat settings, as JSON

_MAX_LISTED = 3
_VALUE_LABELS = {
    "date_order": {"dmy": "day before month", "mdy": "month before day", "ymd": "year before month"},
    "repeats": {"sum": "summing rows", "mean": "averaging rows", "last": "the last row of each time"},
    "trailing_zeros": {"drop": "final zeros as still to come", "keep": "final zeros as real"},
    "spellings": {"merge": "merging spellings", "keep": "keeping spellings apart"},
}
_TEMPLATES = {
    "time": "times from “{}”",
    "target": "forecasting “{}”",
    "where": "only {}",
    "by": "a series for each {}",
    "missing": "{} as missing",
    "keep": "{} as real",
    "consecutive": "rows as consecutive steps",
    "period": "totals by {}",
    "keep_partial": "keeping incomplete periods",
    "drop_partial": "leaving out the last period",
    "start": "rows from {}",
    "end": "rows up to {}",
    "decimal": "a decimal {}",
    "absent": "absent steps as {}",
    "grain": "only the rows of each {}",
    "spacing": "{} spacing",
    "year": "{} as the first year",
    "undated": "numbered rows",
    "sheet": "sheet “{}”",
    "separator": "{} as the separator",
    "header_row": "column names in row {}",
    "ignore": "ignoring {}",
}


class EarlierSettings(FrozenModel):
    """The settings of an earlier file, as they were applied to the current file or offered for it."""

    file_name: str  # empty for a recipe that named no file
    applied: FileSettings
    offered: FileSettings

    def list_applied(self, recipe: Recipe) -> list[str]:
        """Return the labels of the applied settings that `recipe` still has."""
        return _list_labels(self.applied, recipe, is_present=True)

    def list_offered(self, recipe: Recipe) -> list[str]:
        """Return the labels of the offered settings that `recipe` still lacks."""
        return _list_labels(self.offered, recipe, is_present=False)

    def describe(self, recipe: Recipe) -> str:
        applied, offered = (join_words(labels) for labels in (self.list_applied(recipe), self.list_offered(recipe)))
        subject = f"your earlier choices for {self.file_name}" if self.file_name else "the recipe's choices"
        if not applied:
            return f"Read without {subject}: {offered}." * bool(offered)
        return f"Read with {subject}: {applied}." + f" Not used, as it would cut new rows: {offered}." * bool(offered)


def get_file_settings(recipe: Recipe, default_reading: Reading) -> FileSettings:
    """Return those that differ from their defaults."""
    settings, defaults = flatten_recipe(recipe), flatten_recipe(Recipe(reading=default_reading))
    return {name: settings[name] for name in (*READING_SETTINGS, *TARGET_SETTINGS) if settings[name] != defaults[name]}


def replace_file_settings(recipe: Recipe, default_reading: Reading, settings: Mapping[str, Any]) -> Recipe:
    defaults = flatten_recipe(Recipe(reading=default_reading))
    return apply_settings(
        recipe, {name: defaults[name] for name in (*READING_SETTINGS, *TARGET_SETTINGS)} | {**settings}
    )


def _list_labels(settings: FileSettings, recipe: Recipe, is_present: bool) -> list[str]:
    current = flatten_recipe(recipe)
    return [
        _format_setting(name, value)
        for name, value in settings.items()
        # `rules` is set by a migration, not by the user.
        if name != "rules" and (current.get(name) == value) == is_present
    ]


def _format_setting(name: str, value: Any) -> str:
    if name in _VALUE_LABELS:
        return _VALUE_LABELS[name][value]
    if name == "ignore":
        value = list(dict.fromkeys(map(describe_period, value)))
    elif name in TARGET_SETTINGS:
        return "summing" if value is False else describe_settings([name])
    elif name == "where":
        value = [" ".join(pair) for pair in value] or ["the whole file"]
    elif name == "by":
        value = ["column" if column == EACH_COLUMN else column for column in value]
    template = _TEMPLATES.get(name, name.replace("_", " ") + " {}" * (value is not True))
    return template.format(join_words(value, _MAX_LISTED) if isinstance(value, list) else value)
