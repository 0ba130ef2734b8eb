import streamlit as st

from pages.session.state import get_session
from pages.views import compare_views
from pages.views.header import render_header
from pages.widgets import controls, display, external_controls, model_controls, navigation

render_header("compare", "Which model wins, and is the win real?")
study = get_session().get_study()
main, side = display.make_columns()

with side:
    external_controls.render_expander(study.config)
    model_controls.render_model_list(study.config)
    controls.render_horizon(study.config)
    controls.render_metric(study.config.score)
    with st.expander("More settings"):
        model_controls.render_extra_models(study.config)
        model_controls.render_pinned_model(study.config)
        controls.render_refit(study.config)
        model_controls.render_transforms(study.config)
        controls.render_constraints(study.config)

with main, display.track_study() as study:
    forecasts = compare_views.render_leaderboard(study)
    display.render_warnings(study.config, forecasts)
    display.render_forecast_download(side, "Forecasts as CSV", lambda: forecasts, "compared.csv")
    compare_views.render_watch_button(study, forecasts, side)
    views = compare_views.VIEWS
    for tab, render_view in zip(st.tabs(list(views), key="comparison", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab, display.track_study("tab") as study:
                render_view(study)

navigation.render_footer("leaks", "how the future leaks in", "forecast", "Next: see what comes next")
