"""Builders for plotly figures, axes, traces and shapes."""

from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...data.calendars import HOUR
from ...data.series import Series
from ...utils.types import FloatArray, IntArray
from . import style
from .coordinates import get_x_values
from .downsampling import downsample_minmax, downsample_range

type Trace = dict[str, Any]
type Figure = go.Figure
_MAX_MARKERS = 45
_MAX_RANGEBREAK_SEASONS = 1_000


def escape_plotly_text(text: str) -> str:
    """Escape `text` so that plotly displays it literally, without interpreting HTML, %{...} templates or LaTeX."""
    return escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def make_axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {"automargin": True, "zeroline": False, **options} | (
        {"title": {"text": escape_plotly_text(title)}} if title else {}
    )


def make_time_axis(series: Series, **options: Any) -> dict[str, Any]:
    return make_axis(
        type="date" if series.has_dates else "linear", showgrid=False, rangebreaks=_build_rangebreaks(series), **options
    )


def _build_rangebreaks(series: Series) -> list[dict[str, Any]]:
    """Build rangebreaks for closed days and hours. Omit them for a long series, where they only slow rendering."""
    calendar, breaks = series.calendar, list[dict[str, Any]]()
    if not (calendar.is_subdaily or calendar.unit == "day") or len(series) > _MAX_RANGEBREAK_SEASONS * calendar.season:
        return breaks
    if calendar.weekdays:
        # Plotly numbers weekdays from Sunday.
        closed_days = [day for day in range(7) if day not in calendar.weekdays]
        breaks += [{"pattern": "day of week", "bounds": [(day + 1) % 7, (day + 2) % 7]} for day in closed_days]
    if hours := [time / 3600 for time in calendar.clock_times]:
        step = calendar.ticks / HOUR
        hour_pairs = zip(hours, [*hours[1:], hours[0] + 24], strict=True)
        breaks += [
            {"pattern": "hour", "bounds": [(start + step) % 24, end % 24]}
            for start, end in hour_pairs
            if end - start > 1.01 * step
        ]
    return breaks


def make_figure(traces: list[Trace], height: int = 380, **layout: Any) -> Figure:
    defaults = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "showlegend": True,
        # Otherwise a touch drag zooms the chart instead of scrolling the page.
        "dragmode": False,
        "template": {"layout": {}},
    }
    # `_validate` is a private plotly argument, pinned in requirements.txt. Validation takes longer than a backtest, so
    # the tests validate the figures instead.
    return go.Figure({"data": traces, "layout": defaults | layout}, _validate=False)


def make_series_figure(series: Series, traces: list[Trace], height: int = 380, **layout: Any) -> Figure:
    return make_figure(
        traces, height, **({"xaxis": make_time_axis(series), "yaxis": make_axis(series.name[:40])} | layout)
    )


def make_line_trace(name: str, x: Any, y: FloatArray, color: str, dash: str = "solid", **options: Any) -> Trace:
    indices = downsample_minmax(y)
    show_markers = len(y) <= _MAX_MARKERS
    is_present = np.pad(~np.isnan(y[indices]), 1)
    # An isolated value has no line segment, so it needs a marker.
    is_isolated = is_present[1:-1] & ~is_present[:-2] & ~is_present[2:]
    return {
        "type": "scatter",
        "name": escape_plotly_text(name),
        "x": np.asarray(x)[indices],
        "y": y[indices],
        "mode": "lines+markers" if show_markers or is_isolated.any() else "lines",
        "line": {"color": color, "width": 2 if len(y) <= 400 else 1.2, "dash": dash},
        "marker": {
            "size": 6 if show_markers else (3 * is_isolated).astype(np.int8),
            "line": {"width": 0},
            "opacity": 1,
        },
        **options,
    }


def make_marker_trace(
    name: str, x: Any, y: Any, color: str, size: int = 9, symbol: str = "circle", **options: Any
) -> Trace:
    marker = {"color": color, "size": size, "symbol": symbol}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": escape_plotly_text(name),
        "x": x,
        "y": y,
        "marker": marker,
        **options,
    }


def make_series_trace(
    series: Series, positions: IntArray, name: str, color: str = style.ACTUAL, **options: Any
) -> Trace:
    return make_line_trace(name, get_x_values(series, positions), series.values[positions], color, **options)


def make_actuals_trace(series: Series, first: int = 0, last: int | None = None, **options: Any) -> Trace:
    return make_series_trace(
        series, downsample_range(series, first, len(series) if last is None else last), "Actual", **options
    )


def make_shaded_region(start: float, end: float, color: str, label: str = "", opacity: float = 0.14) -> dict[str, Any]:
    """Make a shaded rectangle from `start` to `end` on the x axis."""
    return {
        "type": "rect",
        "layer": "below",
        "x0": start,
        "x1": end,
        "yref": "y domain",
        "y0": 0,
        "y1": 1,
        "line": {"width": 0},
        "fillcolor": style.apply_opacity(color, opacity),
        "label": {"text": label, "textposition": "top center", "font": {"size": 12}},
    }


def make_vertical_segments(
    name: str, x: Any, y_start: FloatArray, y_end: FloatArray, color: str, width: int = 2, **options: Any
) -> Trace:
    """Make a trace of vertical segments from `y_start` to `y_end`."""
    y_values = np.column_stack([y_start, y_end, np.full(len(x), np.nan)]).ravel()
    line_style = {"color": color, "width": width}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": np.repeat(x, 3),
        "y": y_values,
        "line": line_style,
        **options,
    }


def make_error_segments(x: FloatArray, forecast: FloatArray, actual: FloatArray) -> Trace:
    return make_vertical_segments("Miss", x, forecast, actual, style.BASELINE)


def resize_figure(original: Figure, height: int, font_size: int) -> Figure:
    """Return a copy with the given `height` and `font_size`, and line widths scaled to match."""
    figure_dict = original.to_dict()
    layout, font = figure_dict["layout"], {"size": font_size}
    for name in {"xaxis", "yaxis", *(name for name in layout if "axis" in name)}:
        layout.setdefault(name, {})["tickfont"] = font
        layout[name].get("title", {})["font"] = font
    layout["legend"]["font"] = font
    for line_style in (trace.get("line", {}) for trace in figure_dict["data"]):
        line_style["width"] = max(line_style.get("width", 2), font_size / 7)
    return make_figure(figure_dict["data"], **(layout | {"height": height}))
