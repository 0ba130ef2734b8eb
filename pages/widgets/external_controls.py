"""Controls for external forecasts: a column of the file, or an uploaded table."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.config.resolved import ResolvedConfig
from core.data.external_forecasts import list_external_columns
from core.io import LoadedPanel
from core.session.data_source import SessionSource
from core.session.external_forecasts import (
    add_forecast_files,
    remove_forecast_files,
    select_forecast_column,
    set_lead_time,
)
from core.utils.text import join_words

from ..session.state import get_session
from . import controls, navigation
from .markdown import escape_markdown

_TABLE_HELP = (
    "Last month's download, cross-validation from statsforecast, mlforecast or Prophet, or a sheet with a column for "
    "each version, named by its date."
)


def render_suggestion() -> None:
    """Offer to evaluate a column that looks like a forecast."""
    for name in get_session().load_series().forecast_columns[:1]:
        if f"column:{name}" not in get_session().recipe.models:
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.write(escape_markdown(f"“{name}” looks like a forecast."))
                if st.button("See how good it is", icon=":material/balance:"):
                    select_forecast_column(get_session(), name)
                    st.switch_page(navigation.get_page("compare"))


def render_expander(config: ResolvedConfig | None) -> None:
    """With `config`, also offer the columns of its series."""

    def handle_upload(files: list[UploadedFile]) -> None:
        add_forecast_files(get_session(), [SessionSource(file.name, file.getvalue()) for file in files])

    column = next(iter(list_external_columns(get_session().recipe.models)), None)
    with st.expander("Judge your own forecast", expanded=bool(column or get_session().forecast_files)):
        if config and (names := list(config.series.exog.select_dtypes("number"))):
            options = {"options": [None, *names], "format_func": lambda name: name or "None", "placeholder": "None"}
            select = partial(select_forecast_column, get_session())
            controls.render_controlled(
                st.selectbox, "A column of the file", column if column in names else None, select, **options
            )
        if config and column:
            _render_lead_time(config)
        controls.render_uploader(
            "A table of forecasts", "forecasts", handle_upload, accept_multiple_files=True, help=_TABLE_HELP
        )


def _render_lead_time(config: ResolvedConfig) -> None:
    """Ask for the external forecast's lead time, so that the models get the same."""
    modes = ["All at once", "Step by step"]
    mode = modes[bool(config.recipe.gap)]

    def apply_lead_time(steps: int, mode: str) -> None:
        set_lead_time(get_session(), steps, is_rolling=mode == modes[1])

    label, maximum = (
        f"Made how many {controls.get_step_unit(config)} ahead?",
        max(len(config.series) // 2, config.layout.steps),
    )
    help_text = "Hindcast's models are held to the same notice."
    controls.render_controlled(
        st.number_input,
        label,
        config.layout.steps,
        lambda steps: apply_lead_time(steps, mode),
        min_value=1,
        max_value=maximum,
        help=help_text,
    )
    if config.layout.steps > 1:
        help_text = (
            "A budget is made all at once for the whole stretch. A rolling plan gives every value that much notice."
        )
        controls.render_controlled(
            st.segmented_control,
            "How it was made",
            mode,
            lambda mode: apply_lead_time(config.layout.steps, mode),
            options=modes,
            required=True,
            help=help_text,
        )


def render_banner(loaded: LoadedPanel) -> None:
    """Name the forecast files on every page, because their dates override the cutoff and the horizon."""
    if files := get_session().forecast_files:
        names, external_forecasts = join_words([file.name for file in files]), loaded.panel.longest.external_forecasts
        text = f"Testing at the dates in {names}. " if external_forecasts else f"{names} cannot be used. "
        with st.container(horizontal=True, vertical_alignment="center"):
            (st.caption if external_forecasts else st.warning)(escape_markdown(text + loaded.forecast_summary))
            st.button(
                "Remove", on_click=remove_forecast_files, args=[get_session()], type="tertiary", icon=":material/close:"
            )
