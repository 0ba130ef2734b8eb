"""Sections of the All series page: the key selector, the run with its progress bar, and the table of series."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.io import AmbiguousInputError, LoadedPanel
from core.io.options import EACH_COLUMN
from core.models import get_model_title
from core.pipeline.result import Role
from core.reporting.charts.forecast import build_forecast_chart_data
from core.reporting.panel_summary import PanelSummary
from core.reporting.text.accuracy import OWN_DATES_NOTE, format_accuracy
from core.reporting.text.panel import (
    describe_external_coverage,
    describe_external_rows,
    describe_external_skill,
    describe_panel_skill,
    describe_panel_total,
    describe_partial_panel_test,
    describe_total_coverage,
    list_notable_series,
    list_other_external_findings,
    list_panel_details,
)
from core.session.panel_view import PanelView
from core.utils.cancellation import use_cancellation_callback
from core.utils.errors import Refusal
from core.utils.number_format import format_count
from core.utils.text import join_words

from ..session.state import get_session
from ..widgets import controls, custom_components, display, navigation, source_controls, totals
from ..widgets.markdown import escape_markdown
from ..widgets.progress import ProgressBar

_MAX_LISTED, _MAX_REMARKS = 3, 50
_COLUMN_CONFIG = {
    "Shape": st.column_config.LineChartColumn(width="small", color="blue"),
    "Skill": st.column_config.NumberColumn(
        format="%+.0f%%", help="How much of the baseline's error the model used saved on the test part."
    ),
    "Winner": st.column_config.Column(help="The best on the training folds."),
    "Used": st.column_config.Column(help="The model that you chose, or else auto unless the winner really beats it."),
    "Yours": st.column_config.NumberColumn(format="%+.0f%%", help="The skill of the first forecast that you brought."),
    "In range": st.column_config.NumberColumn(format="%.0f%%", help="How often its narrowest range held."),
    "Drifted": st.column_config.Column(help="Where most actual values fell, if outside that range."),
    "Real win": st.column_config.Column(
        help="Whether the winner beat the baseline on the folds too steadily to be luck."
    ),
    "Scaled error": st.column_config.NumberColumn(
        format="%.2f", help="MASE: under 1 is less than repeating the last season missed by in training."
    ),
}
_OMISSION_COLUMN_CONFIG = {
    "Share": st.column_config.NumberColumn(format="%.1f%%", help="Its last year's mean, as a share of all series'.")
}


def render_key_selector(panel_view: PanelView) -> None:
    def format_key(name: str) -> str:
        return "Each column of numbers" if name == EACH_COLUMN else name

    options = {"options": panel_view.key_options, "format_func": format_key, "select_all": False}
    if panel_view.key_options and not panel_view.source.sample:
        controls.render_setting(st.multiselect, "One series for each", "by", list(panel_view.reading.by), **options)


def _render_key_suggestions(panel_view: PanelView) -> None:
    session = panel_view.session
    candidates = panel_view.source.list_key_candidates(panel_view.reading)[:_MAX_LISTED]
    if candidates:
        st.info("The rows of this file are combined into one series. Choose a column to split them by.")
    else:
        st.info("No column of this file tells several series apart. If one should, choose it beside this.")
    labels = {name: f"One series for each {escape_markdown(name)}" for name in candidates}
    if (target_count := len(session.load_series().targets)) > 1:
        labels[EACH_COLUMN] = f"Run each of its {target_count:,} columns of numbers as a series"
    with st.container(horizontal=True):
        for index, (name, label) in enumerate(labels.items()):
            st.button(
                label, type="secondary" if index else "primary", on_click=session.change_settings, kwargs={"by": [name]}
            )


def load_panel(panel_view: PanelView) -> LoadedPanel | None:
    history = panel_view.session.history
    notice = history.current.notice
    if not panel_view.reading.by:
        if not source_controls.render_read_error():
            _render_key_suggestions(panel_view)
        return None
    try:
        with st.spinner("Reading every series"):
            loaded = panel_view.load_panel()
    except Refusal as refusal:
        st.warning(escape_markdown(str(refusal)))
        source_controls.render_answers(refusal.answers if isinstance(refusal, AmbiguousInputError) else (), "question")
        return None
    if history.current.notice != notice:
        st.rerun()  # the header, which shows the notice, is already drawn
    return loaded


def render_test_size() -> None:
    session = get_session()
    help_text = "A share (20%) or a count (12) applies to each series. A date (after 2024-06-30) applies to all."
    controls.render_controlled(
        st.text_input,
        "Test part",
        session.recipe.test,
        lambda text: session.change_panel_settings(test=text),
        help=help_text,
    )


def summarize_panel(panel_view: PanelView, loaded: LoadedPanel, aligned: bool = False) -> PanelSummary:
    progress = ProgressBar("aligned" if aligned else "all", len(loaded.panel))
    with use_cancellation_callback(progress.refresh):
        summary = panel_view.get_summary(loaded, progress.report, aligned)
    progress.clear()
    return summary


def render_external_verdict(summary: PanelSummary) -> None:
    """Render the first external forecast's verdict with its own figures, and the verdicts on any others."""
    if not (model := next(iter(summary.external_backtests), None)):
        return
    display.render_headline(describe_external_skill(summary, model))
    # The sentence on coverage is about the narrowest interval, whichever level that has.
    accuracy = summary.measure_external_accuracy(model)._replace(interval_count=0)
    totals.render_figures(format_accuracy(accuracy, escape_markdown(get_model_title(model))))
    st.caption(escape_markdown(describe_external_rows(summary, model)))
    if coverage := describe_external_coverage(summary, model):
        st.write(escape_markdown(coverage))
    if others := list_other_external_findings(summary):
        with st.expander(f"{format_count(len(others), 'other forecast')} of yours", expanded=len(others) == 1):
            _render_list(others)
    st.subheader("Hindcast's own forecast", anchor=False)


