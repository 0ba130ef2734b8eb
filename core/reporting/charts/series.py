"""The plot of the input series, with missing, ignored and unusual values marked."""

from collections.abc import Sequence

import numpy as np

from ...data.series import Series
from ...utils.types import BoolArray
from . import style
from .coordinates import get_x_values
from .downsampling import downsample_range, sample_evenly
from .figures import Figure, make_actuals_trace, make_marker_trace, make_series_figure, make_series_trace


def plot_series(
    series: Series, ignored: BoolArray | None = None, unusual: Sequence[tuple[int, int]] = (), brush: bool = False
) -> Figure:
    missing_positions = np.flatnonzero(np.isnan(series.values))
    ignored = np.zeros(len(series), dtype=np.bool_) if ignored is None else ignored
    traces = [make_actuals_trace(series.with_values(np.where(ignored, np.nan, series.values)))]
    if ignored.any():
        ignored_series = series.with_values(np.where(ignored, series.values, np.nan))
        traces.append(
            make_series_trace(ignored_series, downsample_range(ignored_series, 0, len(series)), "Ignored", style.UNUSED)
        )
    if unusual:
        unusual_positions = np.concatenate([np.arange(first, last + 1)[:200] for first, last in unusual])
        traces.append(
            make_marker_trace(
                "Unusual",
                get_x_values(series, unusual_positions),
                series.values[unusual_positions],
                style.FORECAST,
                11,
                "circle-open",
            )
        )
    if len(missing_positions):
        x = get_x_values(series, missing_positions[sample_evenly(len(missing_positions), 500)])
        marker_y = np.full(len(x), np.nanmin(series.values))
        traces.append(
            make_marker_trace("No value", x, marker_y, style.HOLDOUT, symbol="triangle-up", hoverinfo="x+name")
        )
    return make_series_figure(
        series, traces, showlegend=len(traces) > 1, dragmode=brush and "select", selectdirection="h"
    )
