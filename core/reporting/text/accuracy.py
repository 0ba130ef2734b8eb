"""Figures and sentences about the backtest of a total and of its parts."""

import math
import re

from ...config.recipe import Recipe
from ...forecasts.table import ForecastTable
from ...utils.number_format import format_comparison, format_count, format_number
from ..accuracy import Accuracy, TotalBacktest, measure_accuracy
from .period_totals import drop_intervals, get_headline_period, get_headline_total

OWN_DATES_NOTE = "This test is at the horizon shown, not at the dates of your table."
_MIN_COUNT_FOR_PERCENTAGE = 20


def format_accuracy(accuracy: Accuracy, subject: str) -> dict[str, str]:
    """Return formatted figures by label. The first label names `subject`, if there is one."""
    if not accuracy.forecast_count:
        return {}
    figures = {"Typical miss" + f" of {subject}" * bool(subject): _format_error(accuracy)}
    if accuracy.baseline_score > 0:
        label = f"{'Error' if accuracy.metric == 'MAE' else accuracy.metric} against the baseline"
        figures[label] = f"{accuracy.score / accuracy.baseline_score - 1:+z.0%}"
    figures["Bias"] = _format_bias(accuracy)
    if accuracy.interval_count:
        figures["Its 80% range held"] = _format_coverage(accuracy)
    return figures


def format_total_accuracy(backtest: TotalBacktest, is_partial: bool = False) -> dict[str, str]:
    """`is_partial` is whether the backtest covers only a part of the total on screen."""
    is_one_step = backtest.table.folds.horizon == 1 and backtest.period == "horizon"
    subject = "the part tested" if is_partial else "" if is_one_step else f"the {_get_statistic(backtest)}"
    return format_accuracy(backtest.accuracy, subject)


def describe_partial_test(
    backtest: TotalBacktest, future: ForecastTable, recipe: Recipe, focus: str | None, series_text: str = ""
) -> str:
    """Warn that `backtest` covers only a part of the headline total of `future`, or return "".

    `series_text` says which of a panel's series it covers, if not all.
    """
    period, folds = get_headline_period(future, recipe, focus), backtest.table.folds
    total = get_headline_total(drop_intervals(future), future.models[0], recipe, focus)
    format_steps, step_count = future.history.calendar.format_steps, total.last + 1 - total.first
    distance = total.last + 1 - len(future.history) - future.folds.lag
    extent = ""
    if backtest.period != period:
        extent = f"{format_steps(folds.horizon)} at a time, never a whole {period}"
    elif period == "horizon" and folds.horizon < step_count:
        extent = f"{folds.horizon:,} of its {format_steps(step_count)}"
    elif period != "horizon" and backtest.max_steps_ahead < distance:
        extent = f"up to {backtest.max_steps_ahead:,} of the {format_steps(distance)} that it looks ahead"
    if not (parts := list(filter(None, [extent, series_text]))):
        return ""
    statistic = _get_statistic(backtest)
    return f"Only part of this {statistic} was tested: {', and '.join(parts)}. The whole may miss by more."


def describe_total_backtest(backtest: TotalBacktest) -> str:
    """State the count, length and start of the scored totals, as a noun phrase."""
    history, folds, count = backtest.table.history, backtest.table.folds, backtest.accuracy.forecast_count
    steps = history.calendar.format_steps(folds.horizon)
    statistic = _get_statistic(backtest)
    if backtest.period == "horizon":
        subject = f"the {statistic} of {steps}" if folds.horizon > 1 else steps
    else:
        distance = history.calendar.format_steps(backtest.max_steps_ahead)
        subject = f"a {backtest.period}'s {statistic}, up to {distance} ahead"
    return f"{format_count(count, 'forecast')} of {subject}, made since {history.format_label(int(folds.origins[0]))}"


def describe_total_accuracy(backtest: TotalBacktest, baseline_label: str) -> str:
    """Return the figures of `format_total_accuracy` as sentences for a report."""
    accuracy = backtest.accuracy
    if not accuracy.forecast_count:
        return ""
    text = (
        f"In {describe_total_backtest(backtest)}, the typical miss was {_format_error(accuracy)} and the bias "
        f"{_format_bias(accuracy)}. {'That' if accuracy.metric == 'MAE' else f'By {accuracy.metric}, that'} is "
        f"{format_comparison(accuracy.score, accuracy.baseline_score)} the miss from {baseline_label}."
    )
    return f"{text} The 80% range held {_format_coverage(accuracy)}." if accuracy.interval_count else text


def describe_part_accuracy(accuracy: Accuracy, label: str) -> str:
    """Return the figures of single steps or single series in one sentence that starts with `label`."""
    parts = [f"typical miss {_format_error(accuracy)}"]
    if accuracy.baseline_score > 0:
        comparison = format_comparison(accuracy.score, accuracy.baseline_score)
        parts.append(f"{'error' if accuracy.metric == 'MAE' else accuracy.metric} {comparison} the baseline's")
    if accuracy.interval_count:
        parts.append(f"80% range held {_format_coverage(accuracy)}")
    return f"{label}: {', '.join(parts)}."


def describe_step_accuracy(test: ForecastTable, model: str, baseline: str, score_name: str) -> str:
    """Return an empty string if each fold has one step, as the total's figures are then the same."""
    if test.folds.horizon == 1:
        return ""
    step = re.sub("^1 ", "One ", test.history.calendar.format_steps(1))
    label = f"{step} at a time"
    return describe_part_accuracy(measure_accuracy(test, model, baseline, score_name), label)


def _get_statistic(backtest: TotalBacktest) -> str:
    return "average" if backtest.average else "total"


def _format_error(accuracy: Accuracy) -> str:
    return format_number(accuracy.mae) if math.isnan(accuracy.scale) else f"{accuracy.mae / accuracy.scale:.1%}"


def _format_bias(accuracy: Accuracy) -> str:
    if math.isnan(accuracy.scale):
        return "+" * (accuracy.bias > 0) + format_number(accuracy.bias)
    return f"{accuracy.bias / accuracy.scale:+z.1%}"


def _format_coverage(accuracy: Accuracy) -> str:
    if accuracy.interval_count < _MIN_COUNT_FOR_PERCENTAGE:
        return f"{accuracy.covered_count} of {accuracy.interval_count}"
    return f"{accuracy.covered_count / accuracy.interval_count:.0%}"
