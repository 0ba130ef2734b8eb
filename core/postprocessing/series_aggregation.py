"""Bottom-up aggregation across series. A total's intervals are quantiles of the sum of its members' sample paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.interpolation import interpolate_seasonally
from ..data.series import Series
from ..forecasts.distribution import PATH_COUNT, ForecastDistribution
from ..forecasts.intervals import PredictionIntervals
from ..forecasts.table import ForecastTable
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..splitters.folds import Folds
from ..utils.cancellation import check_cancelled
from ..utils.types import FloatArray, IntArray, make_read_only

_MIN_MEMBERS_TO_RETAIN_PATHS, _MAX_RETAINED_ROWS = 16, 400


class _Placement(NamedTuple):
    """Where a member's rows lie in the total's. Those of a late series before the common origin lie in none."""

    first_row: int
    total_rows: IntArray  # for each of its rows from `first_row` on


class _Segment(NamedTuple):
    first_step: int
    values: FloatArray


@dataclass(frozen=True, eq=False)
class TotalIndex(ForecastIndex):
    known_values: Mapping[str, FloatArray]  # by model: the history of the active members, completed by that model
    comparison_values: FloatArray

    def get_known_values(self, model: str) -> FloatArray:
        return self.known_values[model]

    def get_comparison_values(self) -> FloatArray:
        return self.comparison_values


class SeriesSumDistribution(ForecastDistribution):
    def __init__(
        self, members: Sequence[tuple[ForecastDistribution, _Placement]], fold: IntArray, divisors: FloatArray
    ) -> None:
        self.fold, self._members, self._divisors = fold, members, divisors
        self.mean = _sum_rows([(distribution.mean, placement) for distribution, placement in members], divisors)
        self._retained: tuple[slice, FloatArray] | None = None

    def sample_paths(self, rows: slice) -> FloatArray:
        if (retained := self._retained) and retained[0] == rows:
            return retained[1]
        paths = np.zeros((rows.stop - rows.start, PATH_COUNT))
        for distribution, (first_row, total_rows) in self._members:
            check_cancelled()
            start, stop = total_rows.searchsorted([rows.start, rows.stop]).tolist()
            if start < stop:
                member_paths = distribution.sample_paths(slice(first_row + start, first_row + stop))
                paths[total_rows[start:stop] - rows.start] += member_paths
        paths /= self._divisors[rows, None]
        # A page sums the same forecast over several periods.
        if len(self._members) >= _MIN_MEMBERS_TO_RETAIN_PATHS and len(paths) <= _MAX_RETAINED_ROWS:
            self._retained = rows, make_read_only(paths)
        return paths


def get_common_origin(table: ForecastTable) -> int:
    """Return the step number of the first origin. Tables can be summed if theirs are equal."""
    return table.history.get_step_number(int(table.folds.origins[0])) + table.folds.lag


def aggregate_series(
    name: str, tables: Sequence[ForecastTable], average: bool, ended: Sequence[Series] = ()
) -> ForecastTable:
    """Return the sum of the means in `tables`, or their average. The `ended` series count only in its history.

    A backtest's row covers the series that were observed at its time, in the actual value and the forecast alike.
    """
    template, origin = tables[0], get_common_origin(tables[0])
    offsets = [origin - int(table.folds.origins[0]) - table.folds.lag for table in tables]
    index, observed_counts = (
        (_build_future_index(name, tables, offsets, average, ended), None)
        if template.folds.part == "future"
        else _build_backtest_index(name, tables, offsets, average)
    )
    start, steps = origin - int(index.folds.origins[0]), index.folds.steps + 1
    row_keys, placements = (start + index.origin) * steps + index.steps_ahead, []
    for table, offset in zip(tables, offsets, strict=True):
        lag = table.folds.lag
        keys = (offset + table.origin + lag) * steps + table.steps_ahead - lag
        placements.append(_Placement(lag, row_keys.searchsorted(keys[lag:])))
    counts = np.bincount(np.concatenate([rows for _, rows in placements]), minlength=len(row_keys))
    is_complete = counts == (len(tables) if observed_counts is None else observed_counts[index.target])
    divisors = np.where(is_complete, counts if average else 1, np.nan)
    columns = {
        model: _sum_columns([table.columns[model] for table in tables], placements, index, divisors)
        for model in template.models
    }
    return ForecastTable.from_series(index, columns)


def _sum_rows(members: Sequence[tuple[FloatArray, _Placement]], divisors: FloatArray) -> FloatArray:
    sums = np.zeros(len(divisors))
    for values, (first_row, total_rows) in members:
        sums[total_rows] += values[first_row:]
    return sums / divisors


def _sum_columns(
    columns: Sequence[ModelColumn], placements: Sequence[_Placement], index: ForecastIndex, divisors: FloatArray
) -> ModelColumn:
    means = _sum_rows([(column.mean, rows) for column, rows in zip(columns, placements, strict=True)], divisors)
    intervals, template = None, columns[0]
    distributions = [column.intervals.distribution for column in columns if column.intervals]
    members = [(item, placement) for item, placement in zip(distributions, placements, strict=False) if item]
    if template.intervals and len(members) == len(columns):
        distribution: ForecastDistribution = SeriesSumDistribution(members, index.fold, divisors)
        if len(members) == 1 and not placements[0].first_row:
            distribution = members[0][0]  # its quantiles have no sampling error
        intervals = PredictionIntervals({}, {}).with_distribution(distribution, list(template.intervals.lower))
    failures = dict.fromkeys(np.unique(index.fold[np.isnan(means)]).tolist(), "It failed for one of the series.")
    title, inline_title = template.title, template.inline_title
    return ModelColumn(means, title, inline_title, failures, heading=template.heading, intervals=intervals)


def _build_backtest_index(
    name: str, tables: Sequence[ForecastTable], offsets: Sequence[int], average: bool
) -> tuple[ForecastIndex, IntArray]:
    """Also return the number of series observed at each position."""
    histories = [table.history for table in tables]
    start, stop = min(offsets), max(offset + len(item) for offset, item in zip(offsets, histories, strict=True))
    segments = [_Segment(offset, item.values) for offset, item in zip(offsets, histories, strict=True)]
    values, counts = _sum_segments(segments, start, stop, average)
    origins = np.unique(np.concatenate([t.folds.origins + o - start for t, o in zip(tables, offsets, strict=True)]))
    template, horizon = tables[0].folds, max(table.folds.horizon for table in tables)
    folds = Folds(origins, 0 * origins, horizon, template.gap, len(values), np.arange(len(origins)), template.part)
    history = _build_history(name, values, histories, segments, start)
    return ForecastIndex(history, folds, tables[0].rows.season), counts


def _build_future_index(
    name: str, tables: Sequence[ForecastTable], offsets: Sequence[int], average: bool, ended: Sequence[Series]
) -> TotalIndex:
    """Unobserved values are estimated, and a late series' missing last values are its forecasts."""
    template, season, stop = tables[0], tables[0].rows.season, get_common_origin(tables[0]) + 1
    estimates = [table.rows.get_known_values(template.models[0]) for table in tables]

    def list_active_segments(model: str) -> list[_Segment]:
        return [
            _Segment(offset, np.append(values, table.columns[model].mean[: table.folds.lag]))
            for table, offset, values in zip(tables, offsets, estimates, strict=True)
        ]

    active = {model: list_active_segments(model) for model in template.models}
    segments = active[template.models[0]] + [
        _Segment(series.first_step, interpolate_seasonally(series.values, season)) for series in ended
    ]
    start = min(segment.first_step for segment in segments)
    values, _ = _sum_segments(segments, start, stop, average)
    history = _build_history(name, values, [*(table.history for table in tables), *ended], segments, start)
    origins, horizon = np.array([len(values) - 1]), template.folds.horizon - template.folds.lag
    folds = Folds(origins, 0 * origins, horizon, 0, len(values) + horizon, 0 * origins, "future")
    known = {model: _sum_segments(items, start, stop, average)[0] for model, items in active.items()}
    if average:
        # A series that starts or ends shifts the average although no value changes, so only the same set is comparable.
        means, counts = _sum_segments(active[template.models[0]], start, stop, average)
        values = np.where(counts == len(tables), means, np.nan)
    return TotalIndex(history, folds, season, known, values)


