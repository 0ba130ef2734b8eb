"""Exponentially decayed sums of the members' losses, for each series and pooled over the panel.

A record's first axis is the combination: the median's, then the mean's. Its second holds each member's loss, then the
loss of the prior-weighted mean on the targets that each member forecast, then the sample size in horizons. Its last is
time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from ...data.window_statistics import (
    compute_discounted_sum,
    compute_ewma,
    compute_rolling_mean,
    forward_fill,
    lag_values,
    replace_nan,
)
from ...splitters.calibration_windows import get_calibration_stride
from ...utils.cancellation import check_cancelled
from ...utils.types import FloatArray, IntArray
from .blocks import SeriesBlock
from .config import AutoConfig

_LOSS_POWERS = np.array([1, 2])


class RecordSettings(NamedTuple):
    times: range  # on the panel's timeline, from the first requested origin to the last
    decay_rate: float
    config: AutoConfig

    @staticmethod
    def from_blocks(blocks: Sequence[SeriesBlock], config: AutoConfig) -> RecordSettings:
        instants = np.concatenate([block.longest.instants[block.folds.origins] for block in blocks])
        times = blocks[0].timeline.floor(instants)
        steps = max(block.folds.steps for block in blocks)
        decay_steps = config.decay_horizons * max(steps, min(blocks[0].season, 24), 4)
        return RecordSettings(range(int(times.min()), int(times.max()) + 1), 1 / decay_steps, config)


class ErrorContribution(NamedTuple):
    """One block's increments to the pooled record, before decay."""

    start_time: int
    increments: FloatArray


class PooledLogWeights(NamedTuple):
    start_time: int
    values: FloatArray  # by combination, member and time

    def select_times(self, times: IntArray) -> FloatArray:
        return self.values[..., times - self.start_time]


class PooledErrorRecord:
    """Floating-point addition is not associative, so add the blocks in a canonical order."""

    def __init__(self, member_count: int, settings: RecordSettings) -> None:
        self._settings = settings
        self._increments = np.zeros((len(_LOSS_POWERS), 2 * member_count + 1, len(settings.times)))

    def add(self, contribution: ErrorContribution) -> None:
        start = contribution.start_time - self._settings.times.start
        self._increments[..., start : start + contribution.increments.shape[-1]] += contribution.increments

    def compute_log_weights(self) -> PooledLogWeights:
        times, decay_rate, config = self._settings
        record = compute_discounted_sum(self._increments, decay_rate)
        return PooledLogWeights(times.start, _compute_log_weights(record, config))


def record_errors(
    block: SeriesBlock, forecasts: FloatArray, prior_weights: FloatArray, settings: RecordSettings
) -> tuple[FloatArray, ErrorContribution]:
    """Return the log weights from each series' own errors, and the block's contribution to the pooled record.

    The log weights are by combination, member, series and requested origin.
    """
    instants, timeline = block.longest.instants, block.timeline
    requested_times = timeline.floor(instants[block.folds.origins])
    target_times = timeline.ceil(instants.take(block.targets, mode="clip"))
    # Errors before the first requested origin are needed only from there, so they are summed in its column.
    times = range(int(requested_times[0]), min(int(target_times[-1, -1]) + 1, settings.times.stop))
    columns = target_times.ravel() - times.start
    is_counted = columns < len(times)
    discounts = (1 - settings.decay_rate) ** np.maximum(-columns[is_counted], 0)
    indices = np.maximum(columns[is_counted], 0), np.flatnonzero(is_counted)
    summing = csr_array((discounts, indices), shape=(len(times), len(columns)))
    increments = _sum_losses(block, forecasts, prior_weights, summing, settings.config)
    record = compute_discounted_sum(increments, settings.decay_rate)[..., requested_times - times.start]
    # Calibration forecasts read up to the first requested origin, so other series may use them only from then.
    pooled, delay = increments.sum(axis=2), int(timeline.ceil(instants[block.folds.origins[:1]])[0]) - times.start
    if 0 < delay < len(times):
        pooled[..., delay] += (1 - settings.decay_rate) * pooled[..., 0]
    return _compute_log_weights(record, settings.config), ErrorContribution(times.start + delay, pooled[..., delay:])


