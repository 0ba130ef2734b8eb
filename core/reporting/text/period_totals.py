"""Period totals for display, with their intervals and year-over-year change."""

import math
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from ...config.recipe import Recipe
from ...data.series import Series
from ...forecasts.intervals import PredictionIntervals
from ...forecasts.table import ForecastTable
from ...forecasts.table_components import ForecastIndex
from ...postprocessing.temporal_aggregation import (
    AggregationPeriod,
    PeriodIndex,
    PeriodSpans,
    aggregate_over_time,
    get_aggregation_periods,
)
from ...utils.number_format import format_comparison, format_with_common_precision
from ...utils.types import FloatArray

_DAYS_PER_PERIOD = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25}
_MAX_SUGGESTED_HORIZON = 750


def count_period_steps(series: Series, period: str) -> int:
    return round(series.calendar.steps_per_year * _DAYS_PER_PERIOD[period] / 365.25)


def get_calendar_horizons(series: Series) -> dict[str, int]:
    """Return horizons by period name, such as {"quarter": 13}. No horizon is longer than `series`."""
    steps = {name: count_period_steps(series, name) for name in _DAYS_PER_PERIOD}
    horizons = {name: count for name, count in steps.items() if 1 < count <= min(len(series), _MAX_SUGGESTED_HORIZON)}
    if not horizons and series.calendar.unit in _DAYS_PER_PERIOD and series.calendar.every == 1:
        return {series.calendar.unit: 1}
    return horizons


def should_average(series: Series, recipe: Recipe) -> bool:
    return series.is_averaged if recipe.average is None else recipe.average


class PeriodTotal(NamedTuple):
    when: str
    first: int  # positions
    last: int
    value: float
    lower: float
    upper: float
    year_before: float  # the same statistic of the same span a year earlier; NaN if unknown
    note: str

    @property
    def change(self) -> float:
        """The relative change on `year_before`, or NaN."""
        return self.value / self.year_before - 1 if self.year_before > 0 else np.nan


class _Peak(NamedTuple):
    position: int
    value: float
    row: int | None  # in the table of forecasts; None for an actual value


def _get_80_bounds(intervals: PredictionIntervals | None, row: int) -> tuple[float, float]:
    """Return the bounds of the 80% interval at `row`, or NaN."""
    if not intervals or 80 not in intervals.lower:
        return np.nan, np.nan
    return intervals.lower[80][row], intervals.upper[80][row]


def drop_intervals(forecasts: ForecastTable) -> ForecastTable:
    """Return one series' table without intervals, whose aggregation would need sample paths."""
    columns = {name: replace(column, intervals=None) for name, column in forecasts.columns.items()}
    return ForecastTable.from_series(forecasts.rows, columns)


def format_period(series: Series, first: int, last: int) -> str:
    """Format the steps `first` to `last`, with their count if a label does not name a whole step.

    The date of a week may be its start or its end, so two such dates do not bound the period.
    """
    calendar = series.calendar
    if calendar.unit not in _DAYS_PER_PERIOD or (calendar.unit != "week" and calendar.every == 1):
        return series.format_span(first, last)
    steps, start, end = calendar.format_steps(last + 1 - first), series.format_label(first), series.format_label(last)
    if first == last:
        return f"the {steps.removeprefix('1 ')} dated {start}"
    year = end.rpartition(" ")[2]
    return f"the {steps} dated {start.removesuffix(f' {year}')} to {end}"


def get_period_totals(
    forecasts: ForecastTable, model: str, period: AggregationPeriod, average: bool
) -> list[PeriodTotal]:
    table, history = aggregate_over_time(forecasts.select_models(model), period, average), forecasts.history
    spans = cast(PeriodIndex, table.rows).spans
    intervals, previous_values = table.get_intervals(model), compute_year_before(forecasts.rows, spans, average)
    totals = []
    for row, (first, last, value) in enumerate(zip(spans.first, spans.last, table.get_predictions(model), strict=True)):
        low, high = _get_80_bounds(intervals, row)
        label = format_period(history, first, last)
        observed_steps = history.calendar.format_steps(len(history) - first)
        notes = [f"includes {observed_steps} of actual values"] * bool(first < len(history))
        notes += ["only part of the period"] * (not spans.is_complete[row])
        note = ", ".join(notes).capitalize()
        totals.append(PeriodTotal(label, int(first), int(last), value, low, high, previous_values[row], note))
    return totals


def compute_year_before(rows: ForecastIndex, spans: PeriodSpans, average: bool) -> FloatArray:
    """Return the sum or mean of each span a year earlier, or NaN if either year lacks any of its steps.

    A daily or finer series is shifted by 52 weeks, so that both spans have the same weekdays.
    """
    calendar, past_values = rows.history.calendar, rows.get_comparison_values()
    year = round(calendar.steps_per_year / 52.1786) * 52 if calendar.repeats_weekly else calendar.steps_per_year
    starts, stops = spans.first - year, spans.last + 1 - year
    values = np.full(len(starts), np.nan)
    for row in np.flatnonzero((starts >= 0) & (stops <= len(past_values)) & (spans.size == stops - starts)):
        values[row] = past_values[starts[row] : stops[row]].sum()
    return values / spans.size if average else values


def build_totals_table(totals: list[PeriodTotal], average: bool) -> pd.DataFrame:
    rows = [(item.when, item.value, item.lower, item.upper, 100 * item.change, item.note) for item in totals]
    columns = ["When", "Average" if average else "Total", "Low", "High", "On a year before", "Note"]
    return pd.DataFrame(rows, columns=columns).replace("", np.nan).dropna(axis=1, how="all")


