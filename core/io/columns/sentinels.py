"""Detect sentinel values, such as -999, that encode a missing value."""

import re
from collections.abc import Callable

import numpy as np

from ...utils.types import BoolArray, FloatArray, IntArray

_COMMON_SENTINEL = re.compile(
    r"-99(\.9+|9*00)?|-?9{3,}(\.9+)?|99\.9+|-9\.99+|-(8{3,}|7{4,})(\.[78]+)?|-3276[78]|-?1e\+[23]\d"
)


def may_be_sentinel(extremes: FloatArray) -> BoolArray:
    """Mark the minima or maxima that could be sentinels: negative, ending in 9, or huge."""
    return (extremes < 0) | (extremes % 10 >= 9) | (extremes >= 1e20)


def find_sentinel(values: FloatArray, keep: tuple[str, ...], get_time_order: Callable[[], IntArray]) -> str | None:
    """Return the minimum or maximum of `values` as text, if it looks like a sentinel and is far from the rest."""
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    for extreme in extremes[may_be_sentinel(extremes)].tolist():
        text = f"{extreme:.12g}"
        is_common = _COMMON_SENTINEL.fullmatch(text)
        if text == "-1" and text not in keep and _is_minus_one_sentinel(values[get_time_order()]):
            return text
        if text in keep or not (is_common or (re.fullmatch(r"-\d+", text) and (values == extreme).sum() >= 3)):
            continue
        # Exclude other sentinels, which would widen the range and mask this one.
        others = np.unique(values[(values != extreme) & ~np.isnan(values)])
        for _ in range(2):
            others = others[
                ~np.isin(
                    others, [end for end in (*others[:1], *others[-1:]) if _COMMON_SENTINEL.fullmatch(f"{end:.12g}")]
                )
            ]
        if not len(others):
            continue
        low, high = others[0], others[-1]
        distance = max(low - extreme, extreme - high)
        # Any other number, such as -200, is a sentinel only if the real values are many and much denser.
        if not is_common and (len(others) < 10 or distance < 10 * np.median(np.diff(others))):
            continue
        is_repeated = (values == extreme).sum() > 1
        if extreme < 0 <= low or distance > max(high - low, abs(extreme) / 10) * (1 if is_repeated else 3):
            return text
    return None


def _is_minus_one_sentinel(values: FloatArray) -> bool:
    """Return whether -1 occurs next to values of any size. A real -1 would be next to other low values."""
    indices, others = np.flatnonzero(values == -1), values[values > -1]
    if len(indices) < 2 or len(np.unique(others[:10_000])) < 5 or others.min() < 0:
        return False
    neighbors = values.take([indices - 1, indices + 1], mode="clip")
    return bool(np.median(neighbors[neighbors > -1]) > np.quantile(others, 0.2))
