"""Convert fiscal years and seasons (FY2020, 2019/20), paired with months or weeks, to calendar years."""

import re

import numpy as np

from ...utils.errors import Refusal
from ...utils.time_format import MONTH_NAMES
from ...utils.types import IntArray
from ..notes import Note, quote
from .date_tokens import are_consecutive_years
from .grid import Cells, combine_codes, factorize, sample_cells, to_cells
from .keywords import parse_month_name

YEAR_RANGE = re.compile(r"(?:FY ?)?([12]\d{3}) ?[/–-] ?(\d\d|\d{4})")


def are_year_ranges(texts: list[str]) -> bool:
    """Return whether all `texts` are year ranges. A single value such as 2010/11 could be a month."""
    matches = [YEAR_RANGE.fullmatch(text) for text in set(texts)]
    if not all(match and are_consecutive_years(*match.groups()) for match in matches):
        return False
    return len(matches) > 1 or any(match and int(match[2]) > 12 for match in matches)


def to_calendar_years(years: Cells, periods: Cells, name: str, is_weekly: bool) -> tuple[Cells, tuple[Note, ...]]:
    """Return calendar years and notes, inferring the start of the fiscal year from the row order.

    A fiscal year is labelled by its end year, unless it is a year range or Japanese.
    """
    (year_codes, labels), (period_codes, texts) = factorize(years), factorize(periods)
    is_range = are_year_ranges(sample_cells(labels))
    (year_numbers, numbers) = (_extract_integers(labels, r"\d{4}"), _extract_integers(texts, r"\d\d?"))
    year, period = year_numbers[year_codes], numbers[period_codes]
    first_rows = np.unique(combine_codes(year_codes, period_codes), return_index=True)[1]
    first_rows = first_rows[(year[first_rows] > 0) & (period[first_rows] > 0)]
    start, notes = _infer_first_period(year[first_rows], period[first_rows]), tuple[Note, ...]()
    if start > 1:
        year = year + (period < start) - (not is_range and "年度" not in name)
        start_label = f"week {start}" if is_weekly else MONTH_NAMES[(start - 1) % 12]
        example = f"{quote(years[first_rows[0]].as_py())} in {year[first_rows[0]] - (period[first_rows[0]] < start)}"
        notes = (Note(f"Read {quote(name)} as years that start in {start_label}: {example}."),)
    elif not is_range:
        shifts = _compute_iso_year_shifts(year, period) if is_weekly else np.zeros_like(year)
        if not shifts.any():
            return years, notes
        year += shifts
        notes = (Note("Gave each week that straddles a new year to the year that it is numbered in."),)
    elif is_weekly or any(map(parse_month_name, sample_cells(texts))):
        raise Refusal(f"The rows do not show when the years in {quote(name)} start. Put them in order of time.")
    return to_cells(np.where(year_numbers[year_codes] > 0, year.astype(str), "")), notes


def _extract_integers(texts: Cells, pattern: str) -> IntArray:
    """Return the integer or month number in each cell, or 0 if it has none."""
    matches = ((text, re.search(pattern, text)) for text in texts.to_pylist())
    return np.array([int(digits[0]) if digits else parse_month_name(text) or 0 for text, digits in matches])


def _infer_first_period(years: IntArray, periods: IntArray) -> int:
    """Return the period that starts the fiscal year, given unique (year, period) pairs in file order.

    The result is 1 unless the periods are consecutive and wrap around within a year.
    """
    is_weekly, stride = periods.max(initial=0) > 12, 3 if len(set(periods % 3)) == 1 else 1
    for year, period in ((years, periods), (years[::-1], periods[::-1])):
        steps, is_new_year = np.diff(period), np.diff(year) != 0
        wraps = (period[1:] == 1) & (period[:-1] >= 52) if is_weekly else (steps < 0) & (steps + 12 == stride)
        # A season may have a break before the next.
        if (wraps & ~is_new_year).any() and ((steps == stride) | wraps | is_new_year).all():
            start = int(period[1:][is_new_year].min() if is_new_year.any() else period[0])
            # An ISO week that spans two calendar years does not imply a fiscal year.
            return 1 if is_weekly and not (2 < start < 52 and 2 in period) else start
    return 1


def _compute_iso_year_shifts(years: IntArray, weeks: IntArray) -> IntArray:
    """Return the offset from calendar year to ISO year by row: week 1 can be in December, and 52 or 53 in January."""
    starts = np.diff(years * 100 + weeks, prepend=-1) != 0
    year, week = years[starts], weeks[starts]
    wraps = (week[:-1] >= 52) & (week[1:] == 1) & (year[:-1] == year[1:])
    ends = np.append(False, wraps) & (np.diff(year, append=year[-1] + 1) == 1)
    begins = np.append(wraps, False) & (np.diff(year, prepend=year[0] - 1) == 1)
    return np.asarray((ends.astype(np.int64) - begins)[starts.cumsum() - 1])
