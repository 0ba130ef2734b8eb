"""Find, filter and group by the key columns that identify each series in a long-format table."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from ...utils.number_format import format_count
from ...utils.text import join_words
from ...utils.types import BoolArray, IntArray
from ..cells.grid import combine_codes
from ..notes import AmbiguousInputError, Answer, quote, quote_list
from .cached_parser import ColumnParser
from .spellings import find_spelling_groups, normalize_label

MAX_ANSWERS = 300
BLANK_LABEL = "(blank)"


def filter_rows(parser: ColumnParser) -> IntArray:
    table = parser.table
    mask = np.ones(len(table), dtype=np.bool_)
    for name, value in parser.reading.where:
        column = table.find_column(name, "--where")
        codes, labels = parser.get_labels(column)
        value = value.strip()
        present, normalized = codes[mask], normalize_label(value)
        indices = [index for index, label in enumerate(labels) if normalize_label(label) == normalized]
        if len(indices) > 1:
            _check_spellings(parser, column, mask & np.isin(codes, indices))
            indices = [index for index in indices if labels[index] == value] or indices
        mask &= np.isin(codes, indices)
        if not mask.any():
            others = [labels[code] for code in pd.unique(present)]
            raise table.make_text_error(
                f"No row has {quote(value)} in {quote(name)}. It holds {quote_list(others)}.", "--where"
            )
    for column in parser.by:
        _check_spellings(parser, column, mask)
    return np.flatnonzero(mask)


def _check_spellings(parser: ColumnParser, column: int, mask: BoolArray) -> None:
    """Raise if the rows in `mask` have labels in `column` that differ only in case."""
    codes, labels = parser.get_labels(column)
    if parser.reading.spellings or parser.reading.rules == 2 or not find_spelling_groups(labels):
        return
    counts = np.bincount(codes[mask], minlength=len(labels))
    if groups := find_spelling_groups([*compress(labels, counts)]):
        spellings = [
            f"{quote(label)} ({format_count(int(counts[labels.index(label)]), 'row')})" for label in groups[0][:3]
        ]
        others = f", and {format_count(len(groups) - 1, 'other label')} likewise" * (len(groups) > 1)
        raise AmbiguousInputError(
            f"{quote(parser.names[column])} has {join_words(spellings)}, which differ only in case{others}. "
            "Are they one series, or several?",
            "--spellings merge or keep",
            (
                Answer("They are one series", {"spellings": "merge"}),
                Answer("They are different series", {"spellings": "keep"}),
            ),
        )


def group_rows(parser: ColumnParser, keys: Sequence[int], rows: IntArray) -> Iterator[tuple[tuple[str, ...], IntArray]]:
    """Yield each combination of key values with its rows, in order of first appearance."""
    factorized = [parser.get_labels(key) for key in keys]
    group = reduce(combine_codes, (codes[rows] for codes, _ in factorized), np.zeros(len(rows), dtype=np.int64))
    rows, indptr = (
        rows[np.argsort(group.astype(np.min_scalar_type(group.max())), kind="stable")],
        np.bincount(group + 1).cumsum(),
    )
    names = [[labels[code] for code in codes[rows[indptr[:-1]]].tolist()] for codes, labels in factorized]
    for (first, end), *name in zip(pairwise(indptr.tolist()), *names, strict=True):
        yield tuple(name), rows[first:end]


def infer_key_columns(parser: ColumnParser, target: int, rows: IntArray, ticks: IntArray) -> list[int]:
    """Return the fewest columns that make times unique within each series, or [] if the table is not long-format."""
    times = pd.factorize(ticks)[0].astype(np.int64)
    initial_count = duplicate_count = len(rows) - int(times.max()) - 1
    if initial_count < len(rows) / 10:
        return []  # any column would separate a few accidental duplicates
    candidates = [
        column
        for column in parser.data_columns[:60]
        if column != target
        and (not parser.is_numeric(column) or all(map(str.isdigit, parser.table.get_sample(column))))
    ]
    keys: list[int] = []
    series_ids = np.zeros(len(rows), dtype=np.int64)
    while duplicate_count:
        trials = []
        for column in candidates:
            refined = combine_codes(series_ids, parser.get_labels(column)[0][rows])
            count = int(refined.max()) + 1
            remaining = len(rows) - int(combine_codes(refined, times).max()) - 1
            # A measurement column also separates the rows, but into sparse groups.
            density = (len(rows) - remaining) / count / (times.max() + 1)
            if (
                remaining < duplicate_count
                and count <= len(rows) / 2
                and density >= (0.5 if parser.is_numeric(column) else 0.05)
            ):
                trials.append((remaining, count, parser.is_numeric(column), column, refined))
        if not trials:
            break
        duplicate_count, _, _, column, series_ids = min(trials, key=lambda trial: trial[:4])
        keys.append(column)
        candidates = [trial[3] for trial in trials if trial[3] != column]
    is_dense = len(rows) >= (series_ids.max() + 1) * (times.max() + 1) / 2
    if parser.transaction_columns and not is_dense:
        return []  # in a transaction log, some column separates a day's rows by chance
    return sorted(keys) if duplicate_count <= initial_count * (0.1 if is_dense else 0.001) else []


def make_series_choice_error(parser: ColumnParser, keys: list[int], rows: IntArray) -> AmbiguousInputError:
    names = [parser.names[key] for key in keys]
    series_groups = list(group_rows(parser, keys, rows))
    answers = [
        Answer(
            format_series_key(labels),
            {"where": (*parser.reading.where, *zip(names, labels, strict=True))},
            f"{len(member_rows):,} rows",
        )
        for labels, member_rows in series_groups[:MAX_ANSWERS]
    ]
    return AmbiguousInputError(
        f"The file holds {len(series_groups):,} series, told apart by {quote_list(names)}: "
        f"{quote_list([format_series_key(labels) for labels, _ in series_groups], 5)}. Choose one, or add them up.",
        "--where",
        (*answers, Answer("The sum of them all", {"repeats": "sum"}), Answer("Their mean", {"repeats": "mean"})),
    )


def format_series_key(labels: Sequence[str]) -> str:
    return " / ".join([label or BLANK_LABEL for label in labels])
