"""`auto` as a global model: one set of learners and one pooled error record for the whole panel."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.data.calendars import Calendar
from core.models.base import ForecastTask
from core.models.ensemble import blocks, training
from core.models.ensemble.config import AutoConfig
from core.models.ensemble.forecaster import Auto
from core.models.ensemble.preprocessor import BlockPreprocessor
from core.models.ensemble.timeline import build_timeline
from core.splitters.folds import FoldLayout
from core.utils.cache import Cache
from core.utils.cancellation import use_cancellation_callback
from core.utils.parallel import use_workers
from tests.support import make_seasonal_values, make_series

AUTO = Auto(season=7, known=(), holidays=None, window=None)
# Seven series exceed these training budgets, as thousands do by default.
SMALL_AUTO = replace(AUTO, config=AutoConfig(series_budget=2, row_budget=200, min_tree_series=1))


def make_task(series, test_size=4, horizon=2):
    layout = FoldLayout(horizon, stride=horizon, refit=0)
    return ForecastTask(series, layout.split_forward(series, len(series) - test_size - 1, len(series)))


def make_tasks(series_count=7):
    """Return series that start on different days and end on the same day."""
    tasks = []
    for index in range(series_count):
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(days=3 * index)
        series = make_series(make_seasonal_values(60 - 3 * index, index, absent=2), start=start)
        tasks.append(make_task(replace(series, key=f"shop {index}")))
    return tasks


def predict(tasks, model=AUTO, jobs=1, progress=lambda fraction: None, cache=None):
    with use_workers(jobs):
        return model.predict(tasks, progress, cache or Cache())


def assert_identical(actual, expected):
    for actual_predictions, expected_predictions in zip(actual, expected, strict=True):
        assert np.isfinite(actual_predictions.values).all()
        np.testing.assert_array_equal(actual_predictions.values, expected_predictions.values)
        np.testing.assert_array_equal(actual_predictions.calibration.values, expected_predictions.calibration.values)
        assert actual_predictions.form == expected_predictions.form


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_MAX_BLOCK_CELLS", 130)


@pytest.fixture
def preprocessor_builds(monkeypatch):
    builds, initialize = [], BlockPreprocessor.__init__

    def record_build(self, block, fit_index, *arguments):
        builds.extend((series.key, fit_index) for series, _ in block.tasks)
        initialize(self, block, fit_index, *arguments)

    monkeypatch.setattr(BlockPreprocessor, "__init__", record_build)
    return builds


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_do_not_depend_on_task_order_or_worker_count(jobs, small_blocks):
    tasks, order = make_tasks(), [3, 6, 0, 5, 1, 4, 2]
    expected, actual = predict(tasks, SMALL_AUTO), predict([tasks[index] for index in order], SMALL_AUTO, jobs)
    assert_identical(actual, [expected[index] for index in order])


@pytest.mark.parametrize(("unit", "season", "length"), [("day", 7, 420), ("month", 12, 130)])
def test_padding_a_series_in_a_block_changes_nothing(unit, season, length, monkeypatch):
    tasks, model = (
        [],
        replace(AUTO, season=season, holidays="DE", known=("price",), config=AutoConfig(min_tree_series=1)),
    )
    for index, size in enumerate([length, length - 3, length - 50, 20, 5]):
        rng = np.random.default_rng(index)
        values = make_seasonal_values(length, index, season, absent=2) * rng.lognormal(0, 0.2 * index, length)
        series = make_series(np.append(values[:-1], 9), unit, price=rng.uniform(1, 2, length))
        tasks.append(make_task(replace(series.take(np.arange(length - size, length)), key=str(index))))
    together = predict(tasks, model)
    monkeypatch.setattr(blocks, "_MAX_BLOCK_CELLS", 1)
    for actual, expected in zip(together, predict(tasks, model), strict=True):
        np.testing.assert_array_equal(actual.calibration.origins, expected.calibration.origins)
        np.testing.assert_allclose(actual.calibration.values, expected.calibration.values, rtol=1e-9)


def test_a_single_series_does_not_depend_on_its_key():
    series = make_series(make_seasonal_values(250))
    assert_identical(predict([make_task(replace(series, key="North"))]), predict([make_task(series)]))


def test_later_values_do_not_leak_through_the_sampling():
    tasks, changed_tasks = make_tasks(), []
    for series, folds in tasks:
        values = np.where(np.arange(len(series)) > folds.origins[0], -5 * series.values, series.values)
        changed_tasks.append(ForecastTask(series.with_values(values), folds))
    for task, expected, actual in zip(
        tasks, predict(tasks, SMALL_AUTO), predict(changed_tasks, SMALL_AUTO), strict=True
    ):
        rows = expected.calibration.origins <= task.folds.origins[0]
        np.testing.assert_allclose(actual.calibration.values[rows], expected.calibration.values[rows], rtol=1e-9)


@pytest.mark.parametrize(
    ("unit", "season", "origins"),
    [("month", 12, [*range(9, 20), 24, 30]), ("day", 7, [5, 6, 7, 9, 363, 380])],
    ids=["months", "days"],
)
def test_no_leak_while_the_first_cycles_complete(unit, season, origins):
    model, values = replace(AUTO, season=season), make_seasonal_values(420, 0, season)

    def forecast_from(origin, values):
        series = make_series(values[: origin + 30], unit)
        return predict([make_task(series, test_size=29, horizon=14)], model)[0].values[0]

    for origin in origins:
        changed = np.where(np.arange(len(values)) > origin, 3 * values, values)
        np.testing.assert_allclose(forecast_from(origin, changed), forecast_from(origin, values), rtol=1e-9)


def test_a_series_learns_from_series_more_than_200_positions_away():
    def make_ar_task(key, seed, length=60):
        values = np.zeros(length)
        for position, innovation in enumerate(np.random.default_rng(seed).normal(size=length - 1), 1):
            values[position] = -0.9 * values[position - 1] + innovation
        series = replace(make_series(values + 50), times=pd.RangeIndex(length), calendar=Calendar(), key=key)
        return make_task(series, test_size=min(12, length - 1), horizon=1)

    def drop_folds(task):
        return ForecastTask(task.series, task.folds.empty)

    def compute_mae(tasks):
        predictions = predict(tasks, replace(AUTO, season=13))
        errors = [predictions[index].values[:, 0] - targets[index].series.values[-12:] for index in range(len(targets))]
        return np.abs(errors).mean()

    targets = [make_ar_task(f"a{seed}", seed) for seed in range(2)]
    # Two values are too few for a training row.
    padding = [drop_folds(make_ar_task(f"m{seed}", seed, length=2)) for seed in range(210)]
    distant = [drop_folds(make_ar_task(f"z{seed}", seed)) for seed in range(2, 22)]
    assert compute_mae([*targets, *padding, *distant]) < 0.8 * compute_mae([*targets, *padding])


def test_each_preprocessor_is_built_once_and_retaining_it_changes_no_result(preprocessor_builds, monkeypatch):
    expected = predict(make_tasks())
    build_count = len(preprocessor_builds)
    assert len(set(preprocessor_builds)) == build_count
    monkeypatch.setattr(training, "_MAX_RETAINED_POSITIONS", 0)
    assert_identical(predict(make_tasks()), expected)
    assert len(preprocessor_builds) > 2 * build_count


def test_each_fit_draws_its_own_series_within_the_budget(preprocessor_builds):
    first_task, *other_tasks = make_tasks(12)
    predict([first_task, *(ForecastTask(series, folds.empty) for series, folds in other_tasks)], SMALL_AUTO)
    keys_by_fit = pd.DataFrame(preprocessor_builds, columns=["key", "fit"]).groupby("fit")["key"].agg(frozenset)
    assert len(keys_by_fit.iloc[-1]) < 12
    assert not keys_by_fit.iloc[-1] <= keys_by_fit.iloc[-2]


def test_a_failure_in_one_series_does_not_stop_the_others():
    tasks = make_tasks(5)
    for index in range(1, 5):
        series, folds = tasks[index]
        tasks[index] = ForecastTask(replace(series, exog=pd.DataFrame({"price": np.arange(60.0) % 3})), folds)
    failed, *others = predict(tasks, replace(AUTO, known=("price",)))
    assert "There is no other column 'price'" in failed.failures[0]
    assert all(np.isfinite(predictions.values).all() for predictions in others)


def test_progress_is_monotonic_across_frequencies(small_blocks):
    fractions, monthly = [], make_series(make_seasonal_values(30), "month")
    predict([*make_tasks(), make_task(monthly)], progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


@pytest.mark.parametrize("check_count", [10, 60])
def test_a_cancelled_run_leaves_the_cache_usable(check_count):
    tasks, cache, checks = make_tasks(), Cache(), iter(range(check_count))

    def cancel_after_check_count():
        if next(checks, None) is None:
            raise KeyboardInterrupt

    with use_cancellation_callback(cancel_after_check_count), pytest.raises(KeyboardInterrupt):
        predict(tasks, cache=cache)
    assert_identical(predict(tasks, cache=cache), predict(tasks))


def test_the_timeline_of_unaligned_series_is_as_long_as_one_series():
    panel = [make_series(np.ones(30), "hour", start=f"2024-01-01 00:{minute:02}") for minute in range(50)]
    np.testing.assert_array_equal(build_timeline(panel, None, 0.2).instants, panel[0].instants)


def test_unaligned_series_do_not_read_later_values_within_a_step():
    def make_hourly_tasks(factor):
        tasks = []
        for index in range(4):
            values = make_seasonal_values(70, index)
            # Position 65 is the first origin, and in series 2 and 3 it is later than in series 1.
            values[65 + (index <= 1) :] *= factor
            series = make_series(values, "hour", start=f"2024-01-01 00:{10 * index:02}")
            tasks.append(make_task(replace(series, key=str(index))))
        return tasks

    expected, actual = predict(make_hourly_tasks(1))[1], predict(make_hourly_tasks(1.2))[1]
    assert np.isfinite(expected.values).all()
    np.testing.assert_allclose(actual.values[0], expected.values[0], rtol=1e-9)
