"""The reader's notes, and the controls that override its inferences."""

from collections.abc import Mapping
from contextlib import suppress

import streamlit as st

from core.io import LoadedSeries, Reading, Table
from core.utils.errors import Refusal

from ..session.state import get_session
from . import controls, display, source_controls
from .markdown import escape_markdown

_PREVIEW_ROWS = 50
_PERIODS = {name: name.capitalize() for name in ("hour", "day", "week", "month", "quarter", "year")}
_DUPLICATE_POLICIES = {"sum": "Add them up", "mean": "Average them", "last": "Keep the last"}
_DATE_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
_DECIMALS = {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}
_SEPARATORS = {name: name.capitalize() for name in ("comma", "semicolon", "tab", "pipe", "space", "none")}


def render_notes(loaded: LoadedSeries) -> None:
    if loaded.notes:
        st.subheader("What was done to read it", anchor=False)
    with st.container(gap="xsmall"):
        for index, note in enumerate(loaded.notes):
            if not (note.rows or note.overrides):
                st.caption(escape_markdown(note.text))
                continue
            with st.expander(escape_markdown(note.text), type="compact"):
                if note.rows:
                    st.code("\n".join(note.rows), language=None)
                source_controls.render_answers(note.overrides, f"note {index}")


def _try_read() -> tuple[Table | None, LoadedSeries | None]:
    table = loaded = None
    with suppress(Refusal):
        table = get_session().source.read_table(get_session().recipe.reading)
        loaded = get_session().load_series()
    return table, loaded


def render_preview() -> None:
    if table := _try_read()[0]:
        display.render_table(table.head(_PREVIEW_ROWS).iloc[:, :_PREVIEW_ROWS], height=300)


def render_column_selectors() -> None:
    (table, loaded), reading = _try_read(), get_session().recipe.reading
    if table is None:
        return
    if len(table.sheets) > 1:
        sheet = reading.sheet if reading.sheet in table.sheets else None

        def open_sheet(name: str) -> None:
            get_session().change_settings(**Reading(sheet=name).model_dump())

        controls.render_controlled(
            st.selectbox, "Sheet", sheet, open_sheet, options=table.sheets, placeholder=reading.sheet or "Automatic"
        )
    for column, values in (loaded.keys if loaded else {}).items():
        _render_key_selector(column, values, dict(reading.where))
    target, targets = (loaded.target, loaded.targets) if loaded else (reading.target, table.columns)
    controls.render_setting(
        st.selectbox, "Column to forecast", "target", target if target in targets else None, options=targets
    )
    time = [name for name in (loaded or reading).time if name in table.columns]
    controls.render_setting(st.multiselect, "Time column", "time", time, options=table.columns, select_all=False)


def _render_key_selector(column: str, values: tuple[str, ...], where: Mapping[str, str]) -> None:
    def set_filter(value: str | None) -> None:
        get_session().change_settings(where=[pair for pair in {**where, column: value}.items() if pair[1] is not None])

    selected = where.get(column) if where.get(column) in values else None
    controls.render_controlled(
        st.selectbox,
        escape_markdown(column),
        selected,
        set_filter,
        options=values,
        key=f"key {column}",
        placeholder="All",
    )


def _render_choice(label: str, name: str, labels: Mapping[str, str], default_label: str = "Automatic") -> None:
    controls.render_controlled(
        st.selectbox,
        label,
        getattr(get_session().recipe.reading, name) or "",
        lambda value: get_session().change_settings(**{name: value or None}),
        options=["", *labels],
        format_func=lambda value: labels.get(value, default_label),
        filter_mode=None,
    )


def _render_text_input(label: str, name: str, example: str) -> None:
    value = getattr(get_session().recipe.reading, name) or ""
    controls.render_controlled(
        st.text_input,
        label,
        value,
        lambda text: get_session().change_settings(**{name: text or None}),
        placeholder=example,
    )


def render_calendar_options() -> None:
    reading, loaded = get_session().recipe.reading, _try_read()[1]
    first, last = loaded.series.format_iso(loaded.series.observed[[0, -1]]) if loaded else ("", "")
    _render_text_input("From", "start", first[:10])
    _render_text_input("To", "end", last[:10])
    _render_choice("Total each", "period", _PERIODS, "Keep the file's spacing")
    _render_choice("Rows with the same time", "repeats", _DUPLICATE_POLICIES, "Ask me")
    _render_choice("A step with no row is", "absent", {"zero": "Zero", "unknown": "Unknown"})
    _render_choice("Zeros at the end are", "trailing_zeros", {"drop": "Still to come", "keep": "Real"}, "Ask me")
    controls.render_setting(st.toggle, "Leave out the last period", "drop_partial", reading.drop_partial)
    help_text = "As textbooks do: absent steps are ignored, so 7 rows back need not be the same weekday."
    controls.render_setting(st.toggle, "Treat rows as consecutive", "consecutive", reading.consecutive, help=help_text)


def render_format_options() -> None:
    reading = get_session().recipe.reading
    _render_choice("Date order", "date_order", _DATE_ORDERS)
    years = {"min_value": 1800, "max_value": 2200, "placeholder": "If absent"}
    controls.render_setting(st.number_input, "Year of the first date", "year", reading.year, **years)
    _render_choice("Decimal mark", "decimal", _DECIMALS)
    _render_choice("Separator", "separator", _SEPARATORS)
    limits = {"min_value": 0, "max_value": 10_000, "placeholder": "0 for none"}
    controls.render_setting(st.number_input, "Row with the column names", "header_row", reading.header_row, **limits)
    _render_text_input("Text encoding", "encoding", "Such as shift_jis")
    codes = {"options": reading.missing, "accept_new_options": True, "placeholder": "Such as -999"}
    _render_choice("NORTH and North are", "spellings", {"merge": "One series", "keep": "Two series"}, "Ask me")
    controls.render_setting(st.multiselect, "Values that mean missing", "missing", list(reading.missing), **codes)


def render_reset_button() -> None:
    if get_session().recipe.reading != Reading() and get_session().source.data:
        st.button(
            "Read it automatically again",
            on_click=get_session().change_settings,
            kwargs=Reading().model_dump(),
            type="tertiary",
        )
