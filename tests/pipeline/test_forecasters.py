"""How the pipeline calls forecasters: global ones, and ones that raise."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from core import Recipe, Refusal, Study
from core.data.panel import Panel
from core.models import MODEL_SPECS
from core.models.base import Forecaster, ModelSpec, Predictions
from core.models.refitting import forecast_per_refit
from core.pipeline.run import run_pipeline
from core.utils.errors import INTERNAL_ERROR, InternalError
from tests.support import make_seasonal_values, make_series, make_study

FOLD_COUNTS = []


@dataclass(frozen=True)
class SumOfFirstValues(Forecaster):
    def predict(self, tasks, progress, cache):
        FOLD_COUNTS.append([len(task.folds) for task in tasks])
        total = sum(task.series.values[0] for task in tasks)
        return [Predictions(np.full((len(task.folds), task.folds.steps), total)) for task in tasks]


@dataclass(frozen=True)
class Faulty:
    when: str

    def forecast(self, series, folds, progress):
        def fit(start, origins):
            if self.when == "late" and origins[0] == 95:
                raise ValueError("no root")
            return np.zeros((len(origins), folds.steps))

        if self.when == "always" or (self.when == "calibrating" and not folds.part):
            raise ValueError("no root")
        return forecast_per_refit(folds, progress, fit)


@pytest.fixture(autouse=True)
def register_models(monkeypatch):
    FOLD_COUNTS.clear()
    monkeypatch.setitem(MODEL_SPECS, "global", ModelSpec("Global", "", lambda text, context: SumOfFirstValues()))
    monkeypatch.setitem(MODEL_SPECS, "faulty", ModelSpec("Faulty", "", lambda text, context: Faulty(text), "late"))


def make_panel(*levels, extra=()):
    series = [replace(make_series([level] * 10), key=f"{index:03}") for index, level in enumerate(levels)]
    return Panel.from_series([*series, *extra])


def backtest_panel(panel, **settings):
    return run_pipeline(panel, Recipe(unbounded=True, **settings), splits=["test"], models=["global"], intervals=[])


def test_a_global_model_runs_once_for_all_series_and_one_too_short_stops_nothing():
    result = backtest_panel(make_panel(1, 2, 4, extra=[make_series([8])]), horizon=1)
    forecasts = [result.get_series(index).get_table("test").get_predictions("global")[0] for index in range(3)]
    assert (forecasts, FOLD_COUNTS) == ([7, 7, 7], [[2, 2, 2]])
    with pytest.raises(Refusal, match="needs at least 2 values"):
        result.get_series(3).get_table("test")


def test_a_global_model_learns_from_the_other_series_on_custom_folds():
    study = Study(make_panel(1, 2, 4), Recipe(horizon=1, unbounded=True), index=1)
    folds = study.config.layout.split_at(study.series, np.array([3]), 10)
    assert (study.predict(folds, ["global"]).get_predictions("global"), FOLD_COUNTS) == ([7], [[0, 1, 0]])


@pytest.mark.parametrize(("no_pooling", "expected"), [(False, 203), (True, 1)])
def test_a_global_model_gets_the_whole_panel_however_large_unless_pooling_is_off(no_pooling, expected):
    result = backtest_panel(make_panel(*[1] * 203), test="1", no_pooling=no_pooling)
    assert result.get_table("test").get_predictions("global").tolist() == [expected] * 203


def test_a_shared_cache_tells_panels_apart_by_every_series():
    study = Study(make_panel(1, 2), Recipe(unbounded=True, models=("global",)))
    assert study.backtest().get_predictions("global")[0] == 3
    assert Study(make_panel(1, 5), study.recipe, study.cache).backtest().get_predictions("global")[0] == 6
    assert len(study.with_settings(test="4").backtest().actual) == 4


def test_a_programming_error_in_one_model_is_logged_and_the_others_are_compared(caplog):
    study = make_study(np.arange(100), models=("faulty:always", "drift"))
    assert study.result.selection.winner == "drift"
    expected = f"Faulty (always) could not be fitted. {INTERNAL_ERROR} ValueError('no root')"
    assert study.backtest().describe_failures() == [expected]
    assert 'raise ValueError("no root")' in caplog.text


def test_a_programming_error_is_not_a_refusal_when_no_model_is_left():
    with pytest.raises(InternalError, match="no root") as raised:
        make_study(np.arange(100)).forecast("faulty:always")
    assert not isinstance(raised.value, Refusal)


def test_an_error_in_one_fit_costs_only_its_fold():
    table = make_study(make_seasonal_values(100), test="10", horizon=1).backtest("faulty:late")
    assert table.describe_failure("faulty:late").startswith(f"failed in 1 of 10 folds (7). {INTERNAL_ERROR}")
    assert table.scored_mask.tolist() == [True] * 6 + [False] + [True] * 3


def test_an_error_during_calibration_is_named_too():
    study = make_study(make_seasonal_values(300), models=("faulty:calibrating", "drift"))
    assert study.forecast(intervals=study.recipe.models).describe_failures() == [
        f"Faulty (calibrating) failed while its ranges were worked out. {INTERNAL_ERROR} ValueError('no root')"
    ]


def test_series_share_the_horizon_of_the_longest():
    short, long = (replace(make_series(make_seasonal_values(length)), key=str(length)) for length in (12, 200))
    assert Study(short).config.horizon == 6
    assert [Study(Panel.from_series([short, long]), index=index).config.horizon for index in (0, 1)] == [7, 7]


@pytest.mark.parametrize("series_count", [1, 3])
def test_progress_is_reported_by_model(series_count):
    reports = []
    series = [replace(make_series(make_seasonal_values(200, seed)), key=str(seed)) for seed in range(series_count)]
    options = {"splits": ["test"], "models": ["ar:2"], "progress": lambda *report: reports.append(report)}
    run_pipeline(Panel.from_series(series), Recipe(), **options)
    assert reports[-1] == ("ar:2", 1)


def test_the_table_of_a_panel_has_the_models_that_all_its_series_share():
    line, cycle = np.arange(70.0), np.tile([0.0, 9, 0, 9, 5, 1, 7], 10)
    panel = Panel.from_series([replace(make_series(line), key="line"), replace(make_series(cycle), key="cycle")])
    result = run_pipeline(panel, Recipe(models=("mean",)))
    assert [series.baseline for series in result.series.values()] == ["naive", "seasonal-naive"]
    assert list(result.forecasts.table()) == ["unique_id", "cutoff", "ds", "y", "mean"]
