"""Decide from the whole table whether a step with no row is zero or unobserved."""

from functools import cached_property

import numpy as np

from ...data.calendars import DAY, HOUR, WEEK, Calendar, get_month_number, get_month_start, get_weekday
from ...utils.types import BoolArray, FloatArray, IntArray
from ..frequency.inference import Frequency
from ..grouped_arrays import Segments
from ..notes import AmbiguousInputError, Answer, quote
from .observations import Observations

SIGNIFICANCE = 0.001  # a run of absent steps that is less probable than this is not a run of chance zeros
_MIN_GAP_COUNT = 5  # fewer gaps are no evidence that zeros are omitted
_MIN_ABSENT_RATE = 0.02  # fewer absent steps do not bias a forecast
_MIN_SPARSITY = 0.2  # the fraction of absent steps from which a series is sparse
_MIN_SMALL_VALUE_RATE = 0.02  # of ones and twos, in a series that can plausibly be zero
_MAX_SMALL_MEAN = 5
_MIN_ERRATIC_CHANGE = 0.4  # mean absolute change between values, relative to their mean
_MIN_ROW_COUNT_CHANGE_RATE = 0.3  # how often the number of rows per time changes in a transaction log
_MIN_TIMES_PER_SLOT = 7  # for each weekday or hour, before one that never occurs counts as closed


