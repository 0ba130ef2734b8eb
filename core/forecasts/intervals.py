"""`PredictionIntervals`: the quantiles of a forecast that are displayed, exported and stored."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from ..utils.levels import get_bound_probabilities
from ..utils.types import BoolArray, FloatArray, make_read_only
from .distribution import ForecastDistribution

type Bounds = Mapping[float, FloatArray]


class _LazyBounds(Mapping[float, FloatArray]):
    """Rows `start` onward of the array that `compute` returns, which is not called until a value is read."""

    def __init__(self, keys: Sequence[float], start: int, compute: Callable[[], FloatArray]) -> None:
        self._rows, self._compute = {key: start + index for index, key in enumerate(keys)}, compute

    def __getitem__(self, key: float) -> FloatArray:
        row = self._rows[key]
        return np.asarray(make_read_only(self._compute())[row])

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[float]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """By level, the bounds of each row's prediction interval; NaN where it has none."""

    lower: Bounds
    upper: Bounds
    remark: str = ""  # why some or all are absent
    failure: str = ""  # why the model could not make its calibration forecasts
    distribution: ForecastDistribution | None = None  # None in a snapshot, which stores only the bounds
    quantiles: Bounds = field(default_factory=dict)  # by probability, any that were requested besides the bounds

    def with_distribution(
        self, distribution: ForecastDistribution, levels: Sequence[float], probabilities: Sequence[float] = ()
    ) -> PredictionIntervals:
        """Return these intervals with the bounds of `distribution`, which are computed when first read."""
        compute = cache(partial(distribution.compute_quantiles, [*get_bound_probabilities(levels), *probabilities]))
        return replace(
            self,
            lower=_LazyBounds(levels, 0, compute),
            upper=_LazyBounds(levels, len(levels), compute),
            quantiles=_LazyBounds(probabilities, 2 * len(levels), compute),
            distribution=distribution,
        )

    @property
    def has_bounds(self) -> BoolArray:
        return ~np.isnan(self.upper[min(self.upper)]) if self.upper else np.zeros(0, dtype=np.bool_)

    @property
    def bounds(self) -> dict[str, FloatArray]:
        """The bounds from lowest to highest, named as in the Nixtla libraries, then the other quantiles."""
        return (
            {f"lo-{level:g}": self.lower[level] for level in sorted(self.lower, reverse=True)}
            | {f"hi-{level:g}": self.upper[level] for level in sorted(self.upper)}
            | {f"q-{100 * probability:g}": self.quantiles[probability] for probability in sorted(self.quantiles)}
        )

    def contains(self, actual: FloatArray, level: float) -> BoolArray:
        return (self.lower[level] <= actual) & (actual <= self.upper[level])

    def coverage(self, actual: FloatArray, level: float) -> float:
        return float(self.contains(actual, level).sum() / self.has_bounds.sum()) if self.has_bounds.any() else np.nan
