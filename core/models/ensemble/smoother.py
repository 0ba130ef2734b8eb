"""Exponential smoothing at several fixed rates. It needs no optimizer, so every origin is out of sample."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...data.window_statistics import (
    compute_discounted_sum,
    compute_ewma,
    compute_rolling_mean,
    forward_fill,
    lag_values,
    replace_nan,
)
from ...utils.types import FloatArray
from .config import AutoConfig
from .pairs import Pairs
from .seasonal_index import SeasonalIndex

_MIN_WEIGHT = 0.3  # a level that rests on less, as on a closed day, is completed from the slowest one
_MAX_CLEANED_RATE = 0.25  # faster rates smooth the raw values
_MAX_TREND_LAG = 5  # how many steps of the damped slope bring a level up to date


class _States(NamedTuple):
    """Arrays of the seasonally adjusted values, whose last axes are series and position."""

    fitted: FloatArray  # the level, its mean age in steps, and the rate, each averaged over the rates by likelihood
    levels: FloatArray  # by rate
    slopes: FloatArray  # by memory


class SmootherForecasts(NamedTuple):
    """The members come first, and the rest are only features."""

    theta: FloatArray
    drift: FloatArray
    damped_trend: FloatArray
    short_memory: FloatArray
    long_memory: FloatArray
    flat: FloatArray
    slowest: FloatArray
    latest: FloatArray


SMOOTHER_MEMBER_COUNT = 5


class Smoother:
    def __init__(
        self, raw_and_cleaned: FloatArray, seasonal: SeasonalIndex | None, window: int, config: AutoConfig
    ) -> None:
        """`raw_and_cleaned` stacks the values with and without shocks. `window` is the shortest cycle's length."""
        self._seasonal, self._config, self._damping = seasonal, config, config.damping ** min(12 / window, 1)
        self._rates = np.array([config.smoothing_rates[0] * 8 / window] * (window > 12) + list(config.smoothing_rates))
        self._slope_memories = np.array(config.slope_cycles) * max(window, 3)
        smooth = partial(_smooth, rates=self._rates, slope_memories=self._slope_memories, config=config)
        if not seasonal:
            self._states = smooth(raw_and_cleaned, np.ones(1))
            return
        is_multiplicative = seasonal.is_multiplicative[:, None]
        adjusted = raw_and_cleaned - np.where(is_multiplicative, 0, seasonal.fitted)
        self._states = smooth(adjusted, 1 + np.where(is_multiplicative, seasonal.fitted, 0))
        # Before its first cycle is complete, a series has no seasonal indices.
        early_values = raw_and_cleaned[..., : seasonal.first_cycle_ends.max()]
        is_early = np.arange(early_values.shape[-1]) < seasonal.first_cycle_ends[:, None]
        for states, early_states in zip(self._states, smooth(early_values, np.ones(1)), strict=True):
            np.copyto(states[..., : is_early.shape[1]], early_states, where=is_early)

    @property
    def adjusted_values(self) -> FloatArray:
        """The seasonally adjusted values, by series and position."""
        return np.asarray(self._states.levels[-1])

    def get_rates(self, pairs: Pairs) -> FloatArray:
        return pairs.take_origins(self._states.fitted[-1])

    def predict_theta(self, pairs: Pairs) -> FloatArray:
        level, age, _ = pairs.take_origins(self._states.fitted)
        return self._add_season(
            level + pairs.take_origins(self._states.slopes[-1]) / 2 * (age + pairs.steps_ahead), pairs
        )

    def predict(self, pairs: Pairs) -> FloatArray:
        """Return the fields of `SmootherForecasts`. The further ahead a step is, the longer the memories it uses."""
        (level, age, _), levels, slopes = map(pairs.take_origins, self._states)
        steps, config = pairs.steps_ahead, self._config
        memories = [base + ratio * steps for base, ratio in (config.short_memory, config.long_memory)]
        short_level, long_level = (_interpolate(levels[::-1], 1 / self._rates[::-1], memory) for memory in memories)
        slope = _interpolate(slopes, self._slope_memories, self._slope_memories[0] + config.slope_ratio * steps)
        damped_steps = self._damping * (1 - self._damping**steps) / (1 - self._damping)
        forecasts = SmootherForecasts(
            theta=level + slopes[-1] / 2 * (age + steps),
            drift=level + slopes[-1] * (age + steps),
            damped_trend=level + slope * (age.clip(max=_MAX_TREND_LAG) + damped_steps),
            short_memory=short_level,
            long_memory=long_level,
            flat=level,
            slowest=levels[0],
            latest=levels[-1],
        )
        return self._add_season(np.array(np.broadcast_arrays(*forecasts)), pairs)

    def _add_season(self, levels: FloatArray, pairs: Pairs) -> FloatArray:
        if not self._seasonal:
            return levels
        indices, is_multiplicative = self._seasonal.predict(pairs), self._seasonal.is_multiplicative[pairs.rows]
        return np.asarray(levels * (1 + indices * is_multiplicative) + indices * ~is_multiplicative)


