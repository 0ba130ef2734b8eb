"""The design matrix, and a chart of the source values of the selected cell."""

import streamlit as st

from core.config.resolved import ResolvedConfig
from core.features.design_matrix import DesignMatrix
from core.reporting.charts.features import describe_sources, plot_feature_sources
from core.utils.errors import Refusal
from core.utils.number_format import choose_decimals

from ..widgets import controls, display
from ..widgets.markdown import escape_markdown

_MAX_ROWS = 500


def render_explorer(config: ResolvedConfig) -> None:
    series = config.series
    design = DesignMatrix(series, config.features.build(series, len(series)))
    targets = design.get_target_positions(config.cutoff)[-_MAX_ROWS:][::-1]
    if not len(targets):
        raise Refusal(
            f"These features look back {series.calendar.format_steps(design.warm_up)}, past the start of the data."
        )
    cells = design.build_display_table(targets)
    features_by_column = design.get_features_by_column()
    row, column = st.session_state.get("picked cell", (0, ""))
    row = min(row, len(targets) - 1)
    column = column if column in features_by_column else next(iter(features_by_column), "")
    times = series.format_iso(targets)

    def select_cell(row: int, column: str) -> None:
        st.session_state["picked cell"] = (row, column)

    def select_clicked_cell() -> None:
        for row, name in st.session_state["feature table"].selection.cells:
            select_cell(row, name if name in features_by_column else column)

    feature, target = features_by_column.get(column), int(targets[row])
    display.render_chart(
        plot_feature_sources(series, feature, target, config.cutoff),
        "sources",
        "The values behind the picked cell",
    )
    if feature:
        value = cells[column].iloc[row]
        decimals = 0 if isinstance(value, str) else choose_decimals(cells[column].to_numpy())
        st.write(
            escape_markdown(
                describe_sources(series, feature, target, value if isinstance(value, str) else f"{value:,.{decimals}f}")
            )
        )
    cells.insert(0, "Time", times, allow_duplicates=True)
    cells.insert(1, "To predict", series.values[targets], allow_duplicates=True)
    display.render_table(
        cells, key="feature table", on_select=select_clicked_cell, selection_mode="single-cell", height=250
    )
    st.caption(
        f"The latest {len(targets):,} training rows. Click a cell, or choose below, to see where it came from. "
        "A category such as the weekday reaches the model as one 0-or-1 column for each of its values."
    )
    left, right = st.columns(2)
    with left:
        rows = range(len(targets))
        controls.render_controlled(
            st.selectbox, "Row", row, lambda new: select_cell(new, column), options=rows, format_func=times.__getitem__
        )
    with right:
        controls.render_controlled(
            st.selectbox, "Feature", column or None, lambda new: select_cell(row, new), options=list(features_by_column)
        )
