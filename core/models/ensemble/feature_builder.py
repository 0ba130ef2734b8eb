"""Rolling statistics of a block, from which the local members' forecasts and the learners' features are built."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.seasonal_cycles import SeasonalCycle, find_previous_cycle_positions
from ...data.window_statistics import (
    compute_ewma,
    compute_nanmedian,
    compute_rolling_mean,
    compute_rolling_median,
    forward_fill,
    lag_values,
    replace_nan,
    stack_seasonal_lags,
)
from ...utils.types import BoolArray, FloatArray, IntArray
from .annual_changes import AnnualChanges
from .asinh_transformer import AsinhTransformer
from .config import AutoConfig
from .effects import RegressorEffects
from .pairs import Pairs
from .seasonal_index import SeasonalIndex
from .seasonal_profile import RULES_PER_CYCLE, SeasonalProfile
from .shocks import find_level_shifts, suppress_shocks
from .smoother import SMOOTHER_MEMBER_COUNT, Smoother, SmootherForecasts

_MAX_SCALED_FEATURE = 7  # limits the leverage of outliers
_MIN_SHIFT_AGE = 4


class FeatureMatrix(NamedTuple):
    """The last axes of every array are those of the pairs."""

    local_forecasts: FloatArray  # by rule and smoother; NaN where one has too little history
    center: FloatArray  # the median learners predict `(transformed actual - center) / scale`
    scale: FloatArray
    mean_center: FloatArray  # the mean learners predict `(actual - mean_center) / mean_scale`
    mean_scale: FloatArray
    scaled_features: FloatArray  # in units of `scale`
    tree_features: FloatArray  # unscaled, and used only by the trees; the first is the number of steps ahead


class Regressors(NamedTuple):
    """What is known of every position, up to the last target."""

    times: pd.Index
    calendar_features: FloatArray  # by feature and position
    known: FloatArray  # by column, series and position
    effects: RegressorEffects


def _list_smoothed_cycles(cycles: Sequence[SeasonalCycle]) -> list[int]:
    """Return the indices of the cycles that get a smoother, longest first. A year of days has too many phases."""
    fixed = [index for index, cycle in enumerate(cycles) if not cycle.by_date]
    return fixed[::-1] or list(range(len(cycles)))


def count_smoother_members(cycles: Sequence[SeasonalCycle]) -> int:
    indices = _list_smoothed_cycles(cycles)
    return SMOOTHER_MEMBER_COUNT + len(indices) + (bool(cycles) and cycles[0].by_date)


class FeatureBuilder:
    """Every statistic is causal: what is read for an origin depends on no later value of the series."""

    def __init__(
        self,
        values: FloatArray,
        cycles: Sequence[SeasonalCycle],
        regressors: Regressors,
        transformer: AsinhTransformer,
        is_multiplicative: BoolArray,
        config: AutoConfig,
    ) -> None:
        """`values` ends at the last origin."""
        self._regressors, self._transformer = regressors, transformer
        lag_positions = [find_previous_cycle_positions(cycle, regressors.times) for cycle in cycles]
        fixed_periods = [cycle.steps for cycle in cycles if not cycle.by_date]
        self.level_window = window = fixed_periods[0] if fixed_periods else 5
        untransformed = regressors.effects.remove(values)
        adjusted = transformer.transform(untransformed)
        imputed = _impute_missing(adjusted, lag_positions[len(fixed_periods) - 1] if fixed_periods else None)
        level = compute_rolling_mean(imputed, window)
        self._levels = np.array(
            [
                level,
                imputed,
                compute_rolling_median(imputed, max(window, 5)),
                compute_rolling_mean(imputed, 4 * window),
                compute_rolling_median(imputed, 4 * window),
                compute_ewma(imputed, 26 * window),
            ]
        )
        self._profiles = [
            SeasonalProfile(cycle, positions, adjusted, imputed, window)
            for cycle, positions in zip(cycles, lag_positions, strict=True)
        ]
        self._annual_changes = [
            AnnualChanges(profile, imputed, regressors.times, max(fixed_periods, default=1))
            for profile in self._profiles
            if profile.cycle.by_date
        ]
        self._smoothers = _build_smoothers(untransformed, self._profiles, is_multiplicative, window, config)
        self._is_multiplicative = is_multiplicative
        # A week of daily data may be a holiday.
        min_age = max([_MIN_SHIFT_AGE, *(cycle.steps + 1 for cycle in cycles if cycle.name == "week")])
        self.is_shifted = find_level_shifts(self._smoothers[0].adjusted_values, min_age, config.shift_threshold)

        deviation = _estimate_scale(adjusted - lag_values(level), window)
        changes = self._profiles[0].differences if cycles else adjusted - lag_values(imputed)
        noise = _estimate_scale(changes, window)
        noise_ratio = np.where((noise > 0) & (deviation > 0), noise / deviation, 1)
        self.scale = deviation * noise_ratio**config.residual_scale_power
        zero_fraction = compute_ewma(np.where(np.isnan(values), np.nan, values == 0), max(4 * window, 24))
        self._descriptors = np.array([np.fmin.accumulate(values, axis=1) >= 0, self.scale, noise_ratio, zero_fraction])

    def build_matrix(self, pairs: Pairs) -> FeatureMatrix:
        transformer = self._transformer.select_rows(pairs.rows)
        level, naive, median, *levels = pairs.take_origins(self._levels)
        is_non_negative, scale, *descriptors = pairs.take_origins(self._descriptors)
        rules, changes = [naive, median], list[FloatArray]()
        for profile in self._profiles:
            features = profile.build_features(pairs, level, scale, is_non_negative)
            rules, levels, changes = rules + features.rules, levels + features.levels, changes + features.changes
        for annual_changes in self._annual_changes:
            changes += annual_changes.build_features(pairs)
        smoothed, smoothed_levels = self._predict_smoothers(pairs, is_non_negative)

        def stack_rows(rows: Sequence[FloatArray | IntArray]) -> FloatArray:
            stacked = np.empty((len(rows), *pairs.shape))
            for index, row in enumerate(rows):
                stacked[index] = row
            return stacked

        # In order: the rules, the smoothers, then the forecasts that are only features.
        smoother_rows = slice(len(rules), len(rules) + len(smoothed))
        rows = [*rules, *transformer.transform(smoothed), *levels, *transformer.transform(smoothed_levels), level]
        transformed = stack_rows(rows)
        forecasts = self._regressors.effects.restore(transformer.inverse_transform(transformed), pairs)
        unrestored_level, transformed = level, transformer.transform(forecasts)
        level = transformed[-1]
        center = compute_nanmedian(transformed[self._list_center_rows(smoother_rows)])
        mean_center = replace_nan(forecasts[smoother_rows].mean(axis=0), transformer.inverse_transform(center))
        scaled = np.concatenate([transformed - center, stack_rows([level - unrestored_level, *changes])])
        scaled /= np.where(scale > 0, scale, np.inf)
        tree_features = [
            pairs.steps_ahead,
            *descriptors,
            scale / (np.abs(unrestored_level) + scale),
            self._smoothers[0].get_rates(pairs),
            center / scale,
            (transformer.transform(mean_center) - center) / scale,
            *self._build_regressor_features(pairs),
        ]
        return FeatureMatrix(
            forecasts[: smoother_rows.stop],
            center,
            np.broadcast_to(scale, pairs.shape),
            mean_center,
            np.broadcast_to(scale * transformer.compute_inverse_slope(center), pairs.shape),
            scaled.clip(-_MAX_SCALED_FEATURE, _MAX_SCALED_FEATURE, out=scaled),
            stack_rows(tree_features),
        )

    def _predict_smoothers(self, pairs: Pairs, is_non_negative: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the members' forecasts, and those that are only features."""
        main, *others = self._smoothers
        forecasts = np.concatenate([*(smoother.predict_theta(pairs)[None] for smoother in others), main.predict(pairs)])
        # A series that has turned negative since the fit has no multiplicative seasonality.
        is_invalid = self._is_multiplicative[pairs.rows] & (is_non_negative == 0) & bool(self._profiles)
        forecasts = np.maximum(forecasts, np.where(is_invalid, np.nan, np.where(is_non_negative, 0, -np.inf)))
        member_count = len(forecasts) - len(SmootherForecasts._fields) + SMOOTHER_MEMBER_COUNT
        return forecasts[:member_count], forecasts[member_count:]

    def _list_center_rows(self, smoother_rows: slice) -> list[int]:
        """Leave out the annual rules of daily data, which begin so late that a fit may not have seen them."""
        has_late_rules = len(self._profiles) > 1 and self._profiles[-1].cycle.by_date
        rule_count = smoother_rows.start - RULES_PER_CYCLE * has_late_rules
        return [*range(rule_count), *range(smoother_rows.start, smoother_rows.stop)]

    def _build_regressor_features(self, pairs: Pairs) -> list[FloatArray]:
        _, calendar_features, known, effects = self._regressors
        values = pairs.take(known, pairs.targets)
        features = [pairs.take(effects.sizes, pairs.targets), *calendar_features[:, pairs.targets], *values]
        earlier = [pairs.find_latest_positions(p.cycle, p.lag_positions) for p in self._profiles if not p.cycle.by_date]
        for positions in (pairs.origins, *earlier):
            features.extend(values - pairs.take(known, positions))
        return features


