"""Features whose values are known in advance and looked up by position."""

import numpy as np

from ..utils.types import FloatArray, IntArray
from .base import Feature, LagBuffer


class PrecomputedFeature(Feature):
    def __init__(self, title: str, values: FloatArray, labels: tuple[str, ...] = ()) -> None:
        self.title, self.labels, self._values = title, labels, values
        self.parameter_count = self.column_count - self.categorical

    def compute(self, buffer: LagBuffer) -> FloatArray:
        return self.get_values(buffer.targets)

    def get_values(self, positions: IntArray) -> FloatArray:
        return self._values[..., positions]


class OneHotFeature(PrecomputedFeature):
    """One indicator column per label. `values` holds the label indices."""

    categorical = True

    def get_values(self, positions: IntArray) -> FloatArray:
        return np.asarray(np.arange(self.column_count)[:, None] == self._values[positions], dtype=np.float64)
