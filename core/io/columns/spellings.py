"""Labels that differ only in case or spacing, such as "NORTH" and "North"."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from ...utils.types import IntArray


def normalize_spaces(label: str) -> str:
    return " ".join(label.split())


def normalize_label(label: str) -> str:
    return normalize_spaces(label.casefold())


def has_irregular_spaces(labels: list[str]) -> bool:
    text = "|".join(labels)
    return "  " in text or "\u00a0" in text


def find_spelling_groups(labels: list[str], normalize: Callable[[str], str] = normalize_label) -> list[list[str]]:
    """Return the groups of two or more `labels` that are equal once normalized."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label in labels:
        groups[normalize(label)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def merge_spellings(codes: IntArray, labels: list[str], normalize: Callable[[str], str]) -> tuple[IntArray, list[str]]:
    """Return `codes` and `labels` with each label replaced by its most frequent spelling."""
    counts = dict(zip(labels, np.bincount(codes, minlength=len(labels)).tolist(), strict=True))
    replacements: dict[str, str] = {}
    for group in find_spelling_groups(labels, normalize):
        # Ties go by the text, so that the result does not depend on the order of the rows.
        replacements |= dict.fromkeys(group, max(group, key=lambda label: (counts[label], label)))
    new_codes, uniques = pd.factorize(pd.Index([replacements.get(label, label) for label in labels]))
    return new_codes.astype(np.int64)[codes], uniques.tolist()
