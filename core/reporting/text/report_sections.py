"""The finding, method and caveats of a report, worded for non-specialists."""

from ...config.resolved import ResolvedConfig
from ...data.external_forecasts import is_external, is_external_table
from ...diagnostics.target_leakage import describe_target_leakage
from ...forecasts.table import ForecastTable
from ...metrics.scores import format_score, get_ranking_metric, score
from ...model_selection.significance import Verdict
from ...models import get_inline_title, get_model_spec, get_model_title, uses_features, uses_future_exog
from ...pipeline.result import SeriesResult
from ...utils.number_format import format_comparison, format_count
from ...utils.text import join_words
from .series_descriptions import (
    describe_default_score,
    describe_form,
    describe_method,
    describe_metric_fallback,
    describe_series,
)

HISTORY_ONLY_CAVEAT = (
    "It knows only the past. Anything new, such as a change of price or policy, can make it miss by more."
)
_SCORE_TEMPLATES = {
    "MAE": "were off by {} on average",
    "MSE": "had an average squared miss (MSE) of {}",
    "RMSE": "were off by {}, with big misses counting for more (RMSE)",
    "MAPE": "were off by {} on average (MAPE)",
    "sMAPE": "were off by {} on average (sMAPE)",
    "WAPE": "were off by {} of the actual total (WAPE)",
    "MASE": "had a scaled miss (MASE) of {}",
}
_MIN_RELIABLE_TEST_SIZE = 30
_COVERAGE_TOLERANCE = 0.1


def describe_baseline(config: ResolvedConfig, baseline: str) -> str:
    if baseline == "naive":
        return "simply repeating the last value"
    steps = int(baseline.partition(":")[2] or config.season)
    return f"simply repeating the last {config.series.calendar.format_steps(steps)}"


def describe_finding(result: SeriesResult, test: ForecastTable, model: str, cv_verdict: Verdict | None) -> str:
    config = result.config
    metric = get_ranking_metric(test, config.score)
    model_score = score(test, model, metric)
    baseline_score = score(test, result.baseline, metric)
    horizon = f"{'up to ' * (test.folds.horizon > 1)}{config.series.calendar.format_steps(test.folds.steps)} ahead"
    amount = _SCORE_TEMPLATES[metric].format(format_score(metric, model_score))
    prefix = f"Forecasts of “{config.series.name}” {horizon} {amount}"
    baseline_label = describe_baseline(config, result.baseline)
    if model == result.baseline:
        has_other_models = bool(set(config.recipe.models) - {model})
        is_best = cv_verdict is not None and result.selection.winner == model and has_other_models
        return f"{prefix}, from {baseline_label}{': no model that was tried did better on older data' * is_best}."
    comparison = format_comparison(model_score, baseline_score)
    if model_score >= 0.99 * baseline_score:
        return f"{prefix}, which is {comparison} the miss from {baseline_label}."
    if cv_verdict is not None and cv_verdict.outcome == "beats":
        return f"{prefix}, {comparison} {baseline_label}, and tests on older data show that this is not luck."
    return f"{prefix}, {comparison} {baseline_label}, but tests on older data cannot rule out luck."


def _describe_aggregation(config: ResolvedConfig) -> str:
    reading = config.recipe.reading
    statistic = {"sum": "sum", "mean": "average"}.get(reading.repeats or "sum" * bool(reading.period))
    rows = join_words([f"{column} {value}" for column, value in reading.where])
    scope = f"for that {reading.period or 'time'}" + f" with {rows}" * bool(rows)
    return f"Each value is the {statistic} of all the file's rows {scope}." * bool(statistic)


def _describe_model(model: str) -> str:
    if is_external_table(model):
        return "Forecasts made elsewhere, each at its own date"
    if is_external(model):
        return "A forecast that is a column of the file"
    return get_model_spec(model).description.partition(". ")[0].rstrip(".")


def list_method_lines(config: ResolvedConfig, test: ForecastTable, model: str) -> tuple[str, ...]:
    series, description = config.series, _describe_model(model)
    round_count = "in one go" if len(test.folds) == 1 else f"in {len(test.folds):,} rounds"
    forecast_count = format_count(int(test.scored_mask.sum()), "forecast")
    lines = [
        f"The data is “{series.name}”: {describe_series(series)}",
        _describe_aggregation(config),
        f"Everything after {series.format_label(config.cutoff)} was held back. We replayed that stretch "
        f"{round_count}, each time forecasting from only what was known then, and compared {forecast_count} with "
        "what happened.",
        f"The method is {get_inline_title(model)}: {description[0].lower()}{description[1:]}.",
        (form := describe_form(test, model)) and f"In that replay, {form}",
        describe_method(config),
        describe_default_score(config),
        *test.columns[model].remarks,
    ]
    if uses_features(model):
        titles = [feature.title for feature in config.features.build(series, 1)]
        lines.insert(3, f"Its features, the things it looks at: {'; '.join(titles) or 'none'}.")
    return tuple(filter(None, lines))


def list_caveats(
    result: SeriesResult, test: ForecastTable, model: str, cv_verdict: Verdict | None, is_degraded: bool
) -> tuple[str, ...]:
    caveats = [
        describe_target_leakage(result.config) if uses_future_exog(model) else "",
        describe_metric_fallback(test, result.config.score, model),
    ]
    if is_degraded:
        caveats.append("It did much worse in this test than in earlier ones, so the pattern may be changing.")
    if cv_verdict and result.selection.winner not in (model, result.baseline):
        caveats.append(f"{get_model_title(result.selection.winner)} did better in the earlier tests.")
    if (scored_count := int(test.scored_mask.sum())) < _MIN_RELIABLE_TEST_SIZE:
        caveats.append(f"The test has only {format_count(scored_count, 'forecast')}, so its figures are rough.")
    if failures := test.columns[model].failures:
        caveats.append(f"The method could not make {len(failures):,} of its rounds, which are not counted.")
    intervals = test.get_intervals(model)
    if intervals and (coverage := intervals.coverage(test.actual, 80)) < 0.8 - _COVERAGE_TOLERANCE:
        caveats.append(
            f"The likely range should hold 80% of values, but held only {coverage:.0%}: treat it as too narrow."
        )
    if result.config.features.known and uses_future_exog(model):
        caveats.append(f"It assumes that these are known in advance: {', '.join(result.config.features.known)}.")
    caveats.append(HISTORY_ONLY_CAVEAT)
    return tuple(filter(None, caveats))
