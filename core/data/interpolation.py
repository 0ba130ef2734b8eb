"""Estimates of a series' unobserved values, for totals of its past. They use later values, so no model may."""

import numpy as np

from ..utils.types import FloatArray


def interpolate_seasonally(values: FloatArray, season: int) -> FloatArray:
    """Interpolate each NaN between the values at its phase of `season`, or else between its neighbors."""
    if not (is_missing := np.isnan(values)).any():
        return values
    estimates, positions = values.copy(), np.arange(len(values))
    phases = np.unique(positions[is_missing] % season).tolist()
    for steps in [*(slice(phase, None, season) for phase in phases), slice(None)]:
        if (is_known := ~np.isnan(estimates[steps])).any():
            estimates[steps] = np.interp(positions[steps], positions[steps][is_known], estimates[steps][is_known])
    return estimates
