"""Calibration of prediction intervals on the out-of-sample residuals available at each forecast origin."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..forecasts.intervals import PredictionIntervals
from ..forecasts.table import ForecastTable
from ..models.base import NativeIntervals
from ..postprocessing.constraints import constrain_aligned_series
from ..splitters.calibration_windows import MAX_CALIBRATION_WINDOWS
from ..utils.cancellation import check_cancelled
from ..utils.levels import LEVELS
from ..utils.types import FloatArray
from .copula import ResidualMatrix
from .predictable_zeros import find_near_zero, has_predictable_zeros
from .residual_quantiles import estimate_quantiles
from .residuals import ResidualScaler, StandardizedResiduals, pool_residuals

_MIN_RELIABLE_SAMPLE_SIZE = 10
_MAX_POOLED_RESIDUALS = 2_000
_MAX_SERIES_RESIDUALS = 20_000
FEW_RESIDUALS_NOTE = "The ranges are rough: they rest on few earlier misses."


class Calibration(NamedTuple):
    """The plain values from which a `QuantileDistribution` is built."""

    intervals: PredictionIntervals
    mean: FloatArray
    median: FloatArray
    deviation: FloatArray | None = None
    residuals: ResidualMatrix | None = None
    persistence: FloatArray | None = None  # see `sample_normal_scores`


def calibrate_intervals(
    tables: Sequence[ForecastTable], calibration_tables: Iterable[ForecastTable], model: str
) -> list[Calibration]:
    """Calibrate intervals for each series in `tables`. A series with few residuals also uses those of the others."""
    with np.errstate(all="ignore"):
        scalers = [_fit_scalers(*pair, model) for pair in zip(tables, calibration_tables, strict=True)]
        pooled = pool_residuals([scaler for scaler, _ in scalers]) if len(scalers) > 1 else None
        return [_calibrate_series(table, model, *pair, pooled) for table, pair in zip(tables, scalers, strict=True)]


def _fit_scalers(
    table: ForecastTable, calibration: ForecastTable, model: str
) -> tuple[ResidualScaler, ResidualScaler | None]:
    """Return the scaler of the residuals and, if zeros are predictable, another for the forecasts of zero."""
    first_origin = int(table.folds.origins.min(initial=len(table.history) - 1))
    if not has_predictable_zeros(calibration, model, first_origin):
        return ResidualScaler(calibration, model, first_origin), None
    is_zero = find_near_zero(calibration, calibration.columns[model].mean)
    fit_scaler = partial(ResidualScaler, calibration, model, first_origin)
    return fit_scaler(~is_zero), fit_scaler(is_zero)


def _calibrate_series(
    table: ForecastTable,
    model: str,
    scaler: ResidualScaler,
    zero_scaler: ResidualScaler | None,
    pooled: StandardizedResiduals | None,
) -> Calibration:
    quantiles, is_unreliable = _compute_quantiles(table, model, scaler, pooled)
    if zero_scaler and (is_zero := find_near_zero(table, table.columns[model].mean)).any():
        zero_quantiles, is_zero_unreliable = _compute_quantiles(table, model, zero_scaler, None)
        quantiles = np.where(is_zero, zero_quantiles, quantiles)
        is_unreliable = is_zero_unreliable if is_zero.all() else is_unreliable
    mean, median, _, *bounds = table.get_predictions(model) + quantiles
    lower, upper = (dict(zip(LEVELS, side, strict=True)) for side in (bounds[: len(LEVELS)], bounds[len(LEVELS) :]))
    failures = scaler.failures
    failure = failures[max(failures)] if failures and is_unreliable else ""
    intervals = PredictionIntervals(lower, upper, FEW_RESIDUALS_NOTE * is_unreliable, failure)
    return Calibration(intervals, mean, median, quantiles[2], scaler.matrix)


def _compute_quantiles(
    table: ForecastTable, model: str, scaler: ResidualScaler, pooled: StandardizedResiduals | None
) -> tuple[FloatArray, bool]:
    """Return the rows of `estimate_quantiles`, scaled but not centered, and whether they rest on too few residuals."""
    history, folds, season = table.history, table.folds, table.rows.season
    max_count = min(MAX_CALIBRATION_WINDOWS * folds.steps, _MAX_SERIES_RESIDUALS)
    quantiles = np.empty((3 + 2 * len(LEVELS), len(table.fold)))
    is_unreliable = False
    start = 0
    residual_counts = np.searchsorted(scaler.standardized.available_at, history.instants[folds.origins], side="right")
    while start < len(folds):
        check_cancelled()
        # Reuse the residual quantiles until the residual count has grown by 10%.
        max_reuse_count = residual_counts[start] + min(residual_counts[start], max_count) // 10
        end = int(np.searchsorted(residual_counts, max_reuse_count, side="right"))
        rows = slice(*np.searchsorted(table.fold, [start, end]))
        instant = history.instants[folds.origins[start]]
        residuals = scaler.standardized.select_latest(instant, max_count)
        pooled_residuals = pooled and pooled.select_latest(instant, _MAX_POOLED_RESIDUALS)
        quantiles[:, rows], sample_size = estimate_quantiles(
            residuals, pooled_residuals, table.steps_ahead[rows], table.target[rows], season
        )
        is_unreliable = is_unreliable or bool(sample_size < _MIN_RELIABLE_SAMPLE_SIZE)
        start = end
    return quantiles * scaler.get_scale(table.columns[model].mean, table.origin), is_unreliable


def finalize_calibration(
    table: ForecastTable,
    model: str,
    empirical: Calibration | None,
    native: NativeIntervals | None,
    unbounded: bool,
) -> Calibration:
    """Blend the model's `native` intervals with the `empirical` ones, and apply constraints.

    A model that has a distribution of its own keeps its mean and median.
    """
    rows, predictions = table.rows, table.get_predictions(model)
    calibration = empirical or Calibration(PredictionIntervals({}, {}), predictions, predictions)
    intervals = calibration.intervals
    lower, upper = dict(intervals.lower), dict(intervals.upper)
    for level, offsets in native.bounds.items() if native else ():
        for bounds, side_offsets in zip((lower, upper), offsets, strict=True):
            bound = predictions + rows.select_rows(side_offsets)
            if native and native.weights is not None:
                bound = bounds[level] + native.weights[rows.fold] * (bound - bounds[level])
            bounds[level] = bound
    means = table.columns[model].means
    mean, median = calibration[1:3] if means is None else (means, predictions)
    quantiles = np.array([*(lower[level] for level in LEVELS[::-1]), median, *(upper[level] for level in LEVELS)])
    if not unbounded:
        grids = np.array([rows.to_grid(values) for values in quantiles])
        grids, _ = constrain_aligned_series(grids, [rows.history] * len(grids), rows.folds.origins)
        quantiles = grids[:, rows.fold, rows.steps_ahead - 1]
        # For count data, a lower bound between 0 and 0.5 would only exclude zero.
        is_count, lows = np.logical_and.accumulate(rows.history.filled % 1 == 0)[rows.origin], quantiles[: len(LEVELS)]
        lows[is_count & (lows > 0) & (lows < 0.5)] = 0
    median = quantiles[len(LEVELS)]
    lower = dict(zip(LEVELS[::-1], np.minimum(quantiles[: len(LEVELS)], median), strict=True))
    upper = dict(zip(LEVELS, np.maximum(quantiles[-len(LEVELS) :], median), strict=True))
    deviation = calibration.deviation
    if deviation is not None and native and native.weights is not None:
        deviation = deviation * (1 - native.weights[rows.fold])  # it describes only the calibrated share
    persistence = native.persistence[rows.fold] if native and native.persistence is not None else None
    return Calibration(
        replace(intervals, lower=lower, upper=upper),
        mean,
        median,
        deviation,
        calibration.residuals,
        persistence,
    )
