"""Aggregation over calendar periods. A period's intervals are quantiles of the sums along sample paths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ..data.calendars import MONTHS, TICKS, get_period_numbers, to_ticks
from ..data.series import Series
from ..forecasts.distribution import PATH_COUNT, ForecastDistribution, iter_row_chunks
from ..forecasts.table import ForecastTable, SeriesBlock
from ..forecasts.table_components import ForecastIndex, ModelColumn
from ..utils.errors import Refusal
from ..utils.types import BoolArray, FloatArray, IntArray, cached_readonly

AggregationPeriod = Literal["horizon", "day", "week", "month", "quarter", "year"]
_UNITS = (*TICKS, *MONTHS)


def get_aggregation_periods(series: Series) -> list[AggregationPeriod]:
    """Return the calendar periods that are longer than one step of `series`."""
    unit = series.calendar.unit
    periods = list[AggregationPeriod](["day", "week", "month", "quarter", "year"])
    return [period for period in periods if unit != "step" and _UNITS.index(period) > _UNITS.index(unit)]


class PeriodSpans(NamedTuple):
    """Arrays with one element per fold and period."""

    fold: IntArray
    first: IntArray  # positions
    last: IntArray
    actual: FloatArray
    size: IntArray  # number of values
    is_complete: BoolArray  # whether the period has a value at every step


@dataclass(frozen=True, eq=False)
class PeriodIndex(ForecastIndex):
    """A row per fold and period. Its target is the period's first step."""

    spans: PeriodSpans

    @cached_readonly
    def _cells(self) -> tuple[IntArray, IntArray]:
        return self.spans.fold, self.spans.first - self.folds.origins[self.spans.fold]

    @cached_readonly
    def actual(self) -> FloatArray:
        return self.spans.actual

    @cached_readonly
    def mase_scale(self) -> FloatArray:
        return np.full(len(self.fold), np.nan)


class PeriodSumDistribution(ForecastDistribution):
    """Row `i` is `known_sums[i]` plus rows `edges[i]` to `edges[i + 1]` of `source`, divided by `divisors[i]`."""

    def __init__(
        self, source: ForecastDistribution, edges: IntArray, known_sums: FloatArray, divisors: IntArray
    ) -> None:
        self._source, self._edges, self._known_sums, self._divisors = source, edges, known_sums, divisors
        self.fold = source.fold[edges[:-1]]
        self.mean = (np.add.reduceat(source.mean, edges[:-1]) + known_sums) / divisors

    def sample_paths(self, rows: slice) -> FloatArray:
        starts, sums = self._edges[rows], np.zeros((rows.stop - rows.start, PATH_COUNT))
        for chunk in iter_row_chunks(int(starts[0]), int(self._edges[rows.stop])):
            periods = slice(starts.searchsorted(chunk.start, side="right") - 1, starts.searchsorted(chunk.stop))
            chunk_starts = np.maximum(starts[periods] - chunk.start, 0)
            sums[periods] += np.add.reduceat(self._source.sample_paths(chunk), chunk_starts)
        return np.asarray((sums + self._known_sums[rows, None]) / self._divisors[rows, None])

    def compute_quantiles(self, probabilities: Sequence[float]) -> FloatArray:
        """A period of one step has that step's quantiles, without sampling error."""
        if not (is_one_step := np.diff(self._edges) == 1).any():
            return super().compute_quantiles(probabilities)
        exact = (self._source.compute_quantiles(probabilities)[:, self._edges[:-1]] + self._known_sums) / self._divisors
        return exact if is_one_step.all() else np.where(is_one_step, exact, super().compute_quantiles(probabilities))


def aggregate_over_time(table: ForecastTable, period: AggregationPeriod, average: bool | None = None) -> ForecastTable:
    """Aggregate the means in `table` by `period`, including the actual values of a period that has begun at the origin.

    If `average` is None, `Series.is_averaged` selects the mean or the sum.
    """
    blocks = (
        _aggregate_block(block, period, block.rows.history.is_averaged if average is None else average)
        for block in table.blocks
    )
    return ForecastTable(tuple(blocks))


def _aggregate_block(block: SeriesBlock, period: AggregationPeriod, average: bool) -> SeriesBlock:
    rows, history = block.rows, block.rows.history
    if period != "horizon" and period not in get_aggregation_periods(history) and period != history.calendar.unit:
        raise Refusal(
            f"The series has a value {history.calendar.description}, so it has no totals by {period}.", "--sum-over"
        )
    spans, starts = _find_period_spans(rows, period)
    known_ends = rows.folds.origins[spans.fold] + 1
    known_starts, edges = np.minimum(spans.first, known_ends), np.append(starts, len(rows.fold))

    def sum_known(terms: FloatArray | BoolArray) -> FloatArray:
        sums = np.append(0, np.nancumsum(terms))
        return np.asarray(sums[known_ends] - sums[known_starts])

    known_values = {model: rows.get_known_values(model) for model in block.columns}
    any_known = next(iter(known_values.values()))
    sizes = np.diff(edges) + sum_known(~np.isnan(any_known)).astype(np.int64)
    divisors = sizes if average else np.ones_like(sizes)

    def aggregate_column(column: ModelColumn, known_sums: FloatArray) -> ModelColumn:
        intervals = column.intervals
        if intervals and intervals.distribution:
            distribution = PeriodSumDistribution(intervals.distribution, edges, known_sums, divisors)
            intervals = intervals.with_distribution(distribution, list(intervals.lower))
        means = (np.add.reduceat(column.mean, starts) + known_sums) / divisors
        return replace(column, values=means, means=None, intervals=intervals)

    actual = (np.add.reduceat(rows.actual, starts) + sum_known(any_known)) / divisors
    spans = spans._replace(actual=actual, size=sizes, is_complete=sizes == spans.size)
    columns = {name: aggregate_column(column, sum_known(known_values[name])) for name, column in block.columns.items()}
    return SeriesBlock(PeriodIndex(history, rows.folds, rows.season, spans), columns)


def _find_period_spans(rows: ForecastIndex, period: AggregationPeriod) -> tuple[PeriodSpans, IntArray]:
    """Return the spans, with the size of the whole period and no values yet, and the first row of each."""
    folds, history = rows.folds, rows.history
    if period == "horizon":
        # A late series' horizon is its panel's.
        starts = np.flatnonzero(np.diff(rows.fold, prepend=-1)) + folds.lag
        fold = rows.fold[starts]
        first, last = folds.holdout_starts[fold] + folds.lag, folds.holdout_starts[fold] + folds.horizon - 1
    else:
        ticks = to_ticks(history.get_times(np.arange(folds.forecast_end + 1)))
        period_numbers = np.maximum.accumulate(get_period_numbers(ticks, period))
        is_new_period = np.diff(period_numbers[rows.target], prepend=0) != 0
        starts = np.flatnonzero((np.diff(rows.fold, prepend=-1) != 0) | is_new_period)
        fold, period_number = rows.fold[starts], period_numbers[rows.target[starts]]
        first = np.searchsorted(period_numbers, period_number)
        last = np.searchsorted(period_numbers, period_number, side="right") - 1
    step_counts = last + 1 - first
    # Steps in the gap are neither observed nor forecast, so a period starts no earlier than the holdout.
    first = np.maximum(first, folds.holdout_starts[fold]) if folds.gap else first
    last = np.minimum(last, folds.holdout_ends[fold])
    return PeriodSpans(fold, first, last, np.empty(0), step_counts, np.empty(0, dtype=np.bool_)), starts
