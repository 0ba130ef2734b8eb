import streamlit as st

from core.pipeline.progressive import get_provisional_model
from core.session.control_values import get_longest_peer, get_max_horizon
from pages.session.state import get_session
from pages.views import forecast_view
from pages.views.header import render_header
from pages.widgets import (
    controls,
    display,
    feature_toggles,
    future_editor,
    ignore_controls,
    model_controls,
    navigation,
    scenario_controls,
    totals,
)

render_header("forecast", "What comes next?")
study, model = get_session().get_study(), None
series, config = study.series, study.config
longest = get_longest_peer(series, study.panel)
main, side = display.make_columns()

with side:
    totals.render_horizon_presets(longest, config.horizon)
    controls.render_horizon(config, get_max_horizon(longest))
    totals.render_period_selector(series, config.layout.steps)
    slot = st.container()
    scenario_controls.render_scenario_controls(config)
    with st.expander("More settings"):
        model_controls.render_pinned_model(config)
        model_controls.render_pooling(study.panel)
        totals.render_point_selector()
        controls.render_constraints(config)

with main:
    ignore_controls.render_incomplete_warning(series, config.season)
    with st.container(), display.track_study() as study, future_editor.prompt_for_missing_values():
        provisional_model = get_provisional_model(study) if config.has_cutoff else study.chosen
        future = study.forecast(provisional_model, intervals=[provisional_model])
        forecast_view.render_forecast(study, future, model := provisional_model)
        accuracy_slot = st.container()
        forecast_view.render_details(study, future, model)
        with slot:
            totals.render_focus_selector(future)
        forecast_view.render_downloads(study, future, model, side)
    if config.features.known:
        with display.catch_refusals():
            future_editor.render_editor(config)

navigation.render_footer("ranges", "what a range means")

# The forecast is already rendered, so the slower computations go last.
with slot:
    feature_toggles.render_holiday_suggestion(config)
if model:
    with accuracy_slot, display.track_study("trust") as study:
        if study.chosen != model:
            st.rerun()
        forecast_view.render_test_accuracy(study, future, model, side)
