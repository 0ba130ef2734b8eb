"""Lesson on the naive forecast, which looks accurate on a chart although it only lags the actual values."""

import numpy as np

from ..data.series import Series
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_x_values
from ..reporting.charts.figures import (
    make_axis,
    make_error_segments,
    make_line_trace,
    make_series_figure,
    make_time_axis,
)
from ..utils.types import FloatArray
from .base import (
    SEED_CONTROL,
    Control,
    Lesson,
    LessonResult,
    build_code,
    make_lesson_study,
    make_random_walk,
    select_observed_values,
)

_FULL_VIEW, _ZOOMED_VIEW = "From afar", "Close up"
_NONE, _HALF, _NEARLY_ALL = "None of it", "About half", "Nearly all"
_ZOOMED_STEPS = 25
_CODE = """
forecast = y.shift(1)  # tomorrow will be like today
r2 = r2_score(y[1:], forecast[1:])

change, forecast_change = y - y.shift(1), forecast - y.shift(1)
skill = 1 - ((change - forecast_change) ** 2).sum() / (change**2).sum()
"""


def _compute_skill(actual: FloatArray, forecast: FloatArray, reference: FloatArray | float) -> float:
    return float(1 - np.sum((actual - forecast) ** 2) / np.sum((actual - reference) ** 2))


def run_lesson(view: str, seed: int, user_series: Series | None = None) -> LessonResult:
    series = user_series or make_random_walk(500, seed)
    table = make_lesson_study(series, test=str(len(series) - 1), horizon=1, folds=0).backtest("naive")
    x = get_x_values(series, table.target)
    actual = table.actual
    forecast = table.get_predictions("naive")
    previous = series.values[:-1]
    r2 = _compute_skill(actual, forecast, float(actual.mean()))
    skill = _compute_skill(actual, forecast, previous)

    rows = slice(None) if view == _FULL_VIEW else slice(-_ZOOMED_STEPS, None)
    level_traces = [
        make_line_trace("Actual", x[rows], actual[rows], style.ACTUAL),
        make_line_trace("Forecast", x[rows], forecast[rows], style.FORECAST),
    ]
    marks = [] if view == _FULL_VIEW else [make_error_segments(x[rows], forecast[rows], actual[rows])]
    change_traces = [
        make_line_trace(name, x[rows], (values - previous)[rows], color, yaxis="y2", showlegend=False)
        for name, values, color in (("Actual", actual, style.ACTUAL), ("Forecast", forecast, style.FORECAST))
    ]
    top_axis = make_axis(series.name[:20], domain=[0.45, 1])
    bottom_axis = make_axis("Change", domain=[0, 0.38])
    clause = f"It seems to explain {r2:.0%} of the series, yet" if r2 > 0.5 else "It does not even look good here, and"
    return LessonResult(
        make_series_figure(series, level_traces),
        make_series_figure(
            series,
            marks + level_traces + change_traces,
            xaxis=make_time_axis(series, anchor="y2"),
            yaxis=top_axis,
            yaxis2=bottom_axis,
        ),
        _NONE if skill < 0.25 else _HALF if skill < 0.75 else _NEARLY_ALL,
        f"The forecast only repeats the last value. {clause} it foresees {skill:.0%} of the changes: it is always one "
        "step late. Never judge a forecast by eye; score it against this one.",
        build_code("from sklearn.metrics import r2_score\n", _CODE),
        {"r2": r2, "skill": skill},
        series,
    )


LESSON = Lesson(
    "The chart that fools you",
    "Here is a forecast, in red, made one step ahead at every point.",
    "How much of each coming change does it foresee?",
    (_NEARLY_ALL, _HALF, _NONE),
    (Control("view", "Look", (_FULL_VIEW, _ZOOMED_VIEW)), SEED_CONTROL),
    run_lesson,
    prepare_user_series=select_observed_values,
)