def render_total(summary: PanelSummary, focus_container: DeltaGenerator) -> None:
    if summary.grand_total:
        totals.render_headline_total(describe_panel_total(summary), summary.is_averaged)
    else:
        display.render_headline(describe_panel_skill(summary))
    # Always present, so that the chart keeps its index and is not remounted.
    with st.container():
        if coverage := describe_total_coverage(summary):
            st.write(escape_markdown(coverage))
    for table in summary.future_totals.tables[:1]:
        custom_components.render_forecast_chart(build_forecast_chart_data(table, Role.SELECTED))
        with focus_container:
            totals.render_focus_selector(table)


def render_total_accuracy(aligned: PanelSummary, download_container: DeltaGenerator) -> None:
    if backtest := aligned.total_backtest:
        note = OWN_DATES_NOTE * bool(aligned.has_external_table and aligned.aligned_result)
        totals.render_total_accuracy(backtest, describe_partial_panel_test(aligned), download_container, note)


def render_breakdown(summary: PanelSummary) -> None:
    if summary.period_totals:
        totals.render_totals_table(summary.period_totals, summary.is_averaged)
    if level := _select_level(list(summary.subtotal_tables)):
        rows = [total._replace(when=name) for name, total in summary.get_subtotals(level).items()]
        totals.render_totals_table(rows, summary.is_averaged, level)
    st.markdown(
        "\n".join(f"- **{title}:** {escape_markdown(text)}" for title, text in list_notable_series(summary).items())
    )
    if details := list_panel_details(summary):
        with st.expander(describe_panel_skill(summary) if summary.grand_total else "Accuracy, series by series"):
            _render_list(details)


def _render_list(sentences: list[str]) -> None:
    st.markdown("\n".join(f"- {escape_markdown(sentence)}" for sentence in sentences))


def _select_level(levels: list[str]) -> str | None:
    if len(levels) < 2:
        return next(iter(levels), None)
    return st.pills("Subtotals by", levels, default=levels[0], required=True, format_func=escape_markdown, wrap=True)


def render_series_table(summary: PanelSummary, panel_view: PanelView, loaded: LoadedPanel) -> None:
    frame = summary.build_series_table()
    st.caption("Sort by any column. Tick a row to open that series in the other pages.")
    selection_options = {"key": "all series", "on_select": "rerun", "selection_mode": "single-row"}
    display.render_table(
        frame.drop(columns="Remarks", errors="ignore"),
        False,
        column_config=_COLUMN_CONFIG | totals.CHANGE_COLUMN_CONFIG,
        **selection_options,
    )
    if "Remarks" in frame:
        _render_remarks(frame[frame["Remarks"] != ""])
    if summary.omissions:
        with st.expander(f"{len(summary.omissions):,} series left out"):
            display.render_table(summary.build_omissions_table(), column_config=_OMISSION_COLUMN_CONFIG)
    for row in st.session_state["all series"].selection.rows:
        index = int(frame.index[row])
        panel_view.open_series(loaded.panel[index])
        st.switch_page(navigation.get_page("compare" if summary.series[index].backtest else "forecast"))


def _render_remarks(rows: pd.DataFrame) -> None:
    """Render them as text, because a table cell would truncate them."""
    by_remark = rows.groupby("Remarks", sort=False)["Series"].agg(list)
    with st.expander(f"Remarks on {len(rows):,} series", expanded=len(by_remark) <= _MAX_LISTED):
        for remark, names in by_remark.head(_MAX_REMARKS).items():
            st.markdown(f"**{escape_markdown(join_words(names, _MAX_LISTED))}:** {escape_markdown(str(remark))}")
        if len(by_remark) > _MAX_REMARKS:
            st.caption("The workbook, under Share, has them all.")
