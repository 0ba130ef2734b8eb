"""Forecast combination: one for the median and one for the mean, weighted by the errors known at each origin."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.window_statistics import compute_ewma, lag_values, replace_nan
from ...utils.cancellation import check_cancelled
from ...utils.text import join_words
from ...utils.types import BoolArray, FloatArray, IntArray
from .blocks import SeriesBlock
from .config import AutoConfig
from .members import EnsembleMembers

_CHUNK_SIZE = 500_000
_NOISE_SPAN = 100


class MemberForecasts(NamedTuple):
    values: FloatArray  # by member, series, origin and step
    log_weights: FloatArray  # by combination, member, series and origin, from each series' own errors
    noise_ratios: FloatArray  # by series and origin
    is_shifted: BoolArray  # likewise

    def select_origins(self, rows: IntArray) -> MemberForecasts:
        values, log_weights, noise_ratios, is_shifted = self
        return MemberForecasts(values[:, :, rows], log_weights[..., rows], noise_ratios[:, rows], is_shifted[:, rows])


def estimate_noise_ratios(block: SeriesBlock) -> FloatArray:
    """Return the noise relative to the level, by series and origin. Where it is high, a median is far from the mean."""
    values = block.values
    changes = np.fmin(np.abs(values - lag_values(values)), np.abs(values - lag_values(values, block.season)))
    ratios = compute_ewma(changes, _NOISE_SPAN) / compute_ewma(np.abs(values), _NOISE_SPAN)
    return replace_nan(ratios[:, block.schedule.origins])


def compute_weights(
    forecasts: MemberForecasts, pooled: FloatArray | None, members: EnsembleMembers, config: AutoConfig
) -> FloatArray:
    """Return weights by combination, member, series and origin. `pooled` has log weights with no series axis."""
    log_weights = forecasts.log_weights
    if pooled is not None:
        log_weights = config.local_share * log_weights + (1 - config.local_share) * pooled[:, :, None]
    log_weights = log_weights + np.log(np.maximum(members.prior_weights, 1e-12))[..., None, None]
    noise = (forecasts.noise_ratios / config.skewed_noise_ratio) ** 2
    log_weights[1, members.estimates_median] -= noise
    log_weights[:, np.isnan(forecasts.values).any(axis=-1)] = -np.inf
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    # Errors from before a level shift say little about which member is right after it.
    is_shifted = forecasts.is_shifted & (noise < 1) & np.isfinite(log_weights[0, members.adaptive_index])
    shares = config.shift_share * is_shifted
    weights *= (1 - shares) / weights.sum(axis=1, keepdims=True)
    weights[:, members.adaptive_index] += shares
    return np.asarray(weights)


def combine_forecasts(forecasts: FloatArray, weights: FloatArray, trim_fraction: float) -> FloatArray:
    """Return each combination's weighted mean over members, with `trim_fraction` of the weight cut from each tail."""
    member_count, *shape, steps = forecasts.shape
    flat_forecasts = forecasts.reshape(member_count, -1, steps)
    flat_weights = weights.reshape(len(weights), member_count, -1)
    means = np.empty((len(weights), *flat_forecasts.shape[1:]))
    chunk_rows = _CHUNK_SIZE // (member_count * steps) + 1
    for start in range(0, means.shape[1], chunk_rows):
        check_cancelled()
        rows = slice(start, start + chunk_rows)
        # Centered on the naive forecast, so that the result is exact when every member equals it.
        naive = flat_forecasts[0, rows]
        offsets = np.moveaxis(replace_nan(flat_forecasts[:, rows] - naive), 0, -1).copy()
        order = offsets.argsort()
        offsets.sort()
        order += member_count * np.arange(len(order))[:, None, None]
        for combination, combination_weights in enumerate(flat_weights[..., rows]):
            cumulative = combination_weights.T.ravel().take(order).cumsum(axis=-1)
            cumulative.clip(trim_fraction, 1 - trim_fraction, out=cumulative)
            trimmed_weights = np.diff(cumulative, prepend=trim_fraction)
            means[combination, rows] = naive + np.vecdot(offsets, trimmed_weights) / (1 - 2 * trim_fraction)
    return means.reshape(len(weights), *shape, steps)


def describe_weights(weights: FloatArray, members: EnsembleMembers, regressor_names: Sequence[str]) -> str:
    shares = Counter[str]()
    for name, weight in zip(members.names, weights.tolist(), strict=True):
        shares[name] += weight
    largest = [f"{name} ({share:.0%})" for name, share in shares.most_common(3) if share >= 0.05]
    suffix = f", allowing for {join_words(regressor_names)}" if regressor_names else ""
    return f"to rely most on {join_words(largest)}{suffix}"
