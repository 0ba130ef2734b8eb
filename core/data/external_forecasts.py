"""Forecasts that were made elsewhere: a column of the file (`column:NAME`), or a table of its own (`table:NAME`)."""

from dataclasses import dataclass

import numpy as np

from ..utils.types import FloatArray, IntArray

COLUMN_PREFIX, TABLE_PREFIX = "column:", "table:"
# The columns that a download of totals adds, by which it is recognized if it is read as a table of forecasts.
PERIOD_END_COLUMN, YEAR_BEFORE_COLUMN = "ds_end", "year_before"


def is_external(model: str) -> bool:
    return model.lower().startswith((COLUMN_PREFIX, TABLE_PREFIX))


def is_external_table(model: str) -> bool:
    return model.lower().startswith(TABLE_PREFIX)


def parse_external_name(model: str) -> str:
    return model.partition(":")[2]


def list_external_columns(models: list[str] | tuple[str, ...]) -> list[str]:
    """Return the file's columns that `models` names as forecasts."""
    return [parse_external_name(model) for model in models if model.lower().startswith(COLUMN_PREFIX)]


@dataclass(frozen=True, eq=False)
class ExternalForecasts:
    """One series' rows of an external table, sorted by origin and then target."""

    origins: IntArray
    targets: IntArray
    # By column name. Interval bounds are under NAME-lo-80, NAME-hi-80 and the like.
    values: dict[str, FloatArray]
    models: tuple[str, ...]

    @property
    def model_names(self) -> list[str]:
        return [TABLE_PREFIX + name for name in self.models]

    @property
    def steps(self) -> int:
        return int((self.targets - self.origins).max())

    def to_bytes(self) -> bytes:
        arrays = self.origins, self.targets, *self.values.values()
        return repr((self.models, list(self.values))).encode() + b"".join(array.tobytes() for array in arrays)

    def get_levels(self, model: str) -> list[float]:
        lows = (name.removeprefix(f"{model}-lo-") for name in self.values if name.startswith(f"{model}-lo-"))
        return sorted(int(level) for level in lows if level.isdecimal() and f"{model}-hi-{level}" in self.values)

    def to_grid(self, name: str, origins: IntArray, steps: int) -> FloatArray:
        """Return column `name` by origin and step ahead, with NaN where it has no value."""
        grid, steps_ahead = np.full((len(origins), steps), np.nan), self.targets - self.origins
        rows = np.isin(self.origins, origins) & (steps_ahead <= steps)
        grid[np.searchsorted(origins, self.origins[rows]), steps_ahead[rows] - 1] = self.values[name][rows]
        return grid
