"""Sentences and warnings about external forecasts."""

import numpy as np

from ...data.external_forecasts import is_external
from ...forecasts.table import ForecastTable
from ...metrics.scores import get_ranking_metric, rank_models, score
from ...model_selection.selection import AUTO
from ...model_selection.significance import verdict
from ...pipeline.result import SeriesResult
from ...utils.number_format import format_comparison, format_count, format_number
from .report_sections import describe_baseline

_MIN_RELATIVE_BIAS = 0.01
_SUSPICIOUS_ERROR_RATIO = 0.15
_SUSPICIOUS_EXACT_FRACTION = 0.25
_MIN_SCORED_ROWS = 5
_DRIFT_FRACTION = 0.5  # of the actual values, outside the interval on one side


def describe_external_forecast(result: SeriesResult, table: ForecastTable, model: str) -> str:
    """Describe the bias of `model`, and test it against the baseline and against the selected built-in model."""
    metric = get_ranking_metric(table, result.config.score)
    baseline = result.baseline
    baseline_label = describe_baseline(result.config, baseline)
    external_score = score(table, model, metric)
    baseline_score = score(table, baseline, metric)
    comparison = format_comparison(external_score, baseline_score)
    if verdict(table.align_models(model, baseline), baseline, metric).outcome == "beats":
        outcome = f"misses by {comparison} {baseline_label}, too steadily to be luck"
    elif external_score < 0.99 * baseline_score:
        outcome = f"misses by {comparison} {baseline_label}, which could be luck"
    elif comparison == "about the same as":
        outcome = f"is no better than {baseline_label}"
    else:
        amount = comparison.replace("times", "times as much").removesuffix(" than")
        outcome = f"is worse than {baseline_label}: it misses by {amount}"
    sentence = f"{table.get_title(model)} {_describe_bias(table, model)}{outcome}."

    candidates = [name for name in rank_models(table, metric) if not is_external(name) and name != baseline]
    if not candidates:
        return sentence
    # Prefer the selected model, because the best model on these rows would have a selection bias.
    candidate = next(name for name in (result.selection.chosen, AUTO, *result.config.models) if name in candidates)
    candidate_score = score(table, candidate, metric)
    comparison = format_comparison(candidate_score, external_score)
    if comparison == "about the same as":
        return f"{sentence} {table.get_title(candidate)} would have missed by about as much."
    worse_model = model if candidate_score < external_score else candidate
    is_significant = verdict(table.align_models(model, candidate), worse_model, metric).outcome == "beats"
    significance = "and that is not luck" if is_significant else "which could be luck"
    amount = f"{comparison.replace('times', 'times what')} {table.get_title(model)} did"
    return f"{sentence} {table.get_title(candidate)} would have missed by {amount}, {significance}."


def _describe_bias(table: ForecastTable, model: str) -> str:
    bias, actual = score(table, model, "bias"), table.actual[table.scored_mask]
    if abs(bias) < 0.1 * score(table, model, "MAE") or not bias:
        return ""
    side = "high" if bias > 0 else "low"
    if actual.min() < 0 or abs(bias) < _MIN_RELATIVE_BIAS * actual.mean() or not actual.any():
        return f"runs {format_number(abs(bias))} {side} and "
    return f"runs {abs(bias) / actual.mean():.0%} {side} and "


def describe_scored_rows(table: ForecastTable) -> str:
    """State which rows were scored, and how many rows with an external forecast were excluded."""
    external_models = table.external_models
    has_forecast = np.any([~np.isnan(table.get_predictions(name)) for name in external_models], axis=0)
    times = table.target[table.scored_mask]
    excluded_count = int((has_forecast & ~table.scored_mask).sum())
    span = table.history.format_span(int(times.min()), int(times.max()))
    suffix = f" Left out {excluded_count:,} that not every model has." if excluded_count else ""
    return f"All are scored on the same {format_count(len(times), 'forecast')}, for {span}.{suffix}"


def list_leakage_warnings(table: ForecastTable) -> list[str]:
    """Return a warning for each external forecast whose errors are small enough to suggest leakage."""
    actual = table.actual[table.scored_mask]
    errors_by_model = {name: np.abs(table.get_errors(name)[table.scored_mask]) for name in table.valid_models}
    built_in_errors = [errors for name, errors in errors_by_model.items() if not is_external(name)]
    if not built_in_errors or len(actual) < _MIN_SCORED_ROWS:
        return []
    warnings = []
    for name, errors in errors_by_model.items():
        if not is_external(name):
            continue
        exact_fraction = np.mean((errors == 0) & (np.min(built_in_errors, axis=0) > 0) & (actual != 0))
        has_few_distinct_values = len(np.unique(actual)) < len(actual) / 2
        if exact_fraction > _SUSPICIOUS_EXACT_FRACTION and not has_few_distinct_values:
            cause = f"equals the actual value {exact_fraction:.0%} of the time"
        elif errors.mean() < _SUSPICIOUS_ERROR_RATIO * min(other.mean() for other in built_in_errors):
            cause = "misses by a small fraction of what any model does"
        else:
            continue
        warnings.append(
            f"{table.get_title(name)} looks too good to be true: it {cause}. Was it updated after the fact?"
        )
    return warnings


def detect_drift(table: ForecastTable, model: str) -> str:
    """Return "Above" or "Below" if over half of the actual values fall on that side of the interval, else ""."""
    if not (intervals := table.get_intervals(model)) or not intervals.has_bounds.any():
        return ""
    level = min(intervals.lower) if intervals.has_bounds.sum() > 2 else max(intervals.lower)
    sides = {"Above": table.actual > intervals.upper[level], "Below": table.actual < intervals.lower[level]}
    return next((side for side, rows in sides.items() if rows.sum() > _DRIFT_FRACTION * intervals.has_bounds.sum()), "")
