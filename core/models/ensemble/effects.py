"""The estimated effects of the calendar and of known columns, which are removed before the members are fitted."""

from typing import NamedTuple

import numpy as np

from ...utils.types import BoolArray, FloatArray
from .pairs import Pairs

_CLOSURE_LOG_EFFECT = -0.8  # a reduction of more than half


class RegressorEffects(NamedTuple):
    sizes: FloatArray  # by series and position: the total effect on `log(values + offset)`
    offsets: FloatArray  # by series; NaN where the effects are additive instead

    @property
    def is_closed(self) -> BoolArray:
        return (self.sizes < _CLOSURE_LOG_EFFECT) & ~np.isnan(self.offsets[:, None])

    def remove(self, values: FloatArray) -> FloatArray:
        length = values.shape[1]
        adjusted = _add_effects(values, -self.sizes[:, :length], self.offsets[:, None])
        # The value during a closure carries no information about the level.
        return np.where(self.is_closed[:, :length], np.nan, adjusted)

    def restore(self, values: FloatArray, pairs: Pairs) -> FloatArray:
        return _add_effects(values, pairs.take(self.sizes, pairs.targets), self.offsets[pairs.rows])


def _add_effects(values: FloatArray, sizes: FloatArray, offsets: FloatArray) -> FloatArray:
    if not sizes.any():
        return values
    is_additive = np.isnan(offsets)
    changes = np.where(is_additive, 0, np.expm1(sizes))
    return np.asarray(values * (1 + changes) + np.where(is_additive, sizes, offsets * changes))
