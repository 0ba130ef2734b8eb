"""Candidate regressors from the business calendar. Each is defined on days, and averaged over a series' periods."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.calendars import DAY, MONTHS, Calendar, get_month_number, get_month_start, to_ticks
from ...data.seasonal_cycles import get_easter
from ...utils.types import IntArray

type Columns = NDArray[np.float32]

_PAYDAY_LAGS = range(3)
_FOURIER_ORDERS = np.arange(1, 4)
_DAILY_WINDOWS, _COARSE_WINDOWS = np.arange(1, 36), np.array([1, 3, 7, 10, 14, 21, 30])
_MARGIN_DAYS = 40  # so that a date is found whose effect reaches into the period
_MIN_DAYS_BETWEEN_OCCURRENCES = 20
# Such as "(observed)" or "(estimated)", in any language.
_QUALIFIER = re.compile(r"\s*[(（].*[)）]")


class CalendarCandidates(NamedTuple):
    columns: Columns  # by period and candidate
    periods: IntArray  # by step. A period is a day in intraday data, and otherwise a step.


def build_candidates(
    times: pd.DatetimeIndex, calendar: Calendar, holidays: pd.Series[str] | None
) -> CalendarCandidates:
    ticks = to_ticks(times)
    dates, periods = np.unique(ticks // DAY, return_inverse=True)
    spans = _list_period_spans(dates, calendar)
    days = np.arange(spans.min() - _MARGIN_DAYS, spans.max() + _MARGIN_DAYS)
    holiday_days = days[:0] if holidays is None else to_ticks(holidays.index) // DAY
    business_days = np.busdaycalendar(holidays=holiday_days.astype("datetime64[D]"))
    is_daily = calendar.unit not in (*MONTHS, "week")
    windows = _DAILY_WINDOWS if is_daily and holidays is not None else _COARSE_WINDOWS
    columns = [_build_windows(days, dates, windows) for dates in _list_occurrences(days, holidays)]
    if calendar.unit in MONTHS:
        return CalendarCandidates(_build_monthly_columns(np.hstack(columns), days, spans[0], business_days), periods)
    columns += _build_day_of_month_columns(days, business_days, is_daily)
    daily = np.hstack(columns, dtype=np.float32)
    if is_daily:
        return CalendarCandidates(daily[dates - days[0]], periods)
    return CalendarCandidates(np.hstack([_average_days(daily, span - days[0]) for span in spans]), periods)


def _list_period_spans(dates: IntArray, calendar: Calendar) -> IntArray:
    """Return the first day of each period and the day after its last, for each way that its date may be meant."""
    if calendar.unit in MONTHS:
        length = MONTHS[calendar.unit] * calendar.every
        months = get_month_number((dates + 1) * DAY if calendar.month_day == 1 else dates * DAY)
        months = months - (length - 1) * (calendar.month_day > 15)
        return np.array([[get_month_start(months) // DAY, get_month_start(months + length) // DAY]])
    # A week may be stamped at its start or at its end.
    length = 7 * calendar.every if calendar.unit == "week" else 1
    return np.array([[dates, dates + length], [dates + 1 - length, dates + 1]])


def _average_days(daily: Columns, span: IntArray) -> Columns:
    """Each period is summed apart from the others, so that its value does not depend on where the days begin."""
    sums = np.add.reduceat(daily, span.T.ravel(), dtype=np.float32)[::2]
    return np.asarray(sums / (span[1] - span[0])[:, None], dtype=np.float32)


def _list_occurrences(days: IntArray, holidays: pd.Series[str] | None) -> Iterator[IntArray]:
    """Yield the dates of Easter, and for each holiday the first day of each of its occurrences."""
    years = get_month_number(days[[0, -1]] * DAY) // 12 + 1970
    yield to_ticks(pd.DatetimeIndex([get_easter(year) for year in range(years[0] - 1, years[1] + 2)])) // DAY
    if holidays is not None:
        names = holidays.str.split("; ").explode().str.replace(_QUALIFIER, "", regex=True)
        for _, group in names.groupby(names):
            dates = to_ticks(group.index) // DAY
            yield dates[np.append(True, np.diff(dates) > _MIN_DAYS_BETWEEN_OCCURRENCES)]


def _build_windows(days: IntArray, dates: IntArray, lengths: IntArray) -> Columns:
    """Return indicators of each of `lengths` days before any of `dates`, and of as many from any of them on."""
    padded = np.concatenate([[days[0] - _MARGIN_DAYS], dates.clip(days[0] - _MARGIN_DAYS), [days[-1] + _MARGIN_DAYS]])
    following = np.searchsorted(dates, days, side="right") + 1
    days_until, days_since = padded[following] - days, days - padded[following - 1]
    return np.hstack([days_until[:, None] <= lengths, days_since[:, None] < lengths], dtype=np.float32)


def _build_monthly_columns(daily: Columns, days: IntArray, span: IntArray, business_days: np.busdaycalendar) -> Columns:
    """Add log counts of days, weekdays, weekend days, and business days in weeks of five and of six days."""
    first, end = span.astype("datetime64[D]")
    counts = [np.busday_count(first, end, mask) for mask in ("1111111", "1111100", "0000011")]
    counts.append(np.busday_count(first, end, busdaycal=business_days))
    counts.append(np.busday_count(first, end, "1111110", holidays=business_days.holidays))
    return np.hstack([_average_days(daily, span - days[0]), np.log(np.maximum(counts, 1)).T], dtype=np.float32)


def _build_day_of_month_columns(days: IntArray, business_days: np.busdaycalendar, is_daily: bool) -> list[Columns]:
    """Return a smooth monthly cycle, and indicators of each day of the month and of a quarter's first and last.

    For daily data, each day is also moved off a weekend or holiday, either way, and followed for the days after.
    """
    months = get_month_number(days * DAY)
    all_months = np.arange(months[0], months[-1] + 2)
    starts = get_month_start(all_months) // DAY
    phases = (days - starts[months - months[0]]) / np.diff(starts)[months - months[0]]
    angles = 2 * np.pi * phases[:, None] * _FOURIER_ORDERS
    quarter_starts = starts[all_months % 3 == 0]
    anchors = [*np.minimum(starts[:-1] + np.arange(31)[:, None], starts[1:] - 1), quarter_starts, quarter_starts - 1]
    if is_daily:
        anchors += [
            np.busday_offset(dates.astype("datetime64[D]"), 0, roll, busdaycal=business_days).view(np.int64) + lag
            for dates in anchors
            for roll in ("backward", "forward")
            for lag in _PAYDAY_LAGS
        ]
    indicators = np.zeros((len(days) + 1, len(anchors)), dtype=np.float32)
    for column, dates in enumerate(anchors):
        indicators[(dates - days[0]).clip(-1, len(days)), column] = 1
    return [np.sin(angles), np.cos(angles), indicators[:-1]]
