"""Features that leak future values on purpose. Only the lessons may import them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.series import Series
from ..features.spec import Features
from ..forecasts.table import ForecastTable
from ..metrics.scores import score
from ..reporting.charts import style
from ..reporting.charts.coordinates import get_step_edges, get_x_values
from ..reporting.charts.figures import (
    Figure,
    make_actuals_trace,
    make_marker_trace,
    make_series_figure,
    make_shaded_region,
)
from ..reporting.charts.overlay import make_forecast_trace
from ..utils.types import FloatArray, IntArray
from .base import make_lesson_study, make_numbered_series, make_random_walk

_TEST_SIZE = 40

_FEATURE_CODE = """
def feature(y):
    return {expression}

cut = len(y) - 40
train = pd.DataFrame({{"x": feature(y[:cut]), "y": y[:cut]}})[1:].dropna()
slope, intercept = np.polyfit(train["x"], train["y"], 1)
test_mae = (intercept + slope * feature(y) - y)[cut:].abs().mean()
past_only = pd.Series({{day: feature(y.where(y.index < day))[day] for day in y.index[cut:]}})
true_mae = (intercept + slope * past_only - y).abs().mean()
"""


@dataclass(frozen=True)
class LeakageResult:
    series: Series
    test_mae: float  # with the leak
    true_mae: float  # without it
    before: Figure
    after: Figure
    code: str
    note: str = ""


@dataclass(frozen=True)
class LeakyFeature:
    description: str
    expression: str
    compute: Callable[[pd.Series], pd.Series]
    missing_fraction: float = 0  # of the values, set to NaN before computing the feature

    def make_series(self, seed: int) -> Series:
        noise = np.random.default_rng([seed, 1]).normal(0, 1, 240)
        return make_numbered_series("Value", make_random_walk(240, seed).values + noise)

    def __call__(self, series: Series, seed: int) -> LeakageResult:
        is_missing = np.random.default_rng(seed).random(len(series)) < self.missing_fraction
        is_missing[[0, -1]] = False
        series = series.with_values(np.where(is_missing, np.nan, series.values))
        y, test_start = pd.Series(series.values), len(series) - _TEST_SIZE
        training_feature = self._compute_feature(y[:test_start])
        leaky_feature = self._compute_feature(y)
        causal_feature = [self._compute_feature(y.where(y.index < step))[step] for step in range(test_start, len(y))]
        training_feature[0] = np.nan

        def backtest(test_feature: FloatArray) -> ForecastTable:
            column = pd.DataFrame({"leak": np.concatenate([training_feature, test_feature])})
            features = Features(known=("leak",))
            settings = {"test": f"{_TEST_SIZE} horizons", "horizon": 1, "refit": 0, "folds": 0, "features": features}
            return make_lesson_study(replace(series, exog=column), **settings).backtest("linear")

        # Highlight the forecast that the leak changes most.
        differences = np.abs(leaky_feature[test_start:] - causal_feature)
        differences[np.isnan(series.values[test_start:])] = np.nan
        target = test_start + int(np.nanargmax(differences))
        tables = (backtest(leaky_feature[test_start:]), backtest(np.array(causal_feature)))
        leaked = self.find_leaked_positions(series, target)
        leaky_traces = [
            make_actuals_trace(series, test_start - 5),
            make_forecast_trace(tables[0], "linear", "Forecast with the leak", style.FORECAST),
        ]
        reveal_traces = [
            make_forecast_trace(tables[1], "linear", "Without it", style.BASELINE, "dash"),
            make_marker_trace(
                "Leaked into the shaded forecast",
                get_x_values(series, leaked),
                series.values[leaked],
                style.HOLDOUT,
                13,
                "diamond",
            ),
        ]
        start, end = get_step_edges(series, np.array([target, target + 1]))
        test_mae, true_mae = (score(table, "linear", "MAE") for table in tables)
        highlight = make_shaded_region(start, end, style.HOLDOUT, opacity=0.3)
        after = make_series_figure(series, leaky_traces + reveal_traces, shapes=[highlight])
        code = _FEATURE_CODE.format(expression=self.expression)
        return LeakageResult(series, test_mae, true_mae, make_series_figure(series, leaky_traces), after, code)

    def find_leaked_positions(self, series: Series, target: int) -> IntArray:
        """Return the positions from `target` onward whose perturbation changes the feature at `target`."""
        y, perturbation = pd.Series(series.values), float(np.nanstd(series.values))
        candidates = np.arange(target, min(target + 10, len(y)))
        leaky_feature = self._compute_feature(y)[target]
        has_effect = [
            abs(self._compute_feature(y + perturbation * (y.index == position))[target] - leaky_feature)
            > 1e-6 * perturbation
            for position in candidates
        ]
        return candidates[has_effect]

    def _compute_feature(self, y: pd.Series) -> FloatArray:
        return np.array(self.compute(y), dtype=np.float64)


LEAKY_FEATURES = {
    "A window that includes today": LeakyFeature(
        "The three-step mean included the very value to be predicted.",
        "y.rolling(3, min_periods=1).mean()",
        lambda y: y.rolling(3, min_periods=1).mean(),
    ),
    "Smoothing before splitting": LeakyFeature(
        "Smoothing the whole series mixed later values into yesterday's.",
        "y.rolling(5, center=True, min_periods=1).mean().shift(1)",
        lambda y: y.rolling(5, center=True, min_periods=1).mean().shift(1),
    ),
    "Filling gaps from both sides": LeakyFeature(
        "With half the values blanked out, each gap was bridged towards a value beyond the cutoff.",
        "y.interpolate().shift(1)",
        lambda y: y.interpolate().shift(1),
        missing_fraction=0.5,
    ),
    "A column not known in advance": LeakyFeature(
        "A made-up column, like the day's takings, moves with the value but is only known afterwards.",
        "(y + 0.3 * y[:50].diff().std() * np.sin(y.index**2)).ffill()",
        lambda y: (y + 0.3 * y[:50].diff().std() * np.sin(np.arange(len(y)) ** 2)).ffill(),
    ),
}
