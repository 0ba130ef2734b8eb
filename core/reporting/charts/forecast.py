"""Data for the forecast chart and its table."""

from typing import Any

import numpy as np
import pandas as pd

from ...forecasts.table import ForecastTable
from .client_serialization import (
    get_open_intervals,
    get_time_precision,
    pack_intervals,
    pack_line,
    pack_times,
    pack_values,
)
from .downsampling import downsample_minmax, downsample_range

UNCHANGED = "unchanged"


def add_unadjusted_forecast(table: ForecastTable, unadjusted: ForecastTable | None, model: str) -> ForecastTable:
    """Return `table` with the forecast from before a what-if adjustment as an additional column."""
    return (
        ForecastTable.from_series(table.rows, {**table.columns, UNCHANGED: unadjusted.columns[model]})
        if unadjusted
        else table
    )


def build_forecast_chart_data(table: ForecastTable, model: str) -> dict[str, Any]:
    series, rows = table.history, downsample_minmax(table.get_predictions(model), 1_000)
    history_length = max(4 * table.folds.steps, min(3 * table.rows.season, 200), 40)
    return {
        "name": series.name,
        "precision": get_time_precision(series),
        "open": get_open_intervals(series),
        "history": pack_line(series, downsample_range(series, len(series) - history_length, len(series), 2_000)),
        "points": {
            "x": pack_times(series, table.target[rows]),
            "forecast": pack_values(table.get_predictions(model)[rows]),
            **({UNCHANGED: pack_values(table.get_predictions(UNCHANGED)[rows])} if UNCHANGED in table.models else {}),
            **pack_intervals(table.get_intervals(model), rows),
        },
    }


def build_forecast_rows(table: ForecastTable, model: str, max_rows: int = 1_000) -> pd.DataFrame:
    columns: dict[str, Any] = {"Forecast": table.get_predictions(model)}
    if (intervals := table.get_intervals(model)) and intervals.has_bounds.any():
        for level in sorted(intervals.lower):
            columns |= {f"{level}% low": intervals.lower[level], f"{level}% high": intervals.upper[level]}
    frame = pd.DataFrame(columns).head(max_rows)
    frame.insert(0, "When", np.array([table.history.format_label(target) for target in table.target[:max_rows]]))
    return frame
