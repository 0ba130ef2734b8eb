"""Widgets for choosing models."""

from functools import partial

import streamlit as st

from core.config.resolved import ResolvedConfig
from core.data.external_forecasts import is_external
from core.data.panel import Panel
from core.model_selection.selection import AUTO
from core.models import MODEL_SPECS, get_model_spec, get_model_title
from core.models.pretrained import weights
from core.session.model_choices import add_model, pin_model, set_model_argument, set_models, show_model, uses_auto

from ..session.state import get_session
from . import controls

_UNPINNED = "best"
_PRIMARY_MODELS = ("auto", "linear", "ets", "theta", "arima", "boosting", "chronos")
_BUILTIN_MODELS = list(MODEL_SPECS)


def render_shown_model(config: ResolvedConfig) -> None:
    """Render the selector of the model on single-model pages."""
    session = get_session()
    name, models = session.shown_model, session.recipe.models
    (stem, _, argument), spec = name.partition(":"), None if is_external(name) else get_model_spec(name)
    set_argument = partial(set_model_argument, session, season=config.season)
    selected_option = stem.lower() if spec else name
    options = {"format_func": get_model_title, "help": spec and spec.description, "filter_mode": None}
    controls.render_controlled(
        st.selectbox,
        "Model",
        selected_option,
        partial(show_model, session),
        options=list(dict.fromkeys([*config.external_models, *_BUILTIN_MODELS, selected_option])),
        **options,
    )
    if spec and spec.example:
        controls.render_controlled(
            st.text_input, spec.argument_label, argument, set_argument, placeholder=f"Automatic, or as {spec.example}"
        )
    if name not in config.models:
        settings = {"models": [*models, name]}
        st.button(
            "Add it to Compare",
            on_click=get_session().change_settings,
            kwargs=settings,
            type="tertiary",
            icon=":material/add:",
        )


def render_model_list(config: ResolvedConfig) -> None:
    models = config.recipe.models
    names = dict.fromkeys([*_PRIMARY_MODELS, *["auto:chronos"] * weights.is_installed(), *models])
    options = {"options": list(names), "format_func": get_model_title, "selection_mode": "multi", "wrap": True}
    controls.render_controlled(
        st.pills, "Models", list(models), partial(set_models, get_session(), config.series), **options
    )


def render_extra_models(config: ResolvedConfig) -> None:
    add = partial(add_model, get_session(), config.season)
    names = [name for name in _BUILTIN_MODELS if name not in (*_PRIMARY_MODELS, *config.recipe.models)]
    controls.render_controlled(
        st.selectbox, "Add another model", None, add, options=names, format_func=get_model_title, filter_mode=None
    )
    examples = ", ".join(
        f"`{name}:{MODEL_SPECS[name].example}`" for name in _BUILTIN_MODELS if MODEL_SPECS[name].example
    )
    controls.render_controlled(
        st.text_input, "Add a model with your own form", "", add, placeholder="arima:2,1,1", help=examples
    )


def render_pinned_model(config: ResolvedConfig) -> None:
    recipe, pinned = config.recipe, config.recipe.get_pinned_model(config.series) or _UNPINNED
    unpinned_label = "Auto, unless really beaten" if AUTO in recipe.models else "The best on the folds"
    controls.render_controlled(
        st.selectbox,
        "Model to use",
        pinned,
        lambda name: pin_model(get_session(), config.series, None if name == _UNPINNED else name),
        options=list(dict.fromkeys([_UNPINNED, *recipe.models, *_BUILTIN_MODELS, pinned])),
        format_func=lambda name: unpinned_label if name == _UNPINNED else get_model_title(name),
        filter_mode=None,
    )


def render_pooling(panel: Panel) -> None:
    if len(panel) > 1 and uses_auto(get_session().recipe):
        help_text = "Usually more accurate, but to forecast any one series, Auto must then learn from the whole file."
        controls.render_controlled(
            st.toggle,
            "Let Auto learn across series",
            not get_session().recipe.no_pooling,
            lambda enabled: get_session().change_panel_settings(no_pooling=not enabled),
            help=help_text,
        )


def render_transforms(config: ResolvedConfig) -> None:
    recipe, format_steps = config.recipe, config.series.calendar.format_steps
    help_text = "Helps when swings grow with the level. It is undone before scoring, and the baseline never gets it."
    controls.render_setting(st.toggle, "Learn from logarithms", "log", recipe.log, help=help_text)
    controls.render_setting(
        st.selectbox,
        "Learn from",
        "difference",
        recipe.difference,
        options=sorted({0, 1, config.season, recipe.difference}),
        format_func=lambda lag: f"Changes over {format_steps(lag)}" if lag else "The values themselves",
        help="Differencing. It takes out a trend or a season, and is undone before scoring.",
        filter_mode=None,
    )
