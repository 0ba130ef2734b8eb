"""Lesson on overfitting: training error falls with model complexity, and test error does not."""

import numpy as np
from numpy.polynomial import Polynomial

from ..reporting.charts import style
from ..reporting.charts.figures import make_axis, make_figure, make_line_trace, make_marker_trace
from ..utils.number_format import format_number
from ..utils.types import FloatArray, IntArray
from .base import SEED_CONTROL, Control, Lesson, LessonResult, split_shuffled

_SAMPLE_SIZE, _DEGREES = 24, np.arange(1, 13)
_TEST_SIZES = {"80/20": 5, "75/25": 6}
_HIGHEST_DEGREE_BEST = "The bendiest does best"
_MIDDLE_DEGREE_BEST = "It falls, then rises"
_LINEAR_BEST = "A straight line does best"

_CODE = """import numpy as np
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import train_test_split

rng = np.random.default_rng({seed})
x = rng.uniform(-1, 1, 24)
y = np.sin(3 * x) + rng.normal(0, 0.3, 24)
x_train, x_test, y_train, y_test = train_test_split(x, y, test_size={test_fraction}, random_state={seed})
curves = [np.poly1d(np.polyfit(x_train, y_train, degree)) for degree in range(1, 13)]
training_errors = [rmse(y_train, curve(x_train)) for curve in curves]
test_errors = [rmse(y_test, curve(x_test)) for curve in curves]"""


def _make_sample(seed: int, test_size: int) -> tuple[FloatArray, FloatArray, IntArray, IntArray]:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, _SAMPLE_SIZE)
    train, test = split_shuffled(np.arange(_SAMPLE_SIZE), test_size, seed)
    return x, np.sin(3 * x) + rng.normal(0, 0.3, _SAMPLE_SIZE), train, test


def _compute_rmse_by_degree(seed: int, test_size: int) -> FloatArray:
    """Return the training RMSE and the test RMSE for each polynomial degree."""
    x, y, train, test = _make_sample(seed, test_size)
    squared_errors = np.array([Polynomial.fit(x[train], y[train], degree)(x) - y for degree in _DEGREES]) ** 2
    rmse: FloatArray = np.sqrt([squared_errors[:, rows].mean(axis=1) for rows in (train, test)])
    return rmse


def run_lesson(split: str, seed: int) -> LessonResult:
    x, y, train, test = _make_sample(seed, _TEST_SIZES[split])
    training_errors, test_errors = _compute_rmse_by_degree(seed, _TEST_SIZES[split])
    errors_by_seed = np.array(
        [
            _compute_rmse_by_degree(other_seed, _TEST_SIZES[split])[1]
            for other_seed in SEED_CONTROL.options
            if isinstance(other_seed, int)
        ]
    )
    grid, best = np.linspace(x.min(), x.max(), 300), int(test_errors.argmin())
    curves = [
        make_line_trace(
            f"Degree {degree}", grid, Polynomial.fit(x[train], y[train], degree)(grid), style.FORECAST, dash
        )
        for degree, dash in ((1, "dash"), (5, "solid"))
    ]
    points = [
        make_marker_trace("Training", x[train], y[train], style.TRAINING, 12),
        make_marker_trace("Test", x[test], y[test], style.TEST, 13, "diamond"),
    ]
    other_seed_traces = [
        make_line_trace(
            "Test, other samples",
            _DEGREES,
            errors,
            style.apply_opacity(style.TEST, 0.2),
            mode="lines",
            showlegend=not index,
        )
        for index, errors in enumerate(errors_by_seed)
    ]
    error_traces = [
        make_line_trace("Training", _DEGREES, training_errors, style.TRAINING),
        make_line_trace("Test", _DEGREES, test_errors, style.TEST),
    ]
    test_summary = f"is lowest at degree {best + 1} ({format_number(test_errors[best])})"
    if best < len(_DEGREES) - 1:
        test_summary += f", and ends at {format_number(test_errors[-1])}"
    return LessonResult(
        make_figure(curves + points, yaxis=make_axis(range=[-2.2, 2.2])),
        make_figure(
            other_seed_traces + error_traces,
            xaxis=make_axis("Size of the model (degree)", dtick=1),
            yaxis=make_axis("Error", type="log", range=[-1.3, 1.3], tickvals=[0.1, 0.3, 1, 3, 10]),
        ),
        _LINEAR_BEST if best == 0 else _HIGHEST_DEGREE_BEST if best == len(_DEGREES) - 1 else _MIDDLE_DEGREE_BEST,
        f"Training error falls from {format_number(training_errors[0])} to {format_number(training_errors[-1])}; "
        f"test error {test_summary}. It is itself random: over {len(errors_by_seed)} samples, degree {best + 1} scores "
        f"{format_number(errors_by_seed[:, best].min())} to {format_number(errors_by_seed[:, best].max())}. "
        "So compare models within the training data, and keep the test part for one last check.",
        _CODE.format(seed=seed, test_fraction=int(split[-2:]) / 100),
        {"training_errors": training_errors, "test_errors": test_errors},
        typical_answer=_MIDDLE_DEGREE_BEST,
    )


LESSON = Lesson(
    "Why hold data back",
    "We hide some points at random, and fit ever bendier curves to the rest.",
    "As the curve bends more, what happens to its error on the hidden points?",
    (_HIGHEST_DEGREE_BEST, _MIDDLE_DEGREE_BEST, _LINEAR_BEST),
    (Control("split", "Training/test split", tuple(_TEST_SIZES)), SEED_CONTROL),
    run_lesson,
)
