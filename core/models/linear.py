"""Linear and ridge regression on the features."""

from dataclasses import dataclass

import numpy as np

from ..data.series import Series
from ..features.design_matrix import MAX_MATRIX_CELLS, DesignMatrix, LazyRows
from ..features.spec import Features
from ..splitters.folds import Folds
from ..utils.types import FloatArray
from .base import Coefficients, FitProgress, ModelSpec, Predictions, parse_positive_int
from .rolling_least_squares import fit_windows

_MAX_EXPANDING_WINDOW_CELLS = 4_000_000
_MAX_COEFFICIENT_ROWS = 5_000


@dataclass(frozen=True)
class Linear:
    features: Features
    penalty: float = 0

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        design = DesignMatrix(series, self.features.build(series, folds.forecast_end))
        targets = design.get_target_positions(int(folds.fit_origins[-1]))
        starts = np.searchsorted(targets, folds.fit_starts)
        ends = np.searchsorted(targets, folds.fit_origins, side="right")
        # Ridge has a unique solution even with fewer rows than parameters.
        min_rows = 2 if self.penalty else 1 + sum(feature.parameter_count for feature in design.features)
        has_enough_rows = ends - starts >= min_rows
        is_valid_fold = has_enough_rows[folds.fit_index]
        failures = {
            fold: describe_too_few_rows(design, int((ends - starts)[folds.fit_index[fold]]), min_rows)
            for fold in np.flatnonzero(~is_valid_fold).tolist()
        }
        values = np.full((len(folds), folds.steps), np.nan)
        if not has_enough_rows.any():
            return Predictions(values, failures)

        first_row = starts[has_enough_rows][0]
        # Rolling windows read each row many times, which justifies materializing a larger matrix.
        max_cells = _MAX_EXPANDING_WINDOW_CELLS if first_row == starts[-1] else MAX_MATRIX_CELLS
        should_materialize = len(targets[first_row:]) * design.column_count <= max_cells
        rows = design.build_rows(targets[first_row:]) if should_materialize else LazyRows(design, targets[first_row:])
        fits = fit_windows(
            rows, starts[has_enough_rows] - first_row, ends[has_enough_rows] - first_row, self.penalty, progress
        )
        fit_index = (np.cumsum(has_enough_rows) - 1)[folds.fit_index[is_valid_fold]]

        def predict(features: FloatArray, block: slice) -> FloatArray:
            fit = fit_index[block]
            return np.asarray(
                fits.intercepts[fit]
                + np.vecdot(features.T - fits.feature_means[fits.anchor_indices[fit]], fits.coefficients[fit])
            )

        values[is_valid_fold] = design.forecast(folds.origins[is_valid_fold], folds.steps, predict)
        reported_fits = slice(None, None, 1 + (len(fits.intercepts) - 1) // _MAX_COEFFICIENT_ROWS)
        standardized = fits.coefficients[reported_fits] * fits.feature_stds[fits.anchor_indices[reported_fits]]
        coefficients = Coefficients(standardized, folds.fit_origins[has_enough_rows][reported_fits], design.columns)
        return Predictions(values, failures, coefficients=coefficients)


def describe_too_few_rows(design: DesignMatrix, row_count: int, min_rows: int) -> str:
    warm_up_text = (
        f" (after the first {design.series.calendar.format_steps(design.warm_up)}, which only feed its features)"
    )
    return (
        f"It needs at least {min_rows:,} values to learn from{warm_up_text if design.warm_up else ''} "
        f"and has {row_count:,}. Use fewer or shorter features, a later cutoff or a longer window."
    )


LINEAR = ModelSpec(
    "Linear regression",
    "A weighted sum of the features.",
    lambda text, context: Linear(context.features),
    uses_features=True,
)
RIDGE = ModelSpec(
    "Ridge regression",
    "Linear regression with its weights held back, which is steadier with many features.",
    lambda text, context: Linear(context.features, parse_positive_int(text, 1_000_000) if text else 1),
    example="10",
    argument_label="Penalty",
    uses_features=True,
)
