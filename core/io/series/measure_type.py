"""Decide once, for all the series of a table, whether their measure is summed or averaged."""

import re

import numpy as np

from ..cells.numbers import to_floats
from ..columns.cached_parser import ColumnParser
from ..columns.measure_names import is_averaged_name
from ..columns.random_walk import is_random_walk
from ..columns.units import find_unit_columns
from .observations import Observations

_LEVEL_SUFFIX = re.compile(r"(%|°[CF]?|ppm|hPa|mph|m/s|km/h)$")
_MEASURE_COLUMN = re.compile(r"(?i)(indicator|measure|metric|variable)([ _]?name)?")
_MAX_SAMPLED_SERIES = 5


def is_averaged_measure(observations: Observations) -> bool:
    """Return whether the measure is a price, rate or level. Its format decides, or else its name, unit or values.

    In a wide table the column names are the names of series, so they decide only if they all agree.
    """
    parser, targets = observations.parser, observations.targets
    if not targets:
        return False
    if all(_has_level_format(parser, target) for target in targets):
        return True
    first = is_averaged_name(parser.names[targets[0]])
    if first is not None and all(is_averaged_name(parser.names[target]) is first for target in targets):
        return first
    if (by_unit := _is_averaged_unit(parser)) is not None:
        return by_unit
    return _has_random_walks(observations)


def _has_level_format(parser: ColumnParser, column: int) -> bool:
    table = parser.table
    if table.percent_values:
        values = to_floats(table.get_cells(column))
        values = values[~np.isnan(values)]
        if (values % 1).any() and np.mean([value in table.percent_values for value in values[:1000].tolist()]) > 0.9:
            return True
    return not table.has_plain_numbers(column) and any(map(_LEVEL_SUFFIX.search, table.get_sample(column)[:20]))


def _is_averaged_unit(parser: ColumnParser) -> bool | None:
    """Return what a column that names the unit or the measure implies, if there is one and its labels agree."""
    named = [column for column, name in enumerate(parser.names) if _MEASURE_COLUMN.fullmatch(name)]
    for column in (*find_unit_columns(parser, False), *named):
        if (verdicts := {is_averaged_name(label) for label in parser.get_labels(column)[1] if label}) in (
            {True},
            {False},
        ):
            return verdicts.pop()
    return None


def _has_random_walks(observations: Observations) -> bool:
    """Return whether most of the largest series move like market prices."""
    if not (observations.columns > np.floor(observations.columns)).any():
        return False
    if not observations.has_times:
        return observations.series_count == 1 and is_random_walk(observations.columns[0])
    series_ids, time_ids, values = observations.series_ids, observations.time_ids, observations.values
    sizes = np.bincount(series_ids, np.abs(values))
    votes = []
    for series_id in np.argsort(-sizes)[:_MAX_SAMPLED_SERIES].tolist():
        indices = np.flatnonzero(series_ids == series_id)
        votes.append(is_random_walk(values[indices[time_ids[indices].argsort(kind="stable")]]))
    return 2 * sum(votes) > len(votes)
