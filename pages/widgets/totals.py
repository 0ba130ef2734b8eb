"""Controls for calendar horizons and aggregation periods, and the totals' headline, tables and accuracy."""

from collections.abc import Callable

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.data.series import Series
from core.forecasts.table import ForecastTable
from core.postprocessing.temporal_aggregation import AggregationPeriod, get_aggregation_periods
from core.reporting.accuracy import TotalBacktest
from core.reporting.csv_export import to_csv
from core.reporting.text.accuracy import describe_total_backtest, format_total_accuracy
from core.reporting.text.period_totals import (
    PeriodTotal,
    build_totals_table,
    count_period_steps,
    get_calendar_horizons,
    list_period_labels,
    should_average,
)

from ..session.state import get_session
from . import controls, display, navigation
from .markdown import escape_markdown

CHANGE_COLUMN_CONFIG = {"On a year before": st.column_config.NumberColumn(format="%+.1f%%")}
_MAX_LABEL_LENGTH, _PIXELS_PER_CHARACTER = 45, 8


def render_forecast_shortcuts(series: Series, page: str = "forecast") -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Forecast the next**", width="content")
        for name, steps in (get_calendar_horizons(series) or {series.calendar.format_steps(5): 5}).items():
            if st.button(name, type="primary"):
                get_session().change_settings(horizon=steps, stride=None, folds=None, fold_stride=None)
                st.switch_page(navigation.get_page(page))


def render_horizon_presets(series: Series, horizon: int) -> None:
    if horizons := get_calendar_horizons(series):
        controls.render_controlled(
            st.pills,
            "Forecast the next",
            next((name for name, steps in horizons.items() if steps == horizon), None),
            lambda name: get_session().change_settings(horizon=horizons.get(name, horizon)),
            options=list(horizons),
            format_func=str.capitalize,
            wrap=True,
        )


def render_period_selector(series: Series, steps: int) -> None:
    """Offer only the periods that fit in `steps`."""
    recipe = get_session().recipe
    if periods := [
        period
        for period in get_aggregation_periods(series)
        if count_period_steps(series, period) <= steps or period == recipe.sum_over
    ]:
        controls.render_controlled(
            st.pills,
            "Averages by" if should_average(series, recipe) else "Totals by",
            recipe.sum_over if recipe.sum_over in periods else None,
            _set_period,
            options=periods,
            format_func=str.capitalize,
            wrap=True,
        )


def _set_period(period: str | None) -> None:
    get_session().change_settings(sum_over=period)
    _set_focus(None)


def _set_focus(start: str | None) -> None:
    get_session().change_view(focus=start or None)


def render_focus_selector(future: ForecastTable) -> None:
    period, focus = get_session().recipe.sum_over, get_session().view.focus
    if period and (period_labels := list_period_labels(future, period)):
        labels = {"": "The whole horizon"} | period_labels
        options = {"options": list(labels), "format_func": labels.get, "filter_mode": None}
        controls.render_controlled(st.selectbox, "Answer for", focus if focus in labels else "", _set_focus, **options)


def render_point_selector() -> None:
    controls.render_setting(
        st.segmented_control,
        "Forecast of each step",
        "point",
        get_session().recipe.point,
        options=["mean", "median"],
        format_func=str.capitalize,
        required=True,
        help="For Auto and Chronos-2. Skewed values fall below their mean more often than above it.",
    )


def render_headline_total(text: str, is_averaged: bool) -> None:
    """Render `text` beside the choice between the sum and the average."""
    with st.container(horizontal=True, key="headline-total"):
        display.render_headline(text)
        controls.render_controlled(
            st.segmented_control,
            "Sum or average",
            "Average" if is_averaged else "Sum",
            lambda choice: get_session().change_panel_settings(average=choice == "Average"),
            options=["Sum", "Average"],
            required=True,
            label_visibility="collapsed",
        )


def render_totals_table(rows: list[PeriodTotal], is_averaged: bool, heading: str = "When") -> None:
    table = build_totals_table(rows, is_averaged).rename(columns={"When": heading})
    # Without a width, the column keeps that of the table shown before, and truncates longer labels.
    label_length = min(max(len(heading), *(len(row.when) for row in rows)), _MAX_LABEL_LENGTH)
    label_config = {heading: st.column_config.Column(width=_PIXELS_PER_CHARACTER * (label_length + 2))}
    display.render_table(table, shared_precision=True, column_config=CHANGE_COLUMN_CONFIG | label_config)


def render_figures(figures: dict[str, str]) -> None:
    """The labels in `figures` are Markdown."""
    with st.container(horizontal=True, gap="medium"):
        for label, text in figures.items():
            st.metric(label, text, width="content")


def render_total_accuracy(
    backtest: TotalBacktest, partial_test: str, download_container: DeltaGenerator, *notes: str
) -> None:
    """`partial_test` is the warning of `describe_partial_test`, if any."""
    if partial_test:
        st.warning(escape_markdown(partial_test))
    render_figures(format_total_accuracy(backtest, bool(partial_test)))
    st.caption(escape_markdown(" ".join(filter(None, [f"From {describe_total_backtest(backtest)}.", *notes]))))
    display.render_download(
        download_container, "The total's test as CSV", lambda: to_csv(backtest.build_frame()), "total-backtest.csv"
    )


def render_totals_downloads(
    container: DeltaGenerator, build_frame: Callable[[AggregationPeriod | None], pd.DataFrame]
) -> None:
    """Totals by period do not give the interval of the whole horizon, so that total has a download of its own."""
    display.render_download(container, "Totals as CSV", lambda: to_csv(build_frame(None)), "totals.csv")
    if get_session().recipe.sum_over not in (None, "horizon"):
        display.render_download(
            container, "Whole horizon as CSV", lambda: to_csv(build_frame("horizon")), "horizon-totals.csv"
        )
