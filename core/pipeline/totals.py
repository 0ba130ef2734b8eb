"""The totals of a panel: which series they cover, which they leave out and why, and their tables."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..data.hierarchy import Hierarchy, Node
from ..data.panel import Panel
from ..data.series import Series
from ..forecasts.table import ForecastTable
from ..postprocessing.series_aggregation import aggregate_series, get_common_origin
from ..utils.errors import Refusal


class OmissionReason(StrEnum):
    """Each value completes the sentence "This series …"."""

    ENDED = "has ended"
    NOT_FORECAST = "could not be forecast"
    NOT_TESTED = "could not be tested at the same times"


class OmittedSeries(NamedTuple):
    key: str
    reason: OmissionReason
    share: float  # its recent mean magnitude, as a fraction of that of all active series and itself


class Totals(NamedTuple):
    tables: list[ForecastTable]  # the grand total, then the subtotals
    series_count: int  # in the grand total
    omitted: tuple[OmittedSeries, ...] = ()  # largest first
    nodes: tuple[Node, ...] = ()  # of each table


def compute_totals(
    panel: Panel,
    hierarchy: Hierarchy,
    tables: Mapping[int, ForecastTable],
    ended: Collection[int],
    average: bool | None,
) -> Totals:
    """Sum `tables`, which are by series index and have the same models, for each node of `hierarchy`."""
    is_future = any(table.folds.part == "future" for table in tables.values())
    ended = set(ended) if is_future else set()
    included = _select_aligned({index: table for index, table in tables.items() if index not in ended})
    average = panel[0].is_averaged if average is None else average
    totals, nodes = [], []
    for node in hierarchy.nodes:
        if members := [tables[index] for index in node.members if index in included]:
            past_members = [panel[index] for index in node.members if index in ended]
            totals.append(aggregate_series(node.name, members, average, past_members))
            nodes.append(node)
    reason = OmissionReason.NOT_FORECAST if is_future else OmissionReason.NOT_TESTED
    reasons = {i: OmissionReason.ENDED if i in ended else reason for i in range(len(panel)) if i not in included}
    return Totals(totals, len(included), _list_omitted(panel, reasons, ended), tuple(nodes))


def _select_aligned(tables: Mapping[int, ForecastTable]) -> set[int]:
    """Return the largest group of series with the same first origin, and on a tie the latest."""
    groups, first = defaultdict[int, set[int]](set), None
    for index, table in tables.items():
        history, first = table.history, first or table.history
        if not history.has_regular_steps:
            raise Refusal("Series at irregular times cannot be added up. Total them by day first.", "--period")
        if history.calendar.step_kind != first.calendar.step_kind:
            raise Refusal(
                f"“{history.key}” has other steps than “{first.key}”, so they cannot be added up.", "--period"
            )
        groups[get_common_origin(table)].add(index)
    return groups[max(groups, key=lambda origin: (len(groups[origin]), origin), default=0)]


def _list_omitted(
    panel: Panel, reasons: Mapping[int, OmissionReason], ended: Collection[int]
) -> tuple[OmittedSeries, ...]:
    sizes = [_compute_recent_size(series) for series in panel] if reasons else []
    active_size = math.fsum(size for index, size in enumerate(sizes) if index not in ended)
    omitted = [
        OmittedSeries(panel[index].key, reason, sizes[index] / (active_size + sizes[index] * (index in ended) or 1))
        for index, reason in reasons.items()
    ]
    return tuple(sorted(omitted, key=lambda series: (-series.share, series.key)))


def _compute_recent_size(series: Series) -> float:
    return float(np.nanmean(np.abs(series.values[-series.calendar.steps_per_year :])))
