"""Forecasts for new series, which take the shape of their group's forecast at their own recent share of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..data.hierarchy import Hierarchy
from ..data.window_statistics import take_or_nan
from ..models.base import ForecastTask, Predictions
from ..utils.types import FloatArray
from .cohort import Cohort

_BORROWED_REMARK = "A new series borrows the shape of its forecast from its group."
_MIN_SHARE_WINDOW, _MIN_SEASON = 3, 3


def find_new_series(cohort: Cohort) -> set[int]:
    """Return those with under two seasons at the first origin, and under half the history of the longest."""
    lengths = {index: int(task.folds.origins[0]) + 1 for index, task in cohort.tasks.items()}
    longest = max(lengths.values(), default=0)
    return {
        index
        for index, length in lengths.items()
        if length < min(_get_min_established_length(cohort.tasks[index]), longest / 2)
    }


def borrow_from_groups(
    cohort: Cohort,
    predictions: Mapping[int, Predictions],
    hierarchy: Hierarchy,
    new: Collection[int],
    established: Collection[int],
) -> dict[int, Predictions]:
    """Blend each `new` series' forecast with that of its smallest group that has `established` members."""
    groups: dict[int, tuple[int, ...]] = {}
    for node in sorted(hierarchy.nodes, key=lambda node: -len(node.members)) if new else ():
        if donors := tuple(index for index in node.members if index in established):
            groups |= {index: donors for index in node.members if index in new}

    @cache
    def sum_group(donors: Sequence[int], fold: int) -> tuple[FloatArray, FloatArray] | None:
        """Return the group's recent values and its forecast."""
        tasks = {index: cohort.tasks[index] for index in donors}
        forecasts = {i: predictions[i].values[fold] for i, task in tasks.items() if fold < len(task.folds)}
        if not (forecasts := {index: values for index, values in forecasts.items() if not np.isnan(values).any()}):
            return None
        recent = [np.nan_to_num(_get_recent_values(tasks[i], tasks[i].series.filled, fold)) for i in forecasts]
        return np.sum(recent, axis=0), np.sum(list(forecasts.values()), axis=0)

    borrowed = {}
    for index, donors in groups.items():
        task, own = cohort.tasks[index], predictions[index]
        weights, shapes = np.zeros((len(task.folds), 1)), np.zeros_like(own.values)
        for fold, origin in enumerate(task.folds.origins.tolist()):
            if origin < (min_established_length := _get_min_established_length(task)) and (
                group := sum_group(donors, fold)
            ):
                recent, (group_recent, group_forecast) = _get_recent_values(task, task.series.values, fold), group
                if (group_sum := group_recent[~np.isnan(recent)].sum()) > 0 and group_recent.min() >= 0:
                    weights[fold] = 1 - origin / min_established_length
                    shapes[fold] = np.nansum(recent) / group_sum * group_forecast
        if weights.any():
            borrowed[index] = replace(
                own,
                values=own.values + weights * (shapes - own.values),
                medians=None if own.medians is None else own.medians + weights * (shapes - own.medians),
                remarks=(*own.remarks, _BORROWED_REMARK),
            )
    return borrowed


def _get_min_established_length(task: ForecastTask) -> int:
    return 2 * max(task.series.calendar.season, _MIN_SEASON)


def _get_recent_values(task: ForecastTask, values: FloatArray, fold: int) -> FloatArray:
    """Return `values` over a quarter of a year's season, or a whole shorter one, up to the origin of `fold`."""
    calendar = task.series.calendar
    window = max(calendar.season // (1 if calendar.repeats_weekly else 4), _MIN_SHARE_WINDOW)
    return take_or_nan(values, task.folds.origins[fold] - np.arange(window))
