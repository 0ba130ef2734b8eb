"""Find a series that was read alone in the panel of its file, so that both get the same forecast."""

from collections.abc import Callable

from ..data.panel import Panel
from ..data.series import Series
from ..utils.errors import Refusal
from .options import Reading
from .panels import remove_series_filter


def locate_in_panel(series: Series, reading: Reading, load_panel: Callable[[Reading], Panel]) -> tuple[Panel, int]:
    """Return the panel that `reading` picks `series` from, and its index there; or else a panel of `series` alone."""
    if keys := reading.by or tuple(column for column, _ in reading.where):
        try:
            panel = load_panel(remove_series_filter(reading.model_copy(update={"by": keys})))
        except Refusal:
            pass  # the other series are ambiguous or unreadable, which must not stop this one
        else:
            index = panel.find_series(series)
            if index is not None and bool(panel[index].external_forecasts) == bool(series.external_forecasts):
                return panel, index
    return Panel.from_series([series]), 0
