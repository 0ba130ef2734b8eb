"""Forward selection of the calendar regressors that have a recurring effect on a series."""

import math

import numpy as np
import pandas as pd

from ...data.calendars import Calendar
from ...utils.types import FloatArray
from .calendar_candidates import build_candidates
from .differencing import NeighborFilter

_MAX_PERIODS = 2_200  # only the latest are searched
_MIN_PERIODS = 24
_MAX_ITERATIONS = 14
_EPISODE_YEARS = 0.25
_MAX_CACHED_FILTERS = 8


class CalendarSelector:
    """One serves all the series of a block, which share the candidates."""

    def __init__(
        self,
        times: pd.DatetimeIndex,
        calendar: Calendar,
        period: int,
        holidays: pd.Series[str] | None,
        threshold: float,
    ) -> None:
        self._candidates, self._threshold = build_candidates(times, calendar, holidays), threshold
        days_per_week = len(calendar.weekdays) or 7
        self._period = days_per_week if calendar.is_subdaily else period
        periods_per_year = 52 * days_per_week if calendar.is_subdaily else calendar.steps_per_year
        self._episode_length = max(round(_EPISODE_YEARS * periods_per_year), 1)
        self._filtered: dict[tuple[int, bytes, float], tuple[FloatArray, FloatArray]] = {}

    def select_columns(self, training: FloatArray) -> FloatArray:
        """Return the selected regressors, by step. `training` is on the scale where effects add."""
        columns, periods = self._candidates
        positions = np.flatnonzero(~np.isnan(training))
        counts = np.bincount(periods[positions])
        # A day with absent steps has a biased mean.
        is_observed = counts >= 0.9 * np.median(counts[counts > 0])
        start = max(int(is_observed.argmax()), len(counts) - _MAX_PERIODS)
        selected = list[int]()
        if is_observed[start:].sum() >= _MIN_PERIODS:
            means = (np.bincount(periods[positions], training[positions]) / counts)[start:]
            row_filter = NeighborFilter(is_observed[start:], self._period).fit_whitening(means)
            selected = self._select_forward(
                *self._filter_candidates(start, row_filter), row_filter.apply(means[:, None])[:, 0]
            )
        return columns[:, selected][periods].astype(np.float64)

    def _filter_candidates(self, start: int, row_filter: NeighborFilter) -> tuple[FloatArray, FloatArray]:
        """Return the filtered candidates, and their sums of squares."""
        key = start, row_filter.is_observed.tobytes(), row_filter.whitening
        if key not in self._filtered:
            if len(self._filtered) >= _MAX_CACHED_FILTERS:
                self._filtered.clear()
            columns = self._candidates.columns[start : start + len(row_filter.is_observed)]
            x = row_filter.apply(columns)
            self._filtered[key] = x, np.einsum("ij,ij->j", x, x)
        return self._filtered[key]

    def _select_forward(self, x: FloatArray, sums_of_squares: FloatArray, y: FloatArray) -> list[int]:
        """Add the candidate that explains most of `y` while it is significant, even without its best episode."""
        is_candidate = sums_of_squares > 1e-6
        if len(y) < _MIN_PERIODS or not is_candidate.any():
            return []
        min_score = self._threshold * 2 * math.log(1 + is_candidate.sum())
        selected, basis, remaining = list[int](), np.empty((0, len(y))), sums_of_squares.astype(np.float64)
        min_variance = 1e-8 * y @ y / len(y)
        for _ in range(_MAX_ITERATIONS):
            is_candidate &= remaining > 0.02 * sums_of_squares
            gains = np.where(is_candidate, (y.astype(x.dtype) @ x) ** 2 / remaining, 0)
            best = int(gains.argmax())
            variance = max((y @ y - gains[best]) / (len(y) - len(selected) - 1), min_variance)
            if gains[best] <= min_score * variance:
                break
            direction = x[:, best] - (basis @ x[:, best]) @ basis
            direction /= np.linalg.norm(direction)
            terms = direction * y * np.sign(direction @ y)
            episode_length = min(self._episode_length, len(y) // 3)
            episode_sums = np.convolve(terms, np.ones(episode_length), "valid")
            if terms.sum() - episode_sums.max() < max(math.sqrt(min_score * variance) / 2, terms.sum() / 4):
                # One episode, such as a lockdown, accounts for it, and would mislead the other candidates too.
                first = int(episode_sums.argmax())
                y = y.copy()
                y[first : first + episode_length] = 0
                y -= (basis @ y) @ basis
                continue
            selected.append(best)
            basis, y = np.vstack([basis, direction]), y - (direction @ y) * direction
            remaining -= (direction.astype(x.dtype) @ x) ** 2
        return selected
