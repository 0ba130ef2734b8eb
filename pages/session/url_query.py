"""Keep the session in the URL's query."""

from urllib.parse import urlencode

import streamlit as st

from core.session.query import LESSON_PARAMETERS, is_default_session, session_from_query, session_to_query

from ..widgets import custom_components
from .state import get_session, has_session, set_session


def initialize_session() -> None:
    """Only the first run reads the query, so the browser's Back button changes the page and keeps the settings."""
    if not has_session():
        set_session(session_from_query(st.query_params.to_dict()))


def clear_query() -> None:
    st.query_params.clear()
    get_session().link_error = ""


def write_query(page: str) -> None:
    page_query: dict[str, str] = {}
    if page == "learn":
        # A lesson's URL stays short enough to read aloud, unless there are settings to keep.
        if is_default_session(get_session()):
            return
        page_query = {name: st.query_params[name] for name in LESSON_PARAMETERS if name in st.query_params}
    custom_components.replace_query(urlencode(page_query | session_to_query(get_session()), safe=",:"))
