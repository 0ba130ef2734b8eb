"""Selection bias from choosing a model on the test set. The bias is random, so it is averaged over many trials."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..data.series import Series
from ..reporting.charts import style
from ..reporting.charts.figures import (
    make_actuals_trace,
    make_axis,
    make_figure,
    make_marker_trace,
    make_series_figure,
    make_vertical_segments,
)
from ..reporting.charts.overlay import make_forecast_trace
from .base import make_lesson_study, make_numbered_series
from .leaky_features import LeakageResult

_MODEL_COUNT = 30
_WINDOW_SIZE = 15
_TRIAL_COUNT = 40
_CODE = """
errors = pd.DataFrame({{lag: (y.shift(lag) - y).abs() for lag in range(1, 31)}})
starts = range({first}, len(y) - 29, {stride})
tests = [errors[start : start + 15].mean() for start in starts]
test_mae = np.mean([test.min() for test in tests])  # the best of 30, on the test that chose it
true_mae = np.mean([errors[test.idxmin()][start + 15 : start + 30].mean() for start, test in zip(starts, tests)])
"""


@dataclass(frozen=True)
class SelectionOnTestSet:
    description: str

    def make_series(self, seed: int) -> Series:
        """Return white noise, on which all the models have the same expected error."""
        length = _MODEL_COUNT + 2 * _WINDOW_SIZE * _TRIAL_COUNT
        return make_numbered_series("Value", 50 + np.random.default_rng(seed).normal(size=length))

    def __call__(self, series: Series, seed: int) -> LeakageResult:
        spare_steps = len(series) - _MODEL_COUNT - 2 * _WINDOW_SIZE
        stride = int(np.clip(spare_steps // (_TRIAL_COUNT - 1), 1, 2 * _WINDOW_SIZE))
        starts = (len(series) - 2 * _WINDOW_SIZE - stride * np.arange(_TRIAL_COUNT))[::-1]
        study = make_lesson_study(series, test=str(len(series) - starts[0]), horizon=1, folds=0)
        models = [f"seasonal-naive:{lag}" for lag in range(1, _MODEL_COUNT + 1)]
        table = study.predict("test", models)
        errors = np.abs([table.get_errors(model) for model in models])
        window_maes = sliding_window_view(errors, _WINDOW_SIZE, axis=1).mean(axis=2)
        test_maes, trials = window_maes[:, starts - starts[0]], np.arange(_TRIAL_COUNT)
        best = test_maes.argmin(axis=0)
        test_mae = test_maes[best, trials]
        true_mae = window_maes[best, starts - starts[0] + _WINDOW_SIZE]

        last_start = int(starts[-1])
        last_end = last_start + _WINDOW_SIZE
        example_folds = study.config.layout.split_at(series, np.arange(last_start - 1, last_end - 1), last_end)
        model = models[best[-1]]
        example_table = study.predict(example_folds, [model])
        selected_line = make_forecast_trace(example_table, model, f"The best of {_MODEL_COUNT} rules", style.FORECAST)
        trial_traces = [
            make_vertical_segments(
                "", trials + 1, test_mae, true_mae, style.apply_opacity(style.BASELINE, 0.6), showlegend=False
            ),
            make_marker_trace("Promised by the test", trials + 1, test_mae, style.FORECAST),
            make_marker_trace("On the next stretch", trials + 1, true_mae, style.ACTUAL, 10, "diamond"),
        ]
        return LeakageResult(
            series,
            test_mae.mean(),
            true_mae.mean(),
            make_series_figure(series, [make_actuals_trace(series, last_start - 5, last_end - 1), selected_line]),
            make_figure(
                trial_traces, xaxis=make_axis("Each try", showgrid=False), yaxis=make_axis("Miss", rangemode="tozero")
            ),
            _CODE.format(first=starts[0], stride=stride),
            f"It then did worse than promised in {int((true_mae > test_mae).sum())} of {_TRIAL_COUNT} tries.",
        )
