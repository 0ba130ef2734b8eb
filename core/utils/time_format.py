"""Formatting of timestamps for display and as ISO 8601."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .types import IntArray

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
type Precision = Literal["D", "s", "us"]


class Timestamps(NamedTuple):
    """Timestamps with the precision and UTC offsets needed to format them."""

    times: NDArray[Any]
    precision: Precision
    offsets: IntArray | None  # minutes east of UTC


def format_time(time: date, unit: str = "day") -> str:
    """Format at the resolution of `unit`: "1989", "1989 Q1", "Jan 1989", "3 Jan 1989" or "3 Jan 1989 14:00"."""
    month = f"{MONTH_NAMES[time.month - 1]} {time.year}"
    labels_by_unit = {"year": str(time.year), "quarter": f"{time.year} Q{(time.month + 2) // 3}", "month": month}
    if unit in ("day", "week", *labels_by_unit) or not isinstance(time, datetime):
        return labels_by_unit.get(unit, f"{time.day} {month}")
    return f"{time.day} {month} {time:%H:%M}" + (f":{time:%S}" if unit == "second" or time.second else "")


def format_cycle_position(time: datetime, unit: str, steps: int) -> str:
    """Format the position of `time` in a seasonal cycle of `steps` steps: "14:00", "Tue" or "Jan"."""
    patterns = {"second": "%M:%S", "minute": "%H:%M", "hour": "%H:%M", "month": "%b", "quarter": "%b"}
    return f"{time:{patterns.get(unit, '%a' if steps <= 7 and unit == 'day' else '%d %b')}}"


def format_iso(times: NDArray[Any], precision: Precision, utc_offsets: IntArray | None) -> list[str]:
    """Format `times` as ISO 8601, or as integers if they are step numbers. `utc_offsets` are in minutes."""
    if times.dtype.kind != "M":
        return list(map(str, times.tolist()))
    # Format each unique time once, because a forecast table repeats most of them.
    codes, unique_times = pd.factorize(times)
    texts: list[str] = np.datetime_as_string(unique_times, unit=precision).astype(object)[codes].tolist()
    if utc_offsets is None or precision == "D":
        return texts
    offsets = utc_offsets.tolist()
    suffixes = {
        offset: f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}" for offset in {*offsets}
    }
    return [text + suffixes[offset] for text, offset in zip(texts, offsets, strict=True)]


def format_iso_concatenated(parts: Iterable[Timestamps]) -> list[str]:
    """Format all `parts`, with one `format_iso` call per run of parts that share a format."""
    texts = []
    groups = groupby(parts, lambda part: (part.precision, part.times.dtype, part.offsets is not None))
    for (precision, _, has_offsets), group in groups:
        times, _, offsets = zip(*group, strict=True)
        texts += format_iso(np.concatenate(times), precision, np.concatenate(offsets) if has_offsets else None)
    return texts
