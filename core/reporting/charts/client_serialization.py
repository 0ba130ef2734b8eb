"""Support for the client-side charts: script and stylesheet loading, and compact serialization of arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from ...data.calendars import to_ticks
from ...data.series import Series
from ...forecasts.intervals import PredictionIntervals
from ...utils.types import FloatArray, IntArray
from .coordinates import get_x_values
from .style import CSS_VARIABLES

_WEB_DIRECTORY = Path(__file__).with_name("web")
_PRECISION_BY_UNIT = {"week": "day", "hour": "minute"}


def load_script(*files: Path | str) -> str:
    return "\n".join((_WEB_DIRECTORY / file).read_text(encoding="utf-8") for file in ("plot.js", *files))


def load_stylesheet(*files: Path | str) -> str:
    sheets = ((_WEB_DIRECTORY / file).read_text(encoding="utf-8") for file in ("plot.css", *files))
    return "\n".join([f".hindcast{{{CSS_VARIABLES}}}", *sheets])


def get_time_precision(series: Series) -> str:
    """Return the smallest time unit that the labels of `series` show."""
    return _PRECISION_BY_UNIT.get(series.calendar.unit, series.calendar.unit)


def pack_values(values: FloatArray, unit: float = 0) -> dict[str, Any]:
    """Quantize `values` to integer multiples of `unit`, by default about 1e-4 of their median absolute deviation."""
    finite = values[np.isfinite(values)]
    base = float(np.sort(finite)[len(finite) // 2]) if len(finite) else 0.0
    if not unit:
        distances = np.abs(finite - base)[finite != base]
        unit = float(10 ** np.floor(np.log10(np.median(distances)) - 4)) if len(distances) else 1.0
    multiples = np.round((values - base) / unit).tolist()
    return {
        "base": base,
        "unit": unit,
        "multiples": [int(multiple) if abs(multiple) < np.inf else None for multiple in multiples],
    }


def pack_times(series: Series, positions: IntArray) -> dict[str, Any]:
    x = get_x_values(series, positions)
    return pack_values(x, float(np.gcd.reduce(np.diff(x).astype(np.int64))) or 1.0)


def pack_line(series: Series, positions: IntArray) -> dict[str, Any]:
    return {"x": pack_times(series, positions), "y": pack_values(series.values[positions])}


def get_displayed_levels(intervals: PredictionIntervals) -> list[float]:
    return sorted({min(intervals.lower), max(intervals.lower)}) if intervals.has_bounds.any() else []


def pack_intervals(intervals: PredictionIntervals | None, rows: IntArray) -> dict[str, Any]:
    if intervals is None or not intervals.has_bounds.any():
        return {}
    bounds_by_side = {"low": intervals.lower, "high": intervals.upper}
    return {
        f"{side}{level}": pack_values(bounds[level][rows])
        for side, bounds in bounds_by_side.items()
        for level in get_displayed_levels(intervals)
    }


def get_open_intervals(series: Series) -> list[list[int]]:
    """Return the weekly open intervals in milliseconds from Monday 00:00, or [] if the calendar never closes."""
    calendar = series.calendar
    if not (calendar.is_subdaily or calendar.unit == "day") or not (calendar.weekdays or calendar.clock_times):
        return []
    step, starts = calendar.ticks, calendar.get_week_pattern(int(to_ticks(series.times[:1])[0]))
    intervals = np.split(starts, np.flatnonzero(np.diff(starts) > step) + 1)
    return [[int(interval[0]) // 1000, int(interval[-1] + step) // 1000] for interval in intervals]
