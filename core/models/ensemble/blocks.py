"""Blocks of series that share their times and folds, so that each stage handles a block as one array."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...data.outliers import mask_outliers
from ...data.series import Series
from ...splitters.calibration_windows import get_calibration_origins
from ...utils.cancellation import check_cancelled
from ...utils.types import FloatArray, IntArray
from ..base import ForecastTask
from .timeline import PanelTimeline

_CALIBRATION_FIT_COUNT = 2  # how many fits before the first requested origin supply calibration origins
_MAX_BLOCK_CELLS = 60_000  # series times the larger of their length and their forecast count


class SeriesBlock:
    """Series that end together, padded on the left with NaN. Positions are those of the first, which is the longest.

    Padding changes no statistic, so a series' features do not depend on its block.
    """

    def __init__(self, tasks: Sequence[ForecastTask], timeline: PanelTimeline, season: int) -> None:
        self.tasks, self.timeline, self.season = tasks, timeline, season
        self.longest, self.folds = tasks[0]
        self.starts = np.array([len(self.longest) - len(task.series) for task in tasks])

    def __len__(self) -> int:
        return len(self.tasks)

    @cached_property
    def values(self) -> FloatArray:
        """By series and position, with NaN for outliers."""
        values = np.full((len(self), len(self.longest)), np.nan)
        for row, (series, _) in enumerate(self.tasks):
            values[row, self.starts[row] :] = mask_outliers(series, self.season)
        return values

    @cached_property
    def schedule(self) -> FitSchedule:
        starts, rows = np.unique(self.starts, return_index=True)
        own_origins = [
            start + _list_origins(self.tasks[row], self.timeline, self.season)
            for start, row in zip(starts, rows.tolist(), strict=True)
        ]
        origins, folds = np.unique(np.concatenate(own_origins)), self.folds
        first_origins = np.array([own[0] for own in own_origins])[np.searchsorted(starts, self.starts)]
        latest_folds = np.maximum(np.searchsorted(folds.origins, origins, side="right") - 1, 0)
        refit_origins = np.minimum(folds.fit_origins[folds.fit_index[latest_folds]], origins)
        return FitSchedule(
            origins,
            np.searchsorted(origins, first_origins),
            np.searchsorted(origins, folds.origins),
            latest_folds,
            self.timeline.get_fit_indices(self.longest.instants[refit_origins]),
        )

    @property
    def targets(self) -> IntArray:
        """The positions that are forecast, by origin and step."""
        return self.schedule.origins[:, None] + np.arange(1, self.folds.steps + 1)

    def select_series(self, rows: Sequence[int]) -> SeriesBlock:
        """`rows` must be ascending."""
        tasks = [self.tasks[row] for row in rows]
        return self if len(tasks) == len(self) else SeriesBlock(tasks, self.timeline, self.season)

    def get_training_end(self, fit_index: int) -> int:
        """Return the last position that the fit may train on, or -1 if every series starts later."""
        return int(np.searchsorted(self.longest.instants, self.timeline.fit_cutoffs[fit_index], side="right")) - 1


class FitSchedule(NamedTuple):
    """A block's origins: the requested ones, and calibration origins whose errors weight the members."""

    origins: IntArray
    first_rows: IntArray  # by series: the row of `origins` from which it is forecast
    requested_rows: IntArray
    latest_folds: IntArray  # by origin: the last fold at or before it, or else the first fold
    fit_indices: IntArray  # by origin


def group_into_blocks(tasks: Sequence[ForecastTask], timeline: PanelTimeline, season: int) -> Iterator[list[int]]:
    """Yield the indices of each block's tasks, longest first. Tasks of equal length keep their order."""
    groups = defaultdict[Hashable, list[list[int]]](list)
    for index in sorted(range(len(tasks)), key=lambda index: -len(tasks[index].series)):
        check_cancelled()
        series, folds = tasks[index]
        origins = (folds.origins - len(series)).tobytes()
        candidates = groups[series.instants[-1], origins, folds.steps, folds.refits.tobytes()]
        group = next((group for group in candidates if _ends_with(tasks[group[0]].series, series)), None)
        if group is None:
            candidates.append([index])
        else:
            group.append(index)
    for group in (group for candidates in groups.values() for group in candidates):
        while group:
            task = tasks[group[0]]
            forecast_count = len(_list_origins(task, timeline, season)) * task.folds.steps
            size = max(_MAX_BLOCK_CELLS // max(len(task.series), forecast_count), 1)
            yield group[:size]
            group = group[size:]


def _ends_with(longer: Series, series: Series) -> bool:
    """Return whether the times of `series`, past and future, are the last ones of `longer`."""
    if (longer.calendar, longer.uses_regular_calendar) != (series.calendar, series.uses_regular_calendar):
        return False
    is_suffix = np.array_equal(longer.instants[-len(series) :], series.instants)
    return is_suffix and np.array_equal(longer.times.values[-len(series) :], series.times.values)


def _list_origins(task: ForecastTask, timeline: PanelTimeline, season: int) -> IntArray:
    series, folds = task
    if not len(folds):
        return folds.origins
    first_origin = int(folds.origins[0])
    first_fit = int(timeline.get_fit_indices(series.instants[folds.origins[:1]])[0])
    earliest_cutoff = timeline.fit_cutoffs[max(first_fit - _CALIBRATION_FIT_COUNT, 0)]
    earliest = int(np.searchsorted(series.instants, earliest_cutoff))
    earliest = min(earliest, max(first_origin - 2 * folds.steps, first_origin // 3))
    return np.union1d(folds.origins, get_calibration_origins(folds, earliest, season, series.first_step))
