"""The time axis that the series of a panel share, and the instants at which the global learners are fitted."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from ...data.series import Series
from ...utils.cancellation import check_cancelled
from ...utils.types import IntArray

_FIRST_CUTOFF, _MAX_REFIT_INTERVAL = 8, 20_000
_SERIES_PER_UNION = 500


class PanelTimeline(NamedTuple):
    """Data becomes available at `ceil(instant)`, and a forecast reads what is available at `floor(instant)`."""

    instants: IntArray
    fit_cutoffs: IntArray  # the last instant that each fit may train on

    def floor(self, instants: IntArray) -> IntArray:
        return np.searchsorted(self.instants, instants, side="right") - 1

    def ceil(self, instants: IntArray) -> IntArray:
        return np.searchsorted(self.instants, instants)

    def get_fit_indices(self, instants: IntArray) -> IntArray:
        """Return the latest fit whose cutoff is at or before each of `instants`."""
        return np.searchsorted(self.fit_cutoffs, instants, side="right") - 1


def build_timeline(panel: Sequence[Series], window: int | None, refit_growth: float) -> PanelTimeline:
    """Build it from the timestamps alone, so that runs with different folds can share fits."""
    instants = np.empty(0, np.int64)
    for batch in batched(panel, _SERIES_PER_UNION, strict=False):
        check_cancelled()
        instants = np.unique(np.concatenate([instants, *(series.instants for series in batch)]))
    if len(instants) > max(map(len, panel)):
        instants = _thin_instants(instants, panel)
    cutoffs, cutoff = [0], _FIRST_CUTOFF
    while cutoff < len(instants):
        cutoffs.append(cutoff)
        cutoff += math.ceil(min(refit_growth * min(cutoff, window or math.inf), _MAX_REFIT_INTERVAL))
    return PanelTimeline(instants, instants[cutoffs])


def _thin_instants(instants: IntArray, panel: Sequence[Series]) -> IntArray:
    """Keep an instant only if some series has completed a whole step since the last instant that was kept.

    Otherwise the timeline of series with unaligned timestamps would grow with their number.
    """
    latest_predecessors = np.full(len(instants), -1)
    for series in panel:
        check_cancelled()
        indices = np.searchsorted(instants, series.instants)
        np.maximum.at(latest_predecessors, indices[1:], indices[:-1])
    kept = [0]
    for index, predecessor in enumerate(latest_predecessors.tolist()):
        if predecessor >= kept[-1]:
            kept.append(index)
    return instants[kept]
