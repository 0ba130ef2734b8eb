"""Detect column headers that are times."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...utils.cancellation import check_cancelled
from ..cells.date_normalization import parse_era_year
from ..cells.date_tokens import ROMAN
from ..cells.fiscal_years import YEAR_RANGE, are_year_ranges, to_calendar_years
from ..cells.grid import forward_fill, to_cells
from ..cells.keywords import is_time_name, parse_month_name
from ..cells.predicates import compute_match_rate, is_date, is_number, is_time_of_day

YEAR = re.compile(r"(?:X|YR)?((?:1[6-9]|2[015])\d\d|[HRS](?:\d\d?|元))(?: ?\[\w+\]|\.0)?")
# 2019.01, which a spreadsheet cuts to 2019.1 in October; 201901; and 001.2019.
PERIOD = re.compile(r"(19|20)\d\d(\.[1-9]|\.?0?(0[1-9]|1[0-2]))|0?(0[1-9]|1[0-2])\.(19|20)\d\d")
DIGIT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\.0)?")
STEP = re.compile(r"(?i)(?:d|day|t|step|period|w|wk|week|month)[ _]?(\d{1,5})")
QUARTER = re.compile(r"(?i)(q|qtr|quarter) ?[1-5]|[1-4] ?q|i{1,3}|iv|v")  # a fifth column rules out quarters
_YEAR_LIKE = re.compile(rf"\n(?:FY)? *(?:{YEAR.pattern}|{YEAR_RANGE.pattern}) *[年度]*$", re.MULTILINE)
_MAX_PROBED_CELLS = 200
MIN_TIME_HEADERS = 3


def find_time_headers(names: Sequence[str], min_count: int = MIN_TIME_HEADERS) -> tuple[str, list[int]]:
    if len(names) < min_count:
        return "", []
    check_cancelled()
    columns_by_kind = {
        kind: [column for column, name in enumerate(names) if predicate(name)]
        for kind, predicate in (
            ("Date", is_date),
            ("Year", YEAR.fullmatch),
            ("Period", PERIOD.fullmatch),
            ("Time", is_time_of_day),
        )
    }
    if not _are_plausible_years([names[column] for column in columns_by_kind["Year"]]):
        del columns_by_kind["Year"]
    kind = max(columns_by_kind, key=lambda kind: len(columns_by_kind[kind]))
    if len(columns_by_kind[kind]) >= min_count:
        return kind, columns_by_kind[kind]
    if len(columns := [column for column, name in enumerate(names) if ROMAN.get(name.lower())]) == 12:
        return "Month", columns
    if len(columns := [column for column, name in enumerate(names) if QUARTER.fullmatch(name)]) == 4:
        return "Quarter", columns
    if len(names) > 12:
        months = {
            column: month
            for column, name in enumerate(names)
            if name[-1:].isalpha() or name.endswith(".")
            if (month := parse_month_name(name))
        }
        if len(months) == len(set(months.values())) == 12:
            return "Month", list(months)
        # Numbered sensors look the same, so the steps must be most of a wide table.
        columns = [column for column, name in enumerate(names) if STEP.fullmatch(name)]
        if len(columns) > max(24, len(names) / 2) and not any(map(is_time_name, names[: columns[0]])):
            return "Step", columns
    return "", []


def is_time_header_row(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether `row`, which looks like data, is a header of times."""
    # A third of the cells must be times, so a sample without any rules out a wide row.
    cells = [*filter(None, row)]
    if len(cells) > _MAX_PROBED_CELLS and not find_time_headers(random.Random(0).sample(cells, _MAX_PROBED_CELLS))[0]:
        return False
    kind, columns = find_time_headers(row)
    if not below or kind in ("", "Month", "Quarter", "Step") or len(columns) < len(cells) / 3:
        return False
    has_row_labels = not any(is_date(cell) or is_number(cell) for cell in row[: columns[0]])
    if kind == "Period":
        years = np.array([max(row[column].split("."), key=len)[:4] for column in columns], dtype=int)
        is_ordered = (np.diff(years) >= 0).all() or (np.diff(years) <= 0).all()
        return bool(has_row_labels and is_ordered and len(set(years)) <= len(columns) / 3 + 1)
    if kind == "Year":
        gaps = np.diff(_parse_years([row[column] for column in columns]))
        is_regular = (np.abs(gaps) == 1).mean() > 0.6 or len(set(gaps)) == 1
        return bool(has_row_labels and is_regular and ((gaps > 0).all() or (gaps < 0).all()))
    # A row with the same first name is the header again, or that of the next table.
    below = [other for other in below if not row[0] or other[0] != row[0]]
    cells_below = [other[column] for other in below for column in columns[:20]]
    return (
        compute_match_rate(cells_below, lambda text: is_date(text) or is_time_of_day(text)) < 0.2
        and compute_match_rate(cells_below, is_number) > 0.5
    )


def merge_year_and_period_rows(upper: Sequence[str], lower: Sequence[str]) -> tuple[str, ...] | None:
    """Merge a row of years with the row of quarters or months below it into one header, or return None."""
    if not _YEAR_LIKE.search("\n".join(upper)):
        return None
    first = next((column for column, cell in enumerate(upper) if column and is_year(cell)), None)
    if first is None:
        return None
    years, periods = forward_fill(to_cells(upper[first:])), lower[first:]
    numbers = [int(period) for period in periods if period.isdecimal()]
    # Numbers could be data, unless they count through a year and start again.
    if numbers and not (
        1 in numbers[1:] and all(current in (previous + 1, 1) for previous, current in pairwise(numbers))
    ):
        return None
    pairs = zip(years.to_pylist(), periods, strict=True)
    dates = {(year, period) for year, period in pairs if period and is_year(year) and is_date(f"2000-{period}")}
    if len(dates) < max(0.7 * sum(map(bool, periods)), MIN_TIME_HEADERS, 2 * len(years.unique())):
        return None
    years = to_calendar_years(years, to_cells(periods), upper[first], is_weekly=False)[0]
    return (
        *lower[:first],
        *(period and f"{year}-{period}" for year, period in zip(years.to_pylist(), periods, strict=True)),
    )


def is_year(text: str) -> bool:
    return bool(YEAR.fullmatch(text.removeprefix("FY").rstrip("年度").strip())) or are_year_ranges([text])


def _parse_years(headers: list[str]) -> list[int]:
    return [parse_era_year(year[1]) or int(year[1]) for year in map(YEAR.fullmatch, headers) if year]


def _are_plausible_years(headers: list[str]) -> bool:
    """Return False for era years (H1, S3) that may be codes: they must be consecutive and not start at 0 or 1."""
    if not any(map(parse_era_year, headers)):
        return True
    return not re.fullmatch("[HRS]0?[01]", headers[0]) and bool((np.abs(np.diff(_parse_years(headers))) == 1).all())
