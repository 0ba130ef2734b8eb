"""The aggregation levels of a panel, found from its key columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from ..utils.types import IntArray

TOTAL = "Total"
_MAX_LEVELS = 32

type _Level = tuple[int, ...]  # positions of key columns


class Node(NamedTuple):
    name: str
    keys: tuple[str, ...]  # the key columns of its level; none for the grand total
    members: list[int]  # series indices, ordered by key so that sums do not depend on the file's row order


@dataclass(frozen=True)
class Hierarchy:
    nodes: tuple[Node, ...]  # the grand total, then the subtotals of each level, in the file's order

    @staticmethod
    def from_keys(keys: pd.DataFrame) -> Hierarchy:
        """Nested keys, such as category and product, give one chain of levels. Crossed keys give every combination."""
        labels = list(keys.itertuples(index=False, name=None))
        order = np.array(sorted(range(len(labels)), key=labels.__getitem__))
        codes = np.array([pd.factorize(column)[0] for _, column in keys.items()])
        nodes = [Node(TOTAL, (), order.tolist())]
        for level in _find_levels(codes):
            groups = _number_groups(codes, level)[order]
            by_group = np.split(order[np.argsort(groups, kind="stable")], np.bincount(groups).cumsum()[:-1])
            names = tuple(keys.columns[list(level)])
            nodes += [
                Node(" / ".join(labels[members[0]][column] for column in level), names, members.tolist())
                for members in by_group
            ]
        return Hierarchy(_disambiguate_names(nodes, tuple(keys.columns), {" / ".join(map(str, row)) for row in labels}))


def build_summing_matrix(groups: Sequence[Sequence[int]], series_count: int) -> csr_array:
    """Return a sparse matrix with a row per group, and a 1 in the column of each of its members."""
    columns = np.concatenate(groups)
    return csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, groups)])), (len(groups), series_count))


def _number_groups(codes: IntArray, level: _Level) -> IntArray:
    """Return each series' group under the columns of `level`, numbered in order of first appearance."""
    groups = np.zeros(codes.shape[1], dtype=np.int64)
    for column in level:
        groups = pd.factorize(groups * codes.shape[1] + codes[column])[0]
    return groups


def _find_levels(codes: IntArray) -> list[_Level]:
    """Return the distinct groupings between the grand total and the series, coarsest first."""
    columns = range(len(codes))

    def add_determined_columns(level: _Level) -> _Level:
        groups = _number_groups(codes, level)
        representatives = np.unique(groups, return_index=True)[1][groups]
        return tuple(np.flatnonzero((codes == codes[:, representatives]).all(axis=1)).tolist())

    # The prefixes come first, so that the limit on levels never drops the subtotals of an outer key.
    candidates = [tuple(columns[:depth]) for depth in columns]
    candidates += [level for size in (1, 2, 3) for level in combinations(columns, size)]
    trivial = {add_determined_columns(()), tuple(columns)}
    levels = [level for level in dict.fromkeys(map(add_determined_columns, candidates)) if level not in trivial]
    return sorted(levels[:_MAX_LEVELS], key=lambda level: (len(level), level))


def _disambiguate_names(nodes: Sequence[Node], columns: tuple[str, ...], series_names: set[str]) -> tuple[Node, ...]:
    """Return `nodes` with names that differ from each other and from `series_names`.

    Where two keys share a label, as origin and destination do, the subtotal of the inner key names its column.
    """
    counts = Counter(node.name for node in nodes)
    used_names, renamed_nodes = set(series_names), []
    for node in nodes:
        name = node.name
        if name in used_names or (counts[name] > 1 and node.keys != columns[: len(node.keys)]):
            name = f"{' / '.join(node.keys)}: {name}" if node.keys else f"{name} (all series)"
        while name in used_names:
            name += " (sum)"
        used_names.add(name)
        renamed_nodes.append(node._replace(name=name))
    return tuple(renamed_nodes)
