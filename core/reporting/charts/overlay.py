"""Forecasts plotted over the actual values."""

import numpy as np

from ...forecasts.table import ForecastTable
from ...utils.types import FloatArray, IntArray
from . import style
from .coordinates import get_x_values
from .figures import Figure, Trace, make_actuals_trace, make_axis, make_line_trace, make_series_figure


def make_forecast_trace(
    forecasts: ForecastTable, model: str, name: str, color: str, dash: str = "solid", first: int = 0
) -> Trace:
    targets, values = _get_latest_forecasts(forecasts, model)
    return make_line_trace(
        name, get_x_values(forecasts.history, targets[targets >= first]), values[targets >= first], color, dash
    )


def _get_latest_forecasts(forecasts: ForecastTable, model: str) -> tuple[IntArray, FloatArray]:
    """Return each target with the forecast from its most recent origin, since holdouts can overlap."""
    targets, rows = np.unique(forecasts.target[::-1], return_index=True)
    return targets, forecasts.get_predictions(model)[::-1][rows]


def plot_refit_strategy(forecasts: ForecastTable, model: str) -> Figure:
    """Plot a small figure whose y range depends only on the actual values, so that several are comparable."""
    series = forecasts.history
    first = int(forecasts.target.min())
    last = int(forecasts.target.max())
    low, high = forecasts.actual.min(), forecasts.actual.max()
    margin = 0.25 * (high - low) or 1
    traces = [
        make_actuals_trace(series, first, last, opacity=0.6),
        make_forecast_trace(forecasts, model, "Forecast", style.FORECAST),
    ]
    return make_series_figure(
        series, traces, 190, showlegend=False, yaxis=make_axis(range=[low - margin, high + margin])
    )
