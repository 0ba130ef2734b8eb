"""Figures that compare models or features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...data.series import Series
from ...forecasts.table import ForecastTable
from ...metrics.scores import rank_models, score_folds, score_groups
from . import style
from .coordinates import get_step_edges, get_x_values
from .downsampling import downsample_range
from .figures import (
    Figure,
    escape_plotly_text,
    make_actuals_trace,
    make_axis,
    make_figure,
    make_line_trace,
    make_marker_trace,
    make_series_figure,
    make_series_trace,
    make_shaded_region,
    make_time_axis,
)
from .overlay import make_forecast_trace

_MAX_COEFFICIENTS = 6
_MAX_OVERLAY_STEPS = 400


def _assign_line_styles(forecasts: ForecastTable, baseline: str, score_name: str) -> Mapping[str, tuple[str, str, str]]:
    """Return each model's legend name, color and dash pattern. The best model gets `style.FORECAST`."""
    best, *others = [model for model in rank_models(forecasts, score_name) if model != baseline] or [baseline]
    line_styles = {best: (forecasts.get_title(best), style.FORECAST, "solid")}
    line_styles |= {
        model: (forecasts.get_title(model), *style.get_secondary_line_style(index))
        for index, model in enumerate(others)
    }
    return line_styles | {baseline: (f"{forecasts.get_title(baseline)} (baseline)", style.BASELINE, "dash")}


def plot_error_by_step(forecasts: ForecastTable, baseline: str, score_name: str, unit: str) -> Figure:
    steps = np.arange(forecasts.folds.gap, forecasts.folds.steps) + 1
    traces = [
        make_line_trace(
            name,
            steps,
            score_groups(forecasts, model, score_name, forecasts.steps_ahead - steps[0], len(steps)),
            *line_style,
        )
        for model, (name, *line_style) in _assign_line_styles(forecasts, baseline, score_name).items()
    ]
    ticks = {"dtick": 1} if len(steps) <= 14 else {}
    return make_figure(
        traces,
        340,
        xaxis=make_axis(f"{unit.capitalize()} ahead", **ticks),
        yaxis=make_axis(score_name, rangemode="tozero"),
    )


def plot_error_by_fold(forecasts: ForecastTable, baseline: str, score_name: str) -> Figure:
    x = get_x_values(forecasts.history, forecasts.folds.holdout_starts)
    traces = [
        make_line_trace(name, x, score_folds(forecasts, model, score_name), *line_style)
        for model, (name, *line_style) in _assign_line_styles(forecasts, baseline, score_name).items()
    ]
    return make_series_figure(
        forecasts.history, traces, 340, yaxis=make_axis(f"{score_name} of each fold", rangemode="tozero")
    )


def plot_model_overlay(forecasts: ForecastTable, baseline: str, score_name: str) -> Figure:
    """Plot every model's forecasts for the latest folds only, so that the lines stay distinguishable."""
    last = int(forecasts.target.max())
    first = max(int(forecasts.target.min()), last - min(max(8 * forecasts.folds.horizon, 60), _MAX_OVERLAY_STEPS) + 1)
    traces = [
        make_forecast_trace(forecasts, model, *line_style, first=first)
        for model, line_style in _assign_line_styles(forecasts, baseline, score_name).items()
    ]
    return make_series_figure(forecasts.history, [make_actuals_trace(forecasts.history, first, last), *traces], 340)


def plot_leakage_audit(original: ForecastTable, perturbed: ForecastTable, model: str) -> Figure:
    series, folds, rows = original.history, original.folds, original.fold == 0
    origin, last = int(folds.origins[0]), min(int(folds.holdout_ends[0]) + 5, len(series) - 1)
    x, perturbed_series = get_x_values(series, original.target[rows]), perturbed.history
    traces = [
        make_actuals_trace(series, origin - max(3 * folds.steps, 20), last),
        make_series_trace(
            perturbed_series,
            downsample_range(perturbed_series, origin, last),
            "The changed future",
            style.TEST,
            dash="dot",
        ),
        make_line_trace("Forecast", x, original.get_predictions(model)[rows], style.FORECAST),
        make_marker_trace(
            "Forecast after the change", x, perturbed.get_predictions(model)[rows], style.FORECAST, 14, "circle-open"
        ),
    ]
    start, end = get_step_edges(series, np.array([origin + 1, last + 1]))
    return make_series_figure(
        series, traces, 340, shapes=[make_shaded_region(start, end, style.TEST, "After the origin")]
    )


def plot_feature_importance(importances: pd.Series) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": importances.to_numpy(),
        "y": [escape_plotly_text(str(title)[:40]) for title in importances.index],
        "marker": {"color": [style.TRAINING if importance > 0 else style.BASELINE for importance in importances]},
        "hovertemplate": "%{x:+.1%}<extra></extra>",
    }
    x_axis = make_axis("Change in error without it", tickformat="+.1~%", zeroline=True, showgrid=True)
    y_axis = make_axis(autorange="reversed", type="category")
    return make_figure([bars], 90 + 28 * len(importances), showlegend=False, xaxis=x_axis, yaxis=y_axis)


def plot_coefficients(series: Series, coefficients: pd.DataFrame) -> Figure:
    largest = coefficients.abs().mean().nlargest(_MAX_COEFFICIENTS).index
    x = get_x_values(series, coefficients.index.to_numpy())
    traces = [
        make_line_trace(name[:40], x, coefficients[name].to_numpy(), *style.get_secondary_line_style(index))
        for index, name in enumerate(largest)
    ]
    return make_figure(
        traces, 360, xaxis=make_time_axis(series), yaxis=make_axis("Effect of a typical change", zeroline=True)
    )
