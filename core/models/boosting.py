"""Gradient-boosted trees on the features.

Trees cannot extrapolate beyond the training range. To let them follow a trend, the rolling mean is subtracted from the
target and from every feature that is in the target's units.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.series import Series
from ..features.design_matrix import DesignMatrix
from ..features.rolling import RollingStatistic
from ..features.spec import MAX_WINDOW, Features
from ..splitters.folds import Folds
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray
from .base import FitProgress, ModelSpec, Predictions
from .hist_gradient_boosting import limit_openmp_threads, make_cancellable, make_regressor
from .linear import describe_too_few_rows
from .refitting import forecast_per_refit

_MIN_TRAINING_ROWS = 8
_MAX_PARALLEL_TRANSFER_BYTES = 20_000_000


def make_estimator(row_count: int) -> Any:
    min_samples_leaf = int(np.clip(row_count // 20, 2, 20))
    return make_regressor(learning_rate=0.15, max_iter=60, max_leaf_nodes=12, min_samples_leaf=min_samples_leaf)


@dataclass(frozen=True)
class Boosting:
    features: Features
    season: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        rolling_mean = RollingStatistic(series, "mean", min(self.season, MAX_WINDOW))
        design = DesignMatrix(series, [*self.features.build(series, folds.forecast_end), rolling_mean])
        level_coefficients = np.repeat(
            [feature.level_coefficient for feature in design.features],
            [feature.column_count for feature in design.features],
        )
        level_coefficients[-1] = 0

        def subtract_level(features: FloatArray) -> FloatArray:
            return np.asarray(features - features[:, -1:] * level_coefficients)

        targets = design.get_target_positions(int(folds.fit_origins[-1]))
        rows = design.build_rows(targets)
        check_cancelled()
        x, y = subtract_level(rows[:, :-1]), rows[:, -1] - rows[:, -2]

        def fit_and_forecast(start: int, origins: IntArray) -> FloatArray:
            training_rows = slice(*np.searchsorted(targets, [start, origins[0] + 1]))
            if len(y[training_rows]) < _MIN_TRAINING_ROWS:
                raise Refusal(describe_too_few_rows(design, len(y[training_rows]), _MIN_TRAINING_ROWS))
            check_cancelled()
            estimator = make_cancellable(make_estimator(len(y[training_rows]))).fit(x[training_rows], y[training_rows])
            return design.forecast(
                origins, folds.steps, lambda features, _: features[-1] + estimator.predict(subtract_level(features.T))
            )

        with limit_openmp_threads():
            return forecast_per_refit(
                folds, progress, fit_and_forecast, sequential=x.nbytes > _MAX_PARALLEL_TRANSFER_BYTES
            )


BOOSTING = ModelSpec(
    "Gradient boosting",
    "Many small decision trees on the features. It finds patterns that a weighted sum cannot, and is the slowest.",
    lambda text, context: Boosting(context.features, context.season),
    uses_features=True,
)
