"""The editor for the future values of known columns."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from core.config.future_exog import MissingFutureExogError, get_future_exog
from core.config.resolved import ResolvedConfig
from core.session.scenario import edit_future_values

from ..session.state import get_session
from .markdown import escape_markdown


@contextmanager
def prompt_for_missing_values() -> Iterator[None]:
    """Show missing future values as a prompt instead of an error."""
    try:
        yield
    except MissingFutureExogError as error:
        st.info(
            escape_markdown(f"{error.cause} Fill in the table below, or paste a column into it."),
            icon=":material/edit:",
        )
        st.button("Use those of a year before", on_click=get_session().change_settings, kwargs={"usual_future": True})


def render_editor(config: ResolvedConfig) -> None:
    selector = config.series.selector
    future = get_future_exog(config.scenario_series, config.features.known, config.future_steps)
    # The editor keeps the keyboard focus only while it receives its initial table.
    version, initial, expected = st.session_state.get("future", (0, future, future))
    if not _frames_equal(expected, future):
        version, initial = version + 1, future
    st.session_state["future"], key = (version, initial, future), f"future {version}"

    def save_edits() -> None:
        edited = edit_future_values(get_session(), selector, initial, st.session_state[key]["edited_rows"])
        st.session_state["future"] = (version, initial, edited)

    st.subheader("What you know in advance", anchor=False)
    st.caption("Rows at the end of the file fill this in. Change a value to ask “what if?”")
    # Numbered, because Streamlit reserves some column names.
    labels = {str(index): name for index, name in enumerate(initial)}
    table = initial.set_axis(list(labels), axis=1).rename_axis("When")
    st.data_editor(table, key=key, on_change=save_edits, column_config=labels, disabled=["_index"], placeholder="")


def _frames_equal(left: pd.DataFrame, right: pd.DataFrame) -> bool:
    has_same_axes = left.index.equals(right.index) and left.columns.equals(right.columns)
    return has_same_axes and bool(
        ((left.astype(object) == right.astype(object)) | (left.isna() & right.isna())).all(axis=None)
    )
