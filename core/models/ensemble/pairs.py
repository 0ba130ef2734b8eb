"""The (origin, target) pairs that features are built for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.seasonal_cycles import SeasonalCycle
from ...utils.types import FloatArray, IntArray


class Pairs(NamedTuple):
    """Three arrays that broadcast together: a flat sample for training, or a grid of series, origins and steps."""

    rows: IntArray  # of the block
    origins: IntArray
    targets: IntArray

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.rows.shape, self.targets.shape)

    @property
    def steps_ahead(self) -> IntArray:
        return self.targets - self.origins

    def take(self, values: NDArray[Any], positions: IntArray) -> FloatArray:
        """Index `values`, whose last two axes are series and position. A negative position gives NaN."""
        if self.rows.ndim > 1:
            taken = values.take(positions, axis=-1, mode="clip")
        else:
            taken = values[..., self.rows, positions.clip(0, values.shape[-1] - 1)]
        return np.asarray(np.where(positions < 0, np.nan, taken) if positions.min() < 0 else taken)

    def take_origins(self, values: NDArray[Any]) -> FloatArray:
        return self.take(values, self.origins)

    def find_latest_positions(self, cycle: SeasonalCycle, lag_positions: IntArray) -> IntArray:
        """Return, for each target, the latest position in the same phase of the cycle at or before its origin."""
        _, origins, targets = self
        if not cycle.by_date:
            return np.asarray(targets + (origins - targets) // cycle.steps * cycle.steps)
        while (is_after_origin := targets > origins).any():
            targets = np.where(is_after_origin, lag_positions[targets], targets)
        return targets
