"""Lesson on prediction intervals: what 80% coverage means, and why monthly intervals do not sum to a yearly one."""

from typing import Any

import numpy as np

from ..reporting.charts import style
from ..reporting.charts.figures import Figure, Trace, make_axis, make_figure, make_marker_trace, make_vertical_segments
from ..utils.number_format import format_number
from ..utils.types import BoolArray, FloatArray
from .base import SEED_CONTROL, Control, Lesson, LessonResult, build_code, make_numbered_series

_YEAR_COUNT, _TRAINING_YEARS = 200, 100
_MONTHLY, _YEARLY = "One month", "A year's total"
_FEW, _A_FIFTH, _MANY = "Hardly any", "About one in five", "A third or more"
_TALLY_WIDTH = 5
_CODE = """
years = y.to_numpy().reshape(-1, 12)
forecast = years[:100].mean(axis=0)  # each month's usual value
past_errors, later_errors = years[:100] - forecast, years[100:] - forecast
low, high = np.quantile(past_errors, [0.1, 0.9])
"""
_MONTHLY_CODE = "coverage = ((low <= later_errors) & (later_errors <= high)).ravel()[:{forecast_count}].mean()"
_YEARLY_CODE = """totals = later_errors.sum(axis=1)[:{forecast_count}]
coverage = ((12 * low <= totals) & (totals <= 12 * high)).mean()
low, high = np.quantile(past_errors.sum(axis=1), [0.1, 0.9])
yearly_coverage = ((low <= totals) & (totals <= high)).mean()"""


def _plot_tallies(is_covered: BoolArray) -> list[Trace]:
    traces = []
    groups = ((is_covered.sum(), style.ACTUAL, "circle"), ((~is_covered).sum(), style.FORECAST, "x"))
    for side, (count, color, symbol) in enumerate(groups):
        row, column = np.divmod(np.arange(count), _TALLY_WIDTH)
        options = {"xaxis": "x2", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip"}
        traces.append(make_marker_trace("Pile", column + side * (_TALLY_WIDTH + 1), row, color, 8, symbol, **options))
    return traces


def _plot_intervals(
    unit: str, intervals: dict[str, tuple[FloatArray, FloatArray]], actual: FloatArray | None, is_covered: BoolArray
) -> Figure:
    x, width = np.arange(len(is_covered)) + 1, max(2, min(12, 300 // len(is_covered)))
    colors = (style.apply_opacity(style.BASELINE, 0.5), style.apply_opacity(style.TRAINING, 0.5))
    traces = [
        make_vertical_segments(name, x, *bounds, color, width)
        for (name, bounds), color in zip(intervals.items(), colors, strict=False)
    ]
    if actual is None:
        return make_figure(traces, xaxis=make_axis(unit, showgrid=False), yaxis=make_axis())
    interval_name = next(iter(intervals)).lower()
    traces += [make_marker_trace(f"Inside the {interval_name}", x[is_covered], actual[is_covered], style.ACTUAL, 8)]
    traces += [
        make_marker_trace("Outside it", x[~is_covered], actual[~is_covered], style.FORECAST, 11, "x"),
        *_plot_tallies(is_covered),
    ]
    tally_ticks: dict[str, Any] = {
        "tickvals": [2, _TALLY_WIDTH + 3],
        "ticktext": [f"{is_covered.sum()} in", f"{(~is_covered).sum()} out"],
    }
    return make_figure(
        traces,
        xaxis=make_axis(unit, showgrid=False, domain=[0, 0.7]),
        yaxis=make_axis(),
        xaxis2=make_axis(
            domain=[0.72, 1], anchor="y2", range=[-1, 2 * _TALLY_WIDTH + 1], showgrid=False, tickangle=0, **tally_ticks
        ),
        yaxis2=make_axis(anchor="x2", range=[-1, 20], visible=False),
    )


def run_lesson(period: str, forecast_count: int, seed: int) -> LessonResult:
    years = 100 + 6 * np.sin(np.arange(12) * np.pi / 6) + np.random.default_rng(seed).normal(0, 5, (_YEAR_COUNT, 12))
    forecast = years[:_TRAINING_YEARS].mean(axis=0)
    residuals, test_years = years[:_TRAINING_YEARS] - forecast, years[_TRAINING_YEARS:]
    low, high = forecast + np.quantile(residuals, [0.1, 0.9])[:, None]
    if period == _MONTHLY:
        actual = test_years.ravel()[:forecast_count]
        intervals = {"80% range": (np.resize(low, forecast_count), np.resize(high, forecast_count))}
    else:
        yearly_bounds = forecast.sum() + np.quantile(residuals.sum(axis=1), [0.1, 0.9])
        bounds = {"Sum of twelve ranges": (low.sum(), high.sum()), "The year's own 80% range": yearly_bounds}
        actual = test_years.sum(axis=1)[:forecast_count]
        intervals = {
            name: (np.full(forecast_count, lower), np.full(forecast_count, upper))
            for name, (lower, upper) in bounds.items()
        }
    is_covered, *is_covered_by_yearly = ((lower <= actual) & (actual <= upper) for lower, upper in intervals.values())
    outside_count = int((~is_covered).sum())
    expected_variables = {"coverage": is_covered.mean()}
    answer = _FEW if 10 * outside_count < forecast_count else _A_FIFTH if 3 * outside_count < forecast_count else _MANY
    takeaway = f"{outside_count} of the {forecast_count} fell outside."
    if period == _MONTHLY:
        question = "These are 80% ranges for single months. How many values will fall outside?"
        typical_answer = _A_FIFTH
        takeaway += " An 80% range is meant to miss one time in five: one that never misses is too wide to be of use."
    else:
        question = "We add up twelve months' 80% ranges. How many yearly totals will fall outside?"
        typical_answer = _FEW
        yearly_coverage = is_covered_by_yearly[0].mean()
        expected_variables["yearly_coverage"] = yearly_coverage
        width_ratio = (high - low).sum() / np.ptp(yearly_bounds)
        takeaway += (
            f" Good and bad months cancel, so the sum is {format_number(width_ratio)} times as wide as the year's own "
            f"range, which aims at 80% and here held {yearly_coverage:.0%}. Months that miss together cancel less."
        )
    unit = "Month" if period == _MONTHLY else "Year"
    period_code = (_MONTHLY_CODE if period == _MONTHLY else _YEARLY_CODE).format(forecast_count=forecast_count)
    return LessonResult(
        _plot_intervals(unit, dict([*intervals.items()][:1]), None, is_covered),
        _plot_intervals(unit, intervals, actual, is_covered),
        answer,
        takeaway,
        build_code("import numpy as np\n", _CODE + period_code),
        expected_variables,
        make_numbered_series("Value", years.ravel()),
        typical_answer=typical_answer,
        question=question,
    )


LESSON = Lesson(
    "What a range means",
    "A forecast comes with a range, built from how far earlier forecasts missed.",
    "",
    (_FEW, _A_FIFTH, _MANY),
    (
        Control("period", "A range for", (_MONTHLY, _YEARLY)),
        Control("forecast_count", "Forecasts played", range(10, 101, 10), start=50),
        SEED_CONTROL,
    ),
    run_lesson,
    question_control="period",
)
