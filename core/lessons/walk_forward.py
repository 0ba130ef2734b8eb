"""Lesson on walk-forward validation: the gain from new observations, and the further gain from refitting."""

import numpy as np

from ..data.series import Series
from ..diagnostics.refit_strategies import FRESH_VALUES, NEITHER, REFITTING, compare_refit_strategies
from ..metrics.scores import score
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_step_edges
from ..reporting.charts.figures import make_actuals_trace, make_series_figure, make_shaded_region
from ..reporting.charts.player import build_player_data
from ..utils.number_format import format_comparison, format_number
from .base import (
    Control,
    Lesson,
    LessonResult,
    build_code,
    load_sample_series,
    make_lesson_study,
    select_observed_values,
)

_TEST_SIZES = {"The last fifth": "20%", "The last seven": "7"}
_CODE = """
y, cut = y.to_numpy(), {cut}
first = AutoReg(y[:cut], lags={order}).fit()
forecasts = [
    y[cut - 1 : -1],  # naive
    first.forecast(len(y) - cut),  # forecast once
    first.apply(y).predict(cut, len(y) - 1),  # update: the first weights, on fresh values
    [AutoReg(y[:day], lags={order}).fit().forecast()[0] for day in range(cut, len(y))],  # refit
]
mse = [((y[cut:] - forecast) ** 2).mean() for forecast in forecasts]
"""


def run_lesson(test_size: str, strategy: str, user_series: Series | None = None) -> LessonResult:
    series = user_series or load_sample_series("temperatures")
    order = min(29, len(series) // 10)
    model = f"ar:{order}"
    study = make_lesson_study(series, test=_TEST_SIZES[test_size], horizon=1, score="MSE")
    comparison = compare_refit_strategies(study, model)
    scores = {"Naive, one step": score(study.backtest("naive"), "naive", "MSE"), **comparison.scores}
    table = study.predict(comparison.tables[strategy].folds, [model, "naive"])
    start, end = get_step_edges(series, np.array([study.config.cutoff + 1, len(series)]))
    recent = make_actuals_trace(series, len(series) - max(4 * (len(series) - study.config.cutoff), 40))
    return LessonResult(
        make_series_figure(series, [recent], shapes=[make_shaded_region(start, end, style.TEST, "Test")]),
        build_player_data(table, model, "naive", "MSE"),
        comparison.main_cause,
        f"{comparison.sentence} Refitted, its error is "
        f"{format_comparison(scores['Refit'], scores['Naive, one step'])} naive's.",
        build_code(
            "from statsmodels.tsa.ar_model import AutoReg\n", _CODE.format(cut=study.config.cutoff + 1, order=order)
        ),
        {"mse": list(scores.values())},
        series,
        {
            f"MSE, {name.lower()}": f"{value:,.3f}" if 1 <= value < 100 else format_number(value)
            for name, value in scores.items()
        },
    )


LESSON = Lesson(
    "One model or walk-forward",
    "A model can forecast once, be fed each fresh value (update), or also learn its weights again each day (refit).",
    "Walking forward does both at once. Which will help more?",
    (FRESH_VALUES, REFITTING, NEITHER),
    (
        Control("test_size", "Test part", tuple(_TEST_SIZES)),
        Control("strategy", "Watch", ("Refit", "Update", "Forecast once")),
    ),
    run_lesson,
    prepare_user_series=select_observed_values,
)
