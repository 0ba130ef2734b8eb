"""Progress indicators. Each redraw also lets Streamlit cancel the run if a control has changed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.models import get_inline_title
from core.session.progress import ProgressEstimator
from core.utils.cancellation import use_cancellation_callback

from ..session.state import get_session
from .markdown import escape_markdown

_REDRAW_INTERVAL_SECONDS = 0.4


class ProgressBar:
    def __init__(self, name: str, series_count: int = 1) -> None:
        self._name, self._slot, self._last_draw_time = name, st.empty(), time.monotonic()
        self._bar = self._suggestion_slot = self._slot
        self._series_count, self._estimator, self._has_suggested = series_count, ProgressEstimator("the models"), False

    def report(self, model: str, fraction: float) -> None:
        self._estimator.update(get_inline_title(model), fraction, time.monotonic())
        self._draw()

    def refresh(self) -> None:
        self._estimator.update(self._estimator.task, self._estimator.fraction, time.monotonic())
        self._draw()

    def _draw(self) -> None:
        if time.monotonic() - self._last_draw_time < _REDRAW_INTERVAL_SECONDS:
            return
        if self._bar is self._slot:
            container = self._slot.container()
            self._bar, self._suggestion_slot = container.empty(), container.empty()
        self._last_draw_time = time.monotonic()
        self._bar.progress(
            min(self._estimator.fraction, 1.0), escape_markdown(self._estimator.describe(self._series_count))
        )
        if not self._has_suggested and (interval := self._estimator.suggest_refit_interval(get_session().recipe.refit)):
            self._has_suggested = True
            self._suggestion_slot.button(
                f"Refit every {interval:,} folds instead",
                key=f"fewer refits {self._name}",
                help="Much quicker. The model still sees each fresh value, but learns its weights less often.",
                icon=":material/speed:",
                on_click=get_session().change_settings,
                kwargs={"refit": interval},
            )

    def clear(self) -> None:
        self._slot.empty()


@contextmanager
def show_read_progress() -> Iterator[None]:
    """Show the elapsed time of a slow read, with a button that returns to the last readable data."""
    slot, last_draw_time = st.empty(), time.monotonic()
    start_time, message_slot = last_draw_time, slot

    def draw_status() -> None:
        nonlocal last_draw_time, message_slot
        if time.monotonic() - last_draw_time < _REDRAW_INTERVAL_SECONDS:
            return
        if message_slot is slot:
            row = slot.container(horizontal=True, vertical_alignment="center")
            message_slot = row.empty()
            if (index := get_session().history.find_last_readable()) is not None:
                row.button("Cancel", on_click=get_session().history.go_to, args=[index], key="stop reading")
        last_draw_time = time.monotonic()
        message_slot.info(
            f"Reading the file: {last_draw_time - start_time:.0f} s so far", icon=":material/hourglass_top:"
        )

    with use_cancellation_callback(draw_status):
        yield
    slot.empty()
