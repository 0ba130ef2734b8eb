"""The regressors that the effects regression always has: holidays, annual events and known columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...data.calendars import DAY, MONTHS, WEEK, Calendar, get_month_number, get_weekday, to_ticks
from ...data.seasonal_cycles import count_weeks_to_new_year
from ...data.window_statistics import compute_ewma, compute_nanmedian, lag_values, replace_nan
from ...features.exog import ExogColumn
from ...utils.types import FloatArray, IntArray

_KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_EVENT_THRESHOLD = 4  # in median absolute deviations from the neighboring weeks
_NEIGHBOR_WEEKS = (-3, -2, 2, 3)


class EffectColumns:
    """Each column has a value for each of `times`. Which columns a series gets depends only on its training period."""

    def __init__(self, times: pd.Index, calendar: Calendar, holidays: pd.Series[str] | None) -> None:
        self._times, self._calendar = times, calendar
        self._holidays = [] if holidays is None else list(_build_holiday_columns(times, calendar, holidays))

    def build_columns(self, training: FloatArray, known: Sequence[ExogColumn]) -> list[FloatArray]:
        """Return one series' columns for holidays and known values. `training` is on the scale where effects add."""
        calendar, is_observed = self._calendar, ~np.isnan(training)
        columns = [column for _, named in self._holidays for column in named]
        interacting_columns = [any_holiday for any_holiday, _ in self._holidays]  # with each time-of-week column
        for values, labels in known:
            observed = values[: len(training)][is_observed]
            observed = observed[~np.isnan(observed)]
            levels = np.unique(observed)
            if labels:
                columns.extend((values == levels[levels < len(labels), None]).astype(np.float64))
            elif len(levels) == 2:
                centered = replace_nan(values - np.median(observed))
                interacting_columns.append(centered)
                # Such as the dip after a promotion.
                columns += [replace_nan(lag_values(centered))] * (not calendar.is_subdaily)
            elif len(levels) > 2:
                median = float(np.median(observed))
                centered = replace_nan(values - median)
                knots = np.unique(np.quantile(observed - median, _KNOT_QUANTILES))
                # In intraday data, a regressor such as temperature also has a lagged effect.
                span = max(calendar.season, 2)
                lagged = replace_nan(
                    compute_ewma(values - median, span) if calendar.is_subdaily else lag_values(centered)
                )
                for column in (centered, lagged) if calendar.is_subdaily else (centered,):
                    columns += [_compute_hinge(column, knot) for knot in knots]
                columns.append(lagged)
                interacting_columns += [centered, np.maximum(centered, 0)]
        time_columns = self._build_time_of_week_columns(training) if interacting_columns else []
        interactions = [column * time_column for column in interacting_columns for time_column in time_columns]
        return [*columns, *interacting_columns, *interactions]

    def build_annual_events(self, training: FloatArray) -> list[list[FloatArray]]:
        """Return each series' indicators of the dates or weeks that were outliers in most years, and at least two."""
        calendar, length = self._calendar, training.shape[1]
        if not (calendar.repeats_weekly or calendar.unit == "week") or length <= calendar.steps_per_year:
            return [[] for _ in training]
        dates = pd.DatetimeIndex(self._times)
        keys = count_weeks_to_new_year(to_ticks(dates)) if calendar.unit == "week" else 32 * dates.month + dates.day
        date_keys, steps_per_week = np.asarray(keys), round(calendar.steps_per_year / 52.18)
        padded = np.pad(training, [(0, 0), (0, 1)], constant_values=np.nan)
        neighbors = compute_nanmedian(lag_values(padded, weeks * steps_per_week) for weeks in _NEIGHBOR_WEEKS)
        # A date's steps are consecutive.
        starts = np.flatnonzero(np.diff(date_keys[:length], prepend=-1))
        deviations = _average_runs(training - neighbors[:, :length], starts)
        magnitudes = np.abs(deviations)
        signs = np.where(
            magnitudes > _EVENT_THRESHOLD * compute_nanmedian(magnitudes.T)[:, None], np.sign(deviations), 0
        )
        order = np.argsort(date_keys[starts], kind="stable")
        unique_keys, key_starts = np.unique(date_keys[starts][order], return_index=True)
        outlier_counts, year_counts = np.add.reduceat(
            np.array([signs, ~np.isnan(deviations)])[..., order], key_starts, -1
        )
        is_event = (np.abs(outlier_counts) >= 2) & (np.abs(outlier_counts) > year_counts / 2)
        return [[(date_keys == key).astype(np.float64) for key in unique_keys[mask]] for mask in is_event]

    def _build_time_of_week_columns(self, training: FloatArray) -> list[FloatArray]:
        """Return weekend indicators, daily Fourier terms, and the difference of Sunday's profile from each day's."""
        if not self._calendar.repeats_weekly or not isinstance(self._times, pd.DatetimeIndex):
            return []
        ticks = to_ticks(self._times)
        columns = [(get_weekday(ticks) == day).astype(np.float64) for day in (5, 6)]
        if self._calendar.is_subdaily:
            angle = 2 * np.pi * (ticks % DAY) / DAY
            columns += [function(order * angle) for order in (1, 2, 3) for function in (np.sin, np.cos)]
        time_of_week = (ticks + 3 * DAY) % WEEK
        phases, codes = np.unique([time_of_week, 6 * DAY + time_of_week % DAY], return_inverse=True)
        # A row per week, so that the median runs down the columns.
        weeks = (ticks[: len(training)] + 3 * DAY) // WEEK
        table = np.full((np.ptp(weeks) + 1, len(phases)), np.nan)
        table[weeks - weeks.min(), codes[0, : len(training)]] = training
        own_profile, sunday_profile = compute_nanmedian(table)[codes]
        return [*columns, replace_nan(sunday_profile - own_profile)]