def get_headline_period(forecasts: ForecastTable, recipe: Recipe, focus: str | None) -> AggregationPeriod:
    """Return the recipe's period if one of them starts at `focus`, or else "horizon"."""
    if focus and recipe.sum_over and focus in list_period_labels(forecasts, recipe.sum_over):
        return recipe.sum_over
    return "horizon"


def list_period_labels(forecasts: ForecastTable, period: AggregationPeriod) -> dict[str, str]:
    """Return the label of each period by its ISO start time, or nothing if the series has no such periods."""
    history = forecasts.history
    if period not in get_aggregation_periods(history):
        return {}
    totals = get_period_totals(drop_intervals(forecasts), forecasts.models[0], period, False)
    starts = history.format_iso(np.array([total.first for total in totals]))
    return {start: total.when for start, total in zip(starts, totals, strict=True)}


def get_headline_total(forecasts: ForecastTable, model: str, recipe: Recipe, focus: str | None = None) -> PeriodTotal:
    """Return the total of the period that starts at `focus`, or else of the whole horizon."""
    period = get_headline_period(forecasts, recipe, focus)
    totals = get_period_totals(forecasts, model, period, should_average(forecasts.history, recipe))
    if period == "horizon":
        return totals[0]
    return totals[forecasts.history.format_iso(np.array([total.first for total in totals])).index(focus or "")]


def describe_headline_total(forecasts: ForecastTable, model: str, recipe: Recipe, focus: str | None = None) -> str:
    history, total = forecasts.history, get_headline_total(forecasts, model, recipe, focus)
    verb = "be" if total.first == total.last else "average" if should_average(history, recipe) else "total"
    return describe_total(total, f"“{history.name}” should {verb}")


def describe_total(total: PeriodTotal, clause: str) -> str:
    """`clause` precedes the value, as in "“Sales” should total"."""
    value, low, high = format_with_common_precision(total.value, total.lower, total.upper)
    text = f"For {total.when}, {clause} {value}"
    text += f", probably between {low} and {high}." if total.upper > total.lower else "."
    if not np.isnan(total.change):
        text += f" That is {format_comparison(1 + total.change, 1)} a year before."
    return f"{text} {total.note}." if total.note else text


def _find_peak(forecasts: ForecastTable, model: str, total: PeriodTotal) -> _Peak | None:
    """Return the highest step of `total`, actual or forecast, or None if its steps are all equal."""
    history = forecasts.history
    observed = history.observed[history.observed >= total.first]
    rows = np.flatnonzero((forecasts.target >= total.first) & (forecasts.target <= total.last))
    values = np.append(forecasts.rows.get_known_values(model)[observed], forecasts.get_predictions(model)[rows])
    if not np.ptp(values):
        return None
    if (index := int(values.argmax())) < len(observed):
        return _Peak(int(observed[index]), values[index], None)
    row = int(rows[index - len(observed)])
    return _Peak(int(forecasts.target[row]), values[index], row)


def _format_peak(forecasts: ForecastTable, model: str, peak: _Peak) -> list[str]:
    """Return the value and any 80% bounds, at the one precision that every sentence about the peak uses."""
    bounds = () if peak.row is None else _get_80_bounds(forecasts.get_intervals(model), peak.row)
    return format_with_common_precision(peak.value, *filter(np.isfinite, bounds))


def describe_peak(forecasts: ForecastTable, model: str, recipe: Recipe, focus: str | None = None) -> str:
    """Describe the highest step of the headline total."""
    if not (peak := _find_peak(forecasts, model, get_headline_total(drop_intervals(forecasts), model, recipe, focus))):
        return ""
    (value, *bounds), time = _format_peak(forecasts, model, peak), forecasts.history.format_label(peak.position)
    if peak.row is None:
        return f"The peak is {value}, the actual value for {time}."
    interval_text = f" ({' to '.join(bounds)})" if bounds else ""
    return f"The peak is {value}{interval_text}, for {time}."


def describe_scenario_effect(
    forecasts: ForecastTable, unadjusted: ForecastTable, model: str, recipe: Recipe, focus: str | None = None
) -> str:
    """Describe how the scenario's `forecasts` differ from the `unadjusted` ones, over the headline total's period."""
    total, unadjusted_total = (
        get_headline_total(drop_intervals(table), model, recipe, focus) for table in (forecasts, unadjusted)
    )
    statistic = "average" if should_average(forecasts.history, recipe) else "total"
    if math.isclose(total.value, unadjusted_total.value):
        return f"That does not change the {statistic}."
    change = total.value - unadjusted_total.value
    percentage = f" ({abs(change) / unadjusted_total.value:.1%})" if unadjusted_total.value > 0 else ""
    text = f"That makes the {statistic} {format_with_common_precision(abs(change))[0]}{percentage} "
    text += "higher" if change > 0 else "lower"
    peak, unadjusted_peak = _find_peak(forecasts, model, total), _find_peak(unadjusted, model, unadjusted_total)
    if peak and unadjusted_peak and not math.isclose(peak.value, unadjusted_peak.value):
        unadjusted_value = format_with_common_precision(unadjusted_peak.value, peak.value)[0]
        text += f", and the peak {_format_peak(forecasts, model, peak)[0]} rather than {unadjusted_value}"
    return f"{text}. This is how the two have moved together, which does not prove a cause."
