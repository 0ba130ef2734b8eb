"""The series of a batch that are forecast from the same origins, and the totals that can be formed from them."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..models.base import ForecastTask
from ..utils.cancellation import check_cancelled
from ..utils.types import FloatArray

_MAX_FILLED_SHARE = 0.05  # a total is unobserved where more of it than this would be carried forward


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every member's origins are the same, except that those of a member that ends early stop sooner."""

    tasks: Mapping[int, ForecastTask]  # by index in the panel

    @staticmethod
    def select_largest(tasks: Mapping[int, ForecastTask]) -> Cohort:
        groups = defaultdict[tuple[int, int, Hashable], dict[int, ForecastTask]](dict)
        for index, (series, folds) in tasks.items():
            if len(folds) and series.has_regular_steps:
                origin = series.get_step_number(int(folds.origins[0]))
                groups[origin, folds.steps, series.calendar.step_kind][index] = tasks[index]
        if not groups:
            return Cohort({})
        members = groups[max(groups, key=lambda key: (len(groups[key]), key[:2], str(key)))]
        spacing = np.diff(max((folds.origins for _, folds in members.values()), key=len))
        return Cohort(
            {
                index: task
                for index, task in members.items()
                if np.array_equal(np.diff(task.folds.origins), spacing[: len(task.folds) - 1])
            }
        )

    def build_total_task(self, name: str, members: Sequence[int], known: Sequence[str]) -> ForecastTask:
        """Sum `members` over the span of the one that ends last. Numeric `known` columns are averaged."""
        check_cancelled()
        tasks = [self.tasks[index] for index in members]
        series, folds = max(tasks, key=lambda task: (len(task.series) - task.folds.origins[0], len(task.series)))
        sums, magnitudes, filled_magnitudes = np.zeros((3, len(series)))
        columns = {
            column: np.zeros((2, len(series.exog)))
            for column in known
            if column in series.exog and not isinstance(series.exog[column].dtype, pd.CategoricalDtype)
        }
        for member, member_folds in tasks:
            shift = int(member_folds.origins[0] - folds.origins[0])
            positions = np.arange(len(series)) + shift
            values = np.where(positions >= 0, member.filled.take(positions, mode="clip"), 0)
            sums += values
            magnitudes += np.abs(values)
            filled_magnitudes += np.abs(values) * np.isnan(_shift_values(member.values, shift, len(series)))
            for column in columns.keys() & member.exog.columns:
                values = _shift_values(member.exog[column].to_numpy(), shift, len(series.exog))
                columns[column] += np.array([np.nan_to_num(values), ~np.isnan(values)])
        sums[1:][(filled_magnitudes > _MAX_FILLED_SHARE * magnitudes)[1:]] = np.nan
        means = {column: total / np.where(count > 0, count, np.nan) for column, (total, count) in columns.items()}
        exog = series.exog[series.exog.columns.intersection(list(known))].assign(**means)
        return ForecastTask(
            replace(series, values=sums, exog=exog, key=name, where=(), external_forecasts=None, is_total=True), folds
        )


def _shift_values(values: FloatArray, shift: int, length: int) -> FloatArray:
    """Return `values[shift : shift + length]`, with NaN beyond either end."""
    positions = np.arange(length) + shift
    return np.where((positions >= 0) & (positions < len(values)), values.take(positions, mode="clip"), np.nan)
