"""Lesson on time series cross-validation: one validation set, and then several, counted back from the end."""

from typing import Any

import numpy as np

from ..metrics.scores import score_folds
from ..reporting.charts import style
from ..reporting.charts.figures import Figure, make_axis, make_figure, make_marker_trace
from ..splitters.folds import Folds
from ..utils.number_format import format_number
from ..utils.types import FloatArray, IntArray
from .base import SEED_CONTROL, Control, Lesson, LessonResult, build_code, make_lesson_study, make_random_walk

_TRAINING_SIZE = 18
_HORIZON = 3
_FOLD_COUNT = 5
_LAYOUTS: dict[str, tuple[dict[str, Any], str, str]] = {
    "Expanding": ({}, "", "Each fold learns from everything before its holdout."),
    "Sliding": (
        {"window": 3},
        ", max_train_size=3",
        "A sliding window forgets the old, so every fold learns from three.",
    ),
    "With a gap": ({"gap": 1}, ", gap=1", "A gap mimics figures that arrive late."),
}
_SIMILAR, _DIFFERENT = "Much the same", "Quite different"
_CODE = """
y = y[:18]  # the last three dots stay untouched
scores = []
for train, holdout in TimeSeriesSplit(5, test_size=3{options}).split(y):
    forecast = y[train].mean()
    scores.append((y[holdout] - forecast).abs().mean())
"""


def _plot_folds(folds: Folds, shown_count: int, scores: FloatArray | None) -> Figure:
    fold, position = (
        grid.ravel() for grid in np.mgrid[_FOLD_COUNT - shown_count : _FOLD_COUNT, : _TRAINING_SIZE + _HORIZON]
    )
    edges: list[IntArray | int] = [
        folds.starts[fold],
        folds.origins[fold] + 1,
        folds.holdout_starts[fold],
        folds.holdout_ends[fold] + 1,
        _TRAINING_SIZE,
    ]
    role = np.sum([position >= edge for edge in edges], axis=0)
    roles = [
        ("Training", role == 1, style.TRAINING, "circle"),
        ("Gap", role == 2, style.GAP, "x"),
        ("Holdout (validation)", role == 3, style.HOLDOUT, "diamond"),
        ("Test, untouched", role == 5, style.TEST, "square"),
        ("Unused", (role == 0) | (role == 4), style.UNUSED, "circle-open"),
    ]
    traces = [
        make_marker_trace(name, position[rows] + 1, fold[rows] + 1, color, 12, symbol)
        for name, rows, color, symbol in roles
        if rows.any()
    ]
    rows = range(_FOLD_COUNT - shown_count + 1, _FOLD_COUNT + 1)
    labels = [f"Fold {row}" + ("" if scores is None else f": miss {format_number(scores[row - 1])}") for row in rows]
    y_axis = make_axis(range=[_FOLD_COUNT + 0.5, 0.5], tickvals=list(rows), ticktext=labels, showgrid=False)
    return make_figure(traces, xaxis=make_axis("Time", dtick=3, range=[0, _TRAINING_SIZE + _HORIZON + 1]), yaxis=y_axis)


def run_lesson(layout: str, seed: int) -> LessonResult:
    series = make_random_walk(_TRAINING_SIZE + _HORIZON, seed)
    (settings, options, description) = _LAYOUTS[layout]
    study = make_lesson_study(series, test=str(_HORIZON), horizon=_HORIZON, **settings)
    table = study.predict(study.config.layout.split_backward(series, study.config.cutoff, _FOLD_COUNT), ["mean"])
    scores, folds = score_folds(table, "mean", "MAE"), table.folds
    sizes = ", ".join(str(size) for size in (folds.origins + 1 - folds.starts))
    takeaway = (
        f"The last fold alone missed by {format_number(scores[-1])}, and the five run from "
        f"{format_number(scores.min())} to {format_number(scores.max())}. They learn from {sizes} dots. "
        f"Their average, {format_number(scores.mean())}, rests on {_FOLD_COUNT * _HORIZON} dots rather than "
        f"{_HORIZON}. {description}"
    )
    return LessonResult(
        _plot_folds(folds, 1, None),
        _plot_folds(folds, _FOLD_COUNT, scores),
        _DIFFERENT if scores.max() > 1.5 * scores.min() else _SIMILAR,
        takeaway,
        build_code("from sklearn.model_selection import TimeSeriesSplit\n", _CODE.format(options=options)),
        {"scores": scores},
        series,
        typical_answer=_DIFFERENT,
    )


LESSON = Lesson(
    "Cross-validation in time",
    "To choose a model without touching the test part, we rehearse inside the eighteen training dots, three at a time.",
    "Had we validated on three other dots, how would the score compare?",
    (_SIMILAR, _DIFFERENT),
    (Control("layout", "Training window", tuple(_LAYOUTS)), SEED_CONTROL),
    run_lesson,
)
