"""Accuracy metrics. Each is a ratio of sums, so one definition gives overall, grouped and cumulative scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from ..forecasts.table import ForecastTable
from ..utils.number_format import format_number
from ..utils.types import FloatArray, IntArray

MetricName = Literal["MAE", "MSE", "RMSE", "MAPE", "sMAPE", "WAPE", "MASE", "bias"]


@dataclass(frozen=True)
class Metric:
    description: str
    loss: Callable[[FloatArray, FloatArray, ForecastTable], FloatArray]  # (error, actual, table) -> loss per row
    weight: Callable[[FloatArray], FloatArray] = np.ones_like  # actual -> weight per row
    transform: Callable[[FloatArray], FloatArray] = np.asarray  # applied to sum(loss) / sum(weight)
    unit: str = ""
    undefined_when: str = "no value could be scored"


METRICS = {
    "MAE": Metric("The average miss, in the data's own units.", lambda error, actual, table: np.abs(error)),
    "MSE": Metric("The average squared miss, which punishes big ones.", lambda error, actual, table: error**2),
    "RMSE": Metric(
        "The root of MSE, in the data's own units.", lambda error, actual, table: error**2, transform=np.sqrt
    ),
    "MAPE": Metric(
        "The average miss as a share of the actual value.",
        lambda error, actual, table: 100 * np.abs(error / actual),
        unit="%",
        undefined_when="an actual value is zero",
    ),
    "sMAPE": Metric(
        "The average miss as a share of the mean of actual and forecast.",
        lambda error, actual, table: np.where(
            error, 200 * np.abs(error) / (np.abs(actual) + np.abs(actual + error)), 0
        ),
        unit="%",
    ),
    "WAPE": Metric(
        "All misses as a share of all actual values.",
        lambda error, actual, table: 100 * np.abs(error),
        weight=np.abs,
        unit="%",
        undefined_when="every actual value is zero",
    ),
    "MASE": Metric(
        "The average miss, as a multiple of what repeating the last season missed by in training.",
        lambda error, actual, table: np.abs(error) / table.mase_scale,
        undefined_when="a fold's training data is no longer than a season or never changes from one to the next",
    ),
    "bias": Metric("Forecast minus actual, on average: above zero is too high.", lambda error, actual, table: error),
}


def compute_loss_terms(forecasts: ForecastTable, model: str, metric_name: str) -> tuple[FloatArray, FloatArray]:
    """Return each row's loss and weight. Both are zero for unscored rows."""
    metric, actual = METRICS[metric_name], forecasts.actual
    with np.errstate(all="ignore"):
        loss = metric.loss(forecasts.get_errors(model), actual, forecasts)
    scored = forecasts.scored_mask & (model in forecasts.valid_models)
    return np.where(scored, loss, 0), np.where(scored, metric.weight(actual), 0)


def _reduce_losses(metric_name: str, losses: FloatArray, weights: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        values = METRICS[metric_name].transform(losses / weights)
    return np.where(np.isfinite(values), values, np.nan)


def score(forecasts: ForecastTable, model: str, name: str) -> float:
    """Return the metric `name` of `model`, or NaN if it is undefined."""
    losses, weights = compute_loss_terms(forecasts, model, name)
    return float(_reduce_losses(name, losses.sum(keepdims=True), weights.sum(keepdims=True))[0])


def score_groups(
    forecasts: ForecastTable, model: str, metric_name: str, groups: IntArray, group_count: int, running: bool = False
) -> FloatArray:
    """Score each of `group_count` groups of rows or, if `running`, the groups cumulatively."""
    terms = compute_loss_terms(forecasts, model, metric_name)
    sums = np.array([np.bincount(groups, term, group_count) for term in terms], dtype=float)
    return _reduce_losses(metric_name, *(sums.cumsum(axis=1) if running else sums))


def score_folds(forecasts: ForecastTable, model: str, metric_name: str, running: bool = False) -> FloatArray:
    return score_groups(forecasts, model, metric_name, forecasts.fold, len(forecasts.folds), running)


def score_table(forecasts: ForecastTable) -> pd.DataFrame:
    """Return a table with a row per valid model and a column per metric."""
    rows = [[score(forecasts, model, name) for name in METRICS] for model in forecasts.valid_models]
    return pd.DataFrame(rows, index=pd.Index(forecasts.valid_models, name="model"), columns=list(METRICS), dtype=float)


def get_ranking_metric(forecasts: ForecastTable, metric_name: str) -> MetricName:
    """Return `metric_name`, or MAE if it is undefined for a model or is bias, in which errors cancel."""
    if metric_name == "bias":
        return "MAE"
    is_defined = all(np.isfinite(score(forecasts, model, metric_name)) for model in forecasts.valid_models)
    return cast(MetricName, metric_name) if is_defined else "MAE"


def rank_models(forecasts: ForecastTable, metric_name: str, baseline: str = "") -> list[str]:
    """Return the valid models, best first. `baseline` wins ties; otherwise the sort is stable."""
    metric_name = get_ranking_metric(forecasts, metric_name)
    return sorted(forecasts.valid_models, key=lambda model: (score(forecasts, model, metric_name), model != baseline))


def format_score(metric_name: str, value: float) -> str:
    return format_number(value) + (METRICS[metric_name].unit if math.isfinite(value) else "")


def get_metric_label(metric_name: str) -> str:
    """Return the name of a metric for use in a sentence."""
    return "average miss" if metric_name == "MAE" else metric_name
