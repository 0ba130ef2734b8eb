"""The Data page's views of the training part, each with the lags that it suggests."""

import streamlit as st

from core.diagnostics.autocorrelation import compute_training_autocorrelation, describe_autocorrelation
from core.diagnostics.seasonal_decomposition import decompose_series, describe_decomposition
from core.pipeline.study import Study
from core.reporting.charts.seasonal_diagnostics import plot_autocorrelation, plot_decomposition, plot_seasonality

from ..session.state import get_session
from ..widgets import controls, display


def render_seasonality(study: Study) -> None:
    components = decompose_series(study.config)
    st.write(describe_decomposition(components, study.config))
    display.render_chart(
        plot_seasonality(study.series, components, study.config.season), "season", "Recent cycles laid over each other"
    )
    _render_lag_suggestion(study, [study.config.season])


def render_decomposition(study: Study) -> None:
    components = decompose_series(study.config)
    st.write(describe_decomposition(components, study.config))
    display.render_chart(
        plot_decomposition(study.series, components), "parts", "The training part as trend, season and the rest"
    )


def render_autocorrelation(study: Study) -> None:
    correlations = compute_training_autocorrelation(study.config)
    st.write(describe_autocorrelation(correlations, study.config))
    display.render_chart(
        plot_autocorrelation(correlations, controls.get_step_unit(study.config)),
        "correlation",
        "Correlation with earlier values",
    )
    _render_lag_suggestion(study, correlations.suggested_lags)


def _render_lag_suggestion(study: Study, lags: list[int]) -> None:
    if lags:
        are_included, label = (
            set(lags) <= set(study.config.features.lags),
            f"lag{'s' * (len(lags) > 1)} {', '.join(map(str, lags))}",
        )
        st.button(
            f"The features include {label}" if are_included else f"Add {label} to the features",
            icon=":material/check:" if are_included else ":material/add:",
            disabled=are_included,
            on_click=get_session().change_features,
            kwargs={"lags": [*study.config.features.lags, *lags]},
        )


VIEWS = {"Season": render_seasonality, "Trend": render_decomposition, "Autocorrelation": render_autocorrelation}
