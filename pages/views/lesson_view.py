"""One lesson: its chart, its controls, a question, and then the answer."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.data.series import Series
from core.lessons.base import Control, Lesson, LessonResult, build_lesson_csv
from core.reporting.charts.figures import Figure, resize_figure
from core.session.cache import get_lesson_result

from ..session.state import get_session
from ..widgets import controls, custom_components, display
from ..widgets.markdown import escape_markdown

_MAX_SEGMENTED_LENGTH = 30


def render_lesson(name: str, lesson: Lesson, is_presenting: bool) -> None:
    guesses = st.session_state.setdefault("guesses", {})
    display.render_headline(lesson.introduction)
    main, side = st.columns([5, 2], gap="medium")
    with side:
        choices = {control.name: _render_control(name, control) for control in lesson.controls}
        user_series = render_user_data_toggle(lesson.prepare_user_series) if lesson.prepare_user_series else None
    result = get_lesson_result(name, lesson.run, choices, user_series)
    question_key = (name, choices.get(lesson.question_control))
    is_revealed = question_key in guesses
    with main:
        _render_figure(
            result, result.answer_figure if is_revealed else result.question_figure, lesson.title, is_presenting
        )

    def record_guess(guess: str | None) -> None:
        """Also move the keyboard focus, because the clicked button is about to be removed."""
        guesses.pop(question_key) if guess is None else guesses.update({question_key: guess})
        st.session_state["focus target"] = "question" if guess is None else "answer"

    if is_revealed:
        side.markdown(
            "  \n".join(
                f"{escape_markdown(label)}: **{escape_markdown(text)}**"
                for label, text in result.displayed_metrics.items()
            )
        )
        _render_answer(result, guesses[question_key], partial(record_guess, None))
    else:
        with st.container(key="question"):
            st.subheader(result.question or lesson.question, anchor=False)
            with st.container(horizontal=True):
                for guess in lesson.answer_options:
                    st.button(guess, on_click=record_guess, args=[guess], type="primary")
                st.button("Just show me", on_click=record_guess, args=[""], type="tertiary")
    if container_key := st.session_state.pop("focus target", None):
        custom_components.set_focus(container_key)


def _render_answer(result: LessonResult, guess: str, clear_guess: Callable[[], None]) -> None:
    with st.container(key="answer"):
        st.info(f"**{result.answer}.** {escape_markdown(result.explanation)}")
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("The same in plain Python", icon=":material/code:", type="tertiary"):
                _open_code_dialog(result)
            guess_label = f"You said: {guess.lower()}. " * (guess not in ("", result.answer))
            st.button(f"{guess_label}Ask again", on_click=clear_guess, type="tertiary", icon=":material/replay:")


@st.dialog("The same in plain Python", width="large")
def _open_code_dialog(result: LessonResult) -> None:
    st.code(result.script, wrap_lines=True)
    if series := result.series:
        display.render_download(st.container(), "lesson.csv", lambda: build_lesson_csv(series), "lesson.csv")


def _render_control(lesson: str, control: Control) -> object:
    key, options = f"{lesson} {control.name}", control.options
    if isinstance(options, range):
        return st.slider(control.label, options[0], options[-1], control.start, options.step, key=key)
    if len("".join(options)) > _MAX_SEGMENTED_LENGTH:
        return st.selectbox(control.label, options, key=key, filter_mode=None)
    return st.segmented_control(control.label, options, default=options[0], key=key, required=True, wrap=True)


def render_user_data_toggle(prepare: Callable[[Series], Series]) -> Series | None:
    source = get_session().source
    if source.sample:
        return None
    # Stored outside the widget, whose state Streamlit drops in lessons that do not render it.
    is_enabled, set_enabled = (
        st.session_state.get("use user data", False),
        partial(st.session_state.__setitem__, "use user data"),
    )
    controls.render_controlled(st.toggle, "Use my data", is_enabled, set_enabled, help=escape_markdown(source.label))
    return prepare(get_session().load_series().series) if is_enabled else None


def _render_figure(
    result: LessonResult, figure: Figure | dict[str, object], alt_text: str, is_presenting: bool
) -> None:
    if isinstance(figure, dict):
        custom_components.render_player(figure)
        return
    height = 390 - 135 * (result.table is not None)
    display.render_chart(resize_figure(figure, height, 18 if is_presenting else 13), "lesson", alt_text)
    if result.table is not None:
        st.table(result.table, hide_index=True, border="horizontal")
