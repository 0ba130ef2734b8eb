"""Detect the time column, or the columns that the time is split over."""

import re
from functools import reduce

import numpy as np

from ..cells.fiscal_years import are_year_ranges
from ..cells.grid import combine_codes, factorize
from ..cells.keywords import get_time_component, is_date_name, is_identifier_name, is_time_name
from ..cells.numbers import to_floats
from ..cells.predicates import compute_match_rate, is_date, is_number
from ..notes import Answer, quote
from ..options import Reading
from ..tables.table import Table
from .offsets import find_offset_column
from .rankings import check_not_ranking
from .time_choice import choose_date_column
from .time_components import find_finer_components, rank_resolution
from .timestamps import COMPACT_DATE, infer_numeric_time_format

_MAX_DATE_COLUMNS = 8
_COMPACT_PREFIX = re.compile(r"[12]\d{5}")
_YEAR = re.compile(r"(?<!\d)(19|20|25)\d\d(?!\d)")


def find_time_columns(table: Table, reading: Reading) -> tuple[int, ...]:
    """Return the time columns, or () if the rows are to be numbered in file order."""
    first_measure = next(
        (column for column in range(len(table.columns)) if _is_measure(table, column)), len(table.columns)
    )
    candidates = [column for column in range(len(table.columns)) if is_time_column(table, column, first_measure)]
    if reading.rules == 2:
        return (
            _choose_finest(table, candidates)
            if candidates
            else _find_component_columns(table) or _find_step_column(table)
        )
    if (offsets := find_offset_column(table)) is not None and all(
        len(set(table.get_sample(column))) == 1 for column in candidates
    ):
        return (offsets,)
    if candidates:
        return _choose_complete(table, _choose_finest(table, candidates), candidates)
    time = _find_component_columns(table) or _find_step_column(table)
    if not any(is_time_name(table.columns[column]) for column in time):
        check_not_ranking(table)
    return time


def _choose_complete(table: Table, finest: tuple[int, ...], candidates: list[int]) -> tuple[int, ...]:
    """Return `finest`, or a more complete column of dates among the `candidates`."""
    samples = {column: table.get_sample(column) for column in candidates if column != finest[0]}
    others = [
        column
        for column, texts in samples.items()
        if rank_resolution(texts) == 0 and len(set(texts)) > 1 and not _may_be_id(table, column)
    ]
    if len(finest) > 1 or not others or rank_resolution(table.get_sample(finest[0])):
        return finest
    column = choose_date_column(table, [finest[0], *others[:_MAX_DATE_COLUMNS]])
    return (column, *find_finer_components(table, column))


def _may_be_id(table: Table, column: int) -> bool:
    """An ID can look like a Unix time, so such a column needs a time name or no alternative."""
    time_format = infer_numeric_time_format(table.get_sample(column))
    return time_format == "seconds since 1970" and not is_time_name(table.columns[column])


def _choose_finest(table: Table, candidates: list[int]) -> tuple[int, ...]:
    """Return the time columns with the finest resolution. Ties go to the first, such as order date over delivery."""
    get_sample = table.get_sample
    possible_ids = [column for column in candidates if _may_be_id(table, column)]
    if any(column not in possible_ids and len(set(get_sample(column))) > 1 for column in candidates):
        candidates = [column for column in candidates if column not in possible_ids]
    candidates.sort(
        key=lambda column: (
            len(set(get_sample(column))) == 1,
            rank_resolution(get_sample(column)),
            are_year_ranges(get_sample(column)),
        )
    )
    # Decimal years are rounded, so prefer separate year and month columns.
    years = [column for column in candidates if rank_resolution(get_sample(column)) == 2]
    if (
        years
        and infer_numeric_time_format(get_sample(candidates[0])) == "decimal years"
        and (components := find_finer_components(table, years[0]))
    ):
        return (years[0], *components)
    # A season such as 2010/11 looks like a month, so compare the counts of unique times.
    times = [
        (column, *find_finer_components(table, column))
        for column in candidates[: 6 if rank_resolution(get_sample(candidates[0])) else 1]
    ]
    return max(times, key=lambda time: _count_unique_times(table, time)) if times[1:] else times[0]


def _find_component_columns(table: Table) -> tuple[int, ...]:
    """Return a two-digit year column, or else a month column, with its finer components."""
    named = [(column, get_time_component(name)) for column, name in enumerate(table.columns)]
    years = [
        column
        for column, component in named
        if component == "year" and all(len(text) == 2 for text in table.get_sample(column))
    ]
    for column in (*years, *(column for column, component in named if component == "month")):
        if components := find_finer_components(table, column):
            return (column, *components)
    return ()


