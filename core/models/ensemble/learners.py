"""The global members: a ridge regression and boosted trees, for the median and for the mean. They are direct models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.window_statistics import replace_nan
from ...utils.cancellation import check_cancelled
from ...utils.types import FloatArray, IntArray
from ..hist_gradient_boosting import limit_openmp_threads, make_regressor
from .asinh_transformer import AsinhTransformer
from .config import AutoConfig
from .feature_builder import FeatureMatrix

LEARNER_COUNT = 4
MIN_TRAINING_ROWS = 150
_MAX_MEDIAN_TARGET, _MAX_MEAN_TARGET = 12, 20


class TrainingSet(NamedTuple):
    """The rows that were sampled from one series, along the last axis."""

    scaled_features: FloatArray
    tree_features: FloatArray
    targets: FloatArray  # of the median's learners, then of the mean's
    sample_weights: FloatArray  # likewise


def build_training_sets(
    matrix: FeatureMatrix, actuals: FloatArray, transformer: AsinhTransformer, boundaries: IntArray
) -> list[TrainingSet]:
    """Return a set per series. `boundaries` gives the row at which each starts, and then the row count."""
    targets = np.array(
        [
            ((transformer.transform(actuals) - matrix.center) / matrix.scale).clip(
                -_MAX_MEDIAN_TARGET, _MAX_MEDIAN_TARGET
            ),
            ((actuals - matrix.mean_center) / matrix.mean_scale).clip(-_MAX_MEAN_TARGET, _MAX_MEAN_TARGET),
        ]
    )
    training_sets = []
    for rows in starmap(slice, pairwise(boundaries)):
        # Within a series, a scaled error costs more where the scale is larger.
        scale, mean_scale = (values[rows] / values[rows].mean() for values in (matrix.scale, matrix.mean_scale))
        features = matrix.scaled_features[:, rows], matrix.tree_features[:, rows]
        training_sets.append(TrainingSet(*features, targets[:, rows], np.array([np.sqrt(scale), mean_scale**2])))
    return training_sets


@dataclass(frozen=True)
class GlobalLearners:
    coefficients: FloatArray  # by target, function of the step, and feature
    trees: tuple[Any, ...]  # by target
    tree_columns: IntArray  # the features that varied in training
    linear_init_share: float

    nbytes = 400_000

    def predict(self, matrix: FeatureMatrix, transformer: AsinhTransformer) -> FloatArray:
        """Return the forecasts of the median's regression and trees, then of the mean's."""
        terms = np.tensordot(self.coefficients, replace_nan(matrix.scaled_features), 1)
        linear = (terms * _get_step_factors(matrix.tree_features[0])).sum(axis=1)
        boosted = np.full_like(linear, np.nan)
        if self.trees:
            inputs = _build_tree_inputs(matrix.scaled_features, matrix.tree_features, linear[0])[self.tree_columns]
            with limit_openmp_threads():
                residuals = [trees.predict(inputs.reshape(len(inputs), -1).T) for trees in self.trees]
            boosted = self.linear_init_share * linear + np.reshape(residuals, linear.shape)
        medians, means = np.stack([linear, boosted], axis=1)
        medians = transformer.inverse_transform(matrix.center + matrix.scale * medians)
        return np.concatenate([medians, matrix.mean_center + matrix.mean_scale * means])


def _get_step_factors(steps_ahead: FloatArray) -> FloatArray:
    """Each feature is multiplied by each of these, so that its coefficient can vary over the horizon."""
    return np.array([np.ones_like(steps_ahead), 1 / np.sqrt(steps_ahead), 1 / steps_ahead])


def _build_tree_inputs(
    scaled_features: FloatArray, tree_features: FloatArray, linear: FloatArray
) -> NDArray[np.float32]:
    # Single precision, so that rounding in the last digit does not move a value across a split.
    return np.concatenate([scaled_features, tree_features, linear[None]], dtype=np.float32)


def fit_learners(
    training_sets: Sequence[TrainingSet], rows_per_value: float, config: AutoConfig
) -> GlobalLearners | None:
    """Return None if there are too few rows. Regularization grows with `rows_per_value`, as rows share targets."""
    if sum(training_set.targets.shape[1] for training_set in training_sets) < MIN_TRAINING_ROWS:
        return None
    features, tree_features, targets, weights = (np.hstack(arrays) for arrays in zip(*training_sets, strict=True))
    x = (_get_step_factors(tree_features[0])[:, None] * replace_nan(features)).reshape(-1, targets.shape[1])
    duplication = max(rows_per_value, 1)
    penalty = config.ridge_penalty * duplication * len(training_sets) ** config.series_penalty_power
    penalty = penalty * np.abs(targets[0]).mean() ** 2 + 1e-6
    coefficients = np.array(
        [
            _fit_lad_ridge(x, targets[0], weights[0], penalty),
            _fit_ridge(x, targets[1], weights[1], config.mean_penalty_factor * penalty),
        ]
    )
    linear = coefficients @ x
    inputs = _build_tree_inputs(features, tree_features, linear[0])
    columns = np.flatnonzero(np.fmax.reduce(inputs, axis=1) > np.fmin.reduce(inputs, axis=1))
    residuals, trees = targets - config.linear_init_share * linear, []
    has_trees = len(columns) and config.tree_count and len(training_sets) >= config.min_tree_series
    for index, loss in enumerate(("absolute_error", "squared_error") if has_trees else ()):
        check_cancelled()
        regressor = make_regressor(
            loss=loss,
            max_features=0.5,
            max_iter=config.tree_count,
            learning_rate=config.learning_rate / (1 + index),
            max_leaf_nodes=config.leaf_count,
            min_samples_leaf=int(config.min_leaf_values * duplication),
            max_bins=63,
        )
        with limit_openmp_threads():
            trees.append(regressor.fit(inputs[columns].T, residuals[index]))
    return GlobalLearners(coefficients.reshape(2, -1, len(features)), tuple(trees), columns, config.linear_init_share)


def _fit_ridge(x: FloatArray, y: FloatArray, sample_weights: FloatArray, penalty: float) -> FloatArray:
    """`x` has a row per feature."""
    check_cancelled()
    roots = np.sqrt(sample_weights / sample_weights.mean())
    weighted = x * roots
    return np.asarray(np.linalg.solve(weighted @ weighted.T + penalty * np.eye(len(x)), weighted @ (roots * y)))


def _fit_lad_ridge(x: FloatArray, y: FloatArray, sample_weights: FloatArray, penalty: float) -> FloatArray:
    """Fit a least-absolute-deviations ridge regression by iteratively reweighted least squares."""
    errors = np.abs(y)
    for _ in range(4):
        coefficients = _fit_ridge(x, y, sample_weights / np.maximum(errors, 0.3 * errors.mean() + 1e-9), penalty)
        errors = np.abs(y - coefficients @ x)
    return coefficients
