"""Quantiles of standardized residuals, by step ahead and seasonal phase, shrunk towards a prior in small samples."""

import numpy as np

from ..utils.levels import LEVELS, get_bound_probabilities
from ..utils.types import FloatArray, IntArray
from .residuals import StandardizedResiduals

_COVERAGES = np.array(LEVELS) / 100
# Quantiles of |t| / E|t| for Student's t with five degrees of freedom, at each of LEVELS.
_PRIOR_QUANTILES = np.array([1.555, 2.709])
_MIN_UNPOOLED_SAMPLE_SIZE = 40
_MIN_UNPOOLED_TARGET_COUNT = 80  # enough to show the series' own shape, which the others need not share
_WINSORIZED_FRACTION = 0.005  # of each tail, for the standard deviation
_GROUP_PRIOR_WEIGHT = 25  # the residual count at which a group's own scale has half the weight


def _estimate_effective_sample_size(residuals: StandardizedResiduals) -> float:
    """Estimate the number of independent residuals. Those that share an origin or a target are correlated."""
    return float(
        np.count_nonzero(np.diff(residuals.target, prepend=-1)) / np.sqrt(residuals.steps_ahead.max(initial=1))
    )


def estimate_quantiles(
    residuals: StandardizedResiduals,
    pooled: StandardizedResiduals | None,
    steps_ahead: IntArray,
    target: IntArray,
    season: int,
) -> tuple[FloatArray, float]:
    """Return the standardized quantiles and the effective sample size.

    There is a column for each of `steps_ahead`. The rows are the mean, median and standard deviation, then the bounds.
    """
    values = residuals.values
    steps = residuals.steps_ahead
    sample_size = _estimate_effective_sample_size(residuals)
    target_count = len(np.unique(residuals.target))
    if pooled and sample_size < _MIN_UNPOOLED_SAMPLE_SIZE and target_count < _MIN_UNPOOLED_TARGET_COUNT:
        values, steps = np.append(values, pooled.values), np.append(steps, pooled.steps_ahead)
        pool_weight = np.clip(np.sqrt(len(pooled.values) / max(len(residuals.values), 1)) - 1, 0, 3)
        sample_size += _estimate_effective_sample_size(pooled) * pool_weight
    if not values.any():
        prior = _PRIOR_QUANTILES[:, None] * np.sqrt(steps_ahead)
        return np.concatenate([np.zeros((3, len(steps_ahead))), -prior, prior]), sample_size
    magnitudes = np.minimum(np.abs(values), np.quantile(np.abs(values), 0.95) or np.inf)
    exponent = _estimate_growth_exponent(magnitudes, steps, sample_size)
    values = values / steps**exponent
    magnitudes = magnitudes / steps**exponent
    row_scales = steps_ahead**exponent
    series_rows = slice(len(residuals.values))
    horizon = int(max(steps_ahead.max(initial=1), steps.max()))
    # The residual scale depends on the seasonal phase and, for some models, on its interaction with the step.
    phases, query_phases = residuals.target % season, target % season
    phase_prior_weight = _GROUP_PRIOR_WEIGHT * len(residuals.values) / max(target_count, 1)
    by_phase = phases, query_phases, phase_prior_weight
    by_phase_and_step = (
        phases * horizon + residuals.steps_ahead,
        query_phases * horizon + steps_ahead,
        _GROUP_PRIOR_WEIGHT,
    )
    for groups, query_groups, prior_weight in (by_phase, by_phase_and_step) if magnitudes[series_rows].any() else ():
        unique_groups, codes = np.unique(np.append(groups, query_groups), return_inverse=True)
        residual_codes, query_codes = np.split(codes, [len(groups)])
        counts = np.bincount(residual_codes, minlength=len(unique_groups))
        relative_magnitudes = magnitudes[series_rows] / magnitudes[series_rows].mean()
        sums = np.bincount(residual_codes, relative_magnitudes, len(unique_groups))
        factors = (sums + prior_weight) / (counts + prior_weight)
        values[series_rows] /= factors[residual_codes]
        magnitudes[series_rows] /= factors[residual_codes]
        row_scales = row_scales * factors[query_codes]
    symmetric = np.quantile(np.abs(values), _COVERAGES)
    symmetric = (sample_size * symmetric + 3 * _PRIOR_QUANTILES * magnitudes.mean()) / (sample_size + 3)
    symmetric *= 1 + 0.5 / max(sample_size, 1)
    probabilities = [_WINSORIZED_FRACTION, 1 - _WINSORIZED_FRACTION, 0.5, *get_bound_probabilities(LEVELS)]
    lowest, highest, median, *bounds = np.quantile(values, probabilities)
    half_widths, weight = (np.reshape(bounds, (2, -1)) * [[-1], [1]]).clip(0), sample_size / (sample_size + 60)
    half_widths = symmetric + (half_widths - symmetric) * weight
    # Cap the outer level, because a few extreme residuals from one shock do not predict the next.
    max_half_width = 2.5 * max(symmetric[0], half_widths[:, 0].max()) or np.inf
    half_widths[:, 1] = np.clip(half_widths[:, 1], half_widths[:, 0], max_half_width)
    mean = values.mean() * sample_size / (sample_size + 15)
    centers = np.clip([mean, weight * median], -half_widths[0, 0], half_widths[1, 0])
    standardized = np.concatenate([centers, [values.clip(lowest, highest).std()], -half_widths[0], half_widths[1]])
    return standardized[:, None] * row_scales, sample_size


def _estimate_growth_exponent(magnitudes: FloatArray, steps_ahead: IntArray, sample_size: float) -> float:
    """Estimate p in `magnitudes ~ steps_ahead ** p`, which is 0.5 for a random walk and 0 for white noise."""
    counts, sums = np.bincount(steps_ahead), np.bincount(steps_ahead, magnitudes)
    steps = np.flatnonzero(sums)
    if len(steps) < 2:
        return 0.5
    slope = np.polyfit(np.log(steps), np.log(sums[steps] / counts[steps]), 1, w=np.sqrt(counts[steps]))[0]
    return float(np.clip((sample_size * slope + 3 * 0.3) / (sample_size + 3), 0, 1))
