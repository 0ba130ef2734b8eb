"""`ForecastDistribution`: the mean, quantiles and sample paths of one model's forecasts for one series or total."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..utils.cancellation import check_cancelled
from ..utils.types import FloatArray, IntArray

PATH_COUNT = 512
MAX_SAMPLED_ROWS = 2_000


class ForecastDistribution(ABC):
    """Paths are seeded, and drawn a few rows at a time, which bounds memory.

    Path `i` of every row and every series belongs to the same simulated future, so paths can be summed.
    """

    mean: FloatArray  # by row of the table
    fold: IntArray  # by row, in ascending order

    @abstractmethod
    def sample_paths(self, rows: slice) -> FloatArray:
        """Return `PATH_COUNT` columns for `rows`, which must belong to one fold."""

    def compute_quantiles(self, probabilities: Sequence[float]) -> FloatArray:
        """Return an array with a row per probability, and a column per row of the table."""
        quantiles = np.empty((len(probabilities), len(self.fold)))
        positions = np.clip(np.array(probabilities) * PATH_COUNT - 0.5, 0, PATH_COUNT - 1)
        below = np.minimum(positions.astype(np.int64), PATH_COUNT - 2)
        for fold_rows in pairwise([*np.flatnonzero(np.diff(self.fold, prepend=-1)).tolist(), len(self.fold)]):
            for rows in iter_row_chunks(*fold_rows):
                # Several times faster than `np.quantile`.
                ordered = np.sort(self.sample_paths(rows), axis=1)
                lower, upper = ordered[:, below], ordered[:, below + 1]
                quantiles[:, rows] = (lower + (positions - below) * (upper - lower)).T
        return quantiles


def iter_row_chunks(start: int, stop: int) -> Iterator[slice]:
    for first in range(start, stop, MAX_SAMPLED_ROWS):
        check_cancelled()
        yield slice(first, min(first + MAX_SAMPLED_ROWS, stop))
