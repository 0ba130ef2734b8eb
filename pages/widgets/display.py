"""Elements that all pages share: headlines, charts, tables, downloads, progress and refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.config.flat_recipe import GENERAL_SETTINGS
from core.config.resolved import ResolvedConfig
from core.diagnostics.target_leakage import describe_target_leakage
from core.forecasts.table import ForecastTable
from core.pipeline.study import Study
from core.reporting.charts.figures import Figure
from core.reporting.csv_export import build_export_frame, to_csv
from core.reporting.text.external_forecasts import list_leakage_warnings
from core.reporting.text.series_descriptions import describe_default_score, describe_method, describe_scored_period
from core.session.recipe_transfer import describe_settings
from core.utils.cancellation import use_cancellation_callback
from core.utils.errors import Refusal, catch_refusal
from core.utils.number_format import choose_decimals

from ..session import url_query
from ..session.state import get_session, has_session
from . import controls, custom_components, source_controls
from .markdown import escape_markdown
from .progress import ProgressBar

_PLOTLY_CONFIG = {"displayModeBar": False, "showSendToCloud": False}


def make_columns() -> list[DeltaGenerator]:
    """Return the main column and the column of controls."""
    return list(st.columns([3, 1], gap="large"))


def render_headline(text: str) -> None:
    st.markdown(f"##### {escape_markdown(text)}", anchors=False)


def render_chart(figure: Figure, key: str, alt_text: str, **options: Any) -> None:
    st.plotly_chart(figure, key=key, config=_PLOTLY_CONFIG, alt=alt_text, **options)


def render_table(frame: pd.DataFrame, shared_precision: bool = False, **options: Any) -> None:
    """Round each float column by its typical value or, with `shared_precision`, by that of the first."""
    formats = {}
    float_columns = frame.select_dtypes("float")
    for name in float_columns:
        values = (float_columns.iloc[:, 0] if shared_precision else float_columns[name]).dropna()
        is_integral = not shared_precision and not (values % 1).any()
        decimals = 0 if is_integral else choose_decimals(values.to_numpy())
        formats[name] = st.column_config.NumberColumn(format=f"%,.{decimals}f")
    config = formats | options.pop("column_config", {})
    st.dataframe(frame, hide_index=True, column_config=config, placeholder="–", **options)


def render_failures(forecasts: ForecastTable) -> None:
    for failure in forecasts.describe_failures():
        st.warning(escape_markdown(failure))


def render_warnings(config: ResolvedConfig, forecasts: ForecastTable) -> None:
    """Render leakage warnings, model failures and remarks on the method and the score."""
    with st.container():
        if warning := describe_target_leakage(config):
            st.warning(escape_markdown(warning), icon=":material/visibility:")
        for warning in list_leakage_warnings(forecasts):
            st.warning(escape_markdown(warning), icon=":material/visibility:")
        render_failures(forecasts)
        model_remarks = dict.fromkeys(remark for column in forecasts.columns.values() for remark in column.remarks)
        if text := " ".join(filter(None, [describe_method(config), describe_default_score(config), *model_remarks])):
            st.caption(escape_markdown(text))


def render_scored_period(forecasts: ForecastTable, side: DeltaGenerator, name: str) -> None:
    """Describe the forecasts behind a page's scores, and offer them as a download."""
    st.caption(escape_markdown(describe_scored_period(forecasts)))
    render_forecast_download(side, "Forecasts as CSV", lambda: forecasts, name)


def render_download(container: DeltaGenerator, label: str, build: Callable[[], str | bytes], name: str) -> None:
    """Call `build` in the run that the click starts, so that the file includes any input entered just before."""
    button_container = container.container(width="content")
    if button_container.button(label, icon=":material/download:"):
        with button_container, catch_refusals(label), st.spinner("Making the file"):
            custom_components.trigger_download(build(), name)


def render_forecast_download(
    container: DeltaGenerator, label: str, build: Callable[[], ForecastTable], name: str
) -> None:
    render_download(container, label, lambda: to_csv(build_export_frame(build())), name)


@contextmanager
def track_study(name: str = "page") -> Iterator[Study]:
    """Yield the session's study, and render its progress and refusals at this position."""
    progress = ProgressBar(name)
    with catch_refusals(name), use_cancellation_callback(progress.refresh):
        yield get_session().get_study(progress.report)
    progress.clear()


@contextmanager
def catch_refusals(name: str = "", is_page_level: bool = False) -> Iterator[None]:
    """Render a `Refusal` in place of the result, with actions that resolve it."""
    try:
        yield
    except Refusal as refusal:
        # On All series the file can have a pending question, such as which series to read, that is not the cause.
        read_result = catch_refusal(get_session().load_series) if has_session() else None
        if isinstance(read_result, Refusal) and read_result.args == refusal.args:
            source_controls.render_read_error()
            return
        st.error(escape_markdown(str(refusal)))
        if has_session():
            _render_recovery_actions(
                refusal.option.removeprefix("--").replace("-", "_"), f"{name} {refusal}", is_page_level
            )


def _render_recovery_actions(setting: str, key: str, is_page_level: bool) -> None:
    changed = get_session().recipe.model_dump(exclude={"reading"}, exclude_defaults=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if setting in changed:
            label, default = describe_settings([setting]), {setting: GENERAL_SETTINGS[setting].default}
            if is_page_level and isinstance(changed[setting], str | int):
                controls.render_setting(st.text_input, label.capitalize(), setting, str(changed[setting]), width=220)
            st.button(f"Reset {label}", on_click=get_session().change_settings, kwargs=default, key=f"reset one {key}")
        if changed:
            st.button("Reset the settings", on_click=get_session().reset_settings, key=f"reset {key}")


def render_link_error() -> bool:
    if reason := get_session().link_error:
        st.error(escape_markdown(reason))
        st.button("Start afresh", on_click=url_query.clear_query)
    return bool(reason)
