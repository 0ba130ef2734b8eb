import numpy as np
import pytest

from core import Recipe
from core.config.default_score import get_default_score
from core.config.recipe import parse_recipe
from core.reporting.series_report import build_report
from core.reporting.text.run_notes import list_score_notes
from core.sharing.links import from_query
from tests.support import make_study

SPARSE = [0, 0, 3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0] * 8
NOTE = "The score is RMSE, which favours the mean, because the values are sparse or skewed."


@pytest.mark.parametrize(
    ("values", "season", "expected"),
    [
        pytest.param(SPARSE, 7, "RMSE", id="sparse"),
        pytest.param([0] * 20 + [4] + [0] * 20, 12, "RMSE", id="one sale"),
        pytest.param([value or np.nan if index % 9 == 0 else value for index, value in enumerate(SPARSE)], 7, "RMSE"),
        pytest.param(np.random.default_rng(0).lognormal(0, 1.2, 300), 7, "RMSE", id="lognormal"),
        pytest.param(np.random.default_rng(0).poisson(20, 300), 7, "MAE", id="dense counts"),
        pytest.param(np.random.default_rng(0).normal(0, 1, 40), 1, "MAE", id="zero mean"),
        pytest.param(1.2 ** np.arange(60), 12, "MAE", id="exponential trend"),
        pytest.param(([10] * 11 + [90]) * 9, 12, "MAE", id="seasonal peak"),
        pytest.param(([10] * 11 + [90]) * 2 + [10] * 4, 12, "MAE", id="two seasonal peaks"),
        pytest.param([0, 0, 0, 0, 0, 50, 60] * 20, 7, "MAE", id="open at weekends"),
        pytest.param([10] * 30 + [9000] + [10] * 30, 1, "MAE", id="one outlier"),
        pytest.param([0] * 30, 7, "MAE", id="all zero"),
        pytest.param([5], 7, "MAE", id="one value"),
        pytest.param([], 7, "MAE", id="empty"),
    ],
)
def test_default_score_is_rmse_only_for_skewed_noise(values, season, expected):
    assert get_default_score(np.array(values, dtype=float), season) == expected


def test_default_score_ignores_values_after_the_first_test_origin():
    values = [1] * 40 + SPARSE
    assert make_study(values, test="10").config.score == "RMSE"
    assert make_study(values, test=str(len(SPARSE))).config.score == "MAE"
    assert make_study(values, test="10", gap=len(SPARSE) - 10).config.score == "MAE"


@pytest.mark.parametrize(
    ("score", "expected", "has_note"), [(None, "RMSE", True), ("RMSE", "RMSE", False), ("MAE", "MAE", False)]
)
def test_report_and_notes_explain_only_a_default_rmse(score, expected, has_note):
    study = make_study(SPARSE, models=("naive",), score=score)
    text = build_report(study, "naive").text
    assert (text.score, NOTE in text.method) == (expected, has_note)
    assert (NOTE in list_score_notes(study.config, study.backtest(), "naive")) == has_note


@pytest.mark.parametrize("version", [1, 2])
def test_released_recipes_and_links_keep_mae(version):
    assert parse_recipe({"version": version}).score == "MAE"
    assert from_query({"horizon": "3", "v": str(version)}).score == "MAE"
    assert parse_recipe({"version": version, "score": "MSE"}).score == "MSE"
    assert Recipe().score is None
