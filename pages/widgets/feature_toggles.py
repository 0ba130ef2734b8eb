"""A toggle for every feature."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from core.config.defaults import get_suggested_lags
from core.config.resolved import ResolvedConfig
from core.features import calendar, expanding, rolling
from core.features.fourier import get_default_fourier_periods
from core.features.public_holidays import get_region_name, list_countries, list_regions
from core.features.spec import MAX_WINDOW
from core.session.cache import get_holiday_calendars

from ..session.state import get_session
from . import controls
from .markdown import escape_markdown

_STATISTIC_LABELS = {"std": "Std dev"}


def _format_statistic(name: str) -> str:
    return _STATISTIC_LABELS.get(name.partition(":")[0], name.partition(":")[0].capitalize())


def _render_pills(
    config: ResolvedConfig,
    field: str,
    label: str,
    choices: Sequence[Any],
    format_choice: Callable[[Any], str],
    help_text: str,
) -> None:
    """Entries of `field` that are not among the choices are left as they are."""
    current = getattr(config.features, field)
    others = [entry for entry in current if entry not in choices]
    controls.render_controlled(
        st.pills,
        label,
        [entry for entry in current if entry in choices],
        lambda selected: get_session().change_features(**{field: [*others, *selected]}),
        options=choices,
        format_func=format_choice,
        selection_mode="multi",
        wrap=True,
        help=help_text or None,
    )


def _list_windows(config: ResolvedConfig) -> list[int]:
    used = {int(entry.partition(":")[2]) for entry in config.features.rolling}
    default_window = min(config.season if config.season > 1 else 5, MAX_WINDOW)
    return sorted(used | {default_window} | st.session_state.get("windows", set()))


def render_basic_toggles(config: ResolvedConfig) -> None:
    features, format_steps = config.features, config.series.calendar.format_steps
    lags = sorted({*get_suggested_lags(config.season, config.cutoff + 1), *features.lags})
    _render_pills(
        config, "lags", f"Lags, in {controls.get_step_unit(config)}", lags, str, "The value that many steps earlier."
    )
    for window in _list_windows(config):
        choices = [f"{statistic}:{window}" for statistic in rolling.STATISTICS]
        help_text = "A summary of the latest values. It ends the step before the one to predict."
        _render_pills(
            config, "rolling", f"Rolling: the last {format_steps(window)}", choices, _format_statistic, help_text
        )
    help_text = "A summary of every value so far."
    _render_pills(
        config, "expanding", "Expanding: all so far", list(expanding.STATISTICS), _format_statistic, help_text
    )
    names = [
        name
        for name in calendar.TITLES
        if name in (*calendar.get_available_calendar_features(config.series), *features.calendar)
    ]
    help_text = "Facts about the date to predict. Season is the three-month season of the year; trend counts the steps."
    _render_pills(config, "calendar", "Calendar", names, calendar.TITLES.__getitem__, help_text)


def render_custom_inputs(config: ResolvedConfig) -> None:
    def add_lag(lag: int | None) -> None:
        if lag:
            get_session().change_features(lags=[*config.features.lags, lag])

    def add_window(window: int | None) -> None:
        if window:
            get_session().change_features(rolling=[*config.features.rolling, f"mean:{window}"])
            st.session_state["windows"] = {window} if window <= MAX_WINDOW else set()

    for label, add, minimum in (("Add a lag", add_lag, 1), ("Add a rolling window", add_window, 2)):
        controls.render_controlled(
            st.number_input, label, None, add, min_value=minimum, step=1, placeholder=controls.get_step_unit(config)
        )


def render_cycle_toggles(config: ResolvedConfig) -> None:
    features, format_steps = config.features, config.series.calendar.format_steps
    spans = sorted({max(config.season, 3), 4 * max(config.season, 3), *features.ewm})
    help_text = "An exponentially weighted mean: every value so far, with recent ones counting most."
    _render_pills(config, "ewm", "Fading mean over", spans, format_steps, help_text)
    if cycles := {entry: entry for entry in features.fourier} | get_default_fourier_periods(config.series):
        help_text = "Fourier terms: a few smooth waves that let the model learn a long or second season."
        _render_pills(config, "fourier", "Smooth cycle", list(cycles), cycles.__getitem__, help_text)
    if config.series.has_dates:
        _render_holiday_selector(features.holidays or "")


def _render_holiday_selector(region: str) -> None:
    def set_region(code: str) -> None:
        get_session().change_features(holidays=code or None)

    country, names = region.partition("-")[0], {"": "None"} | list_countries()
    controls.render_controlled(
        st.selectbox, "Public holidays", country, set_region, options=list(names), format_func=names.get
    )
    if country and list_regions(country):
        region_names = {country: get_region_name(country)} | {
            f"{country}-{code}": name for code, name in list_regions(country).items()
        }
        controls.render_controlled(
            st.selectbox, "Region", region, set_region, options=list(region_names), format_func=region_names.get
        )


def render_exog_toggles(config: ResolvedConfig) -> None:
    used = dict.fromkeys(config.features.columns, "No") | dict.fromkeys(config.features.known, "Yes")

    def set_columns(answers: dict[str, str]) -> None:
        columns, known = ([name for name in answers if answers[name] == answer] for answer in ("No", "Yes"))
        get_session().change_features(columns=columns, known=known)

    def select_columns(names: list[str]) -> None:
        set_columns({name: used.get(name, "No") for name in names})

    def set_answer(name: str, answer: str) -> None:
        set_columns(used | {name: answer})

    if names := list(dict.fromkeys([*config.series.exog, *used])):
        controls.render_controlled(
            st.multiselect, "Other columns of the file", list(used), select_columns, options=names, select_all=False
        )
    for name in sorted(used):
        controls.render_controlled(
            st.segmented_control,
            escape_markdown(f"Would you know “{name}” in advance?"),
            used[name],
            partial(set_answer, name),
            options=["No", "Yes"],
            required=True,
            help="Yes only for what is planned or fixed, such as a promotion. With No, only past values are used.",
        )


def render_holiday_suggestion(config: ResolvedConfig) -> None:
    if regions := get_holiday_calendars(config):
        with st.container(border=True, gap="xsmall"):
            st.caption("Public holidays seem to matter here. Whose should it allow for?")
            for region in regions:
                st.button(
                    get_region_name(region),
                    on_click=get_session().change_features,
                    kwargs={"holidays": region},
                    icon=":material/event:",
                )
    elif region := config.features.holidays or "":
        st.button(
            f"Ignore holidays of {get_region_name(region)}",
            on_click=get_session().change_features,
            kwargs={"holidays": None},
            type="tertiary",
        )
