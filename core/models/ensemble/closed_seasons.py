"""Forecasts in and around a season that is closed every year, for daily or finer data, from the last two years."""

import numpy as np

from ...data.seasonal_cycles import find_previous_cycle_positions, get_seasonal_cycles
from ...data.window_statistics import take_or_nan
from ...utils.cancellation import check_cancelled
from ...utils.types import FloatArray, IntArray
from .zero_mixture import MaskedTask, ZeroMixture

_MIN_CLOSED_WEEKS = 4
_MIN_AGREEMENT = 0.7  # the Jaccard index of two years' closed dates
_MAX_OPEN_ZERO_FRACTION = 0.5  # above this, long runs of zeros are intermittent demand


def forecast_closed_seasons(task: MaskedTask, values: FloatArray, run_lengths: IntArray) -> dict[int, ZeroMixture]:
    """Return a forecast for each fold whose horizon, or last four weeks, touches a recurring closure.

    `run_lengths` gives, at each position, how many zeros in a row have been seen.
    """
    series, folds, mixtures = task.series, task.folds, dict[int, ZeroMixture]()
    cycles = {cycle.name: cycle for cycle in get_seasonal_cycles(series.calendar, task.season)}
    if "week" not in cycles or run_lengths.max() < (lookback := _MIN_CLOSED_WEEKS * cycles["week"].steps):
        return mixtures
    week, year, times = cycles["week"].steps, cycles["year"], series.get_times(np.arange(folds.forecast_end))
    same_date = find_previous_cycle_positions(year, times, same_weekday=False)
    same_weekday, run_starts = np.arange(len(times)) - year.steps, np.arange(len(values)) - run_lengths
    for fold, origin in enumerate(folds.origins.tolist()):
        check_cancelled()
        if (start := origin + 1 - lookback) < 0 or same_date[start] < 0:
            continue
        past, known = values[: origin + 1], slice(origin + 1)
        is_closed = (past == 0) & np.isin(run_starts[known], run_starts[known][run_lengths[known] == lookback])
        open_values, window = np.where(is_closed, np.nan, past), slice(start, origin + folds.steps + 1)
        dates = _find_earlier_years(same_date, window, origin)
        was_closed = take_or_nan(is_closed.astype(np.float64), dates)
        closed_now = is_closed[-year.steps :]
        closed_before = take_or_nan(is_closed.astype(np.float64), same_date[known][-year.steps :])
        agreement = np.nansum(closed_now * closed_before) / np.nansum(np.maximum(closed_now, closed_before))
        last_year = past[-year.steps :][~closed_now]
        is_dense = np.count_nonzero(last_year == 0) < _MAX_OPEN_ZERO_FRACTION * len(last_year)
        if not (agreement >= _MIN_AGREEMENT and is_dense and (was_closed == 1).any()):
            continue
        # A business opens by date, but its sales follow the weekday.
        earlier = take_or_nan(open_values, _find_earlier_years(same_weekday, window, origin))
        earlier = np.where(was_closed == 0, np.where(np.isnan(earlier), take_or_nan(past, dates), earlier), 0)
        open_counts = (was_closed == 0).sum(axis=0)
        expected = earlier.sum(axis=0) / np.maximum(open_counts, 1)
        is_comparable = (open_counts[:lookback] > 0) & ~is_closed[start:]
        prior = week * last_year.mean()  # shrinks the growth towards 1
        growth = (past[start:][is_comparable].sum() + prior) / (expected[:lookback][is_comparable].sum() + prior)
        open_mean, dispersion = growth * expected[lookback:], _estimate_dispersion(open_values, year.steps, week)
        open_probability = (open_counts / (~np.isnan(was_closed)).sum(axis=0))[lookback:]
        mixtures[fold] = ZeroMixture(open_probability, open_mean, dispersion * np.sqrt(np.abs(open_mean)))
    return mixtures


def _find_earlier_years(previous: IntArray, window: slice, origin: int) -> IntArray:
    """Return two rows: the latest two matches, up to `origin`, of each position in `window`. Negative if none."""
    latest = previous[window]
    while (latest > origin).any():
        latest = np.where(latest > origin, previous[latest], latest)
    return np.array([latest, np.where(latest < 0, -1, previous[np.maximum(latest, 0)])])


def _estimate_dispersion(open_values: FloatArray, year: int, week: int) -> float:
    """Return the RMS change on a year before, or else on a week before, over the square root of the level."""
    for lag in (year, week):
        changes = open_values[lag:] - open_values[:-lag]
        if (is_known := ~np.isnan(changes)).sum() >= week:
            return float(np.sqrt(np.sum(changes[is_known] ** 2) / np.sum(np.abs(open_values[lag:][is_known]))))
    return 0
