"""Controls that adjust the future values of an exogenous column."""

from functools import partial

import pandas as pd
import streamlit as st

from core.config.resolved import ResolvedConfig
from core.session.scenario import get_adjustment, set_adjustment
from core.utils.text import join_words

from ..session.state import get_session
from . import controls
from .markdown import escape_markdown


def render_scenario_controls(config: ResolvedConfig) -> None:
    series = config.series
    names = [name for name in series.exog.columns if not isinstance(series.exog[name].dtype, pd.CategoricalDtype)]
    if not names:
        return
    adjustment, adjust = get_adjustment(config), partial(set_adjustment, get_session(), config)
    with st.expander("What if…", expanded=bool(adjustment)):
        help_text = "It is treated as known in advance until you choose None."
        options = {
            "options": ["", *names],
            "format_func": lambda name: name or "None",
            "placeholder": "Choose a column",
        }
        controls.render_controlled(
            st.selectbox, "This column", adjustment and adjustment.column, adjust, help=help_text, **options
        )
        if columns := sorted(config.scenario_columns - {adjustment and adjustment.column}):
            quoted = join_words([f"“{name}”" for name in columns])
            st.caption(escape_markdown(f"A what-if for another series makes {quoted} known here too. See All series."))
        if adjustment:
            _, name, factor, offset = adjustment
            controls.render_controlled(
                st.number_input, "Were higher by", offset, lambda new: adjust(name, factor, new), step=1.0, format="%g"
            )
            percent = round(100 * (factor - 1), 6)
            controls.render_controlled(
                st.number_input,
                "Or by per cent",
                percent,
                lambda new: adjust(name, 1 + new / 100, offset),
                min_value=-100.0,
                step=5.0,
                format="%g",
            )
