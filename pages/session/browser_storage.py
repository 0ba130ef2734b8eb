"""Connect `SessionStorage` to the component that runs in the tab."""

from functools import cache

import streamlit as st

from core.session.keyring import Keyring
from core.session.session_storage import SessionStorage

from ..widgets import custom_components
from .state import get_session, set_session


@cache
def get_keyring() -> Keyring:
    """All sessions share one, as its fallback key exists only in memory."""
    return Keyring.from_environment()


def sync_session() -> None:
    """Call before the page is drawn. Stops the script while the tab's copy of the session is awaited."""
    session, is_first_run = get_session(), "storage" not in st.session_state
    if is_first_run:
        st.session_state["storage"] = SessionStorage(get_keyring(), is_restoring=session.source.data is None)
    storage = st.session_state["storage"]
    request = {"isRestoring": storage.is_restoring, "chunkIndex": len(storage.chunks), "isPage": True}
    events = custom_components.sync_storage(storage.build_payload(session) | request, "page")
    if events.get("missing"):
        storage.sent_files.clear()
        st.rerun()
    if (chunk := events.get("chunk")) and storage.add_chunk(chunk["index"], chunk["text"]):
        if chunk["isLast"]:
            set_session(storage.restore_session(session, st.query_params.to_dict()))
        st.rerun()
    if is_first_run and events.get("reconnected"):
        storage.is_restoring = True
        st.rerun()
    if storage.is_restoring or storage.chunks:
        st.caption("Fetching your work from this tab…")
        st.stop()


def save_from_dialog() -> None:
    """A dialog reruns without the page, and so must send its own changes."""
    custom_components.sync_storage(st.session_state["storage"].build_payload(get_session()), "dialog")
