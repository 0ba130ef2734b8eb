"""Rolling median profiles of a seasonal cycle: the rules that follow from them, and features for the learners."""

from typing import NamedTuple

import numpy as np

from ...data.seasonal_cycles import SeasonalCycle
from ...data.window_statistics import (
    compute_ewma,
    compute_nanmedian,
    compute_rolling_mean,
    compute_rolling_median,
    forward_fill,
    replace_nan,
    stack_seasonal_lags,
    take_or_nan,
)
from ...utils.types import FloatArray, IntArray
from .pairs import Pairs

RULES_PER_CYCLE = 5
_MAX_GROWTH = 3


class ProfileFeatures(NamedTuple):
    rules: list[FloatArray]
    levels: list[FloatArray]  # forecasts that are only features
    changes: list[FloatArray]  # differences, in the units of the values


class SeasonalProfile:
    def __init__(
        self, cycle: SeasonalCycle, lag_positions: IntArray, adjusted: FloatArray, imputed: FloatArray, window: int
    ) -> None:
        """`lag_positions` maps each position to the matching one in the previous cycle."""
        self.cycle, self.lag_positions = cycle, lag_positions
        previous = lag_positions[: imputed.shape[1]]
        # Cycles before the start would add only NaN.
        cycle_count = min(2 * cycle.history_count, imputed.shape[1] // cycle.steps + 2)
        lags = stack_seasonal_lags(imputed, lag_positions, cycle_count)
        short_median, long_median = compute_nanmedian(lags[: cycle.history_count]), compute_nanmedian(lags)
        expected = take_or_nan(short_median, previous)
        self.differences = adjusted - lags[1]
        residuals, differences = (forward_fill(values, np.nan) for values in (adjusted - expected, self.differences))
        # A year-over-year residual is treated as growth, which continues; a week-over-week one as a level shift.
        is_level_shift = cycle.steps == window and cycle.name != "year"
        deviations = forward_fill(adjusted - short_median, np.nan) if is_level_shift else residuals
        self._by_phase = np.array([imputed, short_median, long_median, differences])
        self._expected_level = compute_rolling_mean(short_median if cycle.steps == window else expected, window)
        offsets = [
            compute_rolling_median(deviations, max(window, 5)),
            forward_fill(compute_rolling_median(adjusted - take_or_nan(long_median, previous), 8 * window)),
            compute_rolling_mean(differences, window if cycle.by_date else cycle.steps),
            compute_rolling_mean(residuals, window),
            compute_ewma(residuals, 3),
            residuals,
            compute_ewma(differences, 3),
            differences,
        ]
        self._by_origin = replace_nan(np.array(offsets))

    def build_features(
        self, pairs: Pairs, level: FloatArray, scale: FloatArray, is_non_negative: FloatArray
    ) -> ProfileFeatures:
        latest = pairs.find_latest_positions(self.cycle, self.lag_positions)
        naive, short_median, long_median, difference = pairs.take(self._by_phase, latest)
        short_offset, long_offset, drift, residual_mean, *changes = pairs.take_origins(self._by_origin)
        growth = (level + 0.1 * scale) / (pairs.take_origins(self._expected_level) + 0.1 * scale)
        is_multiplicative = (is_non_negative > 0) & ~np.isnan(growth)
        rules = [
            naive,
            naive + drift * -(-pairs.steps_ahead // self.cycle.steps),
            short_median + short_offset,
            np.where(is_multiplicative, short_median * growth.clip(0, _MAX_GROWTH), short_median + residual_mean),
            long_median + long_offset,
        ]
        return ProfileFeatures(rules, [short_median, long_median], [residual_mean, *changes, difference])