def _find_step_column(table: Table) -> tuple[int, ...]:
    for column, name in enumerate(table.columns):
        texts = table.get_sample(column)
        # Do not number the rows of a file with unparseable times: they may be in descending order.
        has_years = (
            (column == 0 or table.encodings) and len(set(texts)) > 1 and compute_match_rate(texts, _YEAR.search) > 0.9
        )
        if (has_years or is_date_name(name)) and compute_match_rate(texts, is_number) < 0.5:
            raise table.make_text_error(
                f"{quote(name)} holds cells such as {quote((texts or [''])[0])}, which cannot be read as dates. "
                "Write them like 2024-03-31, choose another time column, or number the rows.",
                "--time",
                (Answer("Number the rows", {"undated": True}),),
            )
        if len(table.columns) > 1 and _is_step_column(table, column):
            return (column,)
    return ()


def _count_unique_times(table: Table, time: tuple[int, ...]) -> int:
    codes = (factorize(table.get_cells(column)[:20_000])[0] for column in time)
    return int(reduce(combine_codes, codes).max()) + 1


def _is_measure(table: Table, column: int) -> bool:
    return compute_match_rate(table.get_sample(column), is_number) >= 0.5 and not _is_step_column(table, column)


def is_time_column(table: Table, column: int, first_measure: int | None = None) -> bool:
    """Return whether `column` holds times. `first_measure` saves a search for the first measure column."""
    texts, name = table.get_sample(column), table.columns[column]

    def is_leading() -> bool:
        if first_measure is not None:
            return column <= first_measure
        return not any(_is_measure(table, index) for index in range(column))

    # Each rule for plain numbers needs a compact date, a time name or a leading position.
    if table.has_plain_numbers(column) and not (_COMPACT_PREFIX.match(texts[0]) or is_time_name(name) or is_leading()):
        return False
    time_format = infer_numeric_time_format(texts)
    if time_format is None:
        date_rate = compute_match_rate(
            texts, lambda text: is_date(text) or re.fullmatch(rf"{COMPACT_DATE}|(0?\d\d\.)?[12]\d{{3}}", text)
        )
        return date_rate >= 0.5 and (compute_match_rate(texts, is_number) < 0.9 or is_time_name(name) or column == 0)
    if time_format == "steps" or len(table.columns) == 1:
        return False
    if is_time_name(name) and (is_identifier_name(name) or not _is_non_monotonic(texts)):
        return True
    if time_format == "digits" and compute_match_rate(texts, lambda text: re.fullmatch(COMPACT_DATE, text)) == 1:
        return True
    if (
        len(set(texts)) >= 12
        and compute_match_rate(texts, lambda text: re.fullmatch(r"(19|20)\d\d0?(0[1-9]|1[0-2])", text)) == 1
    ):
        return True
    # Without a time name, plain numbers are times only in a leading column with regular spacing.
    values = to_floats(table.get_cells(column)[:2000])
    values = values[np.isfinite(values)]
    gaps = np.diff(np.sort(values) if time_format == "digits" and not table.has_name[column] else values)
    gaps = gaps[gaps != 0]
    if not (is_leading() and column < len(table.columns) - 1):
        return False
    if not len(gaps):
        return time_format == "digits" and not table.has_name[column] and bool(find_finer_components(table, column))
    return bool(np.isclose(gaps, np.median(gaps), rtol=0.15).mean() >= 0.7)


def _is_non_monotonic(texts: list[str]) -> bool:
    """Return whether the numbers both rise and fall, in which case a name such as "Sales per day" is not a time."""
    gaps = np.diff([float(text) for text in texts if re.fullmatch(r"[\d.]+", text) and text.count(".") < 2])
    return bool((gaps > 0).any() and (gaps < 0).any())


def _is_step_column(table: Table, column: int) -> bool:
    name = table.columns[column]
    if infer_numeric_time_format(table.get_sample(column)) != "steps":
        return False
    values = to_floats(table.get_cells(column))
    values = values[~np.isnan(values)]
    gaps = np.diff(values)
    if is_time_name(name) and is_identifier_name(name):
        # Hours of the day and months of the year wrap around, so they cannot order the rows.
        is_ordered = (gaps >= 0).all() or (gaps <= 0).all() or len(np.unique(values)) == len(values)
        return bool(
            (values % 1 == 0).all() and (is_ordered or (get_time_component(name) is None and name.lower() != "time"))
        )
    return column == 0 and (is_identifier_name(name) or not table.has_name[column]) and bool((gaps == 1).all())
