"""Lesson on temporal order: the errors of a shuffled and a chronological split, against the error on future data."""

import numpy as np

from ..data.series import Series
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_x_values
from ..reporting.charts.figures import Figure, make_axis, make_marker_trace, make_series_figure, make_time_axis
from ..utils.number_format import format_comparison, format_number
from ..utils.types import FloatArray, IntArray
from .base import (
    SEED_CONTROL,
    Control,
    Lesson,
    LessonResult,
    build_code,
    make_numbered_series,
    make_random_walk,
    select_observed_values,
    split_shuffled,
)

_SERIES_LENGTH, _LAG_COUNT = 300, 2
NEAREST, AUTOREGRESSION = "Copy the nearest date", "Pure autoregression"
_ACCURATE, _OPTIMISTIC, _PESSIMISTIC = "About right", "Far too good", "Far too gloomy"
_MAX_ACCURATE_RATIO = 1.4

_MODELS = {
    NEAREST: (
        "from sklearn.neighbors import KNeighborsRegressor",
        "X, model = pd.DataFrame({'step': y.index}), KNeighborsRegressor(1)\n"
        "def mae(train, test):  # of two equally near dates, take the earlier\n"
        "    return abs(model.fit(X.loc[train] + 0.1, y[train]).predict(X.loc[test]) - y[test]).mean()",
    ),
    AUTOREGRESSION: (
        "from sklearn.linear_model import LinearRegression",
        "X, model = y.shift([1, 2]), LinearRegression()\n"
        "def mae(train, test):\n"
        "    return abs(model.fit(X.loc[train], y[train]).predict(X.loc[test]) - y[test]).mean()",
    ),
}
_CODE = """
past, future = train_test_split(y.index[2:], test_size=0.2, shuffle=False)
shuffled_mae = mae(*train_test_split(past, test_size=0.2, random_state={seed}))
ordered_mae = mae(*train_test_split(past, test_size=0.2, shuffle=False))
future_mae = mae(past, future)
"""


def _make_ar2_series(seed: int) -> Series:
    values = np.random.default_rng(seed).normal(size=_SERIES_LENGTH)
    for step in range(_LAG_COUNT, _SERIES_LENGTH):
        values[step] += 0.6 * values[step - 1] + 0.2 * values[step - 2]
    return make_numbered_series("Value", 50 + values)


def _compute_mae(values: FloatArray, model: str, train: IntArray, test: IntArray) -> float:
    if model == NEAREST:
        train = np.sort(train)
        forecasts = values[train[np.searchsorted((train[1:] + train[:-1]) / 2, test)]]
    else:
        centered = values - values[0]
        design = np.column_stack([np.ones(len(values)), np.roll(centered, 1), np.roll(centered, 2)])
        forecasts = values[0] + design[test] @ np.linalg.lstsq(design[train], centered[train])[0]
    return float(np.abs(forecasts - values[test]).mean())


def _split_chronologically(rows: IntArray) -> tuple[IntArray, IntArray]:
    training_size = len(rows) * 4 // 5
    return rows[:training_size], rows[training_size:]


def _plot_splits(series: Series, splits: dict[str, tuple[IntArray, IntArray]], future: IntArray) -> Figure:
    traces, size = [], 7 if len(series) <= 500 else 4
    for y_axis, (train, test) in zip(("y", "y2"), splits.values(), strict=True):
        precedes_training = test < train.max()
        parts = [
            ("Training", train, style.TRAINING, "circle"),
            ("Test, with training after it", test[precedes_training], style.FORECAST, "x"),
            ("Test, after all training", test[~precedes_training], style.HOLDOUT, "diamond"),
            ("The real future", future, style.TEST, "circle-open"),
        ]
        for index, (name, rows, color, symbol) in enumerate(parts):
            options = {"yaxis": y_axis, "showlegend": (y_axis == "y") == (index < 2)}
            x, marker_size = get_x_values(series, rows), size + 2 * (index in (1, 2))
            traces.append(make_marker_trace(name, x, series.values[rows], color, marker_size, symbol, **options))
    top, bottom = (make_axis(name, domain=domain) for name, domain in zip(splits, ([0.54, 1], [0, 0.46]), strict=True))
    return make_series_figure(series, traces, xaxis=make_time_axis(series, anchor="y2"), yaxis=top, yaxis2=bottom)


def run_lesson(model: str, seed: int, user_series: Series | None = None) -> LessonResult:
    series = user_series or (make_random_walk(_SERIES_LENGTH, seed) if model == NEAREST else _make_ar2_series(seed))
    past, future = _split_chronologically(np.arange(_LAG_COUNT, len(series)))
    train, test = split_shuffled(past, len(_split_chronologically(past)[1]), seed)
    splits = {"Shuffled": (train, test), "In order": _split_chronologically(past)}
    shuffled_mae = _compute_mae(series.values, model, train, test)
    ordered_mae = _compute_mae(series.values, model, *splits["In order"])
    future_mae = _compute_mae(series.values, model, past, future)
    if _MAX_ACCURATE_RATIO * shuffled_mae < future_mae:
        answer = _OPTIMISTIC
        if model == NEAREST:
            conclusion = "Neighbours on both sides gave the answer away. The future has no later neighbours."
        else:
            conclusion = "The future was harder than the past, which a shuffle hides."
    elif shuffled_mae > _MAX_ACCURATE_RATIO * future_mae:
        answer = _PESSIMISTIC
        conclusion = "The future was calmer than the past, and no score taken from the past could know it."
    elif model == AUTOREGRESSION:
        answer = _ACCURATE
        conclusion = (
            "Shuffling can be valid for a pure autoregression with unrelated misses. Keeping the order is safer."
        )
    else:
        answer = _ACCURATE
        conclusion = (
            "Here the nearby dates gave little away, but you could not have known that from the shuffled score."
        )
    chart, (imports, lines) = _plot_splits(series, splits, future), _MODELS[model]
    return LessonResult(
        chart,
        chart,
        answer,
        f"{int((test < train.max()).sum())} of the {len(test)} shuffled test points have training points after them. "
        f"The shuffled miss is {format_comparison(shuffled_mae, future_mae)} the real one. {conclusion}",
        build_code(
            f"{imports}\nfrom sklearn.model_selection import train_test_split\n", lines + _CODE.format(seed=seed)
        ),
        {"shuffled_mae": shuffled_mae, "ordered_mae": ordered_mae, "future_mae": future_mae},
        series,
        {
            "Shuffled promised": format_number(shuffled_mae),
            "In order promised": format_number(ordered_mae),
            "The future delivered": format_number(future_mae),
        },
        typical_answer="" if user_series else _OPTIMISTIC if model == NEAREST else _ACCURATE,
    )


LESSON = Lesson(
    "Why time is different",
    "One model is tested two ways: on points picked at random, and on the latest ones. Then the future arrives.",
    "Beside the miss on the real future, how will the shuffled score look?",
    (_ACCURATE, _OPTIMISTIC, _PESSIMISTIC),
    (Control("model", "Model, each on a series made for it", (NEAREST, AUTOREGRESSION)), SEED_CONTROL),
    run_lesson,
    prepare_user_series=select_observed_values,
)
