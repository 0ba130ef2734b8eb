"""The Features page's measures of what the features contribute."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.diagnostics import feature_importance
from core.pipeline.study import Study
from core.reporting.charts.compare import plot_coefficients, plot_feature_importance

from ..session.state import get_session
from ..widgets import display
from ..widgets.markdown import escape_markdown


def render_error_change(study: Study, model: str, container: DeltaGenerator) -> None:
    effect = feature_importance.measure_feature_change(study, model, get_session().previous_features)
    container.metric(
        f"Cross-validated error ({effect.score_name})",
        effect.score,
        effect.change or None,
        delta_color="inverse",
        delta_description=escape_markdown(effect.cause),
        border=True,
        height=122,
    )


def render_importance(study: Study, model: str) -> None:
    importance = feature_importance.compute_drop_column_importance(study, model)
    st.write(escape_markdown(feature_importance.describe_importance(importance)))
    figure = plot_feature_importance(importance)
    display.render_chart(figure, "left out", "The change in error when each feature is left out")


def render_coefficients(study: Study, model: str) -> None:
    st.write("The largest weights at each fold. A steady line can be trusted; one that wanders cannot.")
    figure = plot_coefficients(study.series, feature_importance.get_coefficients_by_fold(study, model))
    display.render_chart(figure, "weights", "Weights by fold")
