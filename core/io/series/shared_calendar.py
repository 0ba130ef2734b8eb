"""Put a series on the calendar of its table, where its own rows do not determine its calendar or its range."""

from collections.abc import Iterator

import numpy as np

from ...utils.types import BoolArray, IntArray
from ..frequency.inference import Frequency
from ..grouped_arrays import Segments
from .absent_steps import SIGNIFICANCE


def iter_shared_frequencies(
    shared: Frequency, times: IntArray, ticks: IntArray, segments: Segments, mask: BoolArray, fills_zeros: bool
) -> Iterator[tuple[int, Frequency]]:
    """Yield the index and frequency of each series in `mask`, given the `ticks` of its row groups.

    `shared` is the frequency of `times`. With `fills_zeros`, a series runs to its last step, and from its first step
    unless it plainly began later.
    """
    if not mask.any():
        return
    time_ids = times.searchsorted(ticks).clip(max=len(times) - 1)
    # A series with a time that the table dropped as an outlier keeps its own calendar.
    mask = mask & segments.all(times[time_ids] == ticks)
    positions, step_count = shared.positions[time_ids], len(shared.ticks)
    kept_positions, kept_segments = positions[positions >= 0], segments.filter(positions >= 0)
    starts, ends = kept_segments.min(kept_positions), kept_segments.max(kept_positions) + 1
    if fills_zeros:
        ends[:] = step_count
        zero_rates = 1 - kept_segments.lengths / (ends - starts)
        starts[zero_rates**starts >= SIGNIFICANCE] = 0
    positions = np.where(positions >= 0, positions - segments.repeat(starts), -1)
    for index in np.flatnonzero(mask).tolist():
        step_ticks = shared.ticks[starts[index] : ends[index]]
        yield index, Frequency(shared.calendar, positions[segments.slices[index]], step_ticks)
