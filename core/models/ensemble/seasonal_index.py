"""Seasonal indices as discounted ratios to a centered moving average, shrunk by their record as predictors."""

import numpy as np

from ...data.seasonal_cycles import SeasonalCycle
from ...data.window_statistics import (
    compute_discounted_sum,
    compute_rolling_mean,
    forward_fill,
    lag_values,
    replace_nan,
    take_or_nan,
)
from ...utils.types import BoolArray, FloatArray, IntArray
from .pairs import Pairs
from .shocks import find_outliers

_PRIOR_RELIABILITY, _PRIOR_COUNT = 0.95, 2
_RELIABILITY_CYCLES = 10
_BREAK_THRESHOLD = 6


class SeasonalIndex:
    """An index is a deviation: relative to the level where `is_multiplicative`, and otherwise absolute."""

    def __init__(
        self,
        values: FloatArray,
        cycle: SeasonalCycle,
        lag_positions: IntArray,
        is_multiplicative: BoolArray,
        discount: float,
        reliability_gain: float,
    ) -> None:
        self._values, self._cycle, self._lag_positions, self._discount = values, cycle, lag_positions, discount
        self.is_multiplicative, is_observed = is_multiplicative, ~np.isnan(values)
        positions = np.arange(values.shape[1])
        self.first_cycle_ends = is_observed.argmax(axis=1) + cycle.steps - 1
        first_ends = self.first_cycle_ends[:, None]
        self._trailing_mean = compute_rolling_mean(forward_fill(values, np.nan), cycle.steps)
        # An even cycle has no middle step, so two windows are averaged.
        window_ends = [np.maximum(positions + length // 2, first_ends) for length in (cycle.steps, cycle.steps - 1)]
        early, late = (np.take_along_axis(self._trailing_mean, ends.clip(max=positions[-1]), 1) for ends in window_ends)
        # A moving average across an abrupt change is no reference for the season.
        scaled_mean = np.where(is_multiplicative[:, None], np.log(self._trailing_mean), self._trailing_mean)
        changes = scaled_mean - lag_values(scaled_mean, cycle.steps)
        is_from_zero = np.isinf(changes)
        self._is_steady = ~(is_from_zero | find_outliers(np.where(is_from_zero, np.nan, changes), _BREAK_THRESHOLD))
        is_steady = np.take_along_axis(self._is_steady, window_ends[0].clip(max=positions[-1]), axis=1)
        terms = np.where(is_observed & is_steady, [values, (early + late) / 2, np.ones_like(values)], 0)
        self._sums = _sum_over_cycles(terms, lag_positions[: len(positions)], discount)
        indices = _compute_index(self._sums, is_multiplicative[:, None])
        is_first_cycle = positions <= first_ends
        predicted = np.where(is_first_cycle, 0, replace_nan(take_or_nan(indices, lag_positions[: len(positions)])))
        reliability = self._estimate_reliability(predicted, is_first_cycle)
        # The Spearman-Brown formula: the record is that of earlier indices, which rested on fewer cycles.
        reliability = reliability_gain * reliability / (1 + (reliability_gain - 1) * reliability)
        self._shrinkage = np.where(positions < first_ends, 0, reliability)
        # Those of the first cycle read up to its end, so they serve only origins from there on.
        self._first_means = np.take_along_axis(self._trailing_mean, first_ends.clip(max=positions[-1]), axis=1)[:, 0]
        first_terms = np.array(np.broadcast_arrays(values, self._first_means[:, None], 1))
        first_indices = _PRIOR_RELIABILITY * _compute_index(first_terms, is_multiplicative[:, None])
        self.fitted = np.where(is_first_cycle, first_indices, lag_values(self._shrinkage) * predicted)

    def predict(self, pairs: Pairs) -> FloatArray:
        latest = pairs.find_latest_positions(self._cycle, self._lag_positions)
        previous = np.where(latest < 0, -1, self._lag_positions.take(latest, mode="clip"))
        values = pairs.take(self._values, latest)
        # Where the centered window is not complete, the latest complete one stands in.
        window_ends = np.minimum(latest + self._cycle.steps // 2, pairs.origins)
        means, is_steady = (pairs.take(array, window_ends) for array in (self._trailing_mean, self._is_steady))
        means = np.where(window_ends < self.first_cycle_ends[pairs.rows], self._first_means[pairs.rows], means)
        terms = np.where(np.isnan(values) | (is_steady == 0), 0, [values, means, np.ones_like(values)])
        sums = self._discount * replace_nan(pairs.take(self._sums, previous)) + terms
        return pairs.take_origins(self._shrinkage) * _compute_index(sums, self.is_multiplicative[pairs.rows])

    def _estimate_reliability(self, predicted: FloatArray, is_first_cycle: BoolArray) -> FloatArray:
        """Return the running slope of the observed deviations on the `predicted` ones, from 0 to 1."""
        scales = np.where(self.is_multiplicative[:, None], self._trailing_mean, 1)
        observed = np.where(is_first_cycle, np.nan, (self._values - self._trailing_mean) / scales)
        observed[np.isinf(observed) | ~self._is_steady] = np.nan
        observed -= compute_rolling_mean(observed, self._cycle.steps)
        terms = np.where(np.isnan(observed), 0, [scales * predicted * observed, scales * predicted**2, scales != 0])
        products, squares, counts = compute_discounted_sum(terms, 1 / (_RELIABILITY_CYCLES * self._cycle.steps))
        slopes = np.where(squares > 0, products / squares, 0)
        return np.asarray(((counts * slopes + _PRIOR_COUNT * _PRIOR_RELIABILITY) / (counts + _PRIOR_COUNT)).clip(0, 1))


def _compute_index(sums: FloatArray, is_multiplicative: BoolArray) -> FloatArray:
    """`sums` holds those of the values, of their moving averages and of the weights."""
    divisors = np.where(is_multiplicative, sums[1], sums[2])
    return np.asarray(np.where(divisors > 0, (sums[0] - sums[1]) / divisors, 0))


def _sum_over_cycles(terms: FloatArray, lag_positions: IntArray, discount: float) -> FloatArray:
    """Add to each term the discounted sum at its position in the previous cycle, in place."""
    has_lag = lag_positions >= 0
    shortest_lag = int((np.arange(len(has_lag)) - lag_positions)[has_lag].min(initial=len(has_lag)))
    factors, sources = discount * has_lag, np.maximum(lag_positions, 0)
    for start in range(shortest_lag, len(has_lag), shortest_lag):
        chunk = slice(start, start + shortest_lag)
        terms[..., chunk] += factors[chunk] * terms[..., sources[chunk]]
    return terms
