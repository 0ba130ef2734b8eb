"""The backtest accuracy that is shown under a total: that of the total itself, and that of its parts."""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from ..forecasts.table import ForecastTable
from ..metrics.scores import MetricName, get_ranking_metric, score
from ..pipeline.study import Study
from ..postprocessing.temporal_aggregation import AggregationPeriod, PeriodIndex, aggregate_over_time
from .totals_export import build_period_frame

_MIN_SIGNED_FRACTION = 0.9  # errors are percentages only if the actual values sum to this much of their magnitudes


class Accuracy(NamedTuple):
    forecast_count: int
    mae: float
    bias: float
    scale: float  # the mean absolute actual value; NaN if a percentage of it would mislead
    metric: MetricName
    score: float
    baseline_score: float
    interval_count: int  # the forecasts that have an 80% interval
    covered_count: int


def measure_accuracy(test: ForecastTable, model: str, baseline: str, score_name: str) -> Accuracy:
    is_scored, metric, intervals = test.scored_mask, get_ranking_metric(test, score_name), test.get_intervals(model)
    actual, interval_count, covered_count = test.actual[is_scored], 0, 0
    if intervals and 80 in intervals.lower:
        interval_count = int((intervals.has_bounds & is_scored).sum())
        covered_count = int((intervals.contains(test.actual, 80) & is_scored).sum())
    has_scale = actual.sum() > _MIN_SIGNED_FRACTION * np.abs(actual).sum()
    return Accuracy(
        len(actual),
        score(test, model, "MAE"),
        score(test, model, "bias"),
        float(np.abs(actual).mean()) if has_scale else np.nan,
        metric,
        score(test, model, metric),
        score(test, baseline, metric),
        interval_count,
        covered_count,
    )


@dataclass(frozen=True, eq=False)
class TotalBacktest:
    table: ForecastTable  # a row per fold and period; the forecasts of partial periods are NaN
    period: AggregationPeriod
    average: bool
    accuracy: Accuracy

    @property
    def max_steps_ahead(self) -> int:
        """The greatest distance from an origin to the last step of a scored total."""
        distances = cast(PeriodIndex, self.table.rows).spans.last - self.table.origin
        return int(distances[self.table.scored_mask].max(initial=0))

    def build_frame(self) -> pd.DataFrame:
        """Return exactly the rows that `accuracy` was measured on."""
        return build_period_frame(self.table)[self.table.scored_mask]


def get_total_test_study(study: Study) -> Study:
    """Return the study whose test part has the horizon of the forecast. An external table's origins have their own."""
    if not study.series.external_forecasts:
        return study
    recipe = study.recipe.with_settings(horizon=study.config.horizon)
    return Study(study.panel.without_external_forecasts, recipe, study.cache, study.progress, study.index)


def backtest_total(
    test: ForecastTable, model: str, baseline: str, score_name: str, period: AggregationPeriod, average: bool
) -> TotalBacktest:
    """Score the totals of `test` by `period`, or by horizon if no fold covers a whole `period`."""
    table = aggregate_over_time(test.select_models(model, baseline), period, average)
    spans = cast(PeriodIndex, table.rows).spans
    is_whole = spans.last + 1 - spans.first == test.folds.horizon if period == "horizon" else spans.is_complete
    if period != "horizon" and not (is_whole & table.scored_mask).any():
        return backtest_total(test, model, baseline, score_name, "horizon", average)
    # Without a heading, `ForecastTable.table` keeps the rows that an external model did not forecast.
    columns = {
        name: replace(column, values=np.where(is_whole, column.values, np.nan), heading="")
        for name, column in table.columns.items()
    }
    table = ForecastTable.from_series(table.rows, columns)
    return TotalBacktest(table, period, average, measure_accuracy(table, model, baseline, score_name))
