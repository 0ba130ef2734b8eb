"""The distribution of one series' forecasts, interpolated between its median and the bounds of its intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..forecasts.distribution import ForecastDistribution
from ..forecasts.table_components import ForecastIndex
from ..postprocessing.constraints import apply_constraints
from ..utils.levels import get_bound_probabilities
from ..utils.types import FloatArray, IntArray, cached_readonly
from .calibration import Calibration
from .copula import sample_normal_scores
from .moment_matching import add_upper_tail, scale_to_moments

_UNLIMITED = 1e150


@dataclass(frozen=True, eq=False)
class QuantileDistribution(ForecastDistribution):
    """Its quantile function is piecewise linear in the normal score, and extrapolated beyond the outermost bounds."""

    rows: ForecastIndex
    calibration: Calibration
    is_constrained: bool = False

    @property
    def mean(self) -> FloatArray:  # type: ignore[override]
        return self.calibration.mean

    @property
    def fold(self) -> IntArray:  # type: ignore[override]
        return self.rows.fold

    def compute_quantiles(self, probabilities: Sequence[float]) -> FloatArray:
        return self._transform_scores(slice(None), _to_normal_scores(probabilities)[None]).T

    def sample_paths(self, rows: slice) -> FloatArray:
        _, mean, median, deviation, residuals, persistence = self.calibration
        persistence = np.zeros(1) if persistence is None else persistence[rows]
        fold, steps_ahead = int(self.fold[rows.start]), self.rows.steps_ahead[rows]
        scores = sample_normal_scores(self.rows, fold, steps_ahead, residuals, persistence)
        (lower, upper), (lowest, *_, highest) = self._limits[:, rows, None], self._knots[:, rows, None]
        mean, median = np.clip(mean[rows, None], lower, upper), median[rows, None]
        # The more skewed the bounds, the more of the mean is due to rare values beyond them.
        skew = 1 - np.minimum((median - lowest) / np.where(highest > median, highest - median, np.inf), 1)
        paths = add_upper_tail(self._transform_scores(rows, scores), scores, mean, skew)
        matched = paths + (mean - paths.mean(axis=1, keepdims=True))
        if (has_floor := lower[:, 0] >= 0).any():
            deviation = 0 * mean if deviation is None else deviation[rows, None]
            floor = lower[has_floor]
            scaled = scale_to_moments(paths[has_floor] - floor, mean[has_floor] - floor, deviation[has_floor])
            matched[has_floor] = floor + scaled
        return np.asarray(np.clip(matched, lower, upper))

    def _transform_scores(self, rows: slice, scores: FloatArray) -> FloatArray:
        knots, knot_scores = self._knots[:, rows, None], self._knot_scores
        edges = [-np.inf, *knot_scores[1:-1], np.inf]
        values = knots[0]
        for segment, slope in enumerate(np.diff(knots, axis=0) / np.diff(knot_scores)[:, None, None]):
            values = values + slope * (scores.clip(edges[segment], edges[segment + 1]) - knot_scores[segment])
        return np.asarray(np.clip(values, *self._limits[:, rows, None]))

    @cached_readonly
    def _knot_scores(self) -> FloatArray:
        return _to_normal_scores(sorted([0.5, *get_bound_probabilities(list(self.calibration.intervals.lower))]))

    @cached_readonly
    def _knots(self) -> FloatArray:
        bounds = list(self.calibration.intervals.bounds.values())
        middle = len(bounds) // 2
        return np.array([*bounds[:middle], self.calibration.median, *bounds[middle:]])

    @cached_readonly
    def _limits(self) -> FloatArray:
        """The lowest and highest value that the constraints allow, by row."""
        index, limits = self.rows, []
        for limit in (-_UNLIMITED, _UNLIMITED):
            grid = np.full((len(index.folds), index.folds.steps), limit)
            grid = apply_constraints(grid, index.history, index.folds.origins)[0] if self.is_constrained else grid
            limits.append(index.select_rows(grid))
        return np.array(limits)


def _to_normal_scores(probabilities: Sequence[float]) -> FloatArray:
    return np.array([NormalDist().inv_cdf(probability) for probability in probabilities])
