"""Adjust sample paths to a mean and a standard deviation, which a few quantiles do not determine but sums depend on."""

import numpy as np

from ..utils.types import FloatArray

_TAIL_SCORE = 1.28  # the normal score of the upper 80% bound
_MAX_POWER, _POWER_ITERATIONS = 2, 2


def add_upper_tail(paths: FloatArray, scores: FloatArray, mean: FloatArray, share: FloatArray) -> FloatArray:
    """Make up `share` of any shortfall from `mean` with rare large values. Arrays have a row per step."""
    tail = np.maximum(scores - _TAIL_SCORE, 0) ** 2
    shortfall = np.maximum(mean - paths.mean(axis=1, keepdims=True), 0)
    return np.asarray(paths + share * shortfall / tail.mean(axis=1, keepdims=True) * tail)


def scale_to_moments(paths: FloatArray, mean: FloatArray, deviation: FloatArray) -> FloatArray:
    """Scale non-negative `paths` to `mean`, and raise them to a power if they vary by less than `deviation`."""
    with np.errstate(all="ignore"):
        relative = paths / paths.mean(axis=1, keepdims=True)
        for _ in range(_POWER_ITERATIONS):
            # Exact for a lognormal distribution.
            power = np.sqrt(np.log1p((deviation / mean) ** 2) / np.log1p(relative.var(axis=1, keepdims=True)))
            if (rows := power[:, 0] > 1).any():
                stretched = relative[rows] ** np.minimum(power[rows], _MAX_POWER)
                relative[rows] = stretched / stretched.mean(axis=1, keepdims=True)
    return np.asarray(mean * np.nan_to_num(relative, nan=1))
