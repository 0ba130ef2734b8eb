"""Anomalies on the Data chart, and the controls that ignore periods."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from core.config.resolved import ResolvedConfig
from core.data.ignored_periods import describe_period, describe_scope, get_scope, mask_ignored_periods
from core.data.panel import Panel
from core.data.series import Series
from core.diagnostics.anomalies import describe_incomplete_last_value
from core.reporting.charts.series import plot_series
from core.session import ignored_periods
from core.session.panel_view import PanelView
from core.session.scenario import remove_adjustment
from core.utils.errors import Refusal

from ..session.state import get_session
from . import controls, display
from .markdown import escape_markdown


def render_chart(series: Series) -> None:
    session = get_session()
    recipe, key = session.recipe, f"series {len(session.recipe.ignore)}"
    season = recipe.season or series.calendar.season
    ignored = ignored_periods.locate_ignored_periods(series, recipe.ignore, season)

    def ignore_selection() -> None:
        for box in st.session_state[key].selection.box:
            ignored_periods.ignore_time_range(session, series, box["x"])

    brush = st.session_state.get("brush", False)
    options = {"on_select": ignore_selection, "selection_mode": "box"} if brush else {}
    display.render_chart(
        plot_series(series, ignored.mask, ignored.anomalies, brush), key, "The series over time", **options
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.toggle("Mark a stretch to ignore", key="brush", help="Drag across the chart. It then counts as unobserved.")
        for first, last in ignored.anomalies:
            ignore = partial(ignored_periods.ignore_positions, session, series, first, last)
            st.button(f"Ignore {series.format_span(first, last)}", on_click=ignore)
        for period, positions in ignored.positions.items():
            label = series.format_span(positions[0], positions[-1]) if len(positions) else describe_period(period)
            if (scope := get_scope(period) or "") != ignored_periods.get_current_scope(session):
                label += f" in {describe_scope(scope) if scope else 'every series'}"
            restore = partial(ignored_periods.restore_period, session, period)
            st.button(
                escape_markdown(f"Restore {label}"), f"restore {period}", on_click=restore, icon=":material/undo:"
            )
    if brush:
        ignore_text = partial(ignored_periods.ignore_periods, session)
        controls.render_controlled(st.text_input, "Or type it", "", ignore_text, placeholder="2020-03..2021-06")
    with suppress(Refusal):
        render_incomplete_warning(mask_ignored_periods(series, recipe.ignore), season)


def render_incomplete_warning(series: Series, season: int) -> None:
    if question := describe_incomplete_last_value(series, season):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.write(f":material/warning: {escape_markdown(question)}")
            last = len(series) - 1
            st.button(
                "Yes, ignore it", on_click=ignored_periods.ignore_positions, args=[get_session(), series, last, last]
            )


def render_panel_input(panel_view: PanelView, config: ResolvedConfig, panel: Panel) -> None:
    """Render the periods of every series, and a button to remove each period or what-if of a single series."""
    session, recipe = panel_view.session, panel_view.get_recipe()
    controls.render_controlled(
        st.text_input,
        "Ignore",
        ignored_periods.format_shared_periods(recipe.ignore),
        partial(ignored_periods.set_shared_periods, panel_view, panel),
        placeholder="2020-03..2021-06",
        help="Times or stretches, with commas between. They count as unobserved in every series.",
    )
    actions: list[tuple[str, Callable[[], None]]] = [
        (
            f"Restore {describe_period(period)} in {describe_scope(scope)}",
            partial(ignored_periods.restore_period, session, period),
        )
        for period in recipe.ignore
        if (scope := get_scope(period)) is not None
    ]
    actions += [
        (f"Clear the what-if for {describe_scope(item.series)}", partial(remove_adjustment, session, config, item))
        for item in recipe.changes
    ]
    if actions:
        with st.expander("Changes to single series"):
            for index, (label, action) in enumerate(actions):
                st.button(
                    escape_markdown(label),
                    f"single series {index} {label}",
                    on_click=action,
                    width="stretch",
                    wrap=True,
                )
