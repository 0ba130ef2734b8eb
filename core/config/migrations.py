"""Bring a stored recipe up to date, whether it came from a file, a link or a snapshot."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..data.series import format_selector
from ..io import Reading

VERSION = 3


class _Version1(BaseModel):
    """The value of each setting that version 1 could omit. Other fields are validated with the rest of the recipe."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    reading: Reading = Field(default_factory=Reading)
    test: Any = "20%"
    gap: Any = 0
    refit: Any = 1
    models: Any = ("linear", "ets", "theta")
    future: tuple[tuple[str, str, str], ...] = ()  # for the one series that `reading` picks
    log: Any = False
    difference: Any = 0
    score: Any = "MAE"


def migrate_recipe(fields: Any) -> Any:
    if isinstance(fields, dict):
        for version, migrate in ((1, _migrate_version_1), (2, _migrate_version_2)):
            if fields.get("version") == version:
                fields = migrate(fields) | {"version": version + 1}
    return fields


def _migrate_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """The defaults that depend on the data are applied later, by `apply_version_1_defaults`."""
    old = _Version1.model_validate(fields)
    return dict(old) | {"defaults": 1, "future": [(format_selector(old.reading.where), *cell) for cell in old.future]}


def _migrate_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """`focus` belongs to `ViewState`, which reads it from the same stored fields.

    Point forecasts were medians. A recipe that asks for totals gets means, so that its parts still add up to them.
    """
    if isinstance(reading := fields.get("reading", {}), dict | Reading):
        fields = fields | {"reading": dict(reading) | {"rules": 2}}
    fields = _drop_inactive_adjustments(fields)
    has_totals = fields.get("sum_over") or str(fields.get("sum_series")).lower() in ("true", "1")
    omitted = {"score": "MAE", "point": "mean" if has_totals else "median"}
    return omitted | {name: value for name, value in fields.items() if name != "focus"}


def _drop_inactive_adjustments(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 2 ignored an adjustment whose column was not in `features.known`. Version 3 would add that column."""
    # A malformed value is reported when the recipe is validated.
    with suppress(TypeError, ValueError, LookupError):
        known = dict(fields["features"]).get("known", ())
        return fields | {"changes": [item for item in fields["changes"] if item[1] in known]}
    return fields
