"""Out-of-sample residuals, standardized so that they can be pooled across steps, levels and series."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..data.outliers import find_single_shock, mask_outliers
from ..data.window_statistics import (
    compute_ewma,
    compute_rolling_mean,
    compute_rolling_median,
    forward_fill,
    lag_values,
)
from ..forecasts.table import ForecastTable
from ..utils.cancellation import check_cancelled
from ..utils.types import BoolArray, FloatArray, IntArray, get_members
from .copula import ResidualMatrix

_SHOCK_SEARCH_STEPS = 400
_MAX_COPULA_RESIDUAL = 3
_MAX_SHARED_RESIDUAL = 5  # so that one series' heavy tail does not become another's
_MIN_MEDIAN_RATIO = 0.2
# Of the level. A series with too few values to have an error is assumed to vary by this much.
_PRIOR_VARIATION, _MIN_VALUES_FOR_ERROR = 0.2, 4


@dataclass(frozen=True)
class StandardizedResiduals:
    """Residuals (actual minus forecast) divided by their expected scale, sorted by `available_at`."""

    available_at: IntArray  # the instant from which the residual may be used
    values: FloatArray
    steps_ahead: IntArray
    target: IntArray

    def select_latest(self, instant: int, max_count: int) -> StandardizedResiduals:
        end = int(np.searchsorted(self.available_at, instant, side="right"))
        rows = slice(max(end - max_count, 0), end)
        return StandardizedResiduals(
            self.available_at[rows], self.values[rows], self.steps_ahead[rows], self.target[rows]
        )


class ResidualScaler:
    """The expected scale of a series' residuals, which grows with the forecast level and with recent volatility."""

    def __init__(
        self, calibration: ForecastTable, model: str, first_origin: int, stratum: BoolArray | None = None
    ) -> None:
        """`stratum` masks the rows of `calibration` to use, if not all."""
        history = calibration.history
        season = calibration.rows.season
        steps = calibration.folds.steps
        values = mask_outliers(history, season)
        predictions, means = calibration.get_predictions(model), calibration.columns[model].mean
        recent = np.arange(max(first_origin - max(_SHOCK_SEARCH_STEPS, 4 * season), 0), first_origin + 1)
        is_shock = np.zeros(len(values), dtype=np.bool_)
        is_shock[recent] = find_single_shock(forward_fill(values)[recent], season)
        values[is_shock] = np.nan
        level = forward_fill(compute_ewma(values, 8 * max(season, 12)))
        self._level = np.where(np.fmin.accumulate(values) >= 0, level, 0)
        actual = np.append(values, np.nan).take(calibration.target, mode="clip")
        residuals = np.where(np.isnan(values[calibration.origin]), np.nan, actual - predictions)
        if stratum is not None:
            residuals[~stratum] = np.nan
        self.key = history.key
        self.failures = calibration.columns[model].failures
        check_cancelled()
        level_scales = self._get_level_scale(means, calibration.origin)
        residuals /= level_scales
        rows = np.flatnonzero(~np.isnan(residuals))
        rows = rows[np.argsort(calibration.target[rows], kind="stable")]
        residuals = residuals[rows]
        steps_ahead = calibration.steps_ahead[rows]
        target = calibration.target[rows]
        # Weight by 1 / steps ahead, because short horizons show a change in volatility first.
        sums, counts = (np.bincount(target, terms / steps_ahead, len(values)) for terms in (np.abs(residuals), 1.0))
        magnitudes, span = sums / counts, 2 * max(steps, min(season, 48), 7)
        expanding_mean = forward_fill(compute_rolling_mean(magnitudes, len(magnitudes)))
        rolling_median = compute_rolling_median(magnitudes, 8 * span)
        # Where most residuals are about zero, as for sparse sales, the large ones are not outliers.
        is_capped = rolling_median > _MIN_MEDIAN_RATIO * expanding_mean
        magnitudes = np.minimum(magnitudes, np.where(is_capped, 4 * rolling_median, np.inf))
        recent_scale = np.sqrt(compute_ewma(magnitudes, span) * compute_ewma(magnitudes, 10 * span))
        # A low-volatility period must not collapse the interval.
        recent_scale = np.fmax(recent_scale, 0.2 * expanding_mean)
        latest = forward_fill(values if stratum is None else np.where(values == 0, np.nan, values))
        level_scale = self._get_level_scale(latest, np.arange(len(values)))
        prior_scale = _compute_naive_mae(values, season) / level_scale
        observed_count = np.minimum(np.cumsum(counts > 0), span)
        uses_prior = observed_count < span
        weighted_sum = observed_count * forward_fill(recent_scale) + 2 * prior_scale * uses_prior
        self._volatility = weighted_sum / (observed_count + 2 * uses_prior)
        volatility = self._volatility[calibration.origin[rows]]
        has_scale = volatility > 0
        self.standardized = StandardizedResiduals(
            history.instants[target[has_scale]],
            residuals[has_scale] / volatility[has_scale],
            steps_ahead[has_scale],
            target[has_scale],
        )

        grid = np.zeros((len(calibration.folds), steps), dtype=np.float32)
        # The copula takes residuals from the mean, because a skew is not a correlation.
        skews = (means - predictions) / level_scales
        grid[calibration.fold[rows[has_scale]], steps_ahead[has_scale] - 1] = (
            self.standardized.values - skews[rows[has_scale]] / volatility[has_scale]
        )
        self.matrix = ResidualMatrix(calibration.folds.origins, grid.clip(-_MAX_COPULA_RESIDUAL, _MAX_COPULA_RESIDUAL))
        # Shock detection used the data up to `first_origin`, so other series may use these residuals only from then.
        available_at = np.maximum(self.standardized.available_at, history.instants[first_origin])
        shared_values = self.standardized.values.clip(-_MAX_SHARED_RESIDUAL, _MAX_SHARED_RESIDUAL)
        self.shared = replace(self.standardized, available_at=available_at, values=shared_values)

    def _get_level_scale(self, means: FloatArray, origins: IntArray) -> FloatArray:
        level = self._level[origins]
        return np.sqrt(np.where(level > 0, np.abs(means) + 0.1 * level, 1))

    def get_scale(self, means: FloatArray, origins: IntArray) -> FloatArray:
        return np.asarray(self._get_level_scale(means, origins) * self._volatility[origins])


def pool_residuals(scalers: Sequence[ResidualScaler]) -> StandardizedResiduals:
    """Merge the residuals that the series share.

    Many become available at the same instant. They are shuffled, or the latest would all be from the last few series.
    """
    columns = [
        np.concatenate(arrays) for arrays in zip(*(get_members(scaler.shared) for scaler in scalers), strict=True)
    ]
    tie_breaks = [
        np.random.default_rng(zlib.crc32(scaler.key.encode())).random(len(scaler.shared.values)) for scaler in scalers
    ]
    order = np.lexsort((np.concatenate(tie_breaks), columns[0]))
    return StandardizedResiduals(*(column[order] for column in columns))


def _compute_naive_mae(values: FloatArray, season: int) -> FloatArray:
    """Compute the lower of the expanding MAEs of the naive and seasonal naive forecasts."""
    naive_errors = [np.abs(values - lag_values(values, lag)) for lag in (1, season)]
    mae = forward_fill(np.fmin(*(compute_rolling_mean(errors, len(values)) for errors in naive_errors)))
    first = slice(_MIN_VALUES_FOR_ERROR - 1)
    mae[first] = np.fmax(mae[first], _PRIOR_VARIATION * np.abs(values[first]))
    return mae
