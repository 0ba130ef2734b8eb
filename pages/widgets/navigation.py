"""The pages, in workflow order."""

from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.navigation.page import Page

_PAGES_DIRECTORY = Path(__file__).parents[1]
TITLES = {
    "data": "Data",
    "split": "Split",
    "folds": "Folds",
    "features": "Features",
    "walk-forward": "Walk-forward",
    "compare": "Compare",
    "forecast": "Forecast",
    "series": "All series",
    "learn": "Learn",
    "report": "Report",
}


def get_page(name: str) -> Page:
    script = _PAGES_DIRECTORY / f"{name.replace('-', '_')}.py"
    visibility: Literal["hidden", "visible"] = "hidden" if name == "report" else "visible"
    return st.Page(script, title=TITLES[name], url_path=name, default=name == "data", visibility=visibility)


def get_current_page() -> Page:
    # A report's reader does not need the navigation bar.
    is_report = (st.context.url or "").rstrip("/").endswith("/report")
    return st.navigation([get_page(name) for name in TITLES], position="hidden" if is_report else "top")


def render_link(name: str, label: str) -> None:
    st.page_link(get_page(name), label=label, icon=":material/arrow_forward:")


def render_footer(lesson: str, topic: str, next_page: str = "", label: str = "") -> None:
    """Render links to the next page and to the lesson that explains this one."""
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        if next_page:
            render_link(next_page, label)
        st.page_link(
            get_page("learn"), label=f"Lesson: {topic}", icon=":material/school:", query_params={"lesson": lesson}
        )