class AbsentSteps:
    """Statistics of the steps that each series lacks on the table's calendar. Masks are indexed by series ID."""

    def __init__(self, observations: Observations, is_averaged: bool) -> None:
        self.observations, self.is_averaged = observations, is_averaged
        self._parser = observations.parser

    @cached_property
    def frequency(self) -> Frequency:
        """The table's frequency. Times that are too sparse to show one get the coarsest calendar that has them all."""
        frequency, times = self.observations.frequency, self.observations.times
        calendar = frequency.calendar
        # Among few times, a weekday or an hour may be absent by chance and not because it is closed.
        has_closures = calendar.unit != "week" and (calendar.weekdays or calendar.clock_times)
        is_doubtful = has_closures and len(times) < min(
            _MIN_TIMES_PER_SLOT * calendar.season, 0.8 * len(frequency.ticks)
        )
        if not (calendar.unit == "step" or is_doubtful) or self._parser.reading.spacing or len(times) < 2:
            return frequency
        if ((times - times[0]) % HOUR).any():
            return frequency
        calendar = _find_covering_calendar(times)
        ticks = calendar.shift_ticks(int(times[0]), np.arange((times[-1] - times[0]) // _get_min_step(calendar) + 1))
        return Frequency(calendar, ticks.searchsorted(times), ticks[ticks <= times[-1]])

    @cached_property
    def is_transaction_log(self) -> bool:
        """Whether each row is an order or the like, so that a step with no row had none."""
        if self.is_averaged:
            return False
        if self._parser.transaction_columns:
            return True
        segments, _, _, row_counts = self.observations.time_totals
        if self.observations.frequency.calendar.unit == "step":
            return bool(self._parser.reading.period or (row_counts > 1).any())
        # Rows that are the members of a group, such as a region's stores, rarely change in number.
        changes, has_several = segments.diff(row_counts)[0], row_counts[~segments.is_first] > 1
        return bool(has_several.sum() >= 3 and (changes[has_several] != 0).mean() >= _MIN_ROW_COUNT_CHANGE_RATE)

    @cached_property
    def has_own_frequency(self) -> BoolArray:
        """Mark the series whose steps are evenly spaced and longer than the table's, such as months among days."""
        gaps, segments = self._gaps
        shortest, longest = segments.min(gaps), segments.max(gaps)
        is_even = (shortest > 1) & (longest <= 1.25 * shortest)
        # Among many sparse series, a few short ones are evenly spaced by chance.
        has_sparse_series = np.count_nonzero(~is_even & (self._absent_counts > segments.lengths)) >= _MIN_GAP_COUNT
        return is_even & (segments.lengths >= (8 if has_sparse_series else 3))

    @cached_property
    def is_calendar_shared(self) -> bool:
        """Whether the table omits zeros, or most values are in series that have half the steps in their range."""
        counts = self._segments.lengths
        is_regular = self.observations.frequency.calendar.unit != "step"
        is_dense = 2 * counts[counts >= self._absent_counts].sum() > counts.sum()
        return bool(is_regular and (is_dense or self.omits_zeros.any()))

    @cached_property
    def is_sparse(self) -> BoolArray:
        """Mark the series that lack many steps, in many separate gaps."""
        lacks_many = self._absent_counts >= _MIN_SPARSITY * (self._absent_counts + self._segments.lengths)
        return lacks_many & (self._gap_counts >= _MIN_GAP_COUNT) & ~self.has_own_frequency

    @cached_property
    def omits_zeros(self) -> BoolArray:
        """Mark the series whose values show that their zeros were left out of the table."""
        if not (self._may_omit_zeros and (self._has_truncated_counts() or self._has_truncated_amounts())):
            return np.zeros(self.observations.series_count, dtype=np.bool_)
        # Once the table is known to omit zeros, less evidence is needed for each series.
        lengths = self._segments.lengths
        has_low_mean = self._means <= np.where(lengths <= _MIN_GAP_COUNT, 4, 1) * _MAX_SMALL_MEAN
        has_zeros = self._is_small | has_low_mean | (self._is_erratic & (self._gap_counts >= 2))
        return (has_zeros | (self._absent_counts > 3 * lengths)) & ~self.has_own_frequency

    @cached_property
    def outages(self) -> BoolArray:
        """Mark the steps of `frequency` at which no series has a row, for longer than chance zeros would explain."""
        segments, steps, ticks = self._segments, self._steps, self.frequency.ticks
        is_empty = np.bincount(steps, minlength=len(ticks)) == 0
        # The log probability that a step is empty is a sum over the series whose range includes it.
        log_rates = np.log((self._absent_counts + 0.5) / (self._absent_counts + segments.lengths + 0.5))
        starts, ends = (
            np.bincount(bound, log_rates, len(ticks)) for bound in (segments.min(steps), segments.max(steps))
        )
        run_ids = np.diff(is_empty, prepend=is_empty[0]).cumsum()
        log_probabilities = np.bincount(run_ids, (starts - ends).cumsum())
        is_outage = is_empty & (log_probabilities < np.log(SIGNIFICANCE / len(ticks)))[run_ids]
        # A gap that recurs a year apart is a closed season.
        recurs = np.zeros(len(ticks), dtype=np.bool_)
        for shifted in (ticks - 365 * DAY, ticks + 365 * DAY):
            recurs |= is_outage[ticks.searchsorted(shifted).clip(max=len(ticks) - 1)]
        return np.asarray(is_outage & (2 * np.bincount(run_ids, recurs) < np.bincount(run_ids))[run_ids])

    def check_ambiguity(self) -> None:
        """Raise if most series have erratic values and scattered gaps, which may or may not be omitted zeros."""
        if not self._may_omit_zeros or self.omits_zeros.any() or not self.is_sparse.any():
            return
        counts, absent_counts, is_erratic = (
            self._segments.lengths,
            self._absent_counts,
            self._is_erratic & self.is_sparse,
        )
        # One irregular series may be a list of events or measurements, with a step for each row.
        is_irregular = len(counts) == 1 and self.observations.frequency.calendar.unit == "step"
        if is_irregular or 2 * is_erratic.sum() <= np.count_nonzero(counts) or self.has_blank_gaps:
            return
        name, calendar = quote(self._parser.names[self.observations.targets[0]]), self.frequency.calendar
        raise AmbiguousInputError(
            f"{name} is never zero, but has no row for {calendar.format_steps(int(absent_counts.sum()))} out of "
            f"{(absent_counts + counts).sum():,}. Is a step with no row zero, or unknown?",
            "--absent zero or unknown",
            (
                Answer("A step with no row is zero", {"absent": "zero"}, "as when nothing was sold"),
                Answer("They are unknown", {"absent": "unknown"}, "as when nothing was recorded"),
            ),
        )

    def _has_truncated_counts(self) -> bool:
        """Return whether the series of small counts lack about as many steps as they should have zeros."""
        is_small, lengths = self._is_small, self._segments.lengths
        absent_count, value_count = self._absent_counts[is_small].sum(), lengths[is_small].sum()
        if self._gap_counts[is_small].sum() < _MIN_GAP_COUNT or absent_count < _MIN_ABSENT_RATE * value_count:
            return False
        counts = self._counts[self._segments.repeat(is_small)]
        ones, twos = (int(np.count_nonzero(counts == count)) for count in (1, 2))
        # Chao's lower bound on the number of zeros in a mixture of Poisson counts, given its ones and twos.
        expected_zeros = ones * (ones - 1) / (2 * (twos + 1))
        # Rare events are nearly all ones, for which the bound is unstable.
        is_rare = absent_count >= value_count and ones > twos
        return bool(is_rare or _MIN_GAP_COUNT <= expected_zeros <= 4 * absent_count)

    def _has_truncated_amounts(self) -> bool:
        """Return whether it is the small series that lack steps. Lost rows would not depend on a series' size."""
        if np.count_nonzero(self.is_sparse) < 3 or not self.observations.values.all():
            return False
        lengths = self._segments.lengths
        is_sparse = self.is_sparse & self._is_erratic
        is_full = (lengths > _MIN_GAP_COUNT) & (self._absent_counts < _MIN_ABSENT_RATE * lengths)
        if is_sparse.sum() < 3 or not is_full.any():
            return False
        return bool(2 * np.median(self._means[is_sparse]) < np.median(self._means[is_full]))

    @cached_property
    def has_blank_gaps(self) -> bool:
        """Whether most absent steps have a blank cell and not a missing row, as in a pivot table."""
        is_past = self._parser.timestamps.ticks <= self.observations.times[-1]
        return bool(2 * np.isnan(self.observations.columns[:, is_past]).sum() > self._absent_counts.sum())

    @cached_property
    def _may_omit_zeros(self) -> bool:
        values = self.observations.values
        if self.observations.series_count == 1 and self.frequency.is_full:
            return False
        # Returns make a few values negative, and cancel a few sales.
        if self.is_averaged or (values == 0).mean() > 0.002 or (values < 0).mean() > 0.05:
            return False
        return self.frequency.calendar.unit != "step" and int(self._gap_counts.sum()) >= _MIN_GAP_COUNT

    @cached_property
    def _counts(self) -> FloatArray:
        """The values, in multiples of the series' smallest if that is a pack size or a unit price."""
        segments, values = self._segments, np.abs(self.observations.time_totals.values)
        if not self.is_sparse.any():
            return values
        smallest = segments.reduce(np.minimum, np.where(values > 0, values, np.inf))
        multiples = (values / segments.repeat(smallest)).round(3)
        has_unit = self.is_sparse & segments.all(multiples % 1 == 0) & segments.any(multiples > 1)
        return np.where(segments.repeat(has_unit), multiples, values)

    @cached_property
    def _is_erratic(self) -> BoolArray:
        """Mark the series whose values vary so much that zero is within their reach."""
        segments, values = self._segments, self.observations.time_totals.values
        changes = np.where(segments.is_first, 0, np.abs(np.diff(values, prepend=0)))
        return segments.reduce(np.add, changes) >= _MIN_ERRATIC_CHANGE * self._means * segments.lengths

    @cached_property
    def _is_small(self) -> BoolArray:
        segments, counts = self._segments, self._counts
        is_small = (segments.mean(counts <= 2) >= _MIN_SMALL_VALUE_RATE) & ~self.has_own_frequency
        return is_small & segments.all(counts == counts.round()) if is_small.any() else is_small

    @cached_property
    def _means(self) -> FloatArray:
        sizes = self._segments.reduce(np.add, np.abs(self.observations.time_totals.values))
        return sizes / self._segments.lengths.clip(min=1)

    @property
    def _segments(self) -> Segments:
        return self.observations.time_totals.segments

    @cached_property
    def _steps(self) -> IntArray:
        # An off-grid time counts as the step before it.
        return np.maximum.accumulate(self.frequency.positions.clip(min=0))[self.observations.time_totals.time_ids]

    @cached_property
    def _gaps(self) -> tuple[IntArray, Segments]:
        return self._segments.diff(self._steps)

    @cached_property
    def _gap_counts(self) -> IntArray:
        gaps, segments = self._gaps
        return segments.count(gaps > 1)

    @cached_property
    def _absent_counts(self) -> IntArray:
        gaps, segments = self._gaps
        return segments.reduce(np.add, (gaps - 1).clip(min=0))


def _find_covering_calendar(times: IntArray) -> Calendar:
    if ((times - times[0]) % DAY).any():
        return Calendar(unit="hour")
    if (times - times % DAY == get_month_start(get_month_number(times))).all():
        return Calendar(unit="month")
    if (get_month_number(times + DAY) != get_month_number(times)).all():
        return Calendar(unit="month", month_day=31)
    weekdays = tuple(np.unique(get_weekday(times)).tolist())
    if len(weekdays) == 1:
        return Calendar(unit="week", weekdays=weekdays)
    has_closed_days = len(weekdays) < 7 and len(times) >= 7 * _MIN_TIMES_PER_SLOT
    return Calendar(unit="day", weekdays=weekdays if has_closed_days else ())


def _get_min_step(calendar: Calendar) -> int:
    return {"month": 27 * DAY, "week": WEEK, "hour": HOUR}.get(calendar.unit, DAY)
