import streamlit as st

from core.reporting.charts.cutoff import build_cutoff_chart_data
from core.reporting.text.series_descriptions import describe_ignored, describe_limits, describe_split
from core.session.control_values import get_cutoff_dates, get_max_test_size, get_test_size
from pages.session.state import get_session
from pages.views.header import render_header
from pages.widgets import controls, custom_components, display, navigation
from pages.widgets.markdown import escape_markdown

PERCENT_PRESETS = {"20%": "80/20", "25%": "75/25"}
HORIZON_PRESETS = {"1 horizon": "One", "2 horizons": "Two", "3 horizons": "Three"}

render_header("split", "Where does training end?")
config = get_session().get_study().config
series, test = config.series, get_session().recipe.test
main, side = display.make_columns()

with main:
    display.render_headline(describe_split(config))
    custom_components.render_cutoff_chart(
        build_cutoff_chart_data(series, config.cutoff), lambda count: get_session().change_settings(test=count)
    )
    if series.external_forecasts:
        st.info("The table of forecasts sets the cutoff. Remove it to choose your own.")
    else:
        st.caption("Drag the cutoff on the chart or the slider. On the slider, the arrow keys work too.")
    if exceptions := f"{describe_ignored(series, config.recipe)} {describe_limits(config)}".strip():
        st.caption(escape_markdown(exceptions))

with side:
    for label, presets in (("By share", PERCENT_PRESETS), ("By horizons held back", HORIZON_PRESETS)):
        controls.render_controlled(
            st.segmented_control,
            label,
            test if test in presets else None,
            lambda preset: get_session().change_settings(test=preset or test),
            options=list(presets),
            format_func=presets.get,
        )
    controls.render_horizon(config)
    test_size, max_test_size = get_test_size(config), get_max_test_size(config)
    controls.render_integer_setting(
        "By values held back", "test", test_size, 1, max_test_size, "The last N are the test part."
    )
    if series.has_dates:
        min_date, cutoff_date, max_date = get_cutoff_dates(config)
        controls.render_controlled(
            st.date_input,
            "By last training date",
            cutoff_date,
            lambda day: get_session().change_settings(test=f"after {day}" if day else test),
            min_value=min_date,
            max_value=max_date,
            format="YYYY-MM-DD",
        )

navigation.render_footer("holding-back", "why hold data back", "folds", "Next: see the cross-validation folds")
