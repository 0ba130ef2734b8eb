"""Change the test part: nothing that was chosen may change."""

import numpy as np
import pytest

from core import verdict
from core.config.pinning import pin_defaults
from core.diagnostics.cutoff_sensitivity import compare_cutoffs
from core.metrics.scores import rank_models
from core.pipeline.result import Role
from core.reporting.panel_summary_row import summarize_series
from core.reporting.series_report import build_report
from tests.support import ALL_MODELS, make_seasonal_values, make_study

STEPS = np.arange(60)
TRAINING = {
    "season": make_seasonal_values(150, absent=4),
    "walk": 100 + np.random.default_rng(1).normal(size=150).cumsum(),
    "line": np.arange(150) + np.random.default_rng(2).normal(0, 0.2, 150),
}
# Each favours other models, and another baseline.
TESTS = [100 + 90 * (STEPS % 7 == 0), 100 + 9.0 * STEPS, np.zeros(60), np.random.default_rng(3).normal(0, 50, 60)]


def make_studies(training, **recipe):
    return [make_study([*TRAINING[training], *test], test="60", **recipe) for test in TESTS]


def assert_all_equal(results):
    assert all(item == results[0] for item in results), results


@pytest.mark.parametrize("model", [name for name in ALL_MODELS if ":" not in name])
def test_defaults_the_baseline_the_winner_and_a_models_form(model):
    def collect_choices(study):
        forms = [table.columns[model].form for table in (study.cross_validate(), study.backtest())]
        return (
            pin_defaults(study.recipe, study.panel, study.index),
            study.baseline,
            study.result.selection.winner,
            study.chosen,
            forms,
        )

    for training in ("season", "line"):
        assert_all_equal([collect_choices(study) for study in make_studies(training, models=(model, "drift"), refit=0)])


def test_the_test_parts_would_each_have_chosen_differently():
    tables = [study.backtest("naive", "seasonal-naive", "drift") for study in make_studies("season")]
    assert len({rank_models(table, "MAE")[0] for table in tables}) == 3


@pytest.mark.parametrize("training", TRAINING)
def test_the_winner_and_verdict_wherever_they_are_shown(training):
    def collect_findings(study):
        summary, report = (
            summarize_series(study.run(["test", "future"], list(Role)).series[0]),
            build_report(study, "linear").text,
        )
        better = [line for line in report.caveats if "did better" in line]
        return summary.result.selection, summary.backtest.outcome, report.ranking, better, compare_cutoffs(study)[1]

    assert_all_equal([collect_findings(study) for study in make_studies(training, models=("linear", "drift", "auto"))])


def test_a_report_calls_a_win_proven_only_on_the_folds_evidence():
    cycle = np.tile([0, 9, 0, 9, 5, 1, 7], 9)[:60] + 2.0 * STEPS
    study = make_study([*TRAINING["walk"], *(100 + cycle)], test="60", models=("linear",), horizon=1)
    assert verdict(study.backtest(), study.baseline, "MAE").outcome == "beats"
    assert build_report(study, "linear").text.finding.endswith("cannot rule out luck.")


def test_with_no_room_for_folds():
    assert_all_equal(
        [study.result.selection.winner for study in make_studies("line", horizon=100, models=("mean", "drift"))]
    )
