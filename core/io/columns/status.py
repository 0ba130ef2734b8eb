"""Find the readings that a status column marks as invalid."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.grid import factorize, to_strings
from ..cells.keywords import split_words
from ..tables.table import Table

_STATUS_WORD = re.compile(r"status|state|quality|qualitat|flag|qc|qa|validity|validation|(is|in)?valid")
# Words that keep a status about the reading itself, unlike "order status" or "air quality".
_NEUTRAL_WORD = re.compile(r"data|reading|read|value|meter|sensor|measurement|obs|observation|code|is|\d+")
_INVALID_LABEL = re.compile(r"(invalid[eo]?|not valid|ungultig|ongeldig)( (data|reading|value))?")
_MISSING_LABEL = re.compile(r"missing|no (data|reading)|faulty?")
_FAILURE_LABEL = re.compile(r"bad|null|err(or)?|fail(ed|ure)?|offline|timeout|outage|unavailable|rejected|fehler")
_FALSE_LABELS = frozenset({"false", "0", "no", "n"})
_TRUE_LABELS = frozenset({"true", "1", "yes", "y"})
_MAX_LABELS = 20
_MIN_PLACEHOLDER_COUNT = 3  # rows, for a code that only its values explain


class StatusColumn(NamedTuple):
    name: str
    column: int
    codes: IntArray  # by row
    labels: list[str]
    measures: frozenset[int]  # the columns that it describes
    is_generic: bool  # whether its name has no subject, as in "Data quality"
    names_measure: bool  # whether its subject is in the name of a measure

    def find_invalid_codes(self, values: FloatArray) -> list[int]:
        """Return the codes of the labels that mark `values` as invalid."""
        words, labels = split_words(self.name), [" ".join(split_words(label)) for label in self.labels]
        if _is_validity_flag(words, labels):
            invalid_labels = _TRUE_LABELS if words[-1] == "invalid" else _FALSE_LABELS
            return [code for code, label in enumerate(labels) if label in invalid_labels]
        is_named = any(map(_STATUS_WORD.fullmatch, words))
        is_quality = self.is_generic and not {"quality", "qc", "qa"}.isdisjoint(words)

        def is_invalid(code: int, label: str) -> bool:
            if _INVALID_LABEL.fullmatch(label) or not is_named:
                return bool(_INVALID_LABEL.fullmatch(label))
            # "Marital status" may be missing, and "Air quality" bad, beside a valid reading.
            is_missing = _MISSING_LABEL.fullmatch(label)
            if (is_missing and (self.is_generic or self.names_measure)) or (label == "bad" and self.is_generic):
                return True
            # A failed job has a real duration, so other labels count only if their values are placeholders.
            has_label = self.codes == code
            if not _are_placeholders(values[has_label]):
                return False
            is_exclusive = has_label.sum() >= _MIN_PLACEHOLDER_COUNT and not (values[~has_label] <= 0).any()
            return bool(is_missing or _FAILURE_LABEL.fullmatch(label) or (is_quality and is_exclusive))

        return [code for code, label in enumerate(labels) if is_invalid(code, label)]


def find_status_columns(table: Table, columns: Sequence[int], is_numeric: Sequence[bool]) -> list[StatusColumn]:
    """Return the `columns` that are named like a status, or that have a label such as "invalid"."""
    measures = {column for column, numeric in zip(columns, is_numeric, strict=True) if numeric}
    statuses = []
    for column in columns:
        name = table.columns[column]
        if column in measures and not _STATUS_WORD.search(name.lower()):
            continue
        words = split_words(name)
        is_named = any(map(_STATUS_WORD.fullmatch, words))
        if len(set(table.get_sample(column))) > _MAX_LABELS:
            continue
        codes, uniques = factorize(table.get_cells(column))
        labels = to_strings(uniques[: _MAX_LABELS + 1])
        has_invalid_label = any(_INVALID_LABEL.fullmatch(" ".join(split_words(label))) for label in labels)
        if not (2 <= len(labels) <= _MAX_LABELS and (is_named or has_invalid_label)):
            continue
        subject = {word for word in words if not (_STATUS_WORD.fullmatch(word) or _NEUTRAL_WORD.fullmatch(word))}
        # "Pump 2 status" describes "Pump 2 flow", and not "Pump 1 flow".
        qualifiers = subject | set(filter(str.isdecimal, words))
        described = {other for other in measures - {column} if qualifiers <= {*split_words(table.columns[other])}}
        is_generic, names_measure = not subject and words != ["state"], bool(subject and described)
        described = described or measures - {column}
        statuses.append(StatusColumn(name, column, codes, labels, frozenset(described), is_generic, names_measure))
    return _pair_with_measures(statuses)


def _pair_with_measures(statuses: list[StatusColumn]) -> list[StatusColumn]:
    """Where several statuses have the same measures and each follows one of them, it describes only that one."""
    counts = Counter(status.measures for status in statuses if status.column - 1 in status.measures)
    return [
        status._replace(measures=status.measures & {status.column - 1} or status.measures)
        if counts[status.measures] > 1
        else status
        for status in statuses
    ]


def _is_validity_flag(words: list[str], labels: list[str]) -> bool:
    return words[-1:] in (["valid"], ["isvalid"], ["invalid"]) and {*labels} - {""} <= _TRUE_LABELS | _FALSE_LABELS


def _are_placeholders(values: FloatArray) -> bool:
    values = values[~np.isnan(values)]
    return bool(len(values) and values.min() == values.max() <= 0)


def is_breakdown(is_invalid: BoolArray, cells: IntArray) -> bool:
    """Return whether invalid rows mostly share their cell (time and keys) with a valid row, as counts by status do."""
    return bool(np.isin(cells[is_invalid], cells[~is_invalid]).mean() > 0.5)
