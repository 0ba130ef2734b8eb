from urllib.parse import urlencode

import streamlit as st

from core.reporting.html_report import render_report_body, render_report_file
from core.sharing.store import SnapshotStore
from core.utils.errors import Refusal
from pages.widgets import custom_components, display
from pages.widgets.markdown import escape_markdown

PRINT_STYLE = """<style>
@page { margin: 1.5cm; }
@media print {
  .st-key-unprinted, header { display: none !important; }
  html, body, .stApp { background: #fff !important; color-scheme: light !important; }
}
</style>"""

store, snapshot_id = SnapshotStore.from_environment(), st.query_params.get("id", "")


def delete_snapshot() -> None:
    try:
        store.delete(snapshot_id, st.session_state["key"])
    except Refusal as refusal:
        st.toast(escape_markdown(str(refusal)))


try:
    if not snapshot_id:
        raise Refusal("This page shows a report that someone has shared. To make one, press Share in the app.")
    snapshot = store.load_snapshot(snapshot_id)
except Refusal as refusal:
    st.title("No report here", anchor=False)
    st.info(escape_markdown(str(refusal)))
    st.link_button("Open Hindcast", "./")
    st.stop()

report = snapshot.report
st.set_page_config(page_title=report.text.title)
custom_components.render_report(render_report_body(report))

with st.container(horizontal=True, horizontal_alignment="center", key="unprinted"):
    if not snapshot.is_panel_total:
        url = f"./walk-forward?{urlencode({'snapshot': snapshot_id})}"
        st.link_button("Explore this", url, type="primary", help="Opens your own copy.")
    display.render_download(
        st.container(width="content"), "Save as a file", lambda: render_report_file(report), "report.html"
    )
    if totals_csv := report.text.totals_csv:
        display.render_download(st.container(width="content"), "Totals as CSV", lambda: totals_csv, "totals.csv")
    with st.popover("Delete"), st.form("delete", border=False):
        st.text_input("The key that its author was given", key="key")
        st.form_submit_button("Delete for everyone", on_click=delete_snapshot)
    if snapshot.is_panel_total:
        st.caption(
            "To explore these series, ask the author for the file. The report holds only their total.",
            text_alignment="center",
        )
st.html(PRINT_STYLE)
