"""The Share dialog: a link to a report, or files to download."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

import streamlit as st

from core.models import get_model_title
from core.pipeline.study import Study
from core.reporting import exports
from core.reporting.csv_export import to_csv
from core.reporting.html_report import render_report_file
from core.reporting.panel_report import build_panel_report, get_default_panel_title
from core.reporting.panel_summary import PanelSummary
from core.reporting.report import MAX_NOTE, MAX_TITLE, Report
from core.reporting.series_report import build_report, get_default_title, get_report_model
from core.session.export_preparation import (
    build_export_recipe,
    build_total_study,
    pin_report_model,
    pin_time_columns,
    prune_receipts,
    save_snapshot,
)
from core.session.query import session_to_query
from core.sharing.python_script import build_python_script
from core.sharing.snapshot import get_used_columns
from core.utils.time_format import format_time

from ..session import browser_storage
from ..session.state import get_session
from ..widgets import controls, display
from ..widgets.markdown import escape_markdown

_EXPIRY_DAYS = {"Never": None, "After a day": 1, "After a week": 7, "After 30 days": 30, "After a year": 365}


def build_url(page: str, query: dict[str, str]) -> str:
    public_url, current_url = os.environ.get("HINDCAST_URL", ""), (st.context.url or "").rstrip("/")
    prefix = st.get_option("server.baseUrlPath").strip("/")
    base = f"{public_url.rstrip('/')}/" if public_url else urljoin(current_url, f"/{prefix}/" if prefix else "/")
    return f"{base}{page}?{urlencode(query, safe=',:')}"


def _is_localhost() -> bool:
    host = urlsplit(build_url("", {})).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")


def _render_title_input(subject: str) -> str:
    return _render_persistent_input(st.text_input, "Title", subject, subject, max_chars=MAX_TITLE)


def _render_note_input(subject: str) -> str:
    return _render_persistent_input(st.text_area, "A note for the reader", subject, "", max_chars=MAX_NOTE, height=68)


def _render_persistent_input(widget: Callable[..., Any], label: str, subject: str, default: str, **options: Any) -> str:
    """Store the text in the session, per data source and `subject`, so that it outlives the dialog."""
    texts, key = get_session().share_texts, f"{label} {get_session().source.label} {subject}"
    controls.render_controlled(widget, label, texts.get(key, default), partial(texts.__setitem__, key), **options)
    return texts.get(key, default)


@st.dialog("Share", width="medium")
def open_dialog(page: str, shown_model: str | None) -> None:
    """`shown_model` is set by single-model pages."""
    with display.track_study("share") as study:
        models = list(dict.fromkeys([shown_model or get_report_model(study), *study.config.models, study.baseline]))
        left, right = st.columns([3, 2])
        with left:
            title = _render_title_input(get_default_title(study.series))
        model = right.selectbox("Model to report on", models, format_func=get_model_title, filter_mode=None)
        report = build_report(
            study, model, title, _render_note_input(get_default_title(study.series)), get_session().view.focus
        )
        study = pin_report_model(study, model)
        link_tab, files_tab = st.tabs(["A link", "Files"])
        with files_tab:
            _render_files_tab(study, report)
        with link_tab:
            _render_link_tab(study, report, page)


@st.dialog("Share", width="medium")
def open_panel_dialog(summary: PanelSummary) -> None:
    with display.catch_refusals("share"):
        subject = get_default_panel_title(summary)
        report = build_panel_report(summary, _render_title_input(subject), _render_note_input(subject))
        link_tab, files_tab = st.tabs(["A link", "Files"])
        with files_tab:
            row = st.container(horizontal=True)
            display.render_download(row, "Report", partial(render_report_file, report), "report.html")
            display.render_download(row, "Workbook", partial(exports.build_panel_workbook, summary), "hindcast.xlsx")
            display.render_download(row, "Recipe", partial(summary.recipe.model_dump_json, indent=2), "recipe.json")
        with link_tab:
            st.caption(
                "The report names each series with its figure. Of the data itself, it holds only the sum, so its "
                "readers get no copy to explore."
            )
            _render_link_tab(build_total_study(summary), report, "series")


def _render_link_tab(study: Study, report: Report, page: str) -> None:
    receipt_container = st.container()
    if _is_localhost():
        st.warning(
            "Hindcast is running on this computer, so a link works on this computer only. Send the file instead."
        )
        display.render_download(
            st.container(), "The report as one HTML file", partial(render_report_file, report), "report.html"
        )
    external_models = study.series.external_forecasts.models if study.series.external_forecasts else ()
    other_columns = "".join(f", “{name}”" for name in (*get_used_columns(study), *external_models))
    st.caption(
        escape_markdown(
            "Making a link stores these on the server: the title, your note, the settings, the results, and the values "
            f"of “{study.series.name}”{other_columns}. The rest of the file is not stored. "
            "Anyone with the link can see them."
        )
    )
    row = st.container(horizontal=True, vertical_alignment="bottom")
    expiry = row.selectbox("Expires", list(_EXPIRY_DAYS), filter_mode=None)
    if row.button("Make a link", type="primary"):
        save_snapshot(get_session(), study, report, _EXPIRY_DAYS[expiry])
    prune_receipts(get_session())
    browser_storage.save_from_dialog()
    for title, receipt in reversed(get_session().receipts):
        with receipt_container.container(border=True, gap="xsmall"):
            st.write(escape_markdown(title))
            st.code(build_url("report", {"id": receipt.id}), language=None, wrap_lines=True)
            if receipt.expires:
                expires = datetime.fromtimestamp(receipt.expires, UTC).replace(second=0)
                st.caption(f"It expires on {format_time(expires, 'minute')} UTC.")
            st.caption("Keep this key: it deletes the report, from the foot of its page, and cannot be recovered.")
            st.code(receipt.key, language=None, wrap_lines=True)
    if get_session().source.sample:
        with st.expander("Or link to this very page, with nothing stored"):
            st.code(build_url(page, session_to_query(get_session())), language=None, wrap_lines=True)


def _render_files_tab(study: Study, report: Report) -> None:
    model, source = study.chosen, get_session().source
    recipe, workbook_study = build_export_recipe(get_session(), study), pin_time_columns(get_session(), study)

    def build_csv(name: str) -> str:
        return to_csv(exports.EXPORT_TABLES[name](study, model))

    st.caption("The report plays offline in any browser. The workbook holds all the tables.")
    row = st.container(horizontal=True)
    display.render_download(row, "Report", partial(render_report_file, report), "report.html")
    display.render_download(row, "Workbook", partial(exports.build_workbook, workbook_study, model), "hindcast.xlsx")
    row = st.container(horizontal=True)
    for name in exports.EXPORT_TABLES:
        if name not in ("Forecast", "Totals") or report.charts.outlook:
            display.render_download(row, f"{name} CSV", partial(build_csv, name), f"{name.lower()}.csv")
    st.caption("To repeat this on next month's file, apply the recipe on the Data page, or run the script.")
    row = st.container(horizontal=True)
    display.render_download(row, "Recipe", partial(recipe.model_dump_json, indent=2), "recipe.json")
    display.render_download(
        row,
        "Python script",
        partial(build_python_script, study, recipe, source.file_name, source.sample),
        "reproduce.py",
    )
