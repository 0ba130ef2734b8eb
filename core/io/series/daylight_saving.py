"""Handle the repeated and the skipped hour of daylight saving time."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from ...data.calendar_inference import ZONES
from ...data.calendars import DAY, HOUR, MINUTE, get_weekday, to_ticks, to_times
from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ...utils.types import IntArray
from ..cells.time_of_day import NAT
from ..frequency.inference import Frequency, infer_frequencies
from ..grouped_arrays import Segments


def infer_offsets(ticks: IntArray, segments: Segments) -> Iterator[tuple[int, IntArray]]:
    """Yield the index and UTC offsets of each series in which DST explains every duplicate, or else every gap.

    `ticks` are local times in file order.
    """
    ordered = segments.sort(ticks)
    gaps, gap_segments = segments.diff(ordered)
    steps, has_duplicates = gap_segments.mode(gaps), gap_segments.any(gaps == 0)
    is_anomaly = np.where(gap_segments.repeat(has_duplicates), gaps == 0, gaps != gap_segments.repeat(steps))
    anomalies, anomaly_segments = ordered[~segments.is_first][is_anomaly], gap_segments.filter(is_anomaly)
    is_early_sunday = (get_weekday(anomalies) == 6) & (anomalies % DAY <= 5 * HOUR)
    mask = (gap_segments.lengths >= 3) & (steps > 0) & (steps <= HOUR)
    mask &= (anomaly_segments.lengths > 0) & anomaly_segments.all(is_early_sunday)
    match_zone = cache(_match_zone)  # the series of a file often share their times
    for index in np.flatnonzero(mask).tolist():
        check_cancelled()
        offsets = match_zone(ticks[segments.slices[index]].tobytes(), int(steps[index]), bool(has_duplicates[index]))
        if offsets is not None:
            yield index, offsets


def _match_zone(tick_bytes: bytes, step: int, has_duplicates: bool) -> IntArray | None:
    ticks = np.frombuffer(tick_bytes, np.int64)
    ascending = slice(None, None, 1 if ticks[0] <= ticks[-1] else -1)
    is_dst = ~to_times(ticks[ascending].copy()).duplicated()[ascending]
    for zone in ZONES:
        for lag in (0, step):  # a timestamp may label the end of its interval
            instants = to_ticks(to_times(ticks - lag).tz_localize(zone, is_dst, "NaT").tz_convert(None))
            gaps = np.diff(np.sort(instants))
            if (instants != NAT).all() and (gaps > 0 if has_duplicates else gaps == step).all():
                return (ticks - lag - instants) // MINUTE
    return None


def infer_frequencies_with_offsets(
    series_ticks: Sequence[IntArray], series_offsets: Sequence[IntArray], spacing: str | None
) -> list[Frequency | Refusal]:
    """Infer daily frequencies and opening hours in local time, and continuous intraday frequencies in UTC."""
    ticks, segments = Segments.concatenate(series_ticks)
    offsets = Segments.concatenate(series_offsets)[0]
    gaps, gap_segments = segments.diff(ticks)
    indices = np.flatnonzero(gap_segments.all(gaps > 0)).tolist()
    results = dict(zip(indices, infer_frequencies([series_ticks[index] for index in indices], spacing), strict=True))
    has_fixed_offset = segments.is_constant(offsets)

    def needs_utc(index: int) -> bool:
        local = results.get(index)
        if isinstance(local, Frequency):
            return not has_fixed_offset[index] and (local.calendar.is_subdaily or local.calendar.unit == "step")
        return local is None

    indices = [*filter(needs_utc, range(len(segments)))]
    instants = [series_ticks[index] - series_offsets[index] * MINUTE for index in indices]
    utc_results = infer_frequencies(instants, spacing if spacing == "irregular" else "full")
    for index, utc in zip(indices, utc_results, strict=True):
        if isinstance(utc, Refusal):
            results[index] = utc
        elif not (isinstance(local := results.get(index), Frequency) and _prefers_local(local, utc)):
            results[index] = utc._replace(ticks=utc.ticks + get_step_offsets(utc, series_offsets[index]) * MINUTE)
    return [results[index] for index in range(len(segments))]


def _prefers_local(local: Frequency, utc: Frequency) -> bool:
    return utc.calendar.unit == "step" or (local.calendar.is_subdaily and len(local.ticks) < len(utc.ticks))


def get_step_offsets(frequency: Frequency, offsets: IntArray) -> IntArray:
    """Forward-fill the `offsets` of the input times to every step."""
    if frequency.is_full:
        return offsets
    kept = frequency.positions >= 0
    indices = frequency.positions[kept].searchsorted(np.arange(len(frequency.ticks)), side="right") - 1
    return offsets[kept][indices.clip(min=0)]
