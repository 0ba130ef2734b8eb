"""Controlled widgets, and those that edit the recipe's general settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.config.recipe import MAX_SEASON
from core.config.resolved import ResolvedConfig
from core.metrics.scores import METRICS
from core.session.control_values import get_default_window
from core.session.progress import REFIT_INTERVALS
from core.splitters.folds import NEVER

from ..session.state import get_session
from .markdown import escape_markdown


def render_controlled(
    widget: Callable[..., Any], label: str, value: Any, on_change: Callable[[Any], None], **options: Any
) -> None:
    """Render a widget that always shows `value`, and passes the user's changes to `on_change`.

    When something else changes the value, the widget is replaced. Were it only updated, a quick click elsewhere would
    send its old value back, which looks like a change by the user.
    """
    name, versions = options.pop("key", label), st.session_state.setdefault("widget versions", {})
    version, previous_value = versions.get(name, (0, value))
    version += _values_differ(previous_value, value)
    versions[name], key = (version, value), f"{name} {version}"

    def handle_change() -> None:
        new = st.session_state[key]
        if versions[name][0] == version:
            versions[name] = (version, new)
        elif not _values_differ(new, value):
            return  # from a replaced widget that the browser had not yet unmounted
        on_change(new)

    if widget in (st.selectbox, st.radio):
        options["index"] = None if value is None else list(options["options"]).index(value)
    else:
        options["default" if widget in (st.pills, st.segmented_control, st.multiselect) else "value"] = value
    widget(label, key=key, on_change=handle_change, **options)


def _values_differ(left: Any, right: Any) -> bool:
    return bool(set(left) != set(right) if isinstance(right, list) else left != right)


def render_setting(widget: Callable[..., Any], label: str, name: str, value: Any, **options: Any) -> None:
    render_controlled(
        widget, label, value, lambda new: get_session().change_settings(**{name: new}), key=f"setting {name}", **options
    )


def render_integer_setting(label: str, name: str, value: int, minimum: int, maximum: int, help_text: str) -> None:
    limits = {"min_value": min(minimum, value), "max_value": max(minimum, maximum, value)}
    render_setting(st.number_input, label, name, value, help=help_text, **limits)


def get_step_unit(config: ResolvedConfig) -> str:
    return config.series.calendar.format_steps(2).partition(" ")[2] if config.series.calendar.every == 1 else "steps"


def render_horizon(config: ResolvedConfig, maximum: int | None = None) -> None:
    help_text = "How far ahead each forecast reaches."
    render_integer_setting(
        f"Horizon, in {get_step_unit(config)}",
        "horizon",
        config.horizon,
        1,
        maximum or len(config.series) - 1,
        help_text,
    )


def render_season(config: ResolvedConfig) -> None:
    help_text = "How many steps the data takes to repeat its pattern; 1 if it has none."
    render_integer_setting(f"Season, in {get_step_unit(config)}", "season", config.season, 1, MAX_SEASON, help_text)


def render_window(config: ResolvedConfig) -> None:
    def set_window_kind(kind: str) -> None:
        get_session().change_settings(window=get_default_window(config) if kind == "Sliding" else None)

    size, kinds = config.recipe.window, ["Expanding", "Sliding"]
    help_text = "Expanding learns from everything so far. Sliding keeps only the latest values."
    render_controlled(
        st.segmented_control,
        "Training window",
        kinds[bool(size)],
        set_window_kind,
        options=kinds,
        required=True,
        help=help_text,
    )
    if size:
        render_integer_setting(
            "Values in the window", "window", size, 2, len(config.series), "How many latest values it learns from."
        )


def render_stride_and_gap(config: ResolvedConfig) -> None:
    def set_stride(steps: int) -> None:
        get_session().change_settings(stride=None if steps == config.horizon else steps)

    maximum, help_text = max(len(config.series), config.stride), "How far apart holdouts start."
    render_controlled(
        st.number_input,
        f"Stride, in {get_step_unit(config)}",
        config.stride,
        set_stride,
        min_value=1,
        max_value=maximum,
        help=help_text,
    )
    help_text = "A delay between the end of training and the holdout, as when figures arrive late."
    render_integer_setting(f"Gap, in {get_step_unit(config)}", "gap", config.recipe.gap, 0, config.cutoff, help_text)


def render_refit(config: ResolvedConfig) -> None:
    labels = {1: "At every fold", NEVER: "Never"}
    render_setting(
        st.selectbox,
        "Refit",
        "refit",
        config.recipe.refit,
        options=sorted(
            {1, *REFIT_INTERVALS, NEVER, config.recipe.refit}, key=lambda interval: (interval == NEVER, interval)
        ),
        format_func=lambda interval: labels.get(interval, f"Every {interval} folds"),
        help="How often the model learns its weights again. In between, it still sees each fresh value.",
        filter_mode=None,
    )


def render_metric(score: str | None) -> None:
    """`score` is None where each of several series has its own default."""
    help_text = "\n".join(f"- **{name}**: {escape_markdown(metric.description)}" for name, metric in METRICS.items())
    options = {"options": list(METRICS), "placeholder": "To suit each series", "filter_mode": None}
    render_setting(st.selectbox, "Score", "score", score, help=help_text, **options)


def render_constraints(config: ResolvedConfig) -> None:
    help_text = "Not below zero if it never was, a percentage not over 100, and a running total not falling."
    render_controlled(
        st.toggle,
        "Keep forecasts possible",
        not config.recipe.unbounded,
        lambda enabled: get_session().change_settings(unbounded=not enabled),
        help=help_text,
    )


def render_uploader(label: str, key: str, on_upload: Callable[[Any], None], **options: Any) -> None:
    """Render an uploader that is cleared after each upload, so that it never lists a file that is not in use."""
    upload_counts = st.session_state.setdefault("uploads", {})
    name = f"{key} {upload_counts.get(key, 0)}"

    def handle_upload() -> None:
        value = st.session_state[name]
        # If the run that replaces the widget is interrupted, this fires again for files that were already removed.
        if files := [
            item for item in (value if isinstance(value, list) else [value]) if isinstance(item, UploadedFile)
        ]:
            upload_counts[key] = upload_counts.get(key, 0) + 1
            on_upload(files if isinstance(value, list) else value)
            # Streamlit releases a file only at its uploader's request, and this one is about to be replaced.
            context: Any = get_script_run_ctx()
            for file in files:
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)

    st.file_uploader(label, key=name, on_change=handle_upload, **options)
