"""The design matrix for training, and recursive multi-step forecasting."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..data.series import Series
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray
from .base import Feature, LagBuffer

MAX_MATRIX_CELLS = 60_000_000
_BLOCK_CELLS = 500_000

# (feature values with a column per origin, slice of those origins) -> a forecast per origin
type PredictFunction = Callable[[FloatArray, slice], FloatArray]


class DesignMatrix:
    def __init__(self, series: Series, features: Sequence[Feature]) -> None:
        self.series, self.features = series, features
        self.lookback = max((feature.lookback for feature in features), default=0)
        self.warm_up = max((feature.warm_up for feature in features), default=0)
        offsets = np.cumsum([0, *(feature.column_count for feature in features)]).tolist()
        self.column_slices = [slice(*offsets[index : index + 2]) for index in range(len(features))]
        self.column_count: int = offsets[-1]

    @property
    def columns(self) -> list[str]:
        return [
            f"{feature.title}: {label}" if label else feature.title
            for feature in self.features
            for label in feature.labels or ("",)
        ]

    def get_target_positions(self, last_position: int) -> IntArray:
        """Return the observed positions from `warm_up` to `last_position`, which are the valid training targets."""
        observed = self.series.observed
        return observed[
            np.searchsorted(observed, self.warm_up) : np.searchsorted(observed, last_position, side="right")
        ]

    def build_rows(self, targets: IntArray) -> FloatArray:
        """Build a row per target: its features, then its value."""
        if len(targets) * self.column_count > MAX_MATRIX_CELLS:
            raise Refusal(
                f"{len(targets):,} rows of {self.column_count:,} feature columns are more than {MAX_MATRIX_CELLS:,} "
                "cells. "
                "Use fewer features or a shorter date range."
            )
        rows = np.empty((len(targets), self.column_count + 1))
        for block in self._iterate_blocks(len(targets), 0):
            buffer = LagBuffer(self.series.filled, targets[block] - 1, self.lookback)
            rows[block, :-1] = self._compute_features(buffer).T
        rows[:, -1] = self.series.values[targets]
        return rows

    def build_display_table(self, targets: IntArray) -> pd.DataFrame:
        """Build a DataFrame for display, with each one-hot feature decoded into one column of labels."""
        rows, columns = self.build_rows(targets), self.columns
        table: dict[str, object] = {}
        for feature, column_slice in zip(self.features, self.column_slices, strict=True):
            if feature.categorical:
                indicators = np.column_stack([rows[:, column_slice], np.ones(len(rows))])
                table[feature.title] = np.array([*feature.labels, ""])[indicators.argmax(axis=1)]
            else:
                table |= dict(zip(columns[column_slice], rows[:, column_slice].T, strict=True))
        return pd.DataFrame(table, index=targets)

    def get_features_by_column(self) -> dict[str, Feature]:
        """Map each column name of the display DataFrame to its feature."""
        return {
            name: feature
            for feature, column_slice in zip(self.features, self.column_slices, strict=True)
            for name in ([feature.title] if feature.categorical else self.columns[column_slice])
        }

    def forecast(self, origins: IntArray, steps: int, predict: PredictFunction) -> FloatArray:
        """Forecast recursively from all origins at once, using each forecast as the next step's latest value."""
        forecasts = np.empty((len(origins), steps))
        for block in self._iterate_blocks(len(origins), steps):
            buffer = LagBuffer(self.series.filled, origins[block], self.lookback, steps)
            for step in range(steps):
                forecasts[block, step] = predict(self._compute_features(buffer), block)
                buffer.advance(forecasts[block, step])
        return forecasts

    def _compute_features(self, buffer: LagBuffer) -> FloatArray:
        values = np.empty((self.column_count, len(buffer.targets)))
        check_cancelled()
        for feature, column_slice in zip(self.features, self.column_slices, strict=True):
            values[column_slice] = feature.compute(buffer)
        return values

    def _iterate_blocks(self, row_count: int, steps: int) -> Iterator[slice]:
        block_size = max(_BLOCK_CELLS // (self.lookback + self.column_count + steps + 1), 64)
        return (slice(start, start + block_size) for start in range(0, row_count, block_size))


class LazyRows:
    """Rows of a design matrix that are computed on access, for matrices too large to keep in memory."""

    def __init__(self, design: DesignMatrix, targets: IntArray) -> None:
        self._design, self._targets, self.shape = design, targets, (len(targets), design.column_count + 1)

    def __getitem__(self, rows: slice | IntArray) -> FloatArray:
        return self._design.build_rows(self._targets[rows])
