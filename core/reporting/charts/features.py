"""A figure and a description of the series values from which one feature value is computed."""

import numpy as np

from ...data.series import Series
from ...features.base import Feature
from . import style
from .coordinates import get_step_edges, get_x_values
from .downsampling import downsample_minmax
from .figures import Figure, make_actuals_trace, make_marker_trace, make_series_figure, make_shaded_region


def plot_feature_sources(series: Series, feature: Feature | None, target: int, cutoff: int) -> Figure:
    sources = feature.get_source_positions(target) if feature else range(0)
    first = max(min(sources.start - 3 if sources else target, target - 28), 0)
    target_positions = np.array([target])
    traces = [make_actuals_trace(series, first, min(max(target + 4, first + 28), cutoff))]
    shapes = []
    if feature and sources:
        source_positions = sources.start + downsample_minmax(series.filled[sources.start : sources.stop], 1_000)
        marker_size = 13 if len(source_positions) <= 40 else 5
        is_missing = np.isnan(series.values[source_positions])
        marker_groups = (
            ("Values it reads", ~is_missing, "circle"),
            ("No value: the last one stands in", is_missing, "circle-open"),
        )
        traces += [
            make_marker_trace(
                name,
                get_x_values(series, source_positions[mask]),
                series.filled[source_positions[mask]],
                style.TRAINING,
                marker_size,
                symbol,
            )
            for name, mask, symbol in marker_groups
            if mask.any()
        ]
        start, end = get_step_edges(series, np.array([sources.start, sources.stop]))
        shapes.append(make_shaded_region(start, end, style.TRAINING))
    traces.append(
        make_marker_trace(
            "Value to predict",
            get_x_values(series, target_positions),
            series.values[target_positions],
            style.HOLDOUT,
            15,
            "diamond",
        )
    )
    return make_series_figure(series, traces, 280, shapes=shapes)


def describe_sources(series: Series, feature: Feature, target: int, value: str) -> str:
    sources = feature.get_source_positions(target)
    prefix = f"For {series.format_label(target)}, “{feature.title}” is {value}."
    if not sources:
        return f"{prefix} It reads no past value of the series."
    missing_count = int(np.isnan(series.values[sources.start : sources.stop]).sum())
    if len(sources) == 1:
        missing_text = ", which has none, so the one before stands in" if missing_count else ""
        return f"{prefix} That is the value for {series.format_label(sources[0])}{missing_text}."
    span = series.format_span(sources[0], sources[-1])
    description = f"{prefix} It reads the {len(sources):,} values from {span}, and never the one to predict."
    if not missing_count:
        return description
    verb = "is" if missing_count == 1 else "are"
    return f"{description} {missing_count:,} of them {verb} missing, so the last known value stands in."
