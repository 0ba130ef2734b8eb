"""Fourier terms, which represent a long or second seasonal period in a few columns."""

import numpy as np

from ..data.series import Series
from .base import Feature
from .precomputed import PrecomputedFeature

MAX_FOURIER_ORDER = 20
_DAYS_PER_YEAR = 365.25


def make_fourier_feature(series: Series, period: float, order: int, length: int) -> Feature:
    angles = 2 * np.pi * np.outer(np.arange(1, order + 1), np.arange(length) % period) / period
    labels = tuple(f"{name} {harmonic}" for name in ("sine", "cosine") for harmonic in range(1, order + 1))
    # Round, because standardization would amplify the rounding error of a term that is identically zero.
    values = np.vstack([np.sin(angles), np.cos(angles)]).round(10)
    return PrecomputedFeature(
        f"Cycle of {series.calendar.format_steps(round(period))}, {order} wave{'s' * (order > 1)}", values, labels
    )


def get_default_fourier_periods(series: Series) -> dict[str, str]:
    """Return the suggested periods, as a mapping from `Features.fourier` entry to display name."""
    calendar = series.calendar
    days_per_week = len(calendar.weekdays) or 7
    if calendar.is_subdaily:
        steps_per_day = calendar.season if calendar.unit != "second" and calendar.season < 1_441 else 0
        periods = {
            "Day": steps_per_day,
            "Week": steps_per_day * days_per_week,
            "Year": steps_per_day * days_per_week * _DAYS_PER_YEAR / 7,
        }
    else:
        steps_per_year = {"day": days_per_week * _DAYS_PER_YEAR / 7, "week": _DAYS_PER_YEAR / 7, "month": 12}.get(
            calendar.unit, 0
        )
        periods = {"Year": calendar.steps_per_year if calendar.week_cycle else steps_per_year / calendar.every}
    return {f"{period:g}:3": name for name, period in periods.items() if 6 < period <= len(series)}
