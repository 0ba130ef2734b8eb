"""A user's progress in the lesson "Beat the model"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class GameState(NamedTuple):
    round_index: int = 0
    drawings: tuple[tuple[float, ...], ...] = ()

    @property
    def is_revealed(self) -> bool:
        return self.round_index < len(self.drawings)

    def advance(self, values: Sequence[float] | None, step_count: int, round_count: int) -> GameState:
        """Go to the next round if this one is revealed. Otherwise submit `values`, if they are a valid drawing."""
        if self.is_revealed:
            return GameState(self.round_index + 1, self.drawings) if self.round_index + 1 < round_count else GameState()
        drawing = np.array(values, dtype=float)
        if drawing.shape != (step_count,) or not np.isfinite(drawing).all():
            return self
        return GameState(self.round_index, (*self.drawings, tuple(drawing.tolist())))
