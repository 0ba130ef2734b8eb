"""Sentences that describe a series, its configuration and its scores."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...config.defaults import get_default_known_columns
from ...config.future_exog import get_future_exog
from ...config.recipe import Recipe
from ...config.resolved import ResolvedConfig
from ...data.ignored_periods import applies_to_series, describe_period
from ...data.series import Series
from ...features.public_holidays import get_region_name, get_supported_years
from ...forecasts.table import ForecastTable
from ...metrics.scores import METRICS, format_score, get_ranking_metric, score
from ...models import get_inline_title, uses_future_exog
from ...models.refitting import MAX_TRAINING_STEPS
from ...splitters.cutoff import count_training_values
from ...utils.number_format import format_comparison, format_count, format_number, format_with_common_precision
from ...utils.text import join_words

TOO_SHORT_TO_TEST = "Its history is too short for the test part, so its accuracy is unknown."


def describe_series(series: Series) -> str:
    missing_count = len(series) - len(series.observed)
    missing_text = (
        f"{series.calendar.format_steps(missing_count)} {'has' if missing_count == 1 else 'have'} no value"
        if missing_count
        else "None is missing"
    )
    span = f"from {series.format_label(0)} to {series.format_label(len(series) - 1)}"
    value_count_text = format_count(len(series.observed), "value")
    if series.has_dates and series.calendar.unit == "step":
        return f"{value_count_text} at irregular times {span}. Each counts as one step."
    return f"{value_count_text}, {series.calendar.description} {span}. {missing_text}."


def describe_split(config: ResolvedConfig) -> str:
    """Describe the training window of the first test fold, and the values that the test scores."""
    series, origin, window = config.series, config.folds_end, config.recipe.window
    gap = series.calendar.format_steps(config.cutoff - origin)
    if origin < 0:
        return f"A gap of {gap} leaves nothing to learn from. Shorten it on Folds, or move the cutoff later."
    is_windowed = window is not None and window < count_training_values(series, origin)
    training = f"only the latest {window:,} values" if is_windowed else "everything"
    gap_text = f", skip a gap of {gap}" * (origin < config.cutoff)
    test_size, tested_count = len(series.observed) - count_training_values(series, config.cutoff), _count_tested(config)
    subset = f"{tested_count:,} of " * (tested_count < test_size)
    return (
        f"Models learn from {training} up to {series.format_label(origin)}{gap_text}, and are then tested on {subset}"
        f"the {format_count(test_size, 'value')} {'that follow' if gap_text else 'that they have not seen'}."
    )


def _count_tested(config: ResolvedConfig) -> int:
    """Return the number of observed values that fall in a holdout of the test part."""
    series = config.series
    if series.external_forecasts:
        return len(np.unique(series.external_forecasts.targets))
    offsets = series.observed[series.observed > config.cutoff] - config.cutoff - 1
    return int(np.count_nonzero(offsets % config.stride < config.horizon))


def describe_fold_shift(config: ResolvedConfig) -> str:
    """Explain why the training folds end before the cutoff, or return "" if they do not."""
    series, end = config.series, config.folds_end
    if not 0 <= end < config.cutoff:
        return ""
    return (
        f"The gap also moves the folds back by {series.calendar.format_steps(config.cutoff - end)}. The first test "
        f"forecast knows only the values up to {series.format_label(end)}, so the folds that choose its model stop "
        "there too."
    )


def describe_skill(forecasts: ForecastTable, model: str, baseline: str, score_name: str, prefix: str) -> str:
    """Compare the score of `model` with that of `baseline`, in a sentence that starts with `prefix`."""
    metric = get_ranking_metric(forecasts, score_name)
    model_score = score(forecasts, model, metric)
    baseline_score = score(forecasts, baseline, metric)
    amount = (
        f"missed by {format_score(metric, model_score)} on average"
        if metric == "MAE"
        else f"has {metric} {format_score(metric, model_score)}"
    )
    title = forecasts.get_inline_title(model)
    baseline_title = forecasts.get_inline_title(baseline)
    ratio = format_comparison(model_score, baseline_score)
    comparison = f"{ratio} the {baseline_title} baseline ({format_score(metric, baseline_score)})"
    text = f"{prefix}, {title} {amount}{'. It is the baseline' if model == baseline else f', {comparison}'}."
    return f"{text} {describe_metric_fallback(forecasts, score_name, model)}".strip()


def describe_default_score(config: ResolvedConfig) -> str:
    """Explain why the default score is RMSE, or return "" if it is not."""
    is_default_rmse = config.recipe.score is None and config.score == "RMSE"
    return "The score is RMSE, which favours the mean, because the values are sparse or skewed." * is_default_rmse


def describe_metric_fallback(forecasts: ForecastTable, score_name: str, model: str = "") -> str:
    """Explain why MAE replaces `score_name` for ranking, or return "" if it does not."""
    if get_ranking_metric(forecasts, score_name) == score_name:
        return ""
    if score_name != "bias":
        return f"{score_name} is undefined because {METRICS[score_name].undefined_when}, so MAE stands in for it."
    bias_text = f"Its bias is {format_number(score(forecasts, model, score_name))}. " if model else ""
    return f"{bias_text}Misses cancel out in bias, so models are compared by MAE."


def describe_scored_period(forecasts: ForecastTable) -> str:
    """State the count, split and time range of the scored forecasts."""
    times = forecasts.target[forecasts.scored_mask]
    span = forecasts.history.format_span(int(times.min()), int(times.max()))
    part = "the folds of the training part" if forecasts.folds.part == "training" else "the test part"
    return f"Scored on {format_count(len(times), 'forecast')} in {part}, for {span}."


def describe_method(config: ResolvedConfig) -> str:
    """Describe the settings that differ from refitting on untransformed data at every origin, or return ""."""
    recipe, parts = config.recipe, []
    if recipe.refit != 1:
        parts.append(f"are refitted only every {recipe.refit:,} folds" if recipe.refit else "are fitted only once")
    if recipe.window and recipe.window < len(config.series.observed):
        parts.append(f"learn from only the latest {recipe.window:,} values")
    if recipe.log:
        parts.append("learn from logarithms")
    if recipe.difference:
        parts.append(f"learn from changes over {config.series.calendar.format_steps(recipe.difference)}")
    text = f"Models {', and '.join(parts)}." if parts else ""
    notes = [describe_untested_steps(config), describe_limits(config), describe_ignored(config.series, recipe)]
    return " ".join(filter(None, [text, *notes]))


def describe_untested_steps(config: ResolvedConfig) -> str:
    if config.stride <= config.horizon or config.series.external_forecasts:
        return ""
    format_steps = config.series.calendar.format_steps
    return (
        f"A forecast is made every {format_steps(config.stride)} and covers {config.horizon:,}, which leaves "
        f"{format_steps(config.stride - config.horizon)} untested each time."
    )


def describe_limits(config: ResolvedConfig) -> str:
    has_capped_model = any(
        name.lower().startswith(("arima", "ets", "theta")) for name in config.recipe.referenced_models
    )
    is_capped = has_capped_model and min(len(config.series), config.recipe.window or math.inf) > MAX_TRAINING_STEPS
    parts = []
    if is_capped:
        parts.append(f"ARIMA, exponential smoothing and Theta learn from the latest {MAX_TRAINING_STEPS:,} steps.")
    if (region := config.features.holidays) and isinstance(times := config.series.times, pd.DatetimeIndex):
        supported_years = get_supported_years(region)
        if times[0].year not in supported_years or times[-1].year not in supported_years:
            years = f"{supported_years[0]} to {supported_years[-1]}"
            name = get_region_name(region)
            parts.append(f"The holidays of {name} are known only for {years}: other years have none.")
    return " ".join(parts)


def describe_selection_fallback(config: ResolvedConfig, validation: ResolvedConfig) -> str:
    """Return an empty string unless the model was selected on other folds than the recipe's."""
    if config.recipe.get_pinned_model(config.series) or config.fold_count:
        return ""
    if not validation.fold_count:
        return "There is too little data to compare models. You can choose another."
    horizon = config.series.calendar.format_steps(validation.horizon)
    return f"These settings leave no fold, so models were compared on the usual ones, {horizon} ahead."


