"""Long runs of zeros, about which the members' recent errors say nothing: a closed season, or a sudden closure."""

from dataclasses import replace

import numpy as np

from ...data.activity import get_max_inactive_steps
from ...data.seasonal_cycles import get_seasonal_cycles
from ...data.window_statistics import compute_rolling_mean, forward_fill
from ...utils.levels import LEVELS, get_bound_probabilities
from ...utils.types import BoolArray, FloatArray, IntArray
from ..base import NativeIntervals, Predictions
from .closed_seasons import forecast_closed_seasons
from .zero_mixture import MaskedTask, ZeroMixture

_MIN_RUN_LENGTH, _MIN_OPEN_STEPS = 2, 12
_RUN_LENGTH_RATIO = 3  # of a sudden closure to the longest earlier run
_REFERENCE_STEPS, _ZERO_RATE_STEPS = 28, 100
_SIGNIFICANCE = 0.001
SUDDEN_RUN_REMARK = "After an unusual run of zeros, the forecast allows both for it to go on and for it to end."
_SEASONAL_REMARK = "Around a season that is closed every year, the forecast follows the last two years."


def apply_closures(predictions: Predictions, task: MaskedTask, is_explained: BoolArray) -> Predictions:
    """Replace the forecasts and intervals of the folds that a closure affects, unless a regressor explains it."""
    values = forward_fill(task.values)
    positions = np.arange(len(values))
    run_lengths = positions - np.maximum.accumulate(np.where(values == 0, -1, positions))
    if run_lengths.max() < _MIN_RUN_LENGTH or predictions.medians is None:
        return predictions
    sudden = _forecast_sudden_closures(task, values, run_lengths)
    sudden = {fold: mixture for fold, mixture in sudden.items() if not is_explained[fold]}
    seasonal = forecast_closed_seasons(task, values, run_lengths)
    if not (mixtures := sudden | seasonal):
        return predictions
    means, medians, weights = predictions.values.copy(), predictions.medians.copy(), np.zeros(len(task.folds))
    bounds = {level: np.zeros((2, *means.shape)) for level in LEVELS}
    for fold, mixture in mixtures.items():
        means[fold], medians[fold], weights[fold] = mixture.mean, mixture.compute_quantiles([0.5])[0], 1
        for level, offsets in bounds.items():
            offsets[:, fold] = mixture.compute_quantiles(get_bound_probabilities([level])) - medians[fold]
    may_resume = any(mixture.mean.any() for fold, mixture in sudden.items() if fold not in seasonal)
    remarks = predictions.remarks + (SUDDEN_RUN_REMARK,) * may_resume + (_SEASONAL_REMARK,) * bool(seasonal)
    # Whether the series resumes is one event, and not one per step.
    persistence = np.isin(np.arange(len(means)), list(sudden.keys() - seasonal.keys())).astype(np.float64)
    intervals = NativeIntervals(bounds, weights, persistence)
    return replace(predictions, values=means, medians=medians, native_intervals=intervals, remarks=remarks)


def _forecast_sudden_closures(task: MaskedTask, values: FloatArray, run_lengths: IntArray) -> dict[int, ZeroMixture]:
    """A closure that has lasted L steps ends within h more with probability h / (h + L), less as L grows long."""
    origins, season, steps = task.folds.origins, task.season, np.arange(1, task.folds.steps + 1)
    lengths, mixtures = run_lengths[origins], {}
    longest_earlier_run = np.maximum.accumulate(run_lengths)[np.maximum(origins - lengths, 0)]
    is_closed = lengths >= np.maximum(_RUN_LENGTH_RATIO * longest_earlier_run + 1, _MIN_RUN_LENGTH)
    # A run that has a precedent, such as a stock-out, counts if neither a cycle nor chance explains it.
    zero_rates = compute_rolling_mean((values == 0).astype(np.float64), _ZERO_RATE_STEPS)[origins - lengths]
    is_closed |= (lengths >= _get_min_unexplained_length(task)) & (zero_rates**lengths < _SIGNIFICANCE)
    max_lengths = np.maximum(2 * get_max_inactive_steps(task.series.calendar), _RUN_LENGTH_RATIO * longest_earlier_run)
    for fold in np.flatnonzero(is_closed & (origins + 1 - lengths >= _MIN_OPEN_STEPS)).tolist():
        length, past = lengths[fold], values[: origins[fold] + 1 - lengths[fold]]
        period = season if len(past) > season else 1
        cycles = past[-min(max(_REFERENCE_STEPS // period, 1), len(past) // period) * period :].reshape(-1, period)
        recent = past[-_REFERENCE_STEPS - period :]
        temporary_probability = max(1 - length / max_lengths[fold], 0)
        mixtures[fold] = ZeroMixture(
            temporary_probability * steps / (steps + length),
            cycles.mean(axis=0)[(length + steps - 1) % period],
            np.full(len(steps), np.sqrt(np.mean((recent[period:] - recent[:-period]) ** 2))),
        )
    return mixtures


def _get_min_unexplained_length(task: MaskedTask) -> int:
    """Return two weeks of daily or finer data, or else two seasons."""
    cycles = get_seasonal_cycles(task.series.calendar, task.season)
    return 2 * max((cycle.steps for cycle in cycles if not cycle.by_date), default=max(task.season, _MIN_RUN_LENGTH))