def _average_runs(values: FloatArray, starts: IntArray) -> FloatArray:
    sums, counts = np.add.reduceat(np.array([replace_nan(values), ~np.isnan(values)]), starts, axis=-1)
    return np.asarray(sums / counts)


def _compute_hinge(values: FloatArray, knot: float) -> FloatArray:
    """Return the distance beyond `knot`, on the side away from zero."""
    return np.maximum(values - knot if knot >= 0 else knot - values, 0)


def _build_holiday_columns(
    times: pd.Index, calendar: Calendar, holidays: pd.Series[str]
) -> Iterator[tuple[FloatArray, list[FloatArray]]]:
    """Yield, for each lag from a holiday, an indicator of any holiday and an indicator per holiday name."""
    ticks, holiday_ticks = to_ticks(times), to_ticks(holidays.index)
    is_daily = calendar.unit not in (*MONTHS, "week")
    # A week or a quarter may be stamped at its start or at its end, so the lags cover both sides.
    if calendar.unit in MONTHS:
        periods, holiday_periods = get_month_number(ticks), get_month_number(holiday_ticks)
        step_length, lags = MONTHS[calendar.unit] * calendar.every, range(-1, 1)
    else:
        periods, holiday_periods = ticks // DAY, holiday_ticks // DAY
        if is_daily:
            step_length, lags = 1, range(-1, 2) if calendar.is_subdaily else range(-3, 4)
        else:
            step_length, lags = 7 * calendar.every, range(-2, 2)
    names = np.append(holidays.to_numpy(), "")
    for lag in lags:
        start = np.searchsorted(holiday_periods, periods - (lag + 1) * step_length, side="right")
        end = np.searchsorted(holiday_periods, periods - lag * step_length, side="right")
        mask = end > start
        if is_daily and lag:
            # A holiday that is adjacent to another gets only its own indicator.
            mask &= ~np.isin(periods, holiday_periods)
        step_names = np.where(mask, names[start], "")
        names_in_use = np.unique(step_names[mask])
        yield mask.astype(np.float64), [(step_names == name) * 1.0 for name in names_in_use]
