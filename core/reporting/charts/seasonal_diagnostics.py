"""Seasonal, decomposition and autocorrelation plots of the training data."""

import numpy as np

from ...data.series import Series
from ...diagnostics.autocorrelation import Autocorrelation
from ...diagnostics.seasonal_decomposition import Decomposition
from ...utils.time_format import format_cycle_position
from . import style
from .coordinates import get_x_values
from .figures import Figure, make_axis, make_figure, make_line_trace, make_series_figure, make_time_axis

_MAX_CYCLES = 12


def plot_seasonality(series: Series, decomposition: Decomposition, season: int) -> Figure:
    """Plot the latest detrended cycles and the seasonal component on one axis."""
    cycles = (decomposition.seasonal + decomposition.remainder)[
        : len(decomposition.remainder) // season * season
    ].reshape(-1, season)[-_MAX_CYCLES:]
    cycle_positions = np.arange(season)
    cycle_color = style.apply_opacity(style.ACTUAL, 0.35)
    traces = [
        make_line_trace(
            "Recent cycles", cycle_positions, cycle, cycle_color, mode="lines", showlegend=index == 0, hoverinfo="skip"
        )
        for index, cycle in enumerate(cycles)
    ]
    traces.append(
        make_line_trace(
            "Average cycle", cycle_positions, decomposition.seasonal[:season], style.TRAINING, hoverinfo="y"
        )
    )
    ticks = cycle_positions[:: max(season // 12, 1)]
    labels = [str(position + 1) for position in ticks]
    if series.has_dates and season == series.calendar.season:
        labels = [
            format_cycle_position(time, series.calendar.unit, season)
            for time in series.times[decomposition.positions[ticks]]
        ]
    return make_figure(
        traces, xaxis=make_axis(tickvals=ticks, ticktext=labels), yaxis=make_axis("Above or below the trend")
    )


def plot_decomposition(series: Series, decomposition: Decomposition) -> Figure:
    x = get_x_values(series, decomposition.positions)
    traces = [
        make_line_trace("Actual", x, series.values[decomposition.positions], style.ACTUAL, opacity=0.5),
        make_line_trace("Trend", x, decomposition.trend, style.TRAINING),
        make_line_trace("Season", x, decomposition.seasonal, style.TRAINING, yaxis="y2", showlegend=False),
        make_line_trace("The rest", x, decomposition.remainder, style.BASELINE, yaxis="y3", showlegend=False),
    ]
    y_axes = {
        "yaxis": make_axis("Trend", domain=[0.56, 1]),
        "yaxis2": make_axis("Season", domain=[0.28, 0.5]),
        "yaxis3": make_axis("The rest", domain=[0, 0.22]),
    }
    return make_series_figure(series, traces, 420, xaxis=make_time_axis(series, anchor="y3"), **y_axes)


def plot_autocorrelation(autocorrelation: Autocorrelation, unit: str, partial: bool = True) -> Figure:
    lags = np.arange(len(autocorrelation.acf)) + 1
    bars = [
        ("Correlation", autocorrelation.acf, style.ACTUAL),
        ("Beyond what shorter lags say", autocorrelation.pacf, style.HOLDOUT),
    ]
    traces = [
        {"type": "bar", "name": name, "x": lags, "y": values, "marker": {"color": color}}
        for name, values, color in bars[: 1 + partial]
    ]
    confidence_band = {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": -autocorrelation.significance_threshold,
        "y1": autocorrelation.significance_threshold,
    }
    confidence_band |= {"fillcolor": style.apply_opacity(style.BASELINE, 0.25), "line": {"width": 0}, "layer": "below"}
    confidence_band |= {"name": "Could be chance", "showlegend": True}
    return make_figure(traces, xaxis=make_axis(f"Lag, in {unit}"), yaxis=make_axis(), shapes=[confidence_band])
