"""The current tab's `Session`, held in Streamlit's session state."""

import streamlit as st

from core.session.session import Session


def has_session() -> bool:
    return "session" in st.session_state


def get_session() -> Session:
    session: Session = st.session_state["session"]
    return session


def set_session(session: Session) -> None:
    st.session_state["session"] = session
