"""Detection of anomalous values to suggest for `--ignore`. This module does not remove them."""

import numpy as np

from ..data.outliers import mask_outliers, replace_shocks
from ..data.seasonal_cycles import get_seasonal_cycles
from ..data.series import Series
from ..data.window_statistics import compute_nanmedian, forward_fill, take_or_nan

_MAX_SEARCH_STEPS = 20_000
_MAX_ANOMALIES = 4
_INCOMPLETE_RATIO = 0.6
_COMPLETE_RATIO = 0.8
_MAX_CYCLE_SEASONS = 4


def find_anomalies(series: Series, season: int) -> list[tuple[int, int]]:
    """Return the first and last positions of the largest deviations from trend and season that do not recur yearly."""
    start = max(len(series) - _MAX_SEARCH_STEPS, 0)
    cycles = get_seasonal_cycles(series.calendar, season)
    period = next((cycle.steps for cycle in reversed(cycles) if not cycle.by_date), 1)
    with np.errstate(all="ignore"):
        values = series.filled[start:]
        deviations = np.where(np.isnan(series.values[start:]), 0, np.abs(replace_shocks(values, period) - values))
        is_outlier = np.isnan(mask_outliers(series, season)[start:]) & ~np.isnan(series.values[start:])
    if year := series.calendar.steps_per_year:
        nearby_counts = np.convolve(deviations > 0, np.ones(2 * (year // 26) + 1), "same")[: len(deviations)]
        steps = np.arange(len(deviations))
        recurs_before = take_or_nan(nearby_counts, steps - year) > 0
        recurs_after = take_or_nan(np.append(nearby_counts, 0), steps + year) > 0
        deviations[recurs_before | recurs_after] = 0
    deviations[is_outlier] = np.abs(values - np.median(values))[is_outlier]
    anomalous = np.flatnonzero(deviations)
    runs = np.split(anomalous, np.flatnonzero(np.diff(anomalous) > 2) + 1) if len(anomalous) else []
    largest = sorted(runs, key=lambda run: -deviations[run].sum())[:_MAX_ANOMALIES]
    return sorted((start + int(run[0]), start + int(run[-1])) for run in largest)


def describe_incomplete_last_value(series: Series, season: int) -> str:
    """Return a warning if the last value is far below its seasonal median, by more than recent values, else ""."""
    values = series.filled[-max(60, 10 * season) :]
    lag = season if len(values) >= season + 6 else 1
    # Fast path: the last value is usually close to one of its three seasonal lags.
    if len(values) < 8 or values[-1] > _COMPLETE_RATIO * values[-1 - lag :: -lag][:3].max():
        return ""
    if series.is_averaged or values.min() < 0:
        return ""
    steps = np.arange(len(values))
    with np.errstate(all="ignore"):
        medians = compute_nanmedian(take_or_nan(values, steps - lag * count) for count in (1, 2, 3))
        ratios = values / forward_fill(medians)
    previous_ratios = ratios[:-1][np.isfinite(ratios[:-1])]
    if len(previous_ratios) < 5:
        return ""
    if not ratios[-1] < _INCOMPLETE_RATIO * min(np.quantile(previous_ratios, 0.1), previous_ratios[-1]):
        return ""
    # A fall that recurs every few seasons, such as on the Friday between two paydays, is part of the pattern.
    for cycle in range(2 * lag, (_MAX_CYCLE_SEASONS + 1) * lag, lag):
        same_phase = ratios[::-cycle][1:3]
        same_phase = same_phase[np.isfinite(same_phase)]
        if (
            len(same_phase)
            and _INCOMPLETE_RATIO * same_phase.max() <= ratios[-1]
            and same_phase.max() < _COMPLETE_RATIO
        ):
            return ""
    label = series.format_label(len(series) - 1)
    return f"The last value, for {label}, is only {ratios[-1]:.0%} of what is usual. Is it incomplete?"
