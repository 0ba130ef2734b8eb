"""Detect a table that ends in placeholder zeros or in a partial period, and ask before either is taken as data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.calendars import DAY, WEEK, Calendar, get_month_number
from ...utils.time_format import format_time
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.keywords import is_forecast_name
from ..notes import AmbiguousInputError, Answer, Note, quote
from .absent_steps import SIGNIFICANCE, AbsentSteps
from .observations import Observations

_YEAR = 365 * DAY + DAY // 4
_MIN_ZERO_DAYS = 3  # fewer are a holiday
_MAX_CLOSURE_DAYS = 31  # a longer run of daily zeros is a series that has ended, unless it stops at a quarter's end
_MAX_SCENARIOS = 20  # columns or labels; more are not actuals beside plans
_MIN_HISTORY = 6  # steps
_MAX_PARTIAL_RATIO = 0.7  # of the last total to the usual one
_MAX_PARTIAL_DAY_RATIO = 0.5  # lower, because holidays and weather halve a day's total
_MAX_FADED_RATIO = 0.2  # of the last totals to the median
_MIN_DEVIATIONS = 6  # robust standard deviations of earlier ratios
_MIN_FALLING_SHARE = 0.6  # of the series, so that one that has ended is not a partial period


class TrailingPeriods(NamedTuple):
    """The values at the end of a table that are read as missing."""

    zeros_from: int | None = None  # a tick
    all_from: int | None = None
    notes: tuple[Note, ...] = ()
    question: AmbiguousInputError | None = None

    @property
    def first_tick(self) -> int | None:
        return self.zeros_from if self.all_from is None else self.all_from

    def mask_values(self, values: FloatArray, ticks: IntArray) -> FloatArray:
        if self.zeros_from is not None:
            values = np.where((ticks >= self.zeros_from) & (values == 0), np.nan, values)
        return values if self.all_from is None else np.where(ticks >= self.all_from, np.nan, values)


def resolve_trailing_periods(observations: Observations, is_averaged: bool) -> TrailingPeriods:
    """Apply `reading.trailing_zeros` and `reading.drop_partial`, or ask if the table needs one that is not set."""
    if not observations.has_times:
        return TrailingPeriods()
    reading, times, result = observations.parser.reading, observations.times, TrailingPeriods()
    is_actual = _mark_actuals(observations)
    sizes = np.bincount(observations.time_ids, np.abs(observations.values) * is_actual, len(times))
    end, may_ask = len(np.trim_zeros(sizes, "b")), reading.rules > 2
    if not 0 < end < len(times) or reading.trailing_zeros == "keep":
        end = len(times)
    elif reading.trailing_zeros == "drop":
        text = f"Left out the zeros from {_format_time(observations, end)} on, as periods still to come."
        note = Note(text, overrides=(Answer("They are real zeros", {"trailing_zeros": "keep"}),))
        result = TrailingPeriods(int(times[end]), None, (note,))
    elif may_ask and _are_placeholders(observations, sizes, end):
        return TrailingPeriods(question=_make_zeros_error(observations, end))
    else:
        end = len(times)
    if reading.drop_partial and end > 1:
        text = f"Left out {_format_time(observations, end - 1)}, which is incomplete."
        note = Note(text, overrides=(Answer("It is complete", {"drop_partial": False, "keep_partial": True}),))
        return result._replace(all_from=int(times[end - 1]), notes=(*result.notes, note))
    may_ask &= not (is_averaged or reading.keep_partial or reading.period)
    if may_ask and (ratio := _find_partial_ratio(observations, is_actual, end)):
        return result._replace(question=_make_partial_error(observations, end, ratio))
    return result


def _mark_actuals(observations: Observations) -> BoolArray | bool:
    """Mark the values that are not in a budget or a forecast, which goes on after the actual values end."""
    parser = observations.parser
    if len(observations.targets) > _MAX_SCENARIOS:
        return True
    is_plan = np.array([is_forecast_name(parser.names[target]) for target in observations.targets])[:, None]
    for codes, labels in map(parser.get_labels, parser.keys):
        if len(labels) <= _MAX_SCENARIOS and any(is_plan_label := [*map(is_forecast_name, labels)]):
            is_plan_group = np.bincount(observations.row_groups, np.array(is_plan_label)[codes]) > 0
            is_plan = is_plan | is_plan_group
    if is_plan.all() or not is_plan.any():
        return True
    is_plan = np.broadcast_to(is_plan, (len(observations.targets), observations.group_count))
    return ~is_plan.ravel()[observations.series_ids]


def _are_placeholders(observations: Observations, sizes: FloatArray, end: int) -> bool:
    """Return whether nothing in `sizes[:end]` explains the zeros that follow."""
    times, calendar = observations.times, observations.frequency.calendar
    # A table that leaves its future periods blank does not also type zeros for them.
    if observations.has_future_rows:
        return False
    start = int((sizes > 0).argmax())
    history, zero_count = sizes[start:end], len(sizes) - end
    if calendar.unit == "step" or len(history) < 3 or not _has_placeholder_span(times[end - 1 :], calendar):
        return False
    is_zero = history == 0
    run_lengths = np.diff(np.flatnonzero(~is_zero)) - 1
    is_recurring = np.count_nonzero(2 * run_lengths >= zero_count) >= 2
    last_year = times[start:end].searchsorted(times[[end, -1]] - _YEAR + np.array([-5, 5]) * WEEK)
    is_seasonal = 2 * is_zero[slice(*last_year)].sum() >= zero_count
    chance = max(is_zero.mean() * (is_zero.sum() > 2), np.exp(-history.mean()) * (history % 1 == 0).all())
    return bool(chance**zero_count < SIGNIFICANCE and not (is_recurring or is_seasonal or _has_faded(history)))


def _has_faded(totals: FloatArray) -> bool:
    """Return whether `totals` end far below their usual level, so that a further fall is no surprise."""
    totals = totals[totals > 0]
    return bool(np.median(totals[-3:]) < _MAX_FADED_RATIO * np.median(totals))


def _has_placeholder_span(times: IntArray, calendar: Calendar) -> bool:
    """Return whether zeros after `times[0]` are too many for a holiday, and too few to show that the series ended."""
    duration = times[-1] - times[0]
    month, next_month = get_month_number(times[-1] + np.array([0, 3 * DAY if calendar.weekdays else DAY]))
    if calendar.is_subdaily or calendar.unit == "day":
        ends_quarter = month // 3 != next_month // 3
        return bool(_MIN_ZERO_DAYS * DAY <= duration <= (_YEAR if ends_quarter else _MAX_CLOSURE_DAYS * DAY))
    return bool(duration <= (2 if month % 12 == 11 else 1) * _YEAR + DAY or len(times) <= 6)


def _make_zeros_error(observations: Observations, end: int) -> AmbiguousInputError:
    first, last = _format_time(observations, end), _format_time(observations, -1)
    span = f"in {first}" if first == last else f"from {first} to {last}"
    return AmbiguousInputError(
        f"{_describe_measure(observations)} is zero {span}, unlike the periods before. "
        "Do the zeros stand for periods still to come, or are they real?",
        "--trailing-zeros drop or keep",
        (
            Answer(
                "They are still to come", {"trailing_zeros": "drop"}, f"ends at {_format_time(observations, end - 1)}"
            ),
            Answer("They are real zeros", {"trailing_zeros": "keep"}, f"ends at {last}"),
        ),
    )


def _find_partial_ratio(observations: Observations, is_actual: BoolArray | bool, end: int) -> float | None:
    """Return the ratio of the total at `times[end - 1]` to the usual one, if it is abnormally low in most series."""
    times, time_ids, values = observations.times[:end], observations.time_ids, observations.values
    if end <= _MIN_HISTORY or np.median(np.diff(times[-50:])) < DAY or values.min() < -0.1 * values.max():
        return None
    calendar = observations.frequency.calendar
    if calendar.unit == "step" or (calendar.unit in ("day", "week") and _is_year_end(int(times[-1]))):
        return None
    # A series that has not reported the last period must not lower its total.
    series_ids, is_last = observations.series_ids, (time_ids == end - 1) & is_actual
    has_reported = np.bincount(series_ids[is_last], minlength=observations.series_count) > 0
    totals = np.bincount(time_ids, values * has_reported[series_ids], end)[:end]
    ratios = _compare_with_usual(totals, times, calendar)
    max_ratio = _MAX_PARTIAL_DAY_RATIO if calendar.unit == "day" else _MAX_PARTIAL_RATIO
    if not (ratios[-1] < max_ratio and _is_unprecedented(ratios, calendar)) or _has_faded(totals[:-1]):
        return None
    is_recent = (time_ids >= end - 4) & (time_ids < end - 1)
    recent, last = (np.bincount(series_ids, values * mask, len(has_reported)) for mask in (is_recent, is_last))
    has_fallen = (last < 0.85 * recent / 3)[has_reported & (recent > 0)]
    if has_fallen.sum() < _MIN_FALLING_SHARE * len(has_fallen) or AbsentSteps(observations, False).is_sparse.all():
        return None
    return float(ratios[-1])


def _make_partial_error(observations: Observations, end: int, ratio: float) -> AmbiguousInputError:
    period = _format_time(observations, end - 1)
    return AmbiguousInputError(
        f"{_describe_measure(observations)} is far lower in {period}, the last period: {ratio:.0%} of "
        "the usual. Is that period partial, or complete?",
        "--drop-partial or --keep-partial",
        (
            Answer("It is partial", {"drop_partial": True}, f"ends at {_format_time(observations, end - 2)}"),
            Answer("It is complete", {"keep_partial": True}, f"ends at {period}"),
        ),
    )


def _compare_with_usual(totals: FloatArray, times: IntArray, calendar: Calendar) -> FloatArray:
    """Return each total's ratio to its usual value.

    The usual value is the lowest of several estimates, so that a fall which any of them expects is not unusual.
    """
    series = pd.Series(np.where(totals > 0, totals, np.nan))
    level = series.rolling(3, min_periods=2).median().shift()
    estimates = [series.shift(), level]
    if calendar.unit == "day":
        estimates = [series.shift(calendar.season), series.rolling(calendar.season, min_periods=1).mean().shift()]
    if calendar.unit != "year":
        previous_year = times.searchsorted(times - _YEAR - (DAY if calendar.unit == "day" else 3 * DAY))
        seasonal_ratios = (series / level.bfill()).to_numpy()[previous_year]
        estimates.append(level * np.where(times - times[0] >= _YEAR - 3 * DAY, seasonal_ratios, np.nan))
    return np.asarray(totals / np.fmin.reduce(estimates))


def _is_unprecedented(ratios: FloatArray, calendar: Calendar) -> bool:
    logs = np.log(ratios[:-1][ratios[:-1] > 0])
    if len(logs) < (_MIN_HISTORY - 2) * (calendar.season if calendar.unit == "day" else 1) or ratios[-1] <= 0:
        return False
    last, deviation = np.log(ratios[-1]), 1.4826 * np.median(np.abs(logs - np.median(logs)))
    # One or two earlier falls, such as a lockdown, do not make a month's fall ordinary. Holidays do so for a day's.
    similar_count = np.count_nonzero(logs < last / 2)
    return bool(
        last < -_MIN_DEVIATIONS * deviation and similar_count <= (0 if calendar.unit == "day" else len(logs) // 20)
    )


def _is_year_end(tick: int) -> bool:
    """Return whether `tick` is from 24 December to 7 January, when many businesses close."""
    time = pd.Timestamp(tick, unit="us")
    return not (1, 7) < (time.month, time.day) < (12, 24)


def _describe_measure(observations: Observations) -> str:
    if len(observations.targets) > 1:
        return "The total of the columns"
    name = quote(observations.parser.names[observations.targets[0]])
    return f"The total of {name}" if observations.group_count > 1 else name


def _format_time(observations: Observations, index: int) -> str:
    unit = observations.frequency.calendar.unit
    return format_time(pd.Timestamp(observations.times[index], unit="us"), "day" if unit == "step" else unit)
