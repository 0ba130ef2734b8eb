"""Controls that select the data source and resolve read errors."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.io import AmbiguousInputError, Answer
from core.samples import SAMPLES
from core.session.data_source import PASTED_SOURCE_NAME, MissingFileError, SessionSource
from core.utils.errors import Refusal

from ..session.state import get_session
from . import controls, navigation
from .markdown import escape_markdown

_MAX_BUTTONS = 6


def render_uploader(key: str = "upload") -> None:
    def handle_upload(file: UploadedFile) -> None:
        get_session().open_source(SessionSource(file.name, file.getvalue()))

    controls.render_uploader("Upload your data", key, handle_upload, help="CSV or other text, Excel or Parquet.")


def render_sample_selector() -> None:
    def handle_select(name: str | None) -> None:
        if name:
            get_session().open_source(SessionSource.from_sample(name))

    controls.render_controlled(
        st.selectbox,
        "Or try a sample",
        get_session().source.sample or None,
        handle_select,
        options=list(SAMPLES),
        format_func=lambda name: SAMPLES[name].title,
        placeholder="Choose a sample",
        filter_mode=None,
    )


def render_paste_form() -> None:
    def handle_paste() -> None:
        get_session().open_source(SessionSource(PASTED_SOURCE_NAME, st.session_state["pasted"].encode()))
        st.session_state["pasting"] = False

    popover = st.popover(
        "Paste cells", icon=":material/content_paste:", width="stretch", key="pasting", on_change="rerun"
    )
    with popover, st.form("paste", border=False):
        st.text_area("Cells copied from a spreadsheet", key="pasted", height=200)
        st.form_submit_button("Read them", on_click=handle_paste, type="primary")


def render_recipe_uploader() -> None:
    def handle_upload(file: UploadedFile) -> None:
        get_session().apply_recipe(file.getvalue())

    controls.render_uploader("A recipe saved with Share", "recipe file", handle_upload, type="json", max_upload_size=1)


def render_earlier_settings() -> None:
    """Announce the settings of an earlier file that apply to the current one, and offer those that do not."""
    session = get_session()
    if not (earlier := session.history.current.earlier):
        return
    applied, offered = earlier.list_applied(session.recipe), earlier.list_offered(session.recipe)
    if not (applied or offered):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="earlier-settings"):
        st.markdown(f":material/history: {escape_markdown(earlier.describe(session.recipe))}", width="stretch")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            if offered:
                st.button("Use them all" if applied else "Use them", on_click=session.use_earlier_settings, args=[True])
            if applied:
                st.button("Read it without them", on_click=session.use_earlier_settings, args=[False])
            st.button("Dismiss", on_click=session.dismiss_earlier_settings, type="tertiary")


def render_read_error(on_data_page: bool = False) -> bool:
    """If the data cannot be read, render the reason and its fixes, and return True."""
    try:
        get_session().load_series()
    except MissingFileError as refusal:
        st.info(escape_markdown(str(refusal)), icon=":material/upload_file:")
        if not on_data_page:
            render_uploader("upload again")
    except Refusal as refusal:
        if isinstance(refusal, AmbiguousInputError):
            st.warning(escape_markdown(str(refusal)), icon=":material/help:")
            render_answers(refusal.answers, "question")
            if any("where" in answer.changes for answer in refusal.answers):
                navigation.render_link("series", "Or run all of them at once")
        else:
            st.error(escape_markdown(str(refusal)))
        if (index := get_session().history.find_last_readable()) is not None:
            previous_source = get_session().history.entries[index].source
            label = (
                "Go back to how it was read"
                if previous_source == get_session().source
                else f"Go back to {previous_source.name}"
            )
            st.button(
                escape_markdown(label),
                on_click=get_session().history.go_to,
                args=[index],
                type="tertiary",
                icon=":material/undo:",
            )
        if not on_data_page:
            navigation.render_link("data", "Open the Data page")
    else:
        return False
    return True


def render_answers(options: tuple[Answer, ...], key: str) -> None:
    def handle_select(label: str | None) -> None:
        if label:
            get_session().change_settings(**by_label[label].changes)

    def format_answer(label: str) -> str:
        return ": ".join(filter(None, [label, by_label[label].preview]))

    by_label = {answer.label: answer for answer in options}
    if len(options) > _MAX_BUTTONS:
        controls.render_controlled(
            st.selectbox, "Choose one", None, handle_select, options=list(by_label), format_func=format_answer, key=key
        )
    elif options:
        row = st.container(horizontal=True, gap="medium")
        for index, answer in enumerate(options):
            column = row.container(width=230 if answer.preview else "content", gap="xsmall")
            column.button(
                escape_markdown(answer.label),
                key=f"{key} {index}",
                on_click=get_session().change_settings,
                kwargs=dict(answer.changes),
            )
            if answer.preview:
                column.caption(escape_markdown(answer.preview))
