"""Clip forecasts to the values that a series can take, as inferred at each origin from its past alone."""

from collections.abc import Sequence

import numpy as np

from ..data.series import Series
from ..utils.types import BoolArray, FloatArray, IntArray

_MIN_INCREASES_OF_CUMULATIVE = 10
_MIN_LENGTH_FOR_GROWTH = 20
_NON_NEGATIVE_NOTE = "The series has never been negative, so forecasts are kept at or above zero."
_PERCENTAGE_NOTE = "The series is a percentage that has stayed within 100, so forecasts are kept there."
_CUMULATIVE_NOTE = "The series has only ever risen, like a running total, so forecasts do not fall."
_EXTRAPOLATION_NOTE = "Forecasts that ran far beyond anything seen were held back."


def apply_constraints(values: FloatArray, history: Series, origins: IntArray) -> tuple[FloatArray, tuple[str, ...]]:
    """Constrain one series' forecasts, by origin and step. Also return a note for each constraint that moved one."""
    constrained, notes = constrain_aligned_series(values[None], [history], origins)
    return constrained[0], notes[0]


def constrain_aligned_series(
    values: FloatArray, histories: Sequence[Series], origins: IntArray
) -> tuple[FloatArray, list[tuple[str, ...]]]:
    """Constrain the forecasts of series that share their origins. `values` is by series, origin and step."""
    notes: list[tuple[str, ...]] = [()] * len(histories)
    if not values.size:
        return values, notes
    past: FloatArray = np.array([history.filled[: origins[-1] + 1] for history in histories])
    minimum, maximum = (extreme.accumulate(past, axis=1)[:, origins, None] for extreme in (np.minimum, np.maximum))
    # The first few values say little about the range to come.
    span = np.maximum(maximum - minimum, np.abs(maximum) * (2 / (origins[:, None] + 1)) ** 2)

    def constrain(applies: BoolArray, constrained: FloatArray, note: str) -> None:
        nonlocal values
        has_moved = (np.abs(constrained - values) > 1e-9 * span).any(axis=(1, 2))
        for index in np.flatnonzero(applies & has_moved):
            notes[index] += (note,)
        values = np.where(applies[:, None, None], constrained, values)

    # Allow twice the observed span, and more at later steps, so that a straight line is never clipped.
    if (is_far := (np.abs(values - maximum) > 2 * span).any(axis=(1, 2))).any():
        steps = np.arange(1, values.shape[2] + 1)
        margin = 2 * span * (1 + steps / (origins[:, None] + 1))
        ceiling = np.maximum(maximum + margin, _compute_growth_ceiling(past, origins, steps))
        constrain(is_far, np.clip(values, minimum - margin, ceiling), _EXTRAPOLATION_NOTE)
    if (is_negative := (values < 0).any(axis=(1, 2))).any():
        floor = np.where(minimum >= 0, 0, -np.inf)
        constrain(is_negative, np.maximum(values, floor), _NON_NEGATIVE_NOTE)
    later, earlier = past[:, 1 : origins[0] + 1], past[:, : origins[0]]
    if (is_monotonic := ~(later < earlier).any(axis=1)).any():
        # Adding zero times the values keeps a failed fold NaN.
        increasing = np.maximum(np.fmax.accumulate(values, axis=2), maximum) + 0 * values
        is_cumulative = _find_cumulative(past)[:, origins, None]
        constrain(is_monotonic, np.where(is_cumulative, increasing, values), _CUMULATIVE_NOTE)
    if (is_percentage := np.array([history.percent for history in histories])).any():
        ceiling = np.where(maximum <= 100, 100, np.inf)
        constrain(is_percentage, np.minimum(values, ceiling), _PERCENTAGE_NOTE)
    return values, notes


def _find_cumulative(past: FloatArray) -> BoolArray:
    """Return, by series and position, whether the series so far has often increased and never decreased."""
    changes = np.diff(past, prepend=past[:, :1])
    never_decreased = np.minimum.accumulate(changes, axis=1) >= 0
    increase_count = np.cumsum(changes > 0, axis=1)
    return np.asarray(never_decreased & (increase_count >= _MIN_INCREASES_OF_CUMULATIVE))


def _compute_growth_ceiling(past: FloatArray, origins: IntArray, steps: IntArray) -> FloatArray:
    """Return the level reached by compounding at twice the growth rate of the latter half of the past."""
    latest, midpoint, lengths = past[:, origins, None], past[:, origins // 2, None], origins[:, None]
    increases = np.diff(past, prepend=-np.inf) > 0
    always_increased = np.logical_and.accumulate(increases, axis=1)[:, origins, None]
    is_reliable = (always_increased | (lengths >= _MIN_LENGTH_FOR_GROWTH)) & (midpoint > 0) & (lengths > 1)
    with np.errstate(all="ignore"):
        exponent = 4 * steps / lengths
        return np.where(is_reliable, latest * (latest / midpoint) ** exponent, -np.inf)
