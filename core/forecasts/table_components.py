"""The parts of a `ForecastTable`: one series' row index, and each model's column of forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..data.interpolation import interpolate_seasonally
from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.types import FloatArray, IntArray, cached_readonly
from .intervals import PredictionIntervals


@dataclass(frozen=True, eq=False)
class ForecastIndex:
    """A row per fold and holdout step that is observed or still to come, in that order."""

    history: Series  # the actual values alone, without the file's other columns
    folds: Folds
    season: int

    def with_history(self, history: Series) -> ForecastIndex:
        """Return the index of another series of the same length and gaps, which shares this one's row arrays."""
        index = ForecastIndex(history, self.folds, self.season)
        vars(index).update(_cells=self._cells, origin=self.origin, target=self.target)
        return index

    @cached_readonly
    def _cells(self) -> tuple[IntArray, IntArray]:
        targets = self.folds.holdout_starts[:, None] + np.arange(self.folds.horizon)
        unobserved = np.isnan(self.history.values.take(targets, mode="clip")) & (targets < len(self.history))
        fold, step = np.divmod(np.flatnonzero((targets < self.folds.end) & ~unobserved), self.folds.horizon or 1)
        step += self.folds.gap + 1
        return fold, step

    @property
    def fold(self) -> IntArray:
        return self._cells[0]

    @property
    def steps_ahead(self) -> IntArray:
        """Steps from the origin to the target."""
        return self._cells[1]

    @cached_readonly
    def origin(self) -> IntArray:
        return self.folds.origins[self.fold]

    @cached_readonly
    def target(self) -> IntArray:
        return self.folds.origins[self.fold] + self.steps_ahead

    @cached_readonly
    def actual(self) -> FloatArray:
        """NaN beyond the end of the data."""
        values = self.history.values.take(self.target, mode="clip")
        return (
            values if self.folds.end <= len(self.history) else np.where(self.target < len(self.history), values, np.nan)
        )

    @cached_readonly
    def tolerance(self) -> FloatArray:
        """The largest error that floating-point rounding alone could cause."""
        sample = np.sort(self.actual[:: len(self.actual) // 1_000 + 1])
        deviations = np.sort(np.abs(sample - sample[len(sample) // 2])) if len(sample) else np.zeros(1)
        median_deviation = float(deviations[(len(deviations) - 1) // 2])
        return np.asarray(1e-10 * median_deviation + 1e-14 * np.abs(self.actual))

    @cached_readonly
    def mase_scale(self) -> FloatArray:
        """The in-sample mean absolute error of seasonal naive, on the training data of each row's fold."""
        values, season, folds = self.history.values, self.season, self.folds
        errors = np.abs(values[season:] - values[: max(len(values) - season, 0)])
        sums, counts = (np.concatenate([[0], np.nancumsum(terms)]) for terms in (errors, ~np.isnan(errors)))
        first = np.minimum(folds.starts, len(errors))
        end = np.maximum(folds.origins + 1 - season, first)
        scales: FloatArray = (sums[end] - sums[first]) / (counts[end] - counts[first])
        return scales[self.fold]

    def get_known_values(self, model: str) -> FloatArray:
        """Return the values that count towards a period that has begun. A backtest leaves out the unobserved ones."""
        values = self.history.values
        return interpolate_seasonally(values, self.season) if self.folds.part == "future" else values

    def get_comparison_values(self) -> FloatArray:
        """Return the past values that a forecast is compared with, or NaN where there is no comparable one."""
        return self.history.values

    def select_rows(self, grid: FloatArray) -> FloatArray:
        """Return the value of each row from `grid`, which is by fold and step."""
        return grid[self.fold, self.steps_ahead - 1]

    def to_grid(self, column: FloatArray) -> FloatArray:
        """Return `column` by fold and step, with NaN where there is no row."""
        grid = np.full((len(self.folds), self.folds.steps), np.nan)
        grid[self.fold, self.steps_ahead - 1] = column
        return grid


@dataclass(frozen=True, eq=False)
class ModelColumn:
    values: FloatArray  # NaN where there is no forecast
    title: str
    inline_title: str  # the title as it reads inside a sentence
    failures: Mapping[int, str] = field(default_factory=dict)  # fold -> why
    form: str = ""  # the structure that the model selected
    remarks: tuple[str, ...] = ()
    heading: str = ""  # its column name in an external table
    intervals: PredictionIntervals | None = None
    coefficients: tuple[FloatArray, IntArray, list[str]] | None = None  # of a linear model: values, origins, features
    means: FloatArray | None = None  # if `values` are medians

    @property
    def mean(self) -> FloatArray:
        """What totals add up, because medians do not."""
        return self.values if self.means is None else self.means
