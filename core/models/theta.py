"""The Theta method: simple exponential smoothing plus half the linear trend, on seasonally adjusted values."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.signal import lfilter

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.types import FloatArray, IntArray
from .base import FitProgress, ModelSpec, Predictions
from .levenberg_marquardt import LevenbergMarquardt
from .refitting import refit_with_warm_start, require_min_length
from .seasonality import compute_seasonal_indices, is_seasonal

_MIN_MULTIPLICATIVE_INDEX = 0.1
_MIN_ALPHA = np.array([1e-4])
_MAX_ALPHA = np.array([1 - 1e-4])


def _compute_ses_levels(values: FloatArray, alpha: float) -> FloatArray:
    return np.asarray(values[0] + lfilter(np.array([alpha]), np.array([1, alpha - 1]), values - values[0]))


@dataclass(frozen=True)
class SeasonalAdjustment:
    indices: FloatArray
    multiplicative: bool

    def transform(self, values: FloatArray) -> FloatArray:
        indices = self.indices[np.arange(len(values)) % len(self.indices)]
        return values / indices if self.multiplicative else values - indices

    def inverse_transform(self, values: FloatArray, positions: IntArray) -> FloatArray:
        indices = self.indices[positions % len(self.indices)]
        return values * indices if self.multiplicative else values + indices


@dataclass(frozen=True)
class ThetaFit:
    form: ThetaForm
    parameters: FloatArray
    sse: float
    slope: float
    adjustment: SeasonalAdjustment

    def predict(self, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
        alpha, step_offsets = self.parameters[0], np.arange(steps)
        levels = _compute_ses_levels(self.adjustment.transform(values), alpha)[origins, None]
        # Hyndman and Billah (2003): the smoothed level lags the trend by this many steps.
        level_lag = (1 - (1 - alpha) ** (origins[:, None] + 1)) / alpha
        return self.adjustment.inverse_transform(
            levels + self.slope / 2 * (step_offsets + level_lag), origins[:, None] + 1 + step_offsets
        )


@dataclass(frozen=True)
class ThetaForm:
    season: int

    def __str__(self) -> str:
        return "Theta with a season" if self.season > 1 else "Theta without a season"

    def fit(self, values: FloatArray, start_parameters: FloatArray | None = None) -> ThetaFit:
        require_min_length(values, max(2 * self.season, 3))
        adjustment = SeasonalAdjustment(np.zeros(1), multiplicative=False)
        if self.season > 1:
            indices = compute_seasonal_indices(values, self.season, True) if values.min() > 0 else np.zeros(1)
            # Dividing by a seasonal index near zero would amplify the noise.
            is_multiplicative = bool(indices.min() > _MIN_MULTIPLICATIVE_INDEX)
            adjustment = SeasonalAdjustment(
                indices if is_multiplicative else compute_seasonal_indices(values, self.season, False),
                is_multiplicative,
            )
        adjusted = adjustment.transform(values)
        time = np.arange(len(values)) - (len(values) - 1) / 2
        alpha, sse = LevenbergMarquardt(
            lambda alphas: (adjusted[1:] - _compute_ses_levels(adjusted, alphas[0, 0])[:-1])[None],
            np.array([0.5]) if start_parameters is None else start_parameters,
            _MIN_ALPHA,
            _MAX_ALPHA,
        ).minimize()
        return ThetaFit(self, alpha, sse, float(time @ (adjusted - adjusted[0]) / (time @ time)), adjustment)


@dataclass(frozen=True)
class Theta:
    season: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        return refit_with_warm_start(series, folds, progress, self.season, self.select_and_fit)

    def select_and_fit(self, values: FloatArray) -> ThetaFit:
        # A strong trend masks seasonality in the autocorrelation test, so also test the first differences.
        has_seasonality = is_seasonal(values, self.season) or is_seasonal(np.diff(values), self.season)
        return ThetaForm(self.season if has_seasonality else 1).fit(values)


THETA = ModelSpec(
    "Theta",
    "Smooths the level, adds half the long-run slope and keeps the season.",
    lambda _, context: Theta(context.season),
    seasonal=True,
    is_proper_name=True,
)
