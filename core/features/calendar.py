"""Date features: weekday, hour, month and others derived from the target's timestamp."""

import numpy as np
import pandas as pd

from ..data.series import Series
from ..utils.errors import Refusal
from ..utils.time_format import DAY_NAMES, MONTH_NAMES
from .base import Feature
from .precomputed import OneHotFeature, PrecomputedFeature

TITLES = {
    "weekend": "Weekend",
    "weekday": "Weekday",
    "hour": "Hour",
    "day": "Day of month",
    "month": "Month",
    "season": "Season",
    "trend": "Trend",
}
# Labeled by month, because season names depend on the hemisphere.
SEASON_LABELS = ("Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov")

_FEATURES_BY_UNIT = {
    "step": ("trend",),
    "year": ("trend",),
    "quarter": ("season", "trend"),
    "month": ("month", "season", "trend"),
    "week": ("month", "season", "trend"),
    "day": ("weekend", "weekday", "day", "month", "season", "trend"),
}


def get_available_calendar_features(series: Series) -> tuple[str, ...]:
    """Return the calendar features that can vary at the frequency of `series`."""
    return _FEATURES_BY_UNIT.get(series.calendar.unit, tuple(TITLES))


def make_calendar_feature(name: str, times: pd.Index) -> Feature:
    title = TITLES[name]
    if name == "trend":
        return PrecomputedFeature(title, np.arange(len(times), dtype=np.float64))
    if not isinstance(times, pd.DatetimeIndex):
        raise Refusal(f"'{title}' needs dates, and this series has only step numbers. Leave it out.", "--calendar")
    labels: tuple[str, ...]
    match name:
        case "weekend":
            return PrecomputedFeature(title, np.asarray(times.day_of_week >= 5, dtype=np.float64))
        case "weekday":
            codes, labels = times.day_of_week, tuple(day[:3] for day in DAY_NAMES)
        case "hour":
            codes, labels = times.hour, tuple(f"{hour:02}:00" for hour in range(24))
        case "day":
            codes, labels = times.day - 1, tuple(str(day) for day in range(1, 32))
        case "month":
            codes, labels = times.month - 1, MONTH_NAMES
        case _:
            codes, labels = times.month % 12 // 3, SEASON_LABELS
    return OneHotFeature(title, np.asarray(codes, dtype=np.float64), labels)
