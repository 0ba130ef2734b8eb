"""Detect the columns that hold the components of a time: month, week, day, hour and so on."""

import re
from functools import reduce

import numpy as np

from ..cells.date_tokens import tokenize_date
from ..cells.fiscal_years import are_year_ranges
from ..cells.grid import combine_codes, factorize, forward_fill, match_regex, to_labels
from ..cells.keywords import get_suffix_component, get_time_component, is_time_name, split_words
from ..cells.numbers import to_floats
from ..cells.predicates import compute_match_rate, is_time_of_day
from ..tables.table import Table

MAX_COMPONENT_VALUES = {
    "quarter": 4,
    "month": 12,
    "week": 53,
    "day": 31,
    "day of year": 366,
    "hour": 24,
    "minute": 59,
    "second": 59,
}
NEXT_COMPONENT = {"year": "month", "month": "day", "day": "hour", "date": "hour", "hour": "minute", "minute": "second"}
_SUCCESSORS = {
    "year": ("month", "day of year", "week", "quarter"),
    "month": ("day",),
    **dict.fromkeys(("date", "day", "day of year"), ("clock", "hour")),
    "hour": ("minute",),
    "minute": ("second",),
}
MONTH_RANGE = r"^([A-Za-z]{3,9}) ?[-–] ?[A-Za-z]{3,9}$"


def find_finer_components(table: Table, first: int) -> list[int]:
    """Return the columns that refine the year or date in `first`, adding them only while times have duplicates."""
    if (
        compute_match_rate(table.get_sample(first), lambda text: re.search(r"\d:\d\d", text) and "00:00:00" not in text)
        > 0.5
    ):
        return []
    previous = get_finest_component(table, first)
    chosen: list[int] = []
    while previous in _SUCCESSORS:
        last = chosen[-1] if chosen else first
        others = [column for column in range(min(len(table.columns), 60)) if column != first and column not in chosen]
        components = {
            column: infer_component(table, column, previous)
            for column in others
            if table.has_name[column] or column in (last + 1, last - 1)
        }
        matches = [
            (column, component)
            for component in _SUCCESSORS[previous]
            for column in components
            if components[column] == component
        ]
        if not matches or not (previous == "hour" or len(table) == 1 or _has_duplicate_times(table, first, chosen)):
            break
        # Prefer a column that is named as the month over "Qtr 1" or a numbered period.
        column, previous = min(matches, key=lambda pair: get_suffix_component(table.columns[pair[0]]) != pair[1])
        chosen.append(column)
    return chosen


def _has_duplicate_times(table: Table, first: int, component_columns: list[int]) -> bool:
    groups = reduce(
        combine_codes,
        (factorize(table.get_cells(component))[0] for component in component_columns),
        factorize(forward_fill(table.get_cells(first)))[0],
    )
    return bool(groups.max() + 1 < len(groups))


def get_finest_component(table: Table, column: int) -> str:
    is_year = get_time_component(table.columns[column]) == "year"
    return "year" if is_year else ("date", "month", "year")[rank_resolution(table.get_sample(column))]


def rank_resolution(texts: list[str]) -> int:
    """Return 0 for days and finer, 1 for months and quarters, and 2 for years."""
    if compute_match_rate(texts, lambda text: re.fullmatch(r"[12]\d{3}(\.0)?", text)) > 0.9 or are_year_ranges(texts):
        return 2
    with_day = r"(\d+|[^\W\d]{3,})\W*(\d+|[^\W\d]{3,})\W+\d+|\d{8}|^\d{5}\b|\d[^\W\d]{3}\d"
    return 0 if compute_match_rate(texts, lambda text: re.search(with_day, text) and len(text) != 7) > 0.5 else 1


def infer_component(table: Table, column: int, previous: str) -> str | None:
    """Return the time component in `column`, given the `previous` component."""
    texts, name = table.get_sample(column), table.columns[column]
    is_dotted_time = (
        is_time_name(name)
        and compute_match_rate(texts, lambda text: re.fullmatch(r"[012]?\d\.[0-5]\d(\.00)?", text)) == 1
    )
    if is_dotted_time or compute_match_rate(texts, is_time_of_day) > 0.8:
        return "clock"
    if previous == "year" and compute_match_rate(texts, _is_period) > 0.8:
        return None if match_regex(to_labels(table.get_cells(column)), r"(?i)^p\D*13$").any() else "month"
    if compute_match_rate(texts, lambda text: re.fullmatch(r"\d{1,6}(\.0)?", text)) < 0.9:
        return None
    if previous in ("date", "day") and split_words(name) in (["time"], ["hhmm"], ["hrmn"]):
        return "clock" if any(len(text) > 2 for text in texts) else "hour"
    expected = NEXT_COMPONENT.get(previous, "")
    component = get_suffix_component(name) if table.has_name[column] and name != expected[:1] else expected
    if (
        previous == "hour"
        and name.lower().split(" ")[0] in ("mm", "mn", "min")
        and get_time_component(table.columns[column - 1]) == "hour"
    ):
        component = "minute"
    max_value = np.fmax.reduce(to_floats(table.get_cells(column)))
    if previous == "year" and component is None and {"period", "periode"} & {*split_words(name)}:
        component = "month"
    if component == "day" and previous == "year" and max_value > 31:
        component = "day of year"
    return component if component in MAX_COMPONENT_VALUES and max_value <= MAX_COMPONENT_VALUES[component] else None


def _is_period(text: str) -> bool:
    """Return whether `text` names a period within a year: Mar, Q1, W12, III, Apr-Jun."""
    tokens = tokenize_date("2000-" + re.sub(MONTH_RANGE, r"\1", text)) if re.search(r"[^\W\d]", text) else None
    return tokens is not None and len(tokens.numbers) == 2