def _interpolate(states: FloatArray, memories: FloatArray, target_memories: FloatArray) -> FloatArray:
    """Interpolate between the `states` that have each of the ascending `memories`, on a logarithmic scale."""
    positions = np.interp(np.log(target_memories), np.log(memories), np.arange(len(memories)))
    return np.asarray(sum(state * np.maximum(1 - np.abs(positions - index), 0) for index, state in enumerate(states)))


def _smooth(
    raw_and_cleaned: FloatArray, factors: FloatArray, rates: FloatArray, slope_memories: FloatArray, config: AutoConfig
) -> _States:
    """Smooth values that are a level times `factors`. Only the fastest rates see shocks, which may be lasting.

    A level is a ratio of discounted sums, which is its Poisson estimate, so that a factor near zero amplifies no noise.
    """
    values, (raw, cleaned) = raw_and_cleaned[0], replace_nan(raw_and_cleaned)
    is_observed = ~np.isnan(values)
    weights, times = np.where(is_observed, factors, 0), np.arange(raw.shape[1]) - is_observed.argmax(axis=1)[:, None]
    moments = np.array([cleaned, weights, weights * times, weights * times**2, cleaned * times])
    slopes = np.array([_estimate_slope(moments, steps) for steps in slope_memories])

    levels, ages = np.empty((2, len(rates), *values.shape))
    fallback = compute_rolling_mean(values, values.shape[1])
    for index, rate in enumerate(rates):
        moments[0] = raw if rate > _MAX_CLEANED_RATE else cleaned
        value_sums, weight_sums, time_sums = compute_discounted_sum(moments[:3], rate)
        shortfall = np.maximum(_MIN_WEIGHT - weight_sums, 0)
        level = np.where(is_observed, (value_sums + shortfall * fallback) / (weight_sums + shortfall), np.nan)
        levels[index] = forward_fill(level, np.nan)
        ages[index] = times - forward_fill(np.where(weight_sums > 1e-9, time_sums / weight_sums, np.nan))
        fallback = levels[0]

    errors = replace_nan(values - weights * lag_values(levels + slopes[-1] / 2 * (ages + 1))) ** 2
    variances = compute_ewma(np.where(is_observed, errors.mean(axis=0), np.nan), config.likelihood_steps / 3)
    errors *= np.where(variances > 0, 1 / variances, 0)
    sample_sizes = compute_discounted_sum(is_observed, 1 / config.likelihood_steps)
    log_losses = np.log(compute_discounted_sum(errors, 1 / config.likelihood_steps) + 1e-9)
    shares = np.exp(config.likelihood_power * sample_sizes / 2 * (log_losses.min(axis=0) - log_losses))
    shares /= shares.sum(axis=0)
    fitted = [(shares * values).sum(axis=0) for values in (levels, ages, rates[:, None, None])]
    return _States(np.array(fitted), levels, slopes)


def _estimate_slope(moments: FloatArray, memory_steps: float) -> FloatArray:
    """Return the slope of a discounted regression on time. One is added to the variance of time, as a ridge."""
    values, weights, times, squared_times, products = compute_discounted_sum(moments, 1 / memory_steps)
    return replace_nan((products * weights - values * times) / (squared_times * weights - times**2 + weights**2))
