"""The x coordinates of series positions."""

import numpy as np

from ...data.series import Series
from ...utils.types import FloatArray, IntArray


def get_x_values(series: Series, positions: IntArray) -> FloatArray:
    """Return epoch milliseconds, which serialize to a third of the size of date strings, or step numbers if undated."""
    times = series.get_times(positions).to_numpy()
    return (times.astype("datetime64[ms]") if series.has_dates else times).astype(np.float64)


def get_step_edges(series: Series, positions: IntArray) -> FloatArray:
    """Return the midpoint between each position and the previous one, so that a single step has a width."""
    x = get_x_values(series, positions)
    previous_x = get_x_values(series, np.maximum(positions - 1, 0))
    first_step = np.diff(get_x_values(series, np.arange(2)))
    return np.asarray(np.where(positions > 0, x + previous_x, 2 * x - first_step) / 2)
