import streamlit as st

from core.data.external_forecasts import is_external
from core.diagnostics.refit_strategies import compare_refit_strategies
from core.metrics.scores import format_score, get_ranking_metric
from core.reporting.charts.overlay import plot_refit_strategy
from core.reporting.charts.player import build_player_data
from core.reporting.text.series_descriptions import describe_coverage, describe_form, describe_skill
from pages.session.state import get_session
from pages.views.header import render_header
from pages.widgets import controls, custom_components, display, model_controls, navigation
from pages.widgets.markdown import escape_markdown

STRATEGY_DESCRIPTIONS = (
    "Fitted at the cutoff, and never shown a new value.",
    "Fitted at the cutoff, then fed each fresh value.",
    "Fed each fresh value, and fitted again as it goes.",
)

render_header("walk-forward", "What would it have predicted, step by step?", get_session().shown_model)
study = get_session().get_study()
model, forecasts = get_session().shown_model, None
main, side = display.make_columns()

with side:
    model_controls.render_shown_model(study.config)
    controls.render_horizon(study.config)
    controls.render_refit(study.config)
    with st.expander("More settings"):
        controls.render_window(study.config)
        controls.render_stride_and_gap(study.config)
        controls.render_metric(study.config.score)
        model_controls.render_transforms(study.config)
        controls.render_constraints(study.config)

with main, display.track_study() as study:
    result = study.backtest(model).require(model)
    display.render_headline(describe_skill(result, model, study.baseline, study.config.score, "Across the test part"))
    result = study.backtest(model, intervals=[model])
    display.render_warnings(study.config, result)
    custom_components.render_player(
        build_player_data(result, model, study.baseline, get_ranking_metric(result, study.config.score))
    )
    st.caption(escape_markdown(f"{describe_coverage(result, model)} {describe_form(result, model)}"))
    display.render_scored_period(result, side, "forecasts.csv")
    forecasts = result

if forecasts and not is_external(model):
    st.header("Is it the fresh data or the refitting that helps?", anchor=False)
    with display.track_study("regimes") as study:
        comparison = compare_refit_strategies(study, model)
        st.write(escape_markdown(comparison.sentence))
        for column, description, (title, table) in zip(
            st.columns(3), STRATEGY_DESCRIPTIONS, comparison.tables.items(), strict=True
        ):
            with column.container(border=True):
                st.metric(
                    f"{title}: {comparison.score_name}", format_score(comparison.score_name, comparison.scores[title])
                )
                st.caption(description)
                display.render_chart(plot_refit_strategy(table, model), title, f"{title}: forecast against actual")

navigation.render_footer("walk-forward", "one model or walk-forward", "compare", "Next: compare models")
