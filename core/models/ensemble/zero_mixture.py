"""The distribution of a series that may be closed: zero, or else a normal value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from ...data.series import Series
from ...splitters.folds import Folds
from ...utils.types import FloatArray


class MaskedTask(NamedTuple):
    series: Series
    folds: Folds
    values: FloatArray  # with NaN for outliers
    season: int


class ZeroMixture(NamedTuple):
    """The arrays are by step."""

    open_probability: FloatArray
    open_mean: FloatArray
    open_deviation: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.open_probability * self.open_mean

    def compute_quantiles(self, probabilities: Sequence[float]) -> FloatArray:
        conditional = 1 - (1 - np.array(probabilities))[:, None] / self.open_probability
        quantiles = self.open_mean + self.open_deviation * ndtri(conditional)
        return np.asarray(np.where((conditional > 0) & (self.open_mean != 0), quantiles, 0))
