import numpy as np
import pytest

from core.metrics.scores import rank_models
from core.model_selection.selection import select_model
from tests.support import make_error_table, make_study

ERRORS = np.random.default_rng(0).uniform(1, 3, 40)


@pytest.mark.parametrize(
    ("auto_errors", "other_errors", "expected"),
    [
        (ERRORS, ERRORS + 1, "auto"),
        (ERRORS, ERRORS[::-1] - 0.05, "auto"),
        (ERRORS, ERRORS / 2, "other"),
        (ERRORS * np.nan, ERRORS, "other"),
    ],
    ids=["auto wins", "insignificant loss", "significant loss", "auto failed"],
)
def test_auto_is_selected_unless_another_model_is_significantly_better(auto_errors, other_errors, expected):
    table = make_error_table(auto=auto_errors, other=other_errors)
    assert select_model(table, "other", "MAE").chosen == expected


def test_study_prefers_auto_only_if_it_is_listed_and_no_model_is_pinned():
    walk = 100 + np.random.default_rng(8).normal(size=120).cumsum()
    study = make_study(walk, models=("auto", "mean"), season=1)
    assert (study.result.selection.winner, study.chosen) == ("naive", "auto")
    assert study.with_settings(models=["mean"]).chosen == "naive"
    pinned = study.with_settings(chosen="mean")
    assert (pinned.result.selection.winner, pinned.chosen) == ("naive", "mean")


def test_baseline_wins_a_tie():
    table = make_error_table(drift=ERRORS, mean=ERRORS, naive=ERRORS)
    assert rank_models(table, "MAE", "naive") == ["naive", "drift", "mean"]
