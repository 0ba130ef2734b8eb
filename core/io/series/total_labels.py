"""Find the series whose key labels suggest a total, and the series that would be its parts."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...utils.types import IntArray
from ..cells.keywords import TOTAL_WORD
from ..columns.keys import BLANK_LABEL

_TOTAL_PATTERN = re.compile(rf"(?i)\W*{TOTAL_WORD}(\W+(general|général|geral|generale))?\W*")
_WILDCARD = -1  # in place of a label's code: matches every label of the column


class TotalCandidate(NamedTuple):
    series_index: int
    part_codes: IntArray  # for each key column, the code of its parts' label, or `_WILDCARD`
    has_total_label: bool
    derived_labels: tuple[str, ...]  # such as "North Total", whose parts have the label "North"

    @property
    def has_wildcard(self) -> bool:
        return _WILDCARD in self.part_codes

    def find_parts(self, codes: IntArray) -> IntArray:
        """Return the indices of the other series that match `part_codes`. `codes` has a row per key column."""
        is_fixed = self.part_codes != _WILDCARD
        indices = np.flatnonzero((codes[is_fixed] == self.part_codes[is_fixed, None]).all(axis=0))
        return indices[indices != self.series_index]


def find_total_candidates(keys: pd.DataFrame, shared_key_count: int) -> list[TotalCandidate]:
    """Return the candidates, innermost first. Codes are those of `pd.factorize` on each column of `keys`."""
    part_codes = np.array([pd.factorize(column)[0] for _, column in keys.items()], dtype=np.int64)
    is_blank, has_total_label, is_derived = np.zeros((3, *part_codes.shape), dtype=np.bool_)
    codes = part_codes.copy()
    for column in range(shared_key_count, keys.shape[1]):
        code_by_label = {label: code for code, label in enumerate(keys.iloc[:, column].unique().tolist())}
        label_rows = np.array([_classify_label(label, code_by_label) for label in code_by_label])[codes[column]]
        part_codes[column], is_blank[column], has_total_label[column], is_derived[column] = label_rows.T
    # In any language, a pivot table leaves the inner keys of a subtotal blank.
    is_derived &= has_total_label | is_blank.any(axis=0)
    part_codes = np.where(is_blank | has_total_label | is_derived, part_codes, codes)
    indices = np.flatnonzero((has_total_label | is_derived).any(axis=0))
    indices = indices[(part_codes[:, indices] == _WILDCARD).sum(axis=0).argsort(kind="stable")]
    labels = keys.to_numpy()
    return [
        TotalCandidate(
            index, part_codes[:, index], has_total_label[:, index].any(), tuple(labels[index, is_derived[:, index]])
        )
        for index in indices.tolist()
    ]


def _classify_label(label: str, code_by_label: dict[str, int]) -> tuple[int, bool, bool, bool]:
    """Return the code of the parts' label, and whether `label` is blank, names a total, and is derived."""
    if label in ("", BLANK_LABEL):
        return _WILDCARD, True, False, False
    if _TOTAL_PATTERN.fullmatch(label):
        return _WILDCARD, False, True, False
    if splits := list(_split_affixes(label, code_by_label)):
        base, affix = max(splits, key=lambda split: (bool(_TOTAL_PATTERN.fullmatch(split[1])), len(split[0])))
        return code_by_label[base], False, bool(_TOTAL_PATTERN.fullmatch(affix)), True
    return code_by_label[label], False, False, False


def _split_affixes(label: str, labels: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield each of `labels` that `label` starts or ends with, and the remaining words."""
    for separator in re.finditer(r"[\s:_–-]+", label):
        prefix, suffix = label[: separator.start()], label[separator.end() :]
        if prefix and suffix:
            yield from ((base, affix) for base, affix in ((prefix, suffix), (suffix, prefix)) if base in labels)