def _build_smoothers(
    values: FloatArray,
    profiles: Sequence[SeasonalProfile],
    is_multiplicative: BoolArray,
    window: int,
    config: AutoConfig,
) -> list[Smoother]:
    """Return the main smoother, one for any shorter cycle, an additive one, and for weekly data one with no season."""

    def build_smoother(profile: SeasonalProfile, is_multiplicative: BoolArray, discount: float) -> Smoother:
        cycle, lag_positions, gain = profile.cycle, profile.lag_positions, config.seasonal_reliability_gain
        seasonal = SeasonalIndex(raw_and_cleaned[1], cycle, lag_positions, is_multiplicative, discount, gain)
        return Smoother(raw_and_cleaned, seasonal, window, config)

    smoothed = [profiles[index] for index in _list_smoothed_cycles([profile.cycle for profile in profiles])]
    lag_positions = smoothed[0].lag_positions if smoothed else np.arange(values.shape[1]) - 1
    raw_and_cleaned = np.array([values, suppress_shocks(values, lag_positions, window, config.shock_threshold)])
    discounts = [config.annual_discount if p.cycle.name == "year" else config.seasonal_discount for p in smoothed]
    smoothers = [
        build_smoother(p, is_multiplicative, discount) for p, discount in zip(smoothed, discounts, strict=True)
    ]
    if smoothed:
        smoothers.append(build_smoother(smoothed[0], is_multiplicative & False, config.additive_seasonal_discount))
    if not smoothed or smoothed[0].cycle.by_date:
        smoothers.append(Smoother(raw_and_cleaned, None, window, config))
    return smoothers


def _estimate_scale(residuals: FloatArray, window: int) -> FloatArray:
    magnitudes = np.abs(residuals)
    # The floor keeps the scale positive through a period of low variance.
    floor = 0.2 * compute_ewma(magnitudes, 50 * window)
    return forward_fill(np.maximum(compute_ewma(magnitudes, max(4 * window, 24)), floor))


def _impute_missing(values: FloatArray, lag_positions: IntArray | None) -> FloatArray:
    """Fill each NaN after a series' start with the median of earlier cycles, shifted to the latest level."""
    imputed = forward_fill(values, np.nan)
    rows = np.flatnonzero((np.isnan(values) & ~np.isnan(imputed)).any(axis=1))
    if lag_positions is not None and len(rows):
        values = values[rows]
        profile = compute_nanmedian(stack_seasonal_lags(values, lag_positions, 5)[1:])
        estimates = profile + forward_fill(compute_ewma(values - profile, 5))
        estimates = np.clip(estimates, np.fmin.accumulate(values, axis=1), np.fmax.accumulate(values, axis=1))
        imputed[rows] = forward_fill(replace_nan(values, estimates), np.nan)
    return imputed
