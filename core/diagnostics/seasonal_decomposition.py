"""Classical decomposition of the training set into trend, seasonality and remainder."""

from dataclasses import dataclass

import numpy as np
lazy from statsmodels.tsa.seasonal import seasonal_decompose

from ..config.resolved import ResolvedConfig
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray

_MAX_TRAINING_STEPS = 50_000
_MIN_TREND_CORRELATION = 0.7  # R² of about 0.5


@dataclass(frozen=True)
class Decomposition:
    positions: IntArray
    trend: FloatArray
    seasonal: FloatArray
    remainder: FloatArray

    def compute_strength(self, component: FloatArray) -> float:
        """Compute the strength of `component` against the remainder (Wang, Smith and Hyndman, 2006)."""
        total_variance = np.nanvar(component + self.remainder)
        return (
            float(max(0, 1 - np.nanvar(self.remainder) / total_variance))
            if total_variance > 1e-20 * np.nanvar(self.trend)
            else 0.0
        )


def get_training_positions(config: ResolvedConfig) -> IntArray:
    return np.arange(max(config.cutoff + 1 - _MAX_TRAINING_STEPS, 0), config.cutoff + 1)


def decompose_series(config: ResolvedConfig) -> Decomposition:
    positions, format_steps = get_training_positions(config), config.series.calendar.format_steps
    if config.season == 1:
        raise Refusal("This data has no season. If it repeats, set the season's length beside the chart.")
    if len(positions) < 2 * config.season:
        raise Refusal(
            f"Finding a season of {format_steps(config.season)} takes two of them, and the training part has "
            f"{format_steps(len(positions))}. Set a shorter season, or move the cutoff later."
        )
    result = seasonal_decompose(config.series.filled[positions], period=config.season)
    return Decomposition(positions, result.trend, result.seasonal, result.resid)


def describe_decomposition(decomposition: Decomposition, config: ResolvedConfig) -> str:
    def describe_strength(component: FloatArray) -> str:
        strength = decomposition.compute_strength(component)
        return "strong" if strength > 0.64 else "clear" if strength > 0.3 else "weak"

    period = config.series.calendar.format_steps(config.season)
    seasonal_strength = describe_strength(decomposition.seasonal)
    trend_strength = describe_strength(decomposition.trend)
    trend = f"the trend is {trend_strength}"
    if trend_strength != "weak":
        # The trend component also contains any seasonality longer than the period.
        has_trend = ~np.isnan(decomposition.trend)
        correlation = np.corrcoef(decomposition.positions[has_trend], decomposition.trend[has_trend])[0, 1]
        if abs(correlation) > _MIN_TREND_CORRELATION:
            trend += " and upward" if correlation > 0 else " and downward"
        else:
            trend = "the level swings up and down, with no steady trend"
    return f"In the training part, the pattern that repeats every {period} is {seasonal_strength}, and {trend}."
