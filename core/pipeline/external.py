"""Join external forecasts to a table as they are: never fitted, constrained or calibrated."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.external_forecasts import is_external_table, parse_external_name
from ..data.series import Series
from ..features.exog import get_exog_column
from ..forecasts.intervals import PredictionIntervals
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..models import get_model_title
from ..probabilistic.calibration import Calibration
from ..probabilistic.quantile_distribution import QuantileDistribution
from ..utils.errors import Refusal
from ..utils.types import FloatArray


def join_external(name: str, series: Series, index: ForecastIndex, with_intervals: bool) -> ModelColumn:
    """Return the column for `column:NAME` or `table:NAME`. Rows that it has no value for are NaN, and not scored."""
    source, failures = parse_external_name(name), {}
    try:
        values, intervals = (_join_table if is_external_table(name) else _join_column)(source, series, index)
        if np.isnan(values).all():
            raise Refusal("It has no value for these times.")
    except Refusal as refusal:
        values, intervals = np.full(len(index.fold), np.nan), PredictionIntervals({}, {})
        failures = dict.fromkeys(range(len(index.folds)), str(refusal))
    title, heading = get_model_title(name), source if is_external_table(name) else ""
    return ModelColumn(values, title, title, failures, heading=heading, intervals=intervals if with_intervals else None)


def _join_column(source: str, series: Series, index: ForecastIndex) -> tuple[FloatArray, PredictionIntervals]:
    column = get_exog_column(series, source)
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise Refusal(f"“{source}” holds labels, not numbers, so it is no forecast.")
    return np.append(column.to_numpy(), np.nan).take(index.target, mode="clip"), PredictionIntervals({}, {})


def _join_table(source: str, series: Series, index: ForecastIndex) -> tuple[FloatArray, PredictionIntervals]:
    external = series.external_forecasts
    if not external or source not in external.models:
        raise Refusal("It is in a table of forecasts that is not here. Add that table again.")

    def align(name: str) -> FloatArray:
        return index.select_rows(external.to_grid(name, index.folds.origins, index.folds.steps))

    lower, upper = (
        {level: align(f"{source}-{side}-{level}") for level in external.get_levels(source)} for side in ("lo", "hi")
    )
    values, intervals = align(source), PredictionIntervals(lower, upper)
    return values, replace(
        intervals, distribution=QuantileDistribution(index, Calibration(intervals, values, values)) if lower else None
    )
