"""Data for the chart with the draggable cutoff."""

from typing import Any

import numpy as np

from ...data.series import Series
from ...splitters.cutoff import count_training_values
from .client_serialization import get_open_intervals, get_time_precision, pack_line, pack_times
from .downsampling import downsample_minmax, sample_evenly

_MAX_CUTOFF_POSITIONS = 4_000


def build_cutoff_chart_data(series: Series, cutoff: int) -> dict[str, Any]:
    """Build the series line and the selectable cutoff positions, each with its count of training values."""
    observed_count, training_count = len(series.observed), count_training_values(series, cutoff)
    counts = np.union1d(sample_evenly(observed_count - 1, _MAX_CUTOFF_POSITIONS) + 1, [training_count])
    cutoff_positions = np.where(counts == training_count, cutoff, series.observed[counts - 1])
    return {
        "name": series.name,
        "precision": get_time_precision(series),
        "open": get_open_intervals(series),
        "line": pack_line(series, downsample_minmax(series.values, 2_400)),
        "stops": pack_times(series, cutoff_positions),
        "counts": counts.tolist(),
        "total": observed_count,
        "at": int(np.searchsorted(counts, training_count)),
    }
