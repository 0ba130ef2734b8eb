"""A Gaussian copula whose correlations, over time and across series, are those of the past residuals.

Each past origin has one random multiplier per path, which all series share. A series' normal scores are the sum of its
residuals times those multipliers. That reproduces the residuals' joint covariance without ever forming the matrix.
"""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..forecasts.distribution import PATH_COUNT
from ..forecasts.table_components import ForecastIndex
from ..splitters.calibration_windows import MAX_CALIBRATION_WINDOWS, get_calibration_stride
from ..utils.types import FloatArray, IntArray

_MULTIPLIER_COUNT = 1_021  # prime, so that origins on any regular grid get distinct multipliers
_PRIOR_HORIZONS = 2  # the sample size at which the prior has half the weight
_SMALL_SAMPLE_INFLATION = 1.5
# The prior's shares of variance. The rest is independent from step to step and from series to series.
_PANEL_LEVEL_SHARE, _PANEL_STEP_SHARE, _SERIES_LEVEL_SHARE = 0.05, 0.1, 0.3


class ResidualMatrix(NamedTuple):
    origins: IntArray
    values: NDArray[np.float32]  # standardized, by origin and step; zero where there is no residual


def sample_normal_scores(
    index: ForecastIndex, fold: int, steps_ahead: IntArray, residuals: ResidualMatrix | None, persistence: FloatArray
) -> FloatArray:
    """Return standard normal scores by step and path, using only the residuals known at the origin of `fold`.

    `persistence` is each step's share of variance that comes from one shock lasting through the whole horizon.
    """
    history, folds = index.history, index.folds
    origin = int(folds.origins[fold])
    # Aligns a late series with the others, whose origins are `lag` steps after its own.
    step_offset = history.first_step + folds.lag
    seed = zlib.crc32((history.key or history.name).encode()), abs(step_offset + origin)
    past_multipliers, panel_shocks, noise_pool = _get_shared_normals()
    # Drawn by step from a pool, so that a step's noise does not depend on which other steps are sampled with it.
    draws = np.random.default_rng(seed).random((steps_ahead[-1] + 2, 2))[[0, 1, *(steps_ahead + 1)]]
    noise = np.sign(draws[:, :1] - 0.5) * noise_pool[(draws[:, 1] * _MULTIPLIER_COUNT).astype(np.int64)]
    scores = (
        np.sqrt(_PANEL_LEVEL_SHARE) * panel_shocks[0]
        + np.sqrt(_PANEL_STEP_SHARE) * panel_shocks[1 + (steps_ahead - folds.lag) % (_MULTIPLIER_COUNT - 1)]
        + np.sqrt(_SERIES_LEVEL_SHARE) * noise[0]
        + np.sqrt(1 - _PANEL_LEVEL_SHARE - _PANEL_STEP_SHARE - _SERIES_LEVEL_SHARE) * noise[2:]
    )
    if residuals and (end := int(residuals.origins.searchsorted(origin))):
        windows = slice(max(end - MAX_CALIBRATION_WINDOWS, 0), end)
        stride = get_calibration_stride(folds.steps - folds.lag, index.season)
        slots, kept = np.unique((step_offset + residuals.origins[windows]) // stride, return_index=True)
        ages = origin - residuals.origins[windows][kept]
        known = np.where(np.arange(1, folds.steps + 1) <= ages[:, None], residuals.values[windows][kept], 0).T
        horizon_counts = np.count_nonzero(known, axis=1, keepdims=True) * min(stride / folds.steps, 1)
        loadings = _normalize_rows(known.astype(np.float64))
        # The variance of a sum is estimated from few horizons, so widen it as a t distribution would.
        inflation = np.sqrt(1 + _SMALL_SAMPLE_INFLATION / max(horizon_counts.mean(), 1)) - 1
        loadings = _normalize_rows(loadings + inflation * loadings.mean(axis=0) * (horizon_counts > 0))[steps_ahead - 1]
        prior_weight = 1 / (1 + (horizon_counts[steps_ahead - 1] / _PRIOR_HORIZONS) ** 2)
        empirical = loadings @ past_multipliers[slots % _MULTIPLIER_COUNT]
        scores = np.sqrt(prior_weight) * scores + np.sqrt(1 - prior_weight) * empirical
    if persistence.any():
        scores = np.sqrt(1 - persistence[:, None]) * scores + np.sqrt(persistence[:, None]) * noise[1]
    scores /= np.sqrt(np.mean(scores**2, axis=1, keepdims=True))
    # Antithetic pairs halve the work, and remove the sampling error of the center.
    return np.concatenate([scores, -scores], axis=1)


def _normalize_rows(values: FloatArray) -> FloatArray:
    norms = np.linalg.norm(values, axis=1, keepdims=True)
    return np.asarray(values / np.where(norms > 0, norms, 1))


@cache
def _get_shared_normals() -> FloatArray:
    return np.random.default_rng(0).standard_normal((3, _MULTIPLIER_COUNT, PATH_COUNT // 2))