def _compute_log_weights(record: FloatArray, config: AutoConfig) -> FloatArray:
    """Return the logarithm of the factor on each member's prior weight."""
    loss, reference_loss = np.split(record[:, :-1], 2, axis=1)
    full_loss = reference_loss[:, :1]  # the first member forecasts every target
    sample_size = record[:, -1:] * reference_loss / np.maximum(full_loss, 1e-300) + 1e-9
    powers = _LOSS_POWERS.reshape(-1, *[1] * (record.ndim - 1))
    log_ratio = np.log((loss + 1e-9) / (reference_loss + 1e-9)) / powers
    log_weights = -config.inverse_temperature * log_ratio * sample_size / (sample_size + config.shrinkage_horizons)
    return np.asarray(log_weights - ((reference_loss == 0) & (full_loss > 0)))


def _sum_losses(
    block: SeriesBlock, forecasts: FloatArray, prior_weights: FloatArray, summing: csr_array, config: AutoConfig
) -> FloatArray:
    """Return a record without decay. `summing` adds each (origin, step) to the time when its error becomes known."""
    values, origins, steps = block.values, block.schedule.origins, block.folds.steps
    changes = np.abs(values - lag_values(values))
    scale_floor = 0.2 * compute_rolling_mean(changes, changes.shape[1])
    scale = forward_fill(np.maximum(compute_ewma(changes, max(24, 2 * block.season)), scale_floor))[:, origins, None]
    scale[scale == 0] = np.inf
    actuals = np.pad(values, [(0, 0), (0, 1)], constant_values=np.nan).take(block.targets, axis=1, mode="clip")
    actuals[np.arange(len(origins)) < block.schedule.first_rows[:, None]] = np.nan
    has_error = ~np.isnan(forecasts) & ~np.isnan(actuals)
    weighted_sum, weight_sum = np.zeros((2, *actuals.shape))
    for weight, member, mask in zip(prior_weights, forecasts, has_error, strict=True):
        weighted_sum += weight * replace_nan(member)
        weight_sum += weight * mask
    reference = np.where(weight_sum > 0, (weighted_sum / weight_sum - actuals) / scale, 0)
    # Downweight shocks that every member missed, and cap each loss so that one outlier cannot exclude a member.
    median_weights, mean_weights = (1 / np.maximum(np.abs(reference) / size, 1) for size in config.shock_sizes)
    max_errors = 5 * np.abs(reference) + 4
    running_sum_weights = config.running_sum_weight / np.arange(1, steps + 1)

    def compute_losses(errors: FloatArray) -> FloatArray:
        weighted = mean_weights * errors
        mean_losses = weighted * errors + running_sum_weights * weighted.cumsum(axis=-1) ** 2
        return np.array([median_weights * np.abs(errors), mean_losses])

    def sum_by_time(terms: FloatArray) -> FloatArray:
        return np.asarray(summing @ terms.reshape(-1, summing.shape[1]).T).T.reshape(*terms.shape[:-2], -1)

    reference_losses = compute_losses(reference) * has_error[0]
    full_reference_sums = sum_by_time(reference_losses)
    record = np.empty((len(_LOSS_POWERS), 2 * len(forecasts) + 1, len(block), summing.shape[0]))
    for index, (member, mask) in enumerate(zip(forecasts, has_error, strict=True)):
        check_cancelled()
        errors = np.where(mask, ((member - actuals) / scale).clip(-max_errors, max_errors), 0)
        record[:, index] = sum_by_time(compute_losses(errors) * mask)
        is_complete = np.array_equal(mask, has_error[0])
        record[:, len(forecasts) + index] = full_reference_sums if is_complete else sum_by_time(reference_losses * mask)
    record[:, -1] = sum_by_time(has_error[0] * (get_calibration_stride(steps, block.season) / steps**2))
    return record
