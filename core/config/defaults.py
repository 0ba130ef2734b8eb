"""Defaults for the settings that a recipe leaves unset. None depends on a value of the target."""

import re
from functools import lru_cache

from ..data.seasonal_cycles import get_seasonal_cycles
from ..data.series import Series
from ..features.calendar import get_available_calendar_features
from ..features.spec import MAX_LAG, MAX_WINDOW, Features
from ..splitters.folds import FoldLayout

MAX_DEFAULT_FOLDS = 200
_MIN_FOLDS = 3
_HORIZONS = {"week": 4, "year": 3, "step": 5}
_MAX_HORIZON, _MAX_KNOWN_COLUMNS = 96, 10
_PLANNED_COLUMN_PATTERN = re.compile(
    "price|promo|discount|offer|campaign|holiday|event|temp|rain|weather", re.IGNORECASE
)


def get_default_horizon(series: Series) -> int:
    """Return a week of days, a year of months, a day of hours; at most half the series."""
    natural = _HORIZONS.get(series.calendar.unit, min(series.calendar.season, _MAX_HORIZON))
    return max(1, min(natural, len(series) // 2))


def get_default_fold_stride(layout: FoldLayout, cutoff: int) -> int:
    """Return the stride, or a shorter one if that would leave fewer than `_MIN_FOLDS` folds."""
    if layout.count_max_folds(_count_validation_steps(cutoff)) >= _MIN_FOLDS:
        return layout.stride
    available_steps = _count_validation_steps(cutoff) - layout.gap - layout.get_min_holdout(cutoff)
    return max(1, min(available_steps // _MIN_FOLDS, layout.stride))


def get_default_fold_count(layout: FoldLayout, cutoff: int) -> int:
    """Return enough folds to cover the last third of the training part, leaving at least half to train on."""
    third = max(1, round(((cutoff + 1) / 3 - layout.horizon) / layout.stride) + 1)
    last = layout.get_last_holdout(cutoff)
    return min(
        MAX_DEFAULT_FOLDS if layout.overlapped else third,
        MAX_DEFAULT_FOLDS,
        layout.count_max_folds(_count_validation_steps(cutoff), last),
    )


def _count_validation_steps(cutoff: int) -> int:
    return cutoff - max(cutoff // 2, 2)


def get_baseline_candidates(series: Series, season: int, training_size: int) -> list[str]:
    """Return the naive models that can be fitted on the `training_size` steps of the first fold."""
    cycles = [
        cycle.steps for cycle in get_seasonal_cycles(series.calendar, season) if season < cycle.steps <= training_size
    ]
    longer = [f"seasonal-naive:{steps}" for steps in cycles[:1]]
    return ["naive", *["seasonal-naive"] * (1 < season <= training_size), *longer]


def get_default_features(series: Series, season: int, training_size: int) -> Features:
    """Return the latest lags, and seasonal features if `training_size` is enough to estimate them."""
    if training_size < 24:
        return _make_features((1,))
    if season == 1 or training_size < 4 * season or season >= MAX_LAG:
        return _make_features((1, 2, 3))
    # The step before last season's lets the model tell that season's shape from its level.
    lags = (1, 2, season, season + 1)
    cycles = [
        name
        for name in ("hour", "weekday")
        if name in get_available_calendar_features(series) and training_size >= 10 * season
    ]
    return _make_features(lags, (f"mean:{min(season, MAX_WINDOW)}",), tuple(cycles))


@lru_cache
def _make_features(lags: tuple[int, ...], rolling: tuple[str, ...] = (), calendar: tuple[str, ...] = ()) -> Features:
    return Features(lags=lags, rolling=rolling, calendar=calendar)


def get_suggested_lags(season: int, training_size: int) -> list[int]:
    """Return the lags that get a toggle of their own."""
    lags = {1, 2, 3, 4, season, season + 1, 2 * season, (7 if season in (24, 48, 96) else 4) * season}
    return sorted(lag for lag in lags if lag <= min(training_size // 3, MAX_LAG))


def get_default_known_columns(series: Series, steps: int, cutoff: int) -> list[str]:
    """Return the columns that have a value for every future step and look planned: labels, flags, or by name.

    Any other might be a series that merely goes on for longer, and to take that as known would leak.
    """
    if len(series.exog) < len(series) + steps:
        return []
    future, past = series.exog.iloc[len(series) : len(series) + steps], series.exog.iloc[: cutoff + 1]
    return [
        name
        for name in future.columns[future.notna().all()]
        if past[name].dtype == "category" or past[name].nunique() == 2 or _PLANNED_COLUMN_PATTERN.search(name)
    ][:_MAX_KNOWN_COLUMNS]
