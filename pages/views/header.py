"""The header of every analysis page: title, data source, Undo, Redo and Share."""

import streamlit as st

from ..session.state import get_session
from ..widgets import external_controls, source_controls, weights_download
from ..widgets.markdown import escape_markdown
from . import share


def render_header(page: str | None, question: str, model: str | None = None, label: str = "") -> bool:
    """Return whether Share was clicked.

    `model` is set by single-model pages. If `page` is None, the caller opens the Share dialog.
    """
    session = get_session()
    history = session.history
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(question, anchor=False, width="content")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.caption(escape_markdown(label or history.current.label), width="content")
            if history.can_undo:
                st.button("Undo", on_click=history.undo, icon=":material/undo:", type="tertiary", size="small")
            if history.can_redo:
                st.button("Redo", on_click=history.redo, icon=":material/redo:", type="tertiary", size="small")
            is_share_clicked = st.button("Share", icon=":material/share:", size="small", key="share")
    # Always present, so that later elements keep their index and are not remounted.
    slot = st.empty()
    with slot, st.spinner("Reading the file"):
        is_readable = page is not None and get_session().is_readable()
    if session.error:
        slot.warning(escape_markdown(session.error))
        session.error = ""
    elif history.current.notice:
        slot.info(escape_markdown(history.current.notice))
    with st.container():
        source_controls.render_earlier_settings()
        if is_readable and session.forecast_files:
            external_controls.render_banner(get_session().load_with_forecasts())
        weights_download.render_download_prompt()
    if is_share_clicked and page is not None:
        share.open_dialog(page, model)
    return is_share_clicked
