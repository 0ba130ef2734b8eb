"""Parse one column of timestamps, in any supported format, into ticks."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...data.calendars import DAY, MINUTE, SECOND, get_month_start, to_ticks
from ...utils.types import FloatArray, IntArray
from ..cells.grid import Cells, factorize, has_numeric_type, has_temporal_type, sample_cells, to_labels
from ..cells.numbers import PLAIN_NUMBER, to_floats
from ..cells.predicates import compute_match_rate
from ..cells.time_of_day import (
    ISO_8601,
    NAT,
    TIMESTAMP,
    TIMESTAMP_REWRITES,
    add_ticks,
    map_unique,
    parse_time_of_day,
    parse_utc_offset,
)
from ..notes import Note
from ..options import DateOrder
from .dates import parse_dates

MIN_TICK = np.datetime64("1000", "us").astype(np.int64)
MAX_TICK = np.datetime64("3000", "us").astype(np.int64)
MONTH_DAY = r"(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
COMPACT_DATE = rf"(1[6-9]|2[01])\d\d{MONTH_DAY}(T?([01]\d|2[0-4])([0-5]\d){{0,2}}Z?)?"
PERIOD_OF_YEAR = r"(19|20)\d\d\.?0(0[1-9]|1[0-6])"
_BARE_MONTHS = frozenset(map(str, range(1, 13)))
SERIAL_EPOCH = 25_569  # spreadsheets count days from the end of 1899


@dataclass(frozen=True, eq=False)
class ParsedTimes:
    ticks: IntArray  # local times, or step numbers if not `dated`; NAT where unparseable
    has_dates: bool = True
    offsets: IntArray | None = None
    period_months: IntArray | None = None
    notes: tuple[Note, ...] = ()

    @cached_property
    def has_clock(self) -> bool:
        return self.has_dates and any((ticks[ticks != NAT] % DAY).any() for ticks in (self.ticks[:100], self.ticks))


def parse_timestamps(
    cells: Cells, order: DateOrder | None, has_times: bool = False, yearless: bool = False
) -> ParsedTimes:
    """Parse `cells`. `has_times` means that another column has the time of day; `yearless` is as in `parse_dates`."""
    if has_temporal_type(cells):
        return _convert_timestamps(cells)
    texts = sample_cells(cells)
    if texts and not has_numeric_type(cells) and (timestamps := _parse_iso(to_labels(cells), texts)):
        return timestamps
    time_format = infer_numeric_time_format(texts)
    if time_format in (None, "digits"):
        return _parse_text(to_labels(cells), order, texts, has_times, yearless)
    values = to_floats(cells)
    values = np.where(np.abs(values) < 9e18, values, np.nan)
    if time_format == "steps" or np.isnan(values).all():
        return ParsedTimes(
            _round_to_int(np.where((values % 1 == 0) & (np.abs(values) < 1e15), values, np.nan)), has_dates=False
        )
    converters = {
        "seconds since 1970": _convert_unix_times,
        "spreadsheet dates": _convert_serial_dates,
        "decimal years": _convert_decimal_years,
    }
    ticks = _mask_out_of_range(converters[str(time_format)](values))
    return ParsedTimes(ticks, notes=(Note(f"Read the times as {time_format}."),))


def infer_numeric_time_format(texts: list[str]) -> str | None:
    """Return the time format that plain numbers would have, or None. "digits" are dates such as 20240301."""
    if (
        compute_match_rate(
            texts, lambda text: re.match(PLAIN_NUMBER, text) and not re.fullmatch(r"0?\d\d\.[12]\d{3}", text)
        )
        < 0.9
    ):
        return None
    texts = [text for text in texts if re.match(PLAIN_NUMBER, text)]
    values = np.array([float(text) for text in texts]).clip(-1e30, 1e30)
    texts = [text.removesuffix(".0") for text in texts]
    compact_pattern = rf"{COMPACT_DATE}|(1[6-9]|2[01])\d\d([0-5]\d)?|[0-3]\d[0-3]\d(19|20)\d\d"
    compact_pattern += rf"|\d\d{MONTH_DAY}|{PERIOD_OF_YEAR}|1[01]\d{MONTH_DAY}"
    # 2019.9, 2019.10, 2019.11 are months, not decimal years.
    fractions = {text.partition(".")[2] for text in texts}
    months = fractions <= _BARE_MONTHS and len(fractions) > 6 and not fractions.isdisjoint(("10", "11", "12"))
    for time_format, match_rate in (
        ("digits", months and 1000 < values.min() <= values.max() < 2200),
        ("digits", compute_match_rate(texts, lambda text: re.fullmatch(compact_pattern, text))),
        ("digits", np.mean((values % 1 == 0) & (values >= 1000) & (values <= 2200))),
        ("decimal years", np.mean((values >= 1000) & (values <= 2200))),
        ("spreadsheet dates", np.mean((values >= 15_000) & (values <= 70_000))),
        ("seconds since 1970", np.mean(np.abs(values) >= 1e8)),
    ):
        if match_rate >= 0.9:
            return time_format
    return "steps"


def _mask_out_of_range(ticks: IntArray) -> IntArray:
    return np.where((ticks >= MIN_TICK) & (ticks < MAX_TICK), ticks, NAT)


def _convert_timestamps(cells: Cells) -> ParsedTimes:
    """Convert a date or timestamp column to local times, with UTC offsets if it has a time zone."""
    times = pd.DatetimeIndex(cells.to_pandas(date_as_object=False))
    local_ticks = _round_to_ticks(times.tz_localize(None))
    if times.tz is None:
        return ParsedTimes(_mask_out_of_range(local_ticks))
    utc_ticks = _round_to_ticks(times.tz_convert(None))
    return ParsedTimes(_mask_out_of_range(local_ticks), offsets=(local_ticks - utc_ticks) // MINUTE)


def _round_to_ticks(times: pd.DatetimeIndex) -> IntArray:
    return to_ticks(times.round("us") if times.unit == "ns" else times)


def _parse_iso(cells: Cells, texts: list[str]) -> ParsedTimes | None:
    """Parse a column that is entirely ISO 8601 (the fast path), or return None."""
    has_offsets = all(re.fullmatch(rf"{ISO_8601}(?<=:\d\d|\d{{3}})(Z|[+-]\d\d:\d\d)", text) for text in texts)
    if not (has_offsets or all(re.fullmatch(ISO_8601, text) for text in texts)) or not "15" <= texts[0] < "24":
        return None
    try:
        ticks = pc.cast(cells, pa.timestamp("us", "UTC" if has_offsets else None)).cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    offsets = None
    if has_offsets:
        in_utc = pc.all(pc.ends_with(cells, "Z")).as_py()
        offsets = np.zeros_like(ticks) if in_utc else map_unique(pc.utf8_slice_codeunits(cells, -6), parse_utc_offset)
        ticks = ticks + offsets * MINUTE
    return ParsedTimes(_mask_out_of_range(ticks), offsets=offsets)


def _parse_text(
    cells: Cells, order: DateOrder | None, texts: list[str], has_times: bool, yearless: bool
) -> ParsedTimes:
    for pattern, replacement in ((r"^(\d+)\.0$", r"\1"), *TIMESTAMP_REWRITES):
        if any(re.match(pattern, text) for text in texts):
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    rows, uniques = factorize(cells)
    fields = pc.extract_regex(uniques, TIMESTAMP)
    date, time_of_day, zone, year, rest = (pc.struct_field(fields, field).fill_null("") for field in range(5))
    date = pc.binary_join_element_wise(date, pc.replace_substring_regex(year, r"\D", ""), " ")
    date = pc.if_else(pc.equal(date, " "), rest, date)
    codes, date_texts = factorize(pc.utf8_trim_whitespace(pc.if_else(fields.is_valid(), date, uniques)))
    dates = parse_dates(date_texts.to_pylist(), order, has_times or len(uniques) > 3 * len(date_texts), yearless)
    times_of_day = map_unique(time_of_day, lambda text: parse_time_of_day(text) if text else 0)
    ticks = add_ticks(dates.ticks[codes], times_of_day)
    is_valid = ticks != NAT
    offsets = map_unique(zone, parse_utc_offset)
    has_offset = is_valid & (offsets != NAT)
    # In "09:00-10:00" the second half is the end of a range, not an offset.
    are_ranges = (
        len(np.unique(offsets[has_offset])) > 2
        and np.ptp((offsets[has_offset] * MINUTE + times_of_day[has_offset]) % DAY) == 0
    )
    if are_ranges or not has_offset.any():
        return ParsedTimes(ticks[rows], period_months=dates.period_months[codes][rows], notes=dates.notes)
    nearest = np.maximum.accumulate(np.where(has_offset, np.arange(len(has_offset)), has_offset.argmax()))
    return ParsedTimes(ticks[rows], offsets=offsets[nearest][rows], notes=dates.notes)


def _round_to_int(values: FloatArray) -> IntArray:
    is_valid = np.abs(values) < 9e18
    return np.where(is_valid, np.where(is_valid, values, 0).round().astype(np.int64), NAT)


def _convert_unix_times(values: FloatArray) -> IntArray:
    """Convert Unix times in seconds, milliseconds, microseconds or nanoseconds. The unit may vary by row."""
    unit_indices = np.searchsorted([1e11, 1e14, 1e17], np.abs(values))
    default_unit = int(np.searchsorted([1e11, 1e14, 1e17], np.nanquantile(np.abs(values), 0.9)))
    ticks_per_unit = np.array([1e6, 1e3, 1, 1e-3])
    # Times near 1970 are small in any unit, so a coarser unit is accepted only if it gives a recent time.
    row_ticks = values * ticks_per_unit[unit_indices]
    uses_own_unit = (unit_indices > default_unit) | (
        (row_ticks > 6e14) & (row_ticks < 4e15) & ~(np.nanmin(values) < 6e8)
    )
    return _round_to_int(np.where(uses_own_unit, row_ticks, values * ticks_per_unit[default_unit]))


def _convert_serial_dates(values: FloatArray) -> IntArray:
    return _round_to_int(((values - SERIAL_EPOCH) * (DAY / SECOND)).round() * SECOND)


def _convert_decimal_years(values: FloatArray) -> IntArray:
    is_valid = (values >= 1000) & (values < 3000)
    years, fractions = np.divmod(np.where(is_valid, values, values[is_valid][0]), 1)
    hundredths = (fractions * 100).round(6)
    first = (years.astype(np.int64) - 1970) * 12
    if np.isin(hundredths, range(1, 13)).all():  # 1871.01 to 1871.12
        months = hundredths - 1
    elif np.isin(hundredths, (10, 20, 30, 40)).all():  # 1990.1 to 1990.4
        months = (hundredths / 10 - 1) * 3
    elif np.median(np.diff(np.unique(values[is_valid]), append=3000)) > 0.07:
        months = np.floor(fractions * 12 + 0.1)
    else:
        days = (get_month_start(first + 12) - get_month_start(first)) // DAY
        day_offsets: IntArray = np.floor(fractions * days + 0.1).astype(np.int64)
        return np.where(is_valid, get_month_start(first) + day_offsets * DAY, NAT)
    return np.where(is_valid, get_month_start(first + months.astype(np.int64)), NAT)
