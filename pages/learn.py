import streamlit as st

from core.lessons import LESSONS
from core.lessons.forecast_game import GameLesson
from pages.views import game_view, lesson_view
from pages.widgets import controls, custom_components, display

names = list(LESSONS)
name = st.query_params.get("lesson", names[0])
is_presenting = st.query_params.get("present") == "1"


def open_lesson(name: str) -> None:
    st.query_params["lesson"] = name


def set_presenting(enabled: bool) -> None:
    st.query_params["present"] = "1" if enabled else "0"


if name not in LESSONS:
    st.warning("This link names no lesson, so here is the first.")
    name = names[0]
index = names.index(name)

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    st.title(f"{index + 1}\\. {LESSONS[name].title}", anchor=False, width="content")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if not is_presenting:
            options = {"options": names, "format_func": lambda name: f"{names.index(name) + 1}. {LESSONS[name].title}"}
            controls.render_controlled(
                st.selectbox,
                "Lesson",
                name,
                open_lesson,
                label_visibility="collapsed",
                width=240,
                filter_mode=None,
                **options,
            )
        for label, offset, key in (("Previous", -1, "PageUp"), ("Next", 1, "PageDown")):
            is_out_of_range = not 0 <= index + offset < len(names)
            st.button(
                label,
                on_click=open_lesson,
                args=[names[(index + offset) % len(names)]],
                disabled=is_out_of_range,
                key=key,
            )
        st.button(
            "Exit" if is_presenting else "Present", on_click=set_presenting, args=[not is_presenting], key="presenting"
        )

custom_components.bind_page_keys()
if is_presenting:
    st.html(custom_components.ASSETS / "presenter.css")
with display.catch_refusals():
    if isinstance(lesson := LESSONS[name], GameLesson):
        game_view.render_game(lesson)
    else:
        lesson_view.render_lesson(name, lesson, is_presenting)
