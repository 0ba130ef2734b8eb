"""Find the columns that can be forecast, and choose the default target."""

from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from ...utils.errors import Refusal
from ..cells.grid import combine_codes, to_text
from ..cells.keywords import TARGET_WORDS, is_actual_name, is_forecast_name, is_time_name, split_words
from ..cells.numbers import to_floats
from ..cells.predicates import is_missing
from ..notes import Answer, Note, quote, quote_list
from .cached_parser import ColumnParser
from .measure_names import is_averaged_name, is_price_name
from .random_walk import is_random_walk

_DESCRIPTOR_WORDS = frozenset({"id", "no", "nr", "rank", "flag", "weekday", "dow", "season", "unnamed"})


def find_measure_columns(parser: ColumnParser) -> list[int]:
    numeric = [column for column in parser.data_columns if parser.is_numeric(column)]
    measures = [
        column for column in numeric if not (parser.has_identifier_name[column] or parser.is_row_counter(column))
    ]
    # Fall back to the last numeric column regardless of its name, unless it is a row counter.
    return measures or [column for column in numeric[-1:] if not parser.is_row_counter(column)]


def find_series_columns(parser: ColumnParser, measures: list[int]) -> list[int]:
    """Return the value columns of a wide table: `measures`, and series named like identifiers, such as "Station"."""
    others = [column for column in sorted({*parser.data_columns} - {*measures}) if parser.is_numeric(column)]
    if parser.reading.rules == 2 or not others:
        return measures
    # A column that tells apart the rows of one time is a key.
    codes = (parser.get_labels(column)[0] for column in parser.keys)
    has_repeats = reduce(combine_codes, codes, pd.factorize(parser.timestamps.ticks)[0]).max() + 1 < len(parser.table)

    def is_series(column: int) -> bool:
        name = parser.names[column]
        words = split_words(name)
        if is_time_name(name) or not _DESCRIPTOR_WORDS.isdisjoint(words) or parser.is_row_counter(column):
            return False
        values = to_floats(parser.table.get_cells(column))
        changes = np.diff(values[~np.isnan(values)])
        return any(map(str.isdigit, words)) or bool(not has_repeats and (changes > 0).any() and (changes < 0).any())

    return sorted([*measures, *filter(is_series, others)])


def find_empty_columns(parser: ColumnParser) -> list[int]:
    """Return the columns that have a name and no values."""
    named = (column for column, has_name in enumerate(parser.table.has_name) if has_name)
    return [
        column
        for column in named
        if all(map(is_missing, parser.table.get_sample(column))) and not parser.is_numeric(column)
    ]


def describe_skipped_columns(parser: ColumnParser, targets: list[int]) -> list[Note]:
    names = [
        parser.names[column] for column in sorted({*parser.data_columns} - {*targets}) if parser.is_numeric(column)
    ]
    return [Note(f"Took {quote_list(names)} to describe the rows, and not to be series.")] if names else []


def find_forecast_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the `names` that denote a forecast or a budget."""
    # Next to a column of actuals, "target" means a goal.
    has_actuals = any(is_actual_name(name) and name != "y" for name in names)
    return tuple(name for name in names if is_forecast_name(name) or (has_actuals and "target" in split_words(name)))


def choose_target(parser: ColumnParser, candidates: list[int]) -> tuple[int, list[Note]]:
    names = parser.names
    if parser.reading.target is not None:
        column = parser.table.find_column(parser.reading.target, "--target")
        if column in parser.time:
            raise Refusal(f"{quote(names[column])} holds the times, so it cannot also be the target.", "--target")
        return column, []
    if not candidates:
        raise parser.table.make_text_error(
            f"There is no column of numbers to forecast. The file has {quote_list(names)}.", "--target"
        )
    forecast_names = set(find_forecast_names(tuple(names[column] for column in candidates)))
    ranks = {column: (names[column] in forecast_names, *_rank_target(parser, column)) for column in candidates}
    column = min(candidates, key=ranks.__getitem__)
    if parser.reading.rules > 2 and is_price_name(names[column]):
        # A quantity must not be a plan, a constant or a flag, unless the price is too.
        quantities = [
            other for other in _find_quantities(parser, column, candidates) if ranks[other][:2] <= ranks[column][:2]
        ]
        column = min(quantities, key=ranks.__getitem__, default=column)
    others = tuple(Answer(names[other], {"target": names[other]}) for other in candidates if other != column)
    text = f"Chose {quote(names[column])} to forecast, out of {len(candidates):,} columns of numbers."
    return column, [Note(text, overrides=others[:30])] if others else []


def _find_quantities(parser: ColumnParser, price: int, candidates: list[int]) -> list[int]:
    """Return the `candidates` that are named like a flow. In market data the price is the target, not the volume."""
    quantities = [column for column in candidates if is_averaged_name(parser.names[column]) is False]
    has_only_volumes = all("volume" in split_words(parser.names[column]) for column in quantities)
    words = {word for column in candidates for word in split_words(parser.names[column])}
    if has_only_volumes and ({"high", "low"} <= words or is_random_walk(to_floats(parser.table.get_cells(price)))):
        return []
    return quantities


def _rank_target(parser: ColumnParser, column: int) -> tuple[bool, bool, int]:
    name_words = split_words(parser.names[column])
    texts = parser.table.get_sample(column)
    cells = parser.table.get_cells(column)
    # A keyword ranks lower in a multi-word name, where "y" is ignored.
    keyword_ranks = [
        index for index, word in enumerate(TARGET_WORDS) if word in name_words and (word != "y" or len(name_words) == 1)
    ]
    rank = keyword_ranks[0] + len(TARGET_WORDS) * (len(name_words) > 1) if keyword_ranks else 99
    is_counter = len(cells) >= 10 and (np.diff(to_floats(cells[:100])) == 1).all()
    # The sample may miss a rare value, so check the whole column if it looks constant or binary.
    unique_texts = set(texts if len(set(texts)) > 2 else to_text(cells.unique()[:4]).to_pylist()) - {""}
    return (
        len(unique_texts) == 1 or bool(is_counter),
        not keyword_ranks and (unique_texts == {"0", "1"} or _resembles_key(parser, column)),
        rank,
    )


def _resembles_key(parser: ColumnParser, column: int) -> bool:
    """Return whether `column` is next to the time and has few integers, which separate duplicates or rarely change."""
    texts, last = parser.table.get_sample(column), max(parser.time, default=0)
    if any(last < other < column for other in parser.data_columns) or not all(map(str.isdigit, texts)):
        return False
    times = parser.table.get_cells(last)[:2000]
    # A long run of zeros indicates sparse data, not a key.
    change_count = sum(first != second or first == "0" for first, second in pairwise(texts))
    return (len(set(texts)) if len(times.unique()) < len(times) else change_count) <= len(texts) / 3
