"""The report on one series."""

from datetime import date
from typing import NamedTuple

from ..config.recipe import Recipe
from ..data.external_forecasts import is_external
from ..data.series import Series
from ..diagnostics.anomalies import describe_incomplete_last_value
from ..diagnostics.holdout_check import check_holdout
from ..diagnostics.unadjusted_forecast import forecast_without_scenario
from ..forecasts.table import ForecastTable
from ..metrics.scores import format_score, get_ranking_metric, rank_models, score
from ..model_selection.significance import verdict
from ..models import get_inline_title
from ..pipeline.progressive import compare_models
from ..pipeline.study import Study
from ..postprocessing.temporal_aggregation import get_aggregation_periods
from ..utils.errors import Refusal
from .accuracy import backtest_total, get_total_test_study
from .charts.forecast import add_unadjusted_forecast
from .report import (
    MAX_ROWS,
    MAX_TITLE,
    RANKED_ON_FOLDS,
    RANKED_ON_TEST,
    Report,
    ReportTables,
    ReportText,
    format_total_rows,
)
from .text import report_sections
from .text.accuracy import describe_partial_test, describe_total_accuracy
from .text.external_forecasts import describe_external_forecast, list_leakage_warnings
from .text.omissions import describe_activity
from .text.period_totals import (
    PeriodTotal,
    describe_headline_total,
    describe_peak,
    describe_scenario_effect,
    get_headline_period,
    get_headline_total,
    get_period_totals,
    should_average,
)
from .text.series_descriptions import describe_intervals, describe_point, describe_scenario
from .totals_export import build_report_totals_csv


class _FutureSection(NamedTuple):
    details: str
    headline: str = ""
    totals: tuple[tuple[str, ...], ...] = ()
    table: ForecastTable | None = None
    totals_csv: str = ""


def get_default_title(series: Series) -> str:
    return f"Forecast of {series.name}{f' ({series.key})' if series.key else ''}"[:MAX_TITLE]


def get_report_model(study: Study) -> str:
    """Return the pinned model, or else the external forecast that is being judged, or else the selected model."""
    return study.recipe.get_pinned_model(study.series) or next(iter(study.config.external_models), None) or study.chosen


def build_report(study: Study, model: str, title: str = "", note: str = "", focus: str | None = None) -> Report:
    config, result, baseline = study.config, study.result, study.baseline
    test = study.backtest(model, intervals=[model]).require(model)
    comparison, is_external_report = compare_models(study, *config.models, model), is_external(model)
    if is_external_report:
        test = study.backtest(*config.models, model, intervals=[model]).align_models(model, baseline)
    is_ranked = model in comparison.valid_models and bool(comparison.scored_mask.any())
    is_validated = is_ranked and not config.external_models
    significance = verdict(comparison, baseline, config.score, model) if is_validated else None
    metric, ranking_metric = (get_ranking_metric(table, config.score) for table in (test, comparison))
    order = rank_models(comparison, ranking_metric, baseline) if is_ranked else []
    roles = {
        "forecast": (model, "this forecast"),
        "baseline": (baseline, report_sections.describe_baseline(config, baseline)),
    }
    future = _build_future_section(study, study.onward(model), focus)
    if is_external_report:
        finding = describe_external_forecast(result, comparison, model)
        source = f"This forecast is Hindcast's, by {get_inline_title(study.onward(model))}." * bool(future.table)
        future = future._replace(headline="", details=f"{source} {future.headline} {future.details}".strip())
    else:
        finding = report_sections.describe_finding(result, test, model, significance)
    has_degraded = is_validated and check_holdout(study, model).is_degraded
    total_finding, partial_test = _describe_total_finding(study, model, future, focus)
    text = ReportText(
        title=title.strip() or get_default_title(study.series),
        note=note.strip(),
        made=date.today(),
        total_finding=total_finding,
        partial_test=partial_test,
        finding=finding,
        misses=tuple((role, label, _format_error(test, name, metric)) for role, (name, label) in roles.items()),
        answer=future.headline,
        totals=future.totals,
        totals_csv=future.totals_csv,
        ahead=future.details,
        method=report_sections.list_method_lines(config, test, model),
        ranking=tuple((comparison.get_title(name), _format_error(comparison, name, ranking_metric)) for name in order),
        caveats=(
            *filter(None, [describe_incomplete_last_value(study.series, config.season)]),
            *list_leakage_warnings(comparison),
            *report_sections.list_caveats(result, test, model, significance, has_degraded),
        ),
        ranked_on=RANKED_ON_TEST if config.external_models else RANKED_ON_FOLDS,
        score=metric,
        ranked_by=ranking_metric,
    )
    return Report(text, ReportTables(test, future.table))


def _build_future_section(study: Study, model: str, focus: str | None) -> _FutureSection:
    recipe = study.recipe
    try:
        table = study.forecast(model, intervals=[model])
        unadjusted = forecast_without_scenario(study, model)
        details = [
            describe_peak(table, model, recipe, focus),
            describe_scenario(study.config, [model]),
            describe_scenario_effect(table, unadjusted, model, recipe, focus) if unadjusted else "",
            describe_intervals(table, model),
            describe_point(table, model),
            describe_activity(study.config),
        ]
        by_period, name = _list_period_totals(table, model, recipe), study.series.key or study.series.name
        by_label = {total.when: total for total in (get_headline_total(table, model, recipe, focus), *by_period)}
        return _FutureSection(
            " ".join(filter(None, details)),
            describe_headline_total(table, model, recipe, focus),
            _format_period_totals(by_period, should_average(table.history, recipe)),
            add_unadjusted_forecast(table, unadjusted, model),
            build_report_totals_csv((name, total) for total in by_label.values()),
        )
    except Refusal as refusal:
        return _FutureSection(f"There is no forecast beyond the data. {refusal}")


def _describe_total_finding(study: Study, model: str, future: _FutureSection, focus: str | None) -> tuple[str, str]:
    """Return the accuracy of the headline total and any warning about it, unless the headline is a single step."""
    if not (future.headline and future.table and study.config.layout.steps > 1):
        return "", ""
    study, recipe = get_total_test_study(study), study.recipe
    try:
        test = study.backtest(model, intervals=[model]).require(model)
    except Refusal as refusal:
        return "", f"This total could not be tested. {refusal}"
    period, average = get_headline_period(future.table, recipe, focus), should_average(study.series, recipe)
    backtest = backtest_total(test, model, study.baseline, study.config.score, period, average)
    return (
        describe_total_accuracy(backtest, report_sections.describe_baseline(study.config, study.baseline)),
        describe_partial_test(backtest, future.table, recipe, focus),
    )


def _format_error(table: ForecastTable, model: str, metric: str) -> str:
    return format_score(metric, score(table, model, metric))


def _list_period_totals(table: ForecastTable, model: str, recipe: Recipe) -> list[PeriodTotal]:
    if recipe.sum_over is None or recipe.sum_over not in get_aggregation_periods(table.history):
        return []
    return get_period_totals(table, model, recipe.sum_over, should_average(table.history, recipe))[:MAX_ROWS]


def _format_period_totals(totals: list[PeriodTotal], average: bool) -> tuple[tuple[str, ...], ...]:
    rows = [(total.when + f" ({total.note.lower()})" * bool(total.note), total) for total in totals]
    return format_total_rows("When", rows, average) if rows else ()