def _sum_segments(segments: Sequence[_Segment], start: int, stop: int, average: bool) -> tuple[FloatArray, IntArray]:
    """Return the sum or mean at each step from `start` to `stop`, or NaN, and the number of values in it."""
    sums, counts = np.zeros(stop - start), np.zeros(stop - start, dtype=np.int64)
    for first_step, values in segments:
        steps, is_observed = slice(first_step - start, first_step - start + len(values)), ~np.isnan(values)
        sums[steps] += np.where(is_observed, values, 0)
        counts[steps] += is_observed
    return np.where(counts > 0, sums / (np.maximum(counts, 1) if average else 1), np.nan), counts


def _build_history(
    name: str, values: FloatArray, members: Sequence[Series], segments: Sequence[_Segment], start: int
) -> Series:
    """Take the times from the longest member, and from the others where it has none."""
    order = sorted(range(len(members)), key=lambda member: -len(segments[member].values))
    longest = members[order[0]].history
    if len(longest) == len(values):
        return replace(longest, values=values, key=name, where=())
    times, offsets = np.zeros(len(values), np.asarray(longest.times).dtype), np.zeros(len(values), np.int64)
    is_covered = np.zeros(len(values), dtype=np.bool_)
    for member in order:
        positions = np.arange(len(segments[member].values))
        if not is_covered[steps := segments[member].first_step - start + positions].all():
            times[steps], _, member_offsets = members[member].get_timestamps(positions)
            offsets[steps], is_covered[steps] = 0 if member_offsets is None else member_offsets, True
    # A step that no member has, between one that ended and one that began, repeats the time before it.
    steps = np.maximum.accumulate(np.where(is_covered, np.arange(len(values)), 0))
    history = replace(longest, values=values, times=pd.Index(times[steps]), key=name, where=())
    return history if longest.offsets is None else replace(history, offsets=offsets[steps])
