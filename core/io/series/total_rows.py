"""Find the rows of totals among the rows that are added up into one series."""

import re
from functools import reduce

import numpy as np
import pandas as pd

from ...utils.number_format import format_count
from ...utils.types import BoolArray, FloatArray, IntArray
from ..cells.grid import combine_codes, match_regex, to_cells
from ..cells.keywords import TOTAL_LABEL
from ..columns.cached_parser import ColumnParser
from ..columns.keys import format_series_key, infer_key_columns
from ..grouped_arrays import Segments
from ..notes import Note, quote
from .observations import Observations
from .total_series import MAX_RELATIVE_ERROR, MIN_MATCH_RATE, find_total_series, infer_rounding_unit

_SAMPLED_TIME_COUNT = 8  # enough to find the key columns of a large table
_MEAN_LABEL = re.compile(r"(?i)average|mean")
_WHOLE_LABEL = r"(?i)^\pL+:?$|^(grand|sub).?total|total$"  # unlike the product "Total Care"


def mark_total_rows(observations: Observations, notes: list[Note]) -> BoolArray:
    """Mark the rows whose values are the sum of other rows of their series or, with such a label, their mean."""
    parser, is_total = observations.parser, np.zeros(len(observations.parser.table), dtype=np.bool_)
    candidates = _find_labelled_rows(parser)
    if parser.reading.rules == 2 or not observations.targets:
        for _, rows in candidates:
            is_total[rows] = True
        return is_total
    values = observations.columns.sum(axis=0, where=~np.isnan(observations.columns))
    if observations.has_times and not parser.transaction_columns:
        is_total[_find_total_series_rows(observations, values, notes)] = True
    # A label such as "Total" lets one or two matching rows be enough evidence.
    parts = _Parts(observations, values, [rows for _, rows in candidates]) if candidates else None
    for label, rows in candidates:
        is_mean = bool(_MEAN_LABEL.match(label))
        if parts and parts.are_summarized_by(rows, is_mean):
            is_total[rows] = True
        elif not (is_mean or is_total[rows].any()):
            text = f"Kept {format_count(len(rows), 'row')} labelled {quote(label)}: not the sum of the other rows."
            notes.append(Note(text, parser.format_rows(rows)))
    return is_total


def _find_total_series_rows(observations: Observations, values: FloatArray, notes: list[Note]) -> IntArray:
    parser, time_ids = observations.parser, observations.row_time_ids
    rows = np.flatnonzero(time_ids >= 0)
    sample = rows[time_ids[rows] % max(1, len(observations.times) // _SAMPLED_TIME_COUNT) == 0]
    cells = observations.row_groups[sample] * len(observations.times) + time_ids[sample]
    if not (inner_keys := infer_key_columns(parser, observations.targets[0], sample, cells)):
        return rows[:0]
    labels = [parser.get_labels(column) for column in inner_keys]
    series_ids = reduce(combine_codes, (codes[rows] for codes, _ in labels), observations.row_groups[rows])
    rows, segments = rows[series_ids.argsort(kind="stable")], Segments(np.bincount(series_ids))
    first_rows = rows[segments.starts]
    keys = [observations.row_groups[first_rows], *(np.array(names)[codes[first_rows]] for codes, names in labels)]
    totals = find_total_series(
        values[rows], time_ids[rows], segments, pd.DataFrame(dict(enumerate(keys))), shared_key_count=1
    )
    if totals.differences:
        names = [format_series_key(row) for row in zip(*(key.tolist() for key in keys[1:]), strict=True)]
        if text := totals.describe_differences(names, is_total=True):
            notes.append(Note(text))
    return rows[segments.repeat(totals.is_total)]


def _find_labelled_rows(parser: ColumnParser) -> list[tuple[str, IntArray]]:
    candidates = []
    for column in parser.data_columns:
        if not parser.is_numeric(column):
            codes, labels = parser.get_labels(column)
            cells = to_cells(labels)
            matches = np.flatnonzero(match_regex(cells, TOTAL_LABEL) & match_regex(cells, _WHOLE_LABEL))
            if len(matches) < len(labels):
                candidates += [(labels[code], np.flatnonzero(codes == code)) for code in matches]
    return candidates


class _Parts:
    """The rows that have a value and no label of a total. A cell is a time within a series."""

    def __init__(self, observations: Observations, values: FloatArray, labelled_rows: list[IntArray]) -> None:
        is_labelled = np.isin(np.arange(len(values)), np.concatenate(labelled_rows))
        is_part = ~(is_labelled | np.isnan(observations.columns).all(axis=0))
        cells = combine_codes(observations.row_groups, pd.factorize(observations.parser.timestamps.ticks)[0])
        self._values, self._cells = values, cells
        terms = np.array([values * is_part, is_part])
        self._cell_sums = np.array([np.bincount(cells, row) for row in terms])
        self._cumulative_sums = np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0)))
        self._bounds = np.concatenate([[-1], np.flatnonzero(is_labelled), [len(values)]])
        self._unit = infer_rounding_unit(values[is_labelled], values[is_part])

    def are_summarized_by(self, rows: IntArray, is_mean: bool) -> bool:
        """Return whether most `rows` are the sum or mean of the parts at their time, or of the parts next to them."""
        values, cells = self._values[rows], self._cells[rows]
        # Subtotals of one time add up to the sum of its parts.
        comparisons = [(values if is_mean else np.bincount(cells, values)[cells], self._cell_sums[:, cells])]
        # A subtotal extends to the next labelled row, and a grand total to the next with its own label.
        for bounds in (self._bounds, np.concatenate([[-1], rows, [len(self._values)]])):
            indices, sums = bounds.searchsorted(rows), self._cumulative_sums
            comparisons.append((values, sums[:, rows] - sums[:, bounds[indices - 1] + 1]))
            comparisons.append((values, sums[:, bounds[indices + 1]] - sums[:, rows]))
        for totals, (sums, counts) in comparisons:
            # A sum of several parts may lack a suppressed one, and no single part comes that close to it.
            tolerances = self._unit / 2 + (0 if is_mean else MAX_RELATIVE_ERROR * np.abs(sums) * (counts > 1))
            is_match = np.abs(totals - (sums / counts.clip(min=1) if is_mean else sums)) <= tolerances
            is_used = (totals != 0) | (sums != 0)
            if is_used.any() and (is_match & (counts > is_mean))[is_used].mean() >= MIN_MATCH_RATE:
                return True
        return False
