"""The Compare page's leaderboard and tabs. Each tab is computed only when it is opened."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.diagnostics.cutoff_sensitivity import compare_cutoffs
from core.diagnostics.holdout_check import check_holdout
from core.diagnostics.leaderboard import build_leaderboard
from core.diagnostics.leakage_audit import audit_leakage
from core.diagnostics.residual_analysis import compute_residual_autocorrelation, list_largest_errors
from core.forecasts.table import ForecastTable
from core.metrics.scores import get_ranking_metric
from core.model_selection.significance import verdict
from core.models import get_inline_title
from core.pipeline.progressive import compare_models, iter_comparisons
from core.pipeline.study import Study
from core.reporting.charts.compare import plot_error_by_fold, plot_error_by_step, plot_leakage_audit, plot_model_overlay
from core.reporting.charts.seasonal_diagnostics import plot_autocorrelation
from core.reporting.text.external_forecasts import describe_external_forecast, describe_scored_rows
from core.reporting.text.series_descriptions import describe_coverage, describe_metric_fallback, describe_scored_period

from ..session.state import get_session
from ..widgets import controls, display, navigation
from ..widgets.markdown import escape_markdown

_COLUMN_CONFIG = {
    "Against the baseline": st.column_config.NumberColumn(format="%+.1f%%", help="Below zero is less error."),
    "In its range": st.column_config.NumberColumn(format="%.0f%%", help="How often its 80% range held."),
}


def render_leaderboard(study: Study) -> ForecastTable:
    """Redraw the leaderboard as each model finishes, and return the complete comparison."""
    metric, headline_slot, table_slot = study.config.score, st.empty(), st.empty()
    for forecasts in iter_comparisons(study):
        with table_slot:
            leaderboard = build_leaderboard(forecasts, study.baseline, metric)
            display.render_table(leaderboard, column_config=_COLUMN_CONFIG)
    with headline_slot.container():
        if forecasts.external_models:
            model = forecasts.external_models[0]
            display.render_headline(describe_external_forecast(study.result, forecasts, model))
            st.caption(escape_markdown(f"{describe_scored_rows(forecasts)} {describe_coverage(forecasts, model)}"))
        else:
            display.render_headline(verdict(forecasts, study.baseline, metric).sentence)
    scored_period = "" if forecasts.external_models else describe_scored_period(forecasts)
    st.caption(escape_markdown(f"{scored_period} {describe_metric_fallback(forecasts, metric)}"))
    return forecasts


def render_watch_button(study: Study, forecasts: ForecastTable, container: DeltaGenerator) -> None:
    if forecasts.external_models:
        model, label = forecasts.external_models[0], "your forecast"
    else:
        model = study.result.selection.winner
        is_significant = verdict(forecasts, study.baseline, study.config.score).outcome == "beats"
        label = "the winner" if is_significant else get_inline_title(model)
    if container.button(escape_markdown(f"Watch {label}"), icon=":material/play_arrow:"):
        get_session().change_view(showing=model)
        st.switch_page(navigation.get_page("walk-forward"))


def render_overlay(study: Study) -> None:
    chart = plot_model_overlay(compare_models(study), study.baseline, study.config.score)
    display.render_chart(chart, "overlay", "Each model's forecasts over the latest folds")


def render_errors(study: Study) -> None:
    table = compare_models(study)
    name = get_ranking_metric(table, study.config.score)
    if table.folds.horizon > 1:
        display.render_chart(
            plot_error_by_step(table, study.baseline, name, controls.get_step_unit(study.config)),
            "steps",
            "Error by distance ahead",
        )
    display.render_chart(plot_error_by_fold(table, study.baseline, name), "by fold", "Error by fold")


def render_residuals(study: Study) -> None:
    st.write(escape_markdown(f"The worst misses of {get_inline_title(study.chosen)} on the folds."))
    display.render_table(list_largest_errors(study.cross_validate(study.chosen), study.chosen), shared_precision=True)
    correlations, sentence = compute_residual_autocorrelation(study, study.chosen)
    st.write(escape_markdown(sentence))
    display.render_chart(
        plot_autocorrelation(correlations, controls.get_step_unit(study.config), partial=False),
        "residuals",
        "Autocorrelation of misses",
    )


def render_cutoff_comparison(study: Study) -> None:
    winners, sentence = compare_cutoffs(study)
    st.write(escape_markdown(sentence))
    display.render_table(winners, shared_precision=True)


def render_holdout_check(study: Study) -> None:
    check = check_holdout(study, study.chosen)
    (st.warning if check.is_degraded or check.is_beaten else st.info if check.is_tied else st.success)(
        escape_markdown(check.sentence)
    )
    display.render_failures(study.backtest(study.chosen))
    if note := describe_metric_fallback(study.backtest(study.chosen), study.config.score, study.chosen):
        st.caption(escape_markdown(note))
    chart = plot_model_overlay(study.backtest(study.chosen), study.baseline, study.config.score)
    display.render_chart(chart, "final", "The chosen model's latest forecasts in the test part")
    if study.chosen != study.result.selection.winner:
        st.caption(
            escape_markdown(
                f"This checks the model that is used, {get_inline_title(study.chosen)}, though it did not lead the "
                "folds."
            )
        )
    st.caption("Look once. If you go back and choose again because of this, the test part stops being a fair test.")
    display.render_forecast_download(
        st.container(), "That test as CSV", lambda: study.backtest(study.chosen), "test.csv"
    )


def render_leakage_audit(study: Study) -> None:
    audit = audit_leakage(study)
    (st.error if audit.leaky_models else st.info if study.config.features.known else st.success)(
        escape_markdown(audit.sentence)
    )
    model = (audit.leaky_models or audit.original.valid_models)[0]
    display.render_chart(
        plot_leakage_audit(audit.original, audit.perturbed, model),
        "audit",
        "A forecast before and after the future is changed",
    )


VIEWS = {
    "Forecasts": render_overlay,
    "Errors": render_errors,
    "Worst misses": render_residuals,
    "Earlier cutoffs": render_cutoff_comparison,
    "Final check": render_holdout_check,
    "Leak audit": render_leakage_audit,
}
