import streamlit as st

from core.reporting.csv_export import to_csv
from core.session.control_values import get_max_horizon
from core.session.panel_view import PanelView, get_panel_source
from pages.session.state import get_session
from pages.views import all_series, share
from pages.views.header import render_header
from pages.widgets import controls, display, external_controls, ignore_controls, model_controls, totals

is_share_clicked = render_header(None, "What comes next for every series?", label=get_panel_source(get_session()).label)
main, side = display.make_columns()
table_slot = st.container()

with side:
    all_series.render_key_selector(panel_view := PanelView.from_session(get_session()))

with main:
    loaded = all_series.load_panel(panel_view)

if loaded:
    with main:
        external_controls.render_banner(loaded)
    with side:
        config = panel_view.get_control_config(loaded)
        totals.render_horizon_presets(config.series, config.horizon)
        controls.render_horizon(config, get_max_horizon(config.series))
        totals.render_period_selector(config.series, config.layout.steps)
        slot = st.container()
        ignore_controls.render_panel_input(panel_view, config, loaded.panel)
        external_controls.render_expander(None)
        with st.expander("More settings"):
            model_controls.render_model_list(config)
            model_controls.render_extra_models(config)
            model_controls.render_pooling(loaded.panel)
            all_series.render_test_size()
            controls.render_refit(config)
            controls.render_metric(config.recipe.score)
    with main, display.catch_refusals():
        summary = all_series.summarize_panel(panel_view, loaded)
        with st.container():
            all_series.render_external_verdict(summary)
        all_series.render_total(summary, slot)
        accuracy_slot = st.container()
        all_series.render_breakdown(summary)
        with table_slot:
            all_series.render_series_table(summary, panel_view, loaded)
        totals.render_totals_downloads(side, summary.build_totals_frame)
        display.render_download(
            side, "All forecasts as CSV", lambda: to_csv(summary.build_forecast_frame()), "forecasts.csv"
        )
        # The forecast is already rendered, so the total's backtest, which can need a second run, goes last.
        with accuracy_slot:
            aligned = all_series.summarize_panel(panel_view, loaded, aligned=True)
            if summary.grand_total:
                all_series.render_total_accuracy(aligned, side)
        if is_share_clicked:
            share.open_panel_dialog(aligned)