def describe_form(forecasts: ForecastTable, model: str) -> str:
    """State the form that `model` selected automatically, or return ""."""
    form = forecasts.columns[model].form
    return f"{forecasts.get_title(model)} chose {form}." if form else ""


def describe_point(forecasts: ForecastTable, model: str) -> str:
    """Return an empty string unless the forecasts of `model` are medians."""
    is_median = forecasts.columns[model].means is not None
    return "Each step is a median. Totals use the mean, because only means add up." * is_median


def describe_intervals(forecasts: ForecastTable, model: str) -> str:
    """Return the remark on the prediction intervals of `model`, or ""."""
    return intervals.remark if (intervals := forecasts.get_intervals(model)) else ""


def describe_coverage(forecasts: ForecastTable, model: str) -> str:
    intervals = forecasts.get_intervals(model)
    if not intervals or not intervals.has_bounds.any():
        return describe_intervals(forecasts, model)
    first, *others = (
        f"the {level}% range held {intervals.coverage(forecasts.actual, level):.0%}"
        for level in sorted(intervals.lower)
    )
    return f"{join_words([f'{first} of the actual values', *others]).capitalize()}. {intervals.remark}".strip()


def describe_ignored(series: Series, recipe: Recipe) -> str:
    periods = [describe_period(period) for period in recipe.ignore if applies_to_series(period, series)]
    return f"Ignored, for fitting and for scores: {join_words(periods)}." * bool(periods)


