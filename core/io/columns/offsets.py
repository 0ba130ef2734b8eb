"""Read a column such as "Nth day" as dates, given a start date in the titles or in its name."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ...data.calendars import DAY, MONTHS, TICKS, get_month_number, get_month_start
from ...utils.errors import Refusal, catch_refusal
from ...utils.time_format import format_time
from ...utils.types import FloatArray, IntArray
from ..cells.grid import to_cells
from ..cells.keywords import get_time_component, split_words
from ..cells.numbers import to_floats
from ..cells.time_of_day import NAT
from ..notes import Answer, Note, quote
from ..options import DateOrder
from ..tables.table import Table
from .timestamps import MAX_TICK, ParsedTimes, parse_timestamps

_DATE = re.compile(
    r"(?<!\d)(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|(?:19|20)\d{6}|\d\d?[ .-]+[^\W\d]{3,9}[ ,.-]+\d{4}"
    r"|[^\W\d]{3,9}\.? \d\d?,? \d{4})"
    r"(?:[T ]\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)?(?!\d)"
)
_START_LABEL = re.compile(r"(?i)(start|begin|\bsince|\bfrom|origin|first d|d[eé]but|in[ií][cz]io)[^\d]{0,15}$")
_OFFSET_WORDS = frozenset({"nth", "since", "after", "from", "offset", "elapsed", "index"})
_UNIT_SYMBOLS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
_MAX_COLUMNS = 5


def find_offset_column(table: Table) -> int | None:
    """Return a leading column that counts days or the like from a stated start, such as "Days since start"."""
    for column, name in enumerate(table.columns[: min(_MAX_COLUMNS, len(table.columns) - 1)]):
        if not (table.has_plain_numbers(column) and _find_unit(name)):
            continue
        # A measure such as "Hours" neither keeps one order nor takes each step once.
        values = to_floats(table.get_cells(column))
        gaps = np.diff(values := values[~np.isnan(values)])
        is_counter = (gaps >= 0).all() or (gaps <= 0).all() or (np.diff(np.sort(values)) == 1).all()
        if is_counter and catch_refusal(parse_offsets, table, column, None) is not None:
            return column
    return None


def parse_offsets(table: Table, column: int, order: DateOrder | None) -> ParsedTimes | None:
    """Return the dates that the numbers in `column` stand for, or None without a unit and a start date."""
    name, lines = table.columns[column], (*table.titles, table.columns[column])
    matches = [(line[: match.start()], match[0]) for line in lines for match in _DATE.finditer(line)]
    if not (matches and (unit := _find_unit(name))):
        return None
    values = to_floats(table.get_cells(column))
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    is_offset_name = not _OFFSET_WORDS.isdisjoint(split_words(name))
    # "Week" from 14 holds week numbers.
    if not (low in (0, 1) or (is_offset_name and np.isfinite(low))):
        return None

    def parse(text: str) -> int:
        return int(parse_timestamps(to_cells([text]), order).ticks[0])

    def shift(start: int, counts: FloatArray) -> IntArray:
        is_valid = np.abs(counts) < MAX_TICK / TICKS.get(unit, 366 * DAY) / 2
        counts = np.where(is_valid, counts, 0)
        if unit in MONTHS:
            month = get_month_number(np.array([start]))
            months = month + MONTHS[unit] * counts.astype(np.int64)
            ticks = np.minimum(
                get_month_start(months) + start - get_month_start(month), get_month_start(months + 1) - DAY
            )
        else:
            ticks = start + (counts * TICKS[unit]).round().astype(np.int64)
        return np.where(is_valid, ticks, NAT)

    # Two dates that span exactly these offsets are the start and the end, in any language.
    dates = [tick for _, text in matches if not isinstance(tick := catch_refusal(parse, text), Refusal) and tick != NAT]
    origins = [
        (start, base)
        for start, end in pairwise(dates)
        for base in ((1, 0) if low >= 1 else (0,))
        if (bounds := shift(start, np.array([high, high + 1]) - base))[0] < end + DAY
        and end < bounds[1]
        and start < end
    ]
    labelled = [text for prefix, text in matches if _START_LABEL.search(prefix)]
    if labelled and (start := parse(labelled[-1])) != NAT and start not in dict(origins):
        origins.append((start, int(low == 1 and not is_offset_name)))
    if not origins:
        return None
    start, base = origins[-1]
    text = f"Read {quote(name)} as dates: {unit} {base} is {format_time(pd.Timestamp(start, unit='us'))}."
    return ParsedTimes(
        shift(start, values - base), notes=(Note(text, overrides=(Answer("Number the rows", {"undated": True}),)),)
    )


def _find_unit(name: str) -> str | None:
    words = split_words(_DATE.sub("", name))
    units = (
        _UNIT_SYMBOLS.get(word)
        or (len(word) > 2 and (get_time_component(word) or get_time_component(word.removesuffix("s"))))
        for word in words
    )
    return None if "of" in words else next((unit for unit in units if unit in TICKS or unit in MONTHS), None) or None
