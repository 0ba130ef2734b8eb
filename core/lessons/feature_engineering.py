"""Lesson on feature engineering: building the design matrix, and the cost of a useless or a missing feature."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.series import Series
from ..features.design_matrix import DesignMatrix
from ..features.spec import Features
from ..metrics.scores import score
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_step_edges, get_x_values
from ..reporting.charts.figures import (
    make_actuals_trace,
    make_line_trace,
    make_marker_trace,
    make_series_figure,
    make_shaded_region,
)
from ..utils.errors import Refusal
from ..utils.number_format import format_number
from .base import Control, Lesson, LessonResult, load_sample_series, make_lesson_study, select_longest_run

_BASE_FEATURES = Features(lags=(7,), rolling=("mean:7",), expanding=("max",), calendar=("weekend",))
BASE = "These four"
WITH_NOISE = "Add random numbers"
NO_WEEKEND = "Drop the weekend flag"
NO_LAG = "Drop 7 days ago"
_VARIANTS = {
    BASE: (_BASE_FEATURES, ""),
    WITH_NOISE: (
        _BASE_FEATURES.with_settings(known=["Noise"]),
        'table["noise"] = np.random.default_rng({seed}).normal(size=len(y))\n',
    ),
    NO_WEEKEND: (_BASE_FEATURES.with_settings(calendar=[]), 'del table["weekend"]\n'),
    NO_LAG: (_BASE_FEATURES.with_settings(lags=[]), 'del table["week_ago"]\n'),
}
_ADDING = "Adding a useless one"
_DROPPING = "Dropping a useful one"
_NEITHER = "Neither matters"
_MIN_RELATIVE_CHANGE = 0.005
_DAYS = range(8, 29)
_CODE = """import numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression

data = pd.read_csv("lesson.csv", parse_dates=["ds"])
y, past = data["y"], data["y"].shift(1)  # shifted, so that no window includes today
table = pd.DataFrame({{
    "weekend": data["ds"].dt.day_of_week >= 5, "week_ago": y.shift(7),
    "recent_mean": past.rolling(7).mean(), "record": past.expanding().max(),
}})
{change}train, valid = slice(7, {training_end}), slice({training_end}, {validation_end})
mae = (LinearRegression().fit(table[train], y[train]).predict(table[valid]) - y[valid]).abs().mean()"""


def run_lesson(day: int, features: str, user_series: Series | None = None, seed: int = 0) -> LessonResult:
    series = user_series or select_longest_run(load_sample_series("footfall"))
    if (series.calendar.unit, series.calendar.season) != ("day", 7):
        raise Refusal(f"This lesson needs a value for every day, and yours has one {series.calendar.description}.")
    series = replace(series, exog=pd.DataFrame({"Noise": np.random.default_rng(seed).normal(size=len(series))}))
    study = make_lesson_study(series, horizon=1, refit=0)
    maes = {
        name: score(study.with_settings(features=variant).cross_validate("linear"), "linear", "MAE")
        for name, (variant, _) in _VARIANTS.items()
    }
    relative_changes = {name: mae / (maes[BASE] or 1) - bool(maes[BASE]) for name, mae in maes.items()}

    target, targets = day - 1, np.arange(7, day)
    base_design = DesignMatrix(series, _BASE_FEATURES.build(series, len(series)))
    design = DesignMatrix(series, _VARIANTS[features][0].build(series, len(series)))
    _, means, maxima, weekends, _ = base_design.build_rows(targets).T
    x, lag = get_x_values(series, targets), np.array([target - 7])
    traces = [
        make_actuals_trace(series, 0, _DAYS[-1]),
        make_line_trace("Highest so far", x, maxima, style.TEST, "dot"),
        make_line_trace("Mean of last 7", x, means, style.TRAINING),
        make_marker_trace(
            "Weekend", x[weekends > 0], series.values[targets[weekends > 0]], style.ACTUAL, 12, "square-open"
        ),
        make_marker_trace("7 days ago", get_x_values(series, lag), series.values[lag], style.TRAINING, 15),
        make_marker_trace("To predict", x[-1:], series.values[[target]], style.HOLDOUT, 16, "diamond"),
    ]
    start, end = get_step_edges(series, np.array([target - 7, target]))
    chart = make_series_figure(series, traces, shapes=[make_shaded_region(start, end, style.TRAINING)])
    table = design.build_display_table(targets[-2:]).map(
        lambda value: f"{value:.0f}" if value in (0, 1) else format_number(value)
    )
    table = table.rename(columns={"Noise, known ahead": "Random", "Mean of last 7 days": "Mean of last 7"})
    table.insert(0, "Day", [series.format_label(position) for position in targets[-2:].tolist()])
    table["To predict"] = [format_number(value) for value in series.values[targets[-2:]]]
    cost_by_answer = {
        _NEITHER: _MIN_RELATIVE_CHANGE,
        _ADDING: relative_changes[WITH_NOISE],
        _DROPPING: max(relative_changes[NO_WEEKEND], relative_changes[NO_LAG]),
    }
    answer = max(cost_by_answer, key=cost_by_answer.__getitem__)
    if answer == _DROPPING:
        conclusion = "A useless feature usually costs less than a missing one."
    else:
        conclusion = "Here neither of the two that were dropped is of much use."
    return LessonResult(
        chart,
        chart,
        answer,
        f"With this table the miss is {format_number(maes[features])}. Random numbers change it by "
        f"{relative_changes[WITH_NOISE]:+z.1%}, dropping the weekend flag by {relative_changes[NO_WEEKEND]:+z.1%} "
        f"and dropping 7 days ago by {relative_changes[NO_LAG]:+z.1%}. {conclusion}",
        _CODE.format(
            change=_VARIANTS[features][1].format(seed=seed),
            training_end=study.config.cutoff + 1 - study.config.fold_count,
            validation_end=study.config.cutoff + 1,
        ),
        {"mae": maes[features]},
        series,
        table=table,
    )


LESSON = Lesson(
    "From a series to a table",
    "Each day becomes a row of what was known the evening before. The mean slides along; the record only grows.",
    "Which does more harm to a model's features?",
    (_ADDING, _DROPPING, _NEITHER),
    (Control("day", "Day to predict", _DAYS), Control("features", "Features", tuple(_VARIANTS))),
    run_lesson,
    prepare_user_series=select_longest_run,
)
