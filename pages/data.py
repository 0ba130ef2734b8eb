from contextlib import suppress

import streamlit as st

from core.reporting.text.series_descriptions import describe_series
from core.samples import SAMPLES
from core.utils.errors import Refusal
from pages.session.state import get_session
from pages.views import pattern_views
from pages.views.header import render_header
from pages.widgets import (
    controls,
    display,
    external_controls,
    ignore_controls,
    navigation,
    reading_controls,
    source_controls,
    totals,
)

sample = get_session().source.sample
render_header(
    "", "How wrong would your forecast have been?" if sample else "Was my file read correctly, and what is in it?"
)
main, side = display.make_columns()

with side:
    with st.container(key="phone-first"):
        source_controls.render_uploader()
    source_controls.render_sample_selector()
    source_controls.render_paste_form()

with main:
    if not get_session().is_readable():
        source_controls.render_read_error(on_data_page=True)
        reading_controls.render_preview()
    else:
        loaded = get_session().load_series()
        display.render_headline(describe_series(loaded.series))
        totals.render_forecast_shortcuts(loaded.series)
        series_tab, *pattern_tabs, rows_tab = st.tabs(
            ["Series", *pattern_views.VIEWS, "Rows"], key="view", on_change="rerun"
        )
        with series_tab:
            ignore_controls.render_chart(loaded.series)
            if sample:
                st.caption(SAMPLES[sample].description)
        for tab, render_view in zip(pattern_tabs, pattern_views.VIEWS.values(), strict=True):
            if tab.open:
                with tab, display.catch_refusals():
                    render_view(get_session().get_study())
        if rows_tab.open:
            with rows_tab:
                reading_controls.render_preview()
        external_controls.render_suggestion()
        reading_controls.render_notes(loaded)
        navigation.render_footer(
            "time-order", "why time is different", "split", "Or step by step: choose where training ends"
        )

with side:
    reading_controls.render_column_selectors()
    if not get_session().source.snapshot:
        with st.expander("Dates and season"):
            with suppress(Refusal):
                controls.render_season(get_session().get_study().config)
            reading_controls.render_calendar_options()
        with st.expander("File format"):
            reading_controls.render_format_options()
    with st.expander("Apply a recipe"):
        source_controls.render_recipe_uploader()
    reading_controls.render_reset_button()
