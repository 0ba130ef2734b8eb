import streamlit as st

from core.metrics.scores import get_ranking_metric
from core.reporting.charts.folds import build_folds_chart_data, build_folds_table
from core.reporting.text.series_descriptions import describe_fold_shift, describe_skill
from core.session.control_values import get_max_fold_count
from core.session.model_choices import get_cross_validation_model
from core.utils.number_format import format_count
from pages.session.state import get_session
from pages.views.header import render_header
from pages.widgets import controls, custom_components, display, model_controls, navigation
from pages.widgets.markdown import escape_markdown

render_header("folds", "What does each fold train on and hold out?", get_session().shown_model)
study = get_session().get_study()
main, side = display.make_columns()

with side:
    max_fold_count = get_max_fold_count(study.config)
    controls.render_integer_setting(
        "Folds",
        "folds",
        study.config.fold_count,
        1,
        max_fold_count,
        "Counted back from the cutoff. More give a steadier score.",
    )
    controls.render_horizon(study.config)
    controls.render_window(study.config)
    model_controls.render_shown_model(study.config)
    with st.expander("Stride, gap and score"):
        controls.render_stride_and_gap(study.config)
        controls.render_metric(study.config.score)

with main, display.track_study() as study:
    model, metric = get_cross_validation_model(study, get_session().shown_model), study.config.score
    forecasts = study.cross_validate(model).require(model)
    display.render_headline(
        describe_skill(
            forecasts, model, study.baseline, metric, f"Over {format_count(study.config.fold_count, 'fold')}"
        )
    )
    # Always present, so that the chart keeps its index and is not remounted.
    with st.container():
        if shift := describe_fold_shift(study.config):
            st.write(escape_markdown(shift))
    custom_components.render_folds_chart(
        build_folds_chart_data(
            forecasts, model, study.baseline, get_ranking_metric(forecasts, metric), study.config.cutoff
        )
    )
    st.caption(
        "A fold is a rehearsal: it learns from the past, and is scored on what came next. Point at one to see it."
    )
    display.render_warnings(study.config, forecasts)
    display.render_scored_period(forecasts, side, "folds.csv")
    with st.expander("All folds as a table", key="folds table", on_change="rerun"):
        if st.session_state["folds table"]:
            display.render_table(build_folds_table(forecasts, metric))

navigation.render_footer("cross-validation", "cross-validation in time", "features", "Next: choose what the model sees")
