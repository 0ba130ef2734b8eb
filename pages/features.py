import streamlit as st

from core.models import get_inline_title, get_model_title
from core.reporting.text.series_descriptions import describe_skill
from core.session.model_choices import get_feature_model
from core.utils.number_format import format_count
from pages.session.state import get_session
from pages.views import feature_effects, feature_table
from pages.views.header import render_header
from pages.widgets import display, feature_toggles, navigation
from pages.widgets.markdown import escape_markdown

render_header("features", "What does the model see, and what helps?")
study = get_session().get_study()
shown_model = get_session().shown_model
model = get_feature_model(get_session())
main, side = st.columns([2, 1], gap="large")

with side, st.container(key="phone-second"):
    error_slot = st.container(key="meter")
    feature_toggles.render_basic_toggles(study.config)
    feature_toggles.render_exog_toggles(study.config)
    with st.expander("Holidays, cycles and more", key="more features", on_change="rerun"):
        if st.session_state["more features"]:
            feature_toggles.render_cycle_toggles(study.config)
            feature_toggles.render_custom_inputs(study.config)

with main:
    with st.container(key="phone-first"), display.track_study() as study:
        forecasts = study.cross_validate(model).require(model)
        scope = f"Over {format_count(study.config.fold_count, 'fold')}"
        display.render_headline(describe_skill(forecasts, model, study.baseline, study.config.score, scope))
        display.render_warnings(study.config, forecasts)
        display.render_forecast_download(side, "Forecasts as CSV", lambda: forecasts, "folds.csv")
        if model != shown_model:
            reason = f"{get_model_title(shown_model)} does not use features"
            st.caption(escape_markdown(f"{reason}, so this page shows {get_inline_title(model)}."))
        feature_effects.render_error_change(study, model, error_slot)
    table_tab, importance_tab, weights_tab = st.tabs(
        ["What it sees", "What earns its place", "Weights"], key="side", on_change="rerun"
    )
    if table_tab.open:
        with table_tab, display.catch_refusals():
            feature_table.render_explorer(study.config)
    if importance_tab.open:
        with importance_tab, display.track_study("left out") as study:
            feature_effects.render_importance(study, model)
    if weights_tab.open:
        with weights_tab, display.track_study("weights") as study:
            feature_effects.render_coefficients(study, model)

navigation.render_footer("features", "from a series to a table", "walk-forward", "Next: watch it forecast")
