"""Edit the periods that a session's recipe ignores, and suggest more."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data.ignored_periods import (
    applies_to_series,
    format_ignored_period,
    format_scope,
    get_ignored_mask,
    get_scope,
    mask_ignored_periods,
    parse_bounds,
)
from ..data.panel import Panel
from ..data.series import Series
from ..diagnostics.anomalies import find_anomalies
from ..utils.errors import Refusal, catch_refusal
from ..utils.types import BoolArray, IntArray
from .cache import CACHE
from .panel_view import PanelView
from .session import Session


class IgnoredPeriods(NamedTuple):
    positions: dict[str, IntArray]  # by period; omits the periods of other series
    mask: BoolArray
    anomalies: list[tuple[int, int]]  # the first and last position of each that is not yet ignored


def locate_ignored_periods(series: Series, periods: Iterable[str], season: int) -> IgnoredPeriods:
    positions, mask = {}, np.zeros(len(series), dtype=bool)
    for period in periods:
        if applies_to_series(period, series):
            period_mask = catch_refusal(get_ignored_mask, series, [period])
            positions[period] = np.flatnonzero([] if isinstance(period_mask, Refusal) else period_mask)
            mask[positions[period]] = True
    anomalies = CACHE.get(("anomalies", series.digest, season), partial(find_anomalies, series, season))
    return IgnoredPeriods(
        positions, mask, [(first, last) for first, last in anomalies if not mask[first : last + 1].all()]
    )


def get_current_scope(session: Session) -> str:
    """Return the scope that selects only the session's series. It is empty if the file has no other."""
    loaded = session.load_series()
    return format_scope(loaded.series, include_target=len(loaded.targets) > 1)


def ignore_periods(session: Session, text: str) -> None:
    """Ignore the comma-separated periods in `text`, in the session's series only."""
    scope = get_current_scope(session)
    periods = [f"{period}@{scope}" if scope and "@" not in period else period for period in _split_periods(text)]
    session.change_settings(ignore=list(dict.fromkeys([*session.recipe.ignore, *periods])))


def ignore_positions(session: Session, series: Series, first: int, last: int) -> None:
    ignore_periods(session, format_ignored_period(series, first, last))


def ignore_time_range(session: Session, series: Series, bounds: Iterable[Any]) -> None:
    """`bounds` holds two x coordinates of the series' chart, in either order."""
    start, end = sorted(map(pd.Timestamp, bounds) if series.has_dates else bounds)
    if len(positions := np.flatnonzero((series.times >= start) & (series.times <= end))):
        ignore_positions(session, series, int(positions[0]), int(positions[-1]))


def restore_period(session: Session, period: str) -> None:
    session.change_panel_settings(ignore=[other for other in session.recipe.ignore if other != period])


def format_shared_periods(periods: Iterable[str]) -> str:
    return ", ".join(period for period in periods if get_scope(period) is None)


def set_shared_periods(panel_view: PanelView, panel: Panel, text: str) -> None:
    """Replace the periods that apply to every series with the comma-separated ones in `text`, if they are valid."""
    session, periods = panel_view.session, _split_periods(text)
    if refusal := catch_refusal(_validate_periods, panel, periods):
        session.error = str(refusal)
        return
    panel_view.adopt_source()
    scoped = [period for period in session.recipe.ignore if get_scope(period) is not None]
    session.change_panel_settings(ignore=list(dict.fromkeys([*scoped, *periods])))


def _validate_periods(panel: Panel, periods: list[str]) -> None:
    """Raise a `Refusal` if one of `periods` is not a time of `panel`, or if they leave no series a value."""
    for period in periods:
        parse_bounds(period, panel.longest.has_dates)
    if all(isinstance(catch_refusal(mask_ignored_periods, series, periods), Refusal) for series in panel):
        mask_ignored_periods(panel.longest, periods)


def _split_periods(text: str) -> list[str]:
    return [period for part in text.split(",") if (period := part.strip())]
