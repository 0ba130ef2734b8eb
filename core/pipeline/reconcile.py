"""The reconcile stage, for global models: forecast the upper levels of the hierarchy too, and adjust each series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..config.resolved import ResolvedConfig
from ..data.hierarchy import Hierarchy, build_summing_matrix
from ..models.base import ForecastTask, Predictions
from ..postprocessing.constraints import apply_constraints
from ..postprocessing.reconciliation import reconcile_means
from ..utils.cancellation import check_cancelled
from ..utils.types import FloatArray, IntArray
from .cohort import Cohort
from .cold_start import borrow_from_groups, find_new_series
from .forecast_batch import Batch


def reconcile_batch(
    batch: Batch,
    results: list[Predictions],
    configs: Sequence[ResolvedConfig],
    hierarchy: Hierarchy,
    predict: Callable[[Batch], list[Predictions]],
) -> list[Predictions]:
    """Return `results`, reconciled for established series, and borrowed from their group for new ones.

    The adjustments are found without any what-if, so that one for a series keeps its effect and moves no other.
    """
    reference_tasks = tuple(
        task._replace(series=config.reference_series) if task.folds.part == "future" else task
        for task, config in zip(batch.tasks, configs, strict=True)
    )
    reference = replace(batch, tasks=reference_tasks)
    base_results = results if reference.prediction_key == batch.prediction_key else predict(reference)
    base = dict(zip(batch.indices, base_results, strict=True))
    cohort = Cohort.select_largest(
        {
            index: task
            for index, task, config in zip(batch.indices, reference_tasks, configs, strict=True)
            if not (config.has_ended and task.folds.part == "future")
        }
    )
    new = find_new_series(cohort)
    established = {index for index in cohort.tasks if index not in new and base[index].calibration}
    # Of nodes with the same members, the highest gives the name.
    groups = {tuple(filter(established.__contains__, node.members)): node.name for node in reversed(hierarchy.nodes)}
    groups = {members: groups[members] for members in sorted(groups, key=groups.__getitem__) if len(members) > 1}
    adjusted: dict[int, Predictions] = {}
    if groups:
        known = configs[0].features.known
        tasks = tuple(cohort.build_total_task(name, members, known) for members, name in groups.items())
        # With the series as training data only, the totals reuse the global members that were fitted for them.
        training = tuple(task._replace(folds=task.folds.empty) for task in reference_tasks)
        totals = predict(replace(batch, tasks=(*tasks, *training), indices=()))[: len(tasks)]
        adjusted = _reconcile(cohort, base, list(groups), tasks, totals)
    adjusted |= borrow_from_groups(cohort, base | adjusted, hierarchy, new, established)
    return [
        _apply_adjustment(task, result, base[index], adjusted[index], batch.unbounded) if index in adjusted else result
        for index, task, result in zip(batch.indices, batch.tasks, results, strict=True)
    ]


def _apply_adjustment(
    task: ForecastTask, predictions: Predictions, base: Predictions, adjusted: Predictions, unbounded: bool
) -> Predictions:
    """Move `predictions` as far as `adjusted` is from `base`, and constrain them again."""

    def move_values(values: FloatArray, before: FloatArray, after: FloatArray) -> FloatArray:
        values = values + np.nan_to_num(after - before)
        return values if unbounded else apply_constraints(values, task.series, task.folds.origins)[0]

    medians = predictions.medians
    if medians is not None and base.medians is not None and adjusted.medians is not None:
        medians = move_values(medians, base.medians, adjusted.medians)
    values = move_values(predictions.values, base.values, adjusted.values)
    remarks = predictions.remarks + adjusted.remarks[len(base.remarks) :]
    return replace(predictions, values=values, medians=medians, remarks=remarks)


def _reconcile(
    cohort: Cohort,
    base: Mapping[int, Predictions],
    groups: Sequence[Sequence[int]],
    total_tasks: Sequence[ForecastTask],
    totals: Sequence[Predictions],
) -> dict[int, Predictions]:
    indices = max(groups, key=len)  # the grand total's members, which include every other group's
    positions = {index: position for position, index in enumerate(indices)}
    summing = build_summing_matrix([[positions[index] for index in members] for members in groups], len(indices))
    tasks, results = [cohort.tasks[index] for index in indices], [base[index] for index in indices]
    folds = max((task.folds for task in total_tasks), key=len)
    windows = np.unique(np.concatenate([_get_windows(*pair) for pair in zip(total_tasks, totals, strict=True)]))
    bottom_residuals = _stack_residuals(tasks, results, windows)
    upper_residuals = _stack_residuals(total_tasks, totals, windows)
    # Cumulative over the windows: the squared errors of each series, of each total, and of the sum of its members.
    bottom_sse = np.zeros((len(windows) + 1, len(tasks)))
    upper_sse, summed_sse = np.zeros((2, len(windows) + 1, len(groups)))
    for window, (bottom, upper) in enumerate(zip(bottom_residuals, upper_residuals, strict=True), 1):
        check_cancelled()
        summed = np.where(np.isnan(upper), np.nan, summing @ np.nan_to_num(bottom))
        for sse, residuals in ((bottom_sse, bottom), (upper_sse, upper), (summed_sse, summed)):
            sse[window] = sse[window - 1] + np.nansum(residuals**2, axis=1)
    bottom_means, upper_means = _stack_means(results, len(folds)), _stack_means(totals, len(folds))
    for fold, known_count in enumerate(windows.searchsorted(folds.origins - folds.origins[0] - folds.steps, "right")):
        check_cancelled()
        is_missing = np.isnan(bottom_means[fold]).any(axis=1)
        is_usable = (summing @ is_missing == 0) & ~np.isnan(upper_means[fold]).any(axis=1)
        is_usable &= summed_sse[known_count] > 0
        if is_usable.any():
            ratios = upper_sse[known_count, is_usable] / summed_sse[known_count, is_usable]
            bottom_means[fold, ~is_missing] = reconcile_means(
                bottom_means[fold, ~is_missing],
                upper_means[fold, is_usable],
                summing[is_usable][:, ~is_missing],
                np.sqrt(bottom_sse[known_count, ~is_missing]),
                ratios,
            )
    return {
        index: replace(result, values=bottom_means[: len(result.values), position].copy())
        for position, (index, result) in enumerate(zip(indices, results, strict=True))
    }


def _get_windows(task: ForecastTask, predictions: Predictions) -> IntArray:
    """Return the calibration origins relative to the first requested one, which the cohort shares."""
    return (
        predictions.calibration.origins - task.folds.origins[0] if predictions.calibration else task.folds.origins[:0]
    )


def _stack_residuals(tasks: Sequence[ForecastTask], results: Sequence[Predictions], windows: IntArray) -> FloatArray:
    """Return the calibration residuals by window, series and step, with NaN where there is none."""
    steps = np.arange(1, tasks[0].folds.steps + 1)
    residuals = np.full((len(windows), len(tasks), len(steps)), np.nan)
    for position, (task, predictions) in enumerate(zip(tasks, results, strict=True)):
        if predictions.calibration:
            origins, values, _ = predictions.calibration
            _, rows, own_rows = np.intersect1d(windows, _get_windows(task, predictions), True, True)
            actual = np.append(task.series.values, np.nan).take(origins[own_rows, None] + steps, mode="clip")
            residuals[rows, position] = actual - values[own_rows]
    return residuals


def _stack_means(results: Sequence[Predictions], fold_count: int) -> FloatArray:
    """Return the forecasts by fold, series and step, with NaN after a series' last fold."""
    means = np.full((fold_count, len(results), results[0].values.shape[1]), np.nan)
    for position, predictions in enumerate(results):
        means[: len(predictions.values), position] = predictions.values
    return means
