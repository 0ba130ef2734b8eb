"""Lesson on the forecast horizon: error grows with the number of steps ahead."""

import numpy as np

from ..metrics.scores import score_groups
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_x_values
from ..reporting.charts.figures import (
    make_actuals_trace,
    make_error_segments,
    make_line_trace,
    make_marker_trace,
    make_series_figure,
)
from ..utils.number_format import format_count, format_number
from .base import Control, Lesson, LessonResult, build_code, make_lesson_study, make_random_walk

_SAME, _GROWS = "It stays the same", "It grows"
_CODE = """
train, test = y[:12][:-{steps}], y[:12][-{steps}:]
errors = (test - train.iloc[-1]).abs()  # the naive forecast repeats the last value

# The same from each of the series' later points, {horizon} x {horizon_count} steps ahead
origins = y.index[11:-{steps}]
mae_by_step = [(y.shift(-ahead) - y)[origins].abs().mean() for ahead in range(1, {steps} + 1)]
"""


def run_lesson(horizon: str, horizon_count: str, seed: int = 26) -> LessonResult:
    long_series, steps = make_random_walk(2_000, seed), int(horizon) * int(horizon_count)
    series = make_random_walk(12, seed)
    table = make_lesson_study(series, test=str(steps), horizon=steps, folds=0).backtest("naive")
    long_study = make_lesson_study(long_series, horizon=steps, stride=1)
    folds = long_study.config.layout.split_at(long_series, np.arange(11, len(long_series) - steps), len(long_series))
    long_table = long_study.predict(folds, ["naive"])
    mae_by_step = score_groups(long_table, "naive", "MAE", long_table.steps_ahead - 1, steps)

    x = get_x_values(series, np.arange(12))
    forecast = table.get_predictions("naive")
    training_size = 12 - steps
    data_traces = [
        make_actuals_trace(series, mode="lines", showlegend=False),
        make_marker_trace("Training", x[:training_size], series.values[:training_size], style.TRAINING, 16),
    ]
    for index, symbol in enumerate(("diamond", "square", "triangle-up")[: int(horizon_count)]):
        rows = slice(training_size + index * int(horizon), training_size + (index + 1) * int(horizon))
        data_traces.append(
            make_marker_trace(f"Held back: horizon {index + 1}", x[rows], series.values[rows], style.TEST, 16, symbol)
        )
    forecast_traces = [
        make_error_segments(x[training_size:], forecast, table.actual),
        make_marker_trace("Forecast", x[training_size:], forecast, style.FORECAST, 12, mode="lines+markers"),
    ]
    forecast_traces += [
        make_line_trace(
            "Typical miss",
            x[training_size:],
            forecast + side * mae_by_step,
            style.FORECAST,
            "dot",
            mode="lines",
            showlegend=side > 0,
        )
        for side in (1, -1)
    ]
    errors = np.abs(forecast - table.actual)
    caveat = ", so chance went the other way" * bool(errors[-1] < errors[0])
    return LessonResult(
        make_series_figure(series, data_traces),
        make_series_figure(series, forecast_traces + data_traces),
        _GROWS if mae_by_step[-1] > 1.1 * mae_by_step[0] else _SAME,
        f"Holding back {format_count(int(horizon_count), 'horizon')} of {horizon} leaves {training_size} dots to learn "
        f"from. Here the miss is {format_number(errors[0])} one step ahead and {format_number(errors[-1])} at "
        f"{steps}{caveat}. One try is luck, but over {len(folds):,} tries it goes from "
        f"{format_number(mae_by_step[0])} to {format_number(mae_by_step[-1])}. "
        "So test as far ahead as you mean to forecast.",
        build_code("", _CODE.format(steps=steps, horizon=horizon, horizon_count=horizon_count)),
        {"errors": errors, "mae_by_step": mae_by_step},
        long_series,
    )


LESSON = Lesson(
    "The horizon",
    "The horizon is how far ahead you need to see. We hide the last dots of twelve, and repeat the last one seen.",
    "What happens to the typical miss as we look further ahead?",
    (_SAME, _GROWS),
    (
        Control("horizon", "Steps in a horizon", ("2", "3")),
        Control("horizon_count", "Horizons held back", ("1", "2", "3")),
    ),
    run_lesson,
)
