"""Aggregate rows that share a timestamp or a period."""

from dataclasses import dataclass

import numpy as np

from ...data.calendars import DAY, MONTHS, TICKS, Calendar, get_month_start, get_period_numbers
from ...utils.errors import Refusal
from ...utils.types import FloatArray, IntArray
from ..frequency.inference import Frequency, check_step_count
from ..grouped_arrays import Segments
from ..notes import Answer, Note
from ..options import AggregationPeriod, Reading

AGGREGATION_ANSWERS = tuple(Answer(f"Total each {period}", {"period": period}) for period in ("day", "week", "month"))


@dataclass(frozen=True, eq=False)
class RowGroups:
    """Table rows in time order, in consecutive groups that each become one step."""

    rows: IntArray
    starts: IntArray

    @property
    def duplicate_count(self) -> int:
        return len(self.rows) - len(self.starts)

    @property
    def sizes(self) -> IntArray:
        return np.diff(self.starts, append=len(self.rows))

    @property
    def has_varying_sizes(self) -> bool:
        """Return whether group sizes vary as in a transaction log, unlike overlapping exports or several series."""
        counts = np.bincount(self.sizes)
        return bool(np.count_nonzero(counts) > 2 and counts.max() < 0.85 * len(self.starts))

    @property
    def last_rows(self) -> IntArray:
        return self.rows.take(self.starts + self.sizes - 1) if self.duplicate_count else self.rows

    def aggregate(self, values: FloatArray, method: str | None) -> FloatArray:
        """Aggregate `values`, which has one element for each of `rows`, by group."""
        if not self.duplicate_count:
            return values
        groups = Segments(self.sizes)
        if method not in ("sum", "mean"):
            return values[groups.indptr[1:] - 1]
        counts = groups.count(~np.isnan(values))
        addends = np.nan_to_num(values)
        if (addends % 1).any():
            # Sorting makes the rounding of each sum independent of the order of the file's rows.
            addends = addends[np.lexsort((addends, groups.ids))]
        sums = groups.reduce(np.add, addends)
        return np.where(counts > 0, sums / counts.clip(min=1) if method == "mean" else sums, np.nan)


def build_period_frequency(
    ticks: IntArray, native: Frequency, period: AggregationPeriod, reading: Reading, notes: list[Note]
) -> Frequency:
    """Return the frequency of the whole periods that contain `ticks`, whose own frequency is `native`."""
    calendar = Calendar(unit=period, weekdays=(0,) if period == "week" else ())
    sizes = TICKS | {unit: months * 30 * DAY for unit, months in MONTHS.items()}
    if sizes.get(native.calendar.unit, 0) > sizes[period]:
        raise Refusal(f"The file has a value {native.calendar.description}, too few to total by {period}.", "--period")
    numbers = np.unique(get_period_numbers(ticks, period))
    first, last = int(numbers[0]), int(numbers[-1])
    if not reading.keep_partial:
        before, after = get_period_numbers(_get_adjacent_ticks(native, period), period)
        partial = [end for end, is_partial in (("first", before == first), ("last", after == last)) if is_partial]
        first, last = first + int(before == first), last - int(after == last)
        if first > last or not ((numbers >= first) & (numbers <= last)).any():
            raise Refusal(f"The rows do not cover one whole {period}. Choose a shorter period.", "--period")
        if partial:
            text = f"Left out the {' and the '.join(partial)} {period}, which the file covers only in part."
            notes.append(Note(text, overrides=(Answer("Keep incomplete periods", {"keep_partial": True}),)))
    check_step_count(last - first + 1, calendar)
    steps = np.arange(first, last + 1, dtype=np.int64)
    starts = (
        get_month_start(steps * MONTHS[period])
        if period in MONTHS
        else steps * TICKS[period] - 3 * DAY * (period == "week")
    )
    return Frequency(calendar, np.where((numbers >= first) & (numbers <= last), numbers - first, -1), starts)


def _get_adjacent_ticks(native: Frequency, period: AggregationPeriod) -> IntArray:
    """Return the steps just outside the data. A period with data that contains one of them is incomplete."""
    first, last = int(native.ticks[0]), int(native.ticks[-1])
    if native.calendar.unit == "step":
        # Irregular events cover their whole day, or the median gap between them if that is longer.
        median_gap = int(np.median(np.diff(native.ticks))) if len(native.ticks) > 1 else 0
        margin = max(TICKS["hour" if period == "hour" else "day"], median_gap)
        return np.array([first - margin, last + margin], dtype=np.int64)
    return np.concatenate(
        [native.calendar.shift_ticks(first, np.array([-1])), native.calendar.shift_ticks(last, np.array([1]))]
    )
