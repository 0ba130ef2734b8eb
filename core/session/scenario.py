"""Edit the future values of a series' known columns."""

from collections.abc import Mapping

import pandas as pd

from ..config.recipe import ExogAdjustment
from ..config.resolved import ResolvedConfig
from .session import Session


def get_adjustment(config: ResolvedConfig) -> ExogAdjustment | None:
    selector, known = config.series.selector, config.features.known
    return next((item for item in config.recipe.changes if item.series == selector and item.column in known), None)


def set_adjustment(
    session: Session, config: ResolvedConfig, column: str | None, factor: float = 1, offset: float = 0
) -> None:
    """Replace the adjustment of the series. None removes it."""
    selector = config.series.selector
    others = [item for item in session.recipe.changes if item.series != selector]
    _set_adjustments(session, config, [*others, ExogAdjustment(selector, column, factor, offset)] if column else others)


def remove_adjustment(session: Session, config: ResolvedConfig, adjustment: ExogAdjustment) -> None:
    """`adjustment` may belong to another series than that of `config`."""
    _set_adjustments(session, config, [item for item in session.recipe.changes if item != adjustment])


def _set_adjustments(session: Session, config: ResolvedConfig, adjustments: list[ExogAdjustment]) -> None:
    """Also drop the typed values of each column that was known only through a removed adjustment."""
    removed_columns = {*config.scenario_columns} - {item.column for item in adjustments}
    future = [cell for cell in session.recipe.future if cell.column not in removed_columns]
    session.change_panel_settings(changes=[tuple(item) for item in adjustments], future=future)


def edit_future_values(
    session: Session, selector: str, table: pd.DataFrame, edits: Mapping[int, Mapping[str, str | float | None]]
) -> pd.DataFrame:
    """Store `edits`, which are by row and column position in `table`, in the recipe. Return the edited table."""
    cells, edited = {cell[:3]: cell.value for cell in session.recipe.future}, table.astype(object)
    for row, values in edits.items():
        for column, value in values.items():
            edited.iloc[int(row), int(column)] = value
            cells[selector, table.index[int(row)], table.columns[int(column)]] = "" if pd.isna(value) else str(value)
    session.change_settings(future=[(*cell, value) for cell, value in cells.items()])
    return edited