def _list_adjusted_columns(config: ResolvedConfig) -> list[str]:
    """Return the known columns whose future values the recipe adjusts or replaces for this series."""
    recipe, selector = config.recipe, config.series.selector
    columns = {item.column for item in recipe.changes if item.series == selector and (item.times, item.plus) != (1, 0)}
    columns |= {cell.column for cell in recipe.future if cell.series == selector}
    return [name for name in config.features.known if name in columns] if columns else []


def describe_scenario(config: ResolvedConfig, models: Sequence[str]) -> str:
    """Describe what `models` assume about known columns, and name those of them that ignore a what-if."""
    ignoring = [get_inline_title(model) for model in models if not uses_future_exog(model)]
    parts = [_describe_assumptions(config)] if len(ignoring) < len(models) else []
    if ignoring and (columns := _list_adjusted_columns(config)):
        names = join_words([f"“{name}”" for name in columns])
        verb = "does" if len(ignoring) == 1 else "do"
        parts.append(f"The what-if is not applied by {join_words(ignoring)}, which {verb} not use {names}.")
    return " ".join(filter(None, parts))


def _describe_assumptions(config: ResolvedConfig) -> str:
    """Describe the assumed future values of known columns, and warn of those outside the observed range."""
    series, recipe, names, parts = config.series, config.recipe, config.features.known, []
    for selector, name, factor, offset in recipe.changes:
        if selector == series.selector and name in names:
            adjustments = [f"{abs(factor - 1):.0%} {'higher' if factor > 1 else 'lower'}"] * (factor != 1)
            adjustments += [f"{abs(offset):g} {'higher' if offset > 0 else 'lower'}"] * bool(offset)
            parts += [f"It supposes that “{name}” is {' and then '.join(adjustments)}."] * bool(adjustments)
    incomplete = (
        [] if recipe.features else sorted({*get_default_known_columns(series, 1, config.training_end)} - {*names})
    )
    if incomplete:
        quoted_names = join_words([f"“{name}”" for name in incomplete])
        parts.append(f"It does not use {quoted_names}, whose coming values stop short of the horizon.")
    if any(cell.series == series.selector and cell.column in names for cell in recipe.future):
        parts.append("It uses coming values that were typed in.")
    if config.uses_usual_future and names and get_future_exog(series, names, config.future_steps).isna().any(axis=None):
        parts.append("Coming values that the file lacks are taken from a year before, or the latest season.")
    future = get_future_exog(config.scenario_series, names, config.future_steps).select_dtypes("number")
    for name in future.columns:
        low, high = series.exog[name][: len(series)].agg(["min", "max"])
        if future[name].min() < low or future[name].max() > high:
            observed_range = " to ".join(format_with_common_precision(low, high))
            parts.append(f"“{name}” goes outside anything seen ({observed_range}), so its effect is a guess.")
    return " ".join(parts)


def format_score_table(scores: pd.DataFrame) -> str:
    return scores.rename_axis(None).to_string(na_rep="undefined", float_format="{:.7g}".format)
