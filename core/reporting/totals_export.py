"""Downloads of totals, with each period's last step and the value that it is compared with."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import pandas as pd

from ..config.recipe import Recipe
from ..data.external_forecasts import PERIOD_END_COLUMN, YEAR_BEFORE_COLUMN
from ..forecasts.table import ForecastTable
from ..postprocessing.temporal_aggregation import AggregationPeriod, PeriodIndex, aggregate_over_time
from ..utils.time_format import format_iso_concatenated
from .csv_export import build_export_frame, to_csv
from .text.period_totals import PeriodTotal, compute_year_before, should_average


def build_period_frame(totals: ForecastTable) -> pd.DataFrame:
    """Return the export frame of a table from `aggregate_over_time`, with the last step of each row's period."""
    indexes = [cast(PeriodIndex, rows) for rows, _ in totals.blocks]
    ends = format_iso_concatenated(rows.history.get_timestamps(rows.spans.last) for rows in indexes)
    return build_export_frame(totals).assign(**{PERIOD_END_COLUMN: ends})


def build_totals_frame(future: ForecastTable, recipe: Recipe, period: AggregationPeriod | None = None) -> pd.DataFrame:
    """Return the totals of `future` by `period`, which defaults to the recipe's."""
    totals = aggregate_over_time(future, period or recipe.sum_over or "horizon", recipe.average)
    previous_values = [
        compute_year_before(rows, cast(PeriodIndex, periods).spans, should_average(rows.history, recipe))
        for (rows, _), (periods, _) in zip(future.blocks, totals.blocks, strict=True)
    ]
    return build_period_frame(totals).assign(**{YEAR_BEFORE_COLUMN: np.concatenate(previous_values)})


def build_report_totals_csv(totals: Iterable[tuple[str, PeriodTotal]]) -> str:
    """Return the unrounded values of the totals that a report shows. Each is paired with its series' name."""
    rows = [(name, item.when, item.value, item.lower, item.upper, item.year_before) for name, item in totals]
    columns = ["unique_id", "period", "forecast", "forecast-lo-80", "forecast-hi-80", YEAR_BEFORE_COLUMN]
    return to_csv(pd.DataFrame(rows, columns=columns)) if rows else ""
