"""Future values of known exogenous columns: the file's trailing rows, with the recipe's scenario applied."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.seasonal_cycles import get_seasonal_cycles
from ..data.series import Series
from ..features.exog import get_exog_column
from ..utils.errors import Refusal
from .recipe import Recipe

MAX_FORECAST_STEPS = 10_000


class MissingFutureExogError(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} Add rows for them at the end of the file, or take them from a year before.", "--usual-future"
        )
        self.cause = cause


def get_future_exog(series: Series, names: Sequence[str], steps: int) -> pd.DataFrame:
    """Return columns `names` for the `steps` after the last value, indexed by ISO time."""
    positions = len(series) + np.arange(min(steps, MAX_FORECAST_STEPS))
    columns = {name: get_exog_column(series, name).reindex(positions) for name in names}
    return pd.DataFrame(columns, positions).set_axis(series.format_iso(positions))


def apply_scenario(series: Series, recipe: Recipe, names: Sequence[str], steps: int) -> Series:
    typed_cells = [cell for cell in recipe.future if cell.series == series.selector and cell.column in names]
    changes = [item for item in recipe.changes if item.series == series.selector and item.column in names]
    if not (typed_cells or changes or (recipe.usual_future and names)):
        return series
    future = get_future_exog(series, names, steps)
    for _, time, name, text in typed_cells:
        if not text and time in future.index:
            future.loc[time, name] = np.nan
    if recipe.usual_future:
        future = future.fillna(_repeat_last_cycle(series, names, len(future)).set_axis(future.index))
    for _, name, times, plus in changes:
        if not isinstance(future[name].dtype, pd.CategoricalDtype):
            future[name] = future[name] * times + plus
    for _, time, name, text in typed_cells:
        if text and time in future.index:
            if isinstance(future[name].dtype, pd.CategoricalDtype):
                value: str | float = text
                is_valid = text in future[name].cat.categories
            else:
                value = pd.to_numeric(text, errors="coerce")
                is_valid = math.isfinite(value)
            if not is_valid:
                raise Refusal(f"“{name}” cannot be “{text}” at {time}: it is not like the column's other values.")
            future.loc[time, name] = value
    # The other columns keep their own future rows, which an external forecast in one of them needs.
    exog = series.exog.reindex(range(len(series) + len(future)))
    exog[list(names)] = pd.concat([series.exog[list(names)].iloc[: len(series)], future], ignore_index=True)
    return replace(series, exog=exog)


def _repeat_last_cycle(series: Series, names: Sequence[str], steps: int) -> pd.DataFrame:
    """Return the columns one cycle earlier, for the longest seasonal cycle that the series covers."""
    cycles = get_seasonal_cycles(series.calendar, series.calendar.season)
    period = max((cycle.steps for cycle in cycles if cycle.steps <= len(series)), default=1)
    return series.exog[list(names)].ffill().iloc[len(series) - period + np.arange(steps) % period]


def require_future_exog(series: Series, names: Sequence[str], steps: int) -> None:
    future = get_future_exog(series, names, steps)
    for name in future:
        if missing := np.flatnonzero(future[name].isna()).tolist():
            raise MissingFutureExogError(
                f"“{name}” is marked as known in advance, but has no value for {len(missing):,} of the {len(future):,} "
                f"steps to forecast, the first being {series.format_label(len(series) + missing[0])}."
            )
