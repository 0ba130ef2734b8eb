"""Parsing and masking of the periods that `--ignore` treats as missing."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..utils.errors import Refusal
from ..utils.types import BoolArray
from .series import Series, format_selector

_TARGET_KEY = "*"  # as in `--by`
_TIME_PATTERN = r"\d[\d:T -]{0,18}"
_PERIOD_PATTERN = re.compile(
    rf"(?P<first>{_TIME_PATTERN})(\.\.(?P<last>{_TIME_PATTERN}))?(@(?P<series>.*))?", re.ASCII | re.DOTALL
)


def parse_ignored_period(text: str) -> re.Match[str]:
    """Parse TIME or FROM..TO, with an optional @SCOPE suffix: see `applies_to_series`."""
    if not (match := _PERIOD_PATTERN.fullmatch(text)):
        raise Refusal(f"'{text[:40]}' is not a time or a stretch. Write 2020-04-13, or 2020-03..2021-06.", "--ignore")
    return match


def parse_bounds(period: str, has_dates: bool) -> tuple[pd.Timestamp, pd.Timestamp] | tuple[int, int]:
    """Return the first and last time of `period`. A partial time such as 2020-03 covers the whole month."""
    match = parse_ignored_period(period)
    first, last, text = match["first"], match["last"] or match["first"], period.partition("@")[0][:40]
    try:
        bounds = (pd.Period(first).start_time, pd.Period(last).end_time) if has_dates else (int(first), int(last))
    except ValueError as error:
        kind, examples = ("date", "2020-04-13, or 2020-03..2021-06") if has_dates else ("step", "12, or 12..20")
        raise Refusal(f"'{text}' cannot be ignored: there is no such {kind}. Write {examples}.", "--ignore") from error
    if bounds[1] < bounds[0]:  # type: ignore[operator]
        raise Refusal(f"The stretch to ignore, '{text}', ends before it starts.", "--ignore")
    return bounds


def format_ignored_period(series: Series, first: int, last: int) -> str:
    return "..".join(dict.fromkeys(text[:19] for text in series.format_iso(np.array([first, last]))))


def format_scope(series: Series, include_target: bool) -> str:
    return format_selector((*series.where, *[(_TARGET_KEY, series.name)] * include_target))


def get_scope(period: str) -> str | None:
    """Return None if `period` applies to every series."""
    return parse_ignored_period(period)["series"]


def has_target_scope(period: str) -> bool:
    return f";{_TARGET_KEY}=" in f";{get_scope(period)}"


def applies_to_series(period: str, series: Series) -> bool:
    """Return whether `series` has every KEY=VALUE of the period's scope. It may have more keys. `*` is its name."""
    if not (scope := get_scope(period)):
        return scope is None or not series.where
    # A value may contain the separator, so the series' pairs are removed from the scope, which is not split.
    remainder = f";{scope};"
    pairs = [format_selector((pair,)) for pair in (*series.where, (_TARGET_KEY, series.name))]
    for pair in sorted(pairs, key=len, reverse=True):
        remainder = remainder.replace(f";{pair};", ";")
    return remainder == ";"


def describe_period(period: str) -> str:
    return " to ".join(filter(None, parse_ignored_period(period).group("first", "last")))


def describe_scope(scope: str) -> str:
    """Return "store A, Sales" for "*=Sales;store=A"."""
    pairs = sorted(scope.split(";"), key=lambda pair: pair.startswith(_TARGET_KEY))
    return ", ".join(pair.removeprefix(f"{_TARGET_KEY}=").replace("=", " ", 1) for pair in pairs) or "the whole file"


def get_ignored_mask(series: Series, periods: Sequence[str]) -> BoolArray:
    """Return a mask of the positions in those of `periods` that apply to `series`."""
    mask = np.zeros(len(series), dtype=np.bool_)
    for period in periods:
        if applies_to_series(period, series):
            start, end = parse_bounds(period, series.has_dates)
            mask |= (series.times >= start) & (series.times <= end)
    return mask


def mask_ignored_periods(series: Series, periods: Sequence[str]) -> Series:
    """Set `periods` to NaN and trim NaN from both ends, so an ignored final period becomes the first forecast."""
    if not periods or not (mask := get_ignored_mask(series, periods)).any():
        return series
    values = np.where(mask, np.nan, series.values)
    if not len(observed := np.flatnonzero(~np.isnan(values))):
        raise Refusal("Every value is ignored. Ignore a shorter stretch.", "--ignore")
    if external := series.external_forecasts:
        rows = (external.origins >= observed[0]) & ~np.isnan(values[external.targets])
        trimmed = replace(
            external,
            origins=external.origins[rows] - observed[0],
            targets=external.targets[rows] - observed[0],
            values={name: predictions[rows] for name, predictions in external.values.items()},
        )
        external = trimmed if rows.any() else None
    return replace(series, values=values, external_forecasts=external).take(np.arange(observed[0], observed[-1] + 1))
