"""The Forecast page's headline, chart, notes and accuracy."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.diagnostics.unadjusted_forecast import forecast_without_scenario
from core.forecasts.table import ForecastTable
from core.models import uses_future_exog
from core.pipeline.study import Study
from core.postprocessing.temporal_aggregation import get_aggregation_periods
from core.reporting.accuracy import backtest_total, get_total_test_study
from core.reporting.charts.forecast import add_unadjusted_forecast, build_forecast_chart_data, build_forecast_rows
from core.reporting.text import period_totals, series_descriptions
from core.reporting.text.accuracy import OWN_DATES_NOTE, describe_partial_test, describe_step_accuracy
from core.reporting.text.omissions import describe_activity
from core.reporting.totals_export import build_totals_frame

from ..session.state import get_session
from ..widgets import custom_components, display, totals
from ..widgets.markdown import escape_markdown


def render_forecast(study: Study, future: ForecastTable, model: str) -> None:
    recipe, focus = study.recipe, get_session().view.focus
    unadjusted = forecast_without_scenario(study, model)
    headline = period_totals.describe_headline_total(future, model, recipe, focus)
    if study.config.layout.steps > 1 or recipe.sum_over:
        totals.render_headline_total(headline, period_totals.should_average(study.series, recipe))
    else:
        display.render_headline(headline)
    sentences = [
        period_totals.describe_peak(future, model, recipe, focus),
        series_descriptions.describe_point(future, model),
        describe_activity(study.config),
        series_descriptions.describe_scenario(study.config, [model]),
    ]
    if unadjusted:
        sentences.append(period_totals.describe_scenario_effect(future, unadjusted, model, recipe, focus))
    st.write(escape_markdown(" ".join(sentences)))
    custom_components.render_forecast_chart(
        build_forecast_chart_data(add_unadjusted_forecast(future, unadjusted, model), model)
    )


def render_details(study: Study, future: ForecastTable, model: str) -> None:
    sentences = [
        series_descriptions.describe_form(future, model) or f"By {future.get_inline_title(model)}.",
        series_descriptions.describe_intervals(future, model),
    ]
    if study.config.has_cutoff:
        validation = study.panel_config.get_validation_config(study.index)
        sentences.append(series_descriptions.describe_selection_fallback(study.config, validation))
    st.caption(escape_markdown(" ".join(sentences)))
    display.render_warnings(study.config, future)
    if study.config.features.known and not uses_future_exog(model):
        st.info(f"{future.get_title(model)} ignores the columns that you know in advance. Auto uses them.")
    period, is_averaged = study.recipe.sum_over, period_totals.should_average(study.series, study.recipe)
    if period in get_aggregation_periods(future.history):
        totals.render_totals_table(period_totals.get_period_totals(future, model, period, is_averaged), is_averaged)
    else:
        display.render_table(build_forecast_rows(future, model), shared_precision=True)


def render_downloads(study: Study, future: ForecastTable, model: str, container: DeltaGenerator) -> None:
    display.render_forecast_download(container, "Forecast as CSV", lambda: future, "forecast.csv")
    totals.render_totals_downloads(container, partial(build_totals_frame, future, study.recipe))
    if unadjusted := forecast_without_scenario(study, model):
        display.render_forecast_download(container, "Without the what-if as CSV", lambda: unadjusted, "unchanged.csv")


def render_test_accuracy(study: Study, future: ForecastTable, model: str, download_container: DeltaGenerator) -> None:
    has_external_table, study = bool(study.series.external_forecasts), get_total_test_study(study)
    if not study.config.has_cutoff:
        st.warning(series_descriptions.TOO_SHORT_TO_TEST)
        return
    recipe, baseline, metric, focus = study.recipe, study.baseline, study.config.score, get_session().view.focus
    test = study.backtest(model, intervals=[model]).require(model)
    period = period_totals.get_headline_period(future, recipe, focus)
    backtest = backtest_total(test, model, baseline, metric, period, period_totals.should_average(study.series, recipe))
    display.render_forecast_download(download_container, "That test as CSV", lambda: test, "backtest.csv")
    totals.render_total_accuracy(
        backtest,
        describe_partial_test(backtest, future, recipe, focus),
        download_container,
        OWN_DATES_NOTE * has_external_table,
        describe_step_accuracy(test, model, baseline, metric),
        series_descriptions.describe_metric_fallback(test, metric, model),
    )
