"""Recognise a ranking, whose rows are items in order of size and not steps in time."""

import re

import numpy as np

from ...utils.errors import Refusal, catch_refusal
from ..cells.grid import factorize, to_cells
from ..cells.keywords import is_time_name, parse_month_name, split_words
from ..cells.numbers import parse_numbers, to_floats
from ..cells.predicates import compute_match_rate, is_free_text, is_number
from ..notes import AmbiguousInputError, Answer, quote
from ..tables.table import Table

_RANK_WORDS = frozenset({"rank", "ranking", "rang", "platz"})
_MAX_COLUMNS = 20
_MIN_DISTINCT_VALUES = 3
_MIN_SORTED_RATE = 0.9  # of the changes, which allows for a last row such as "Other"


def check_not_ranking(table: Table) -> None:
    """Raise if each row of a table without times has its own label, and the rows are sorted by a number."""
    columns = range(min(len(table.columns), _MAX_COLUMNS))
    label = next((column for column in columns if _has_item_labels(table, column)), None)
    if label is None:
        return
    # Labels such as "Run 1" may be steps, along which values often rise.
    may_rise = not all(re.search(r"\d", text) for text in table.get_sample(label))
    for column in columns:
        numbers = _parse_sample(table.get_sample(column))
        changes = np.diff(numbers)[np.diff(numbers) != 0]
        if len(changes) < _MIN_DISTINCT_VALUES - 1 or is_time_name(name := table.columns[column]):
            continue
        is_counter = numbers[0] <= 1 and abs(numbers[-1] - len(table)) <= 1
        is_rising = (changes > 0).mean() >= _MIN_SORTED_RATE and (
            not _RANK_WORDS.isdisjoint(split_words(name)) or (may_rise and not is_counter)
        )
        if is_rising or (changes < 0).mean() >= _MIN_SORTED_RATE:
            raise AmbiguousInputError(
                f"The table has no times, and seems to be a ranking of {quote(table.columns[label])} by {quote(name)}. "
                "Export it with a column of dates or, if the rows are in order of time, number them.",
                "--undated",
                (Answer("Number the rows", {"undated": True}),),
            )


def _has_item_labels(table: Table, column: int) -> bool:
    texts = table.get_sample(column)
    if is_time_name(table.columns[column]):
        return False
    is_text = compute_match_rate(texts, lambda text: is_free_text(text) and not parse_month_name(text)) > 0.8
    return is_text and len(factorize(table.get_cells(column))[1]) > 0.8 * len(table)


def _parse_sample(texts: list[str]) -> list[float]:
    """Return the numbers in `texts`, or []. Only their order matters, so an ambiguous decimal mark is guessed."""
    if compute_match_rate(texts, is_number) < 0.8:
        return []
    cells = to_cells(texts)
    parsed = catch_refusal(
        parse_numbers, cells, to_floats(cells), texts, None, lambda example: "point" if "," in example else "comma", ()
    )
    return [] if isinstance(parsed, Refusal) else parsed.values[~np.isnan(parsed.values)].tolist()
