import numpy as np
import pytest

from core import Refusal, Study, score, verdict
from core.config.pinning import pin_defaults
from core.config.recipe import Recipe, parse_recipe
from core.pipeline.progressive import get_provisional_model, iter_comparisons
from tests.support import make_seasonal_values, make_series, make_study


def test_each_of_the_last_twelve_months_is_tested_once():
    forecasts = make_study(range(1, 37), "month", test="12", horizon=1).backtest("naive")
    assert forecasts.target.tolist() == list(range(24, 36))
    assert score(forecasts, "naive", "MAE") == 1


def test_six_folds_of_a_day_end_at_the_last_hour():
    study = make_study(range(168), "hour", horizon=24)
    forecasts = study.predict(study.config.layout.split_backward(study.series, 167, 6), ["naive"])
    assert forecasts.target[-1] == 167
    assert score(forecasts, "naive", "MAE") == 12.5


def test_the_table_has_the_nixtla_form_and_no_row_for_an_unobserved_step():
    table = make_study([1, 2, 3, np.nan, 5], test="2", horizon=1).backtest("naive").table()
    assert list(table) == ["unique_id", "cutoff", "ds", "y", "naive"]
    assert table.astype(str).to_numpy().tolist() == [
        ["y", "2024-01-02", "2024-01-03", "3.0", "2.0"],
        ["y", "2024-01-04", "2024-01-05", "5.0", "3.0"],
    ]


def test_the_baseline_is_chosen_on_the_training_folds_alone():
    cycle, line = np.tile([0, 9, 0, 9, 5, 1, 7], 10), np.arange(70)
    assert make_study([*cycle, *line], test="70").baseline == "seasonal-naive"
    assert make_study([*line, *cycle], test="70").baseline == "naive"


def test_with_no_room_for_folds_the_baseline_is_naive_and_the_backtest_still_runs():
    study = make_study([1, 2, 4], test="1")
    assert (study.config.fold_count, study.baseline) == (0, "naive")
    assert study.backtest("drift").get_predictions("drift").tolist() == [3]
    with pytest.raises(Refusal, match="no room for a fold"):
        study.cross_validate().require("linear")


@pytest.mark.parametrize(("unit", "count", "horizon"), [("day", 400, 7), ("month", 144, 12), ("hour", 900, 24)])
def test_default_folds_cover_about_a_third_of_training_at_a_horizon_that_suits(unit, count, horizon):
    study = make_study(range(count), unit)
    assert study.config.horizon == horizon
    assert study.config.fold_count * horizon == pytest.approx((study.config.cutoff + 1) / 3, abs=horizon)


def test_a_failed_model_is_named_and_the_others_are_scored_on_all_points():
    forecasts = make_study(make_seasonal_values(40), test="10", horizon=1).backtest("ar:29", "drift")
    assert "ar:29" not in forecasts.valid_models
    assert forecasts.scored_mask.all()
    assert "needs at least 30 values to learn from (after the first 29 days" in forecasts.describe_failure("ar:29")


def test_models_are_compared_on_the_same_points_when_one_fails_in_a_few_folds():
    forecasts = make_study([1, 3, 4, 8, 9, 11], test="5", horizon=1).backtest("drift", "naive")
    assert forecasts.describe_failure("drift").startswith("failed in 1 of 5 folds (1).")
    assert score(forecasts, "naive", "MAE") == np.mean([1, 4, 1, 2])


def test_a_forecast_that_explodes_is_a_named_failure():
    forecasts = make_study([*(3.0 ** np.arange(20)), *np.ones(900)], test="900", horizon=900).backtest("ar:1")
    assert "grew without limit" in forecasts.describe_failure("ar:1")


def test_adding_a_model_does_not_recompute_the_others():
    completed = []
    study = Study(
        make_series(make_seasonal_values(100)),
        Recipe(models=("ar:2",)),
        progress=lambda model, done: completed.append(model),
    )
    study.backtest()
    completed.clear()
    study.with_settings(models=["ar:2", "ridge"]).backtest()
    assert set(completed) == {"ridge"}


def test_without_folds_models_are_compared_on_the_default_ones_or_else_the_baseline_is_used():
    assert make_study(np.arange(100), horizon=60, folds=0, models=("mean", "drift")).chosen == "drift"
    assert make_study([49, 53, 50], models=("ets",)).chosen == "naive"


def test_a_comparison_starts_with_the_cached_models_and_adds_the_others_one_by_one():
    study = make_study(make_seasonal_values(100), models=("mean", "drift", "theta"))
    study.cross_validate("drift")
    study.backtest("mean")
    assert [table.models[:-1] for table in iter_comparisons(study)] == [
        ["drift"],
        ["mean", "drift"],
        ["mean", "drift", "theta"],
    ]
    assert len(list(iter_comparisons(study))) == 1


def test_auto_is_provisional_only_until_cross_validation_has_run():
    study = make_study(100 + 50 * (-0.999) ** np.arange(200), models=("auto", "ar:1"))
    assert get_provisional_model(study) == "auto"
    assert get_provisional_model(study.with_settings(chosen="mean")) == "mean"
    study.cross_validate()
    assert get_provisional_model(study) == "ar:1"


def test_the_winner_is_judged_at_the_recipes_own_horizon():
    values = np.tile([0] * 8 + [8] * 8, 12)
    layouts = [{"horizon": 1}, {"horizon": 1, "gap": 7}]
    assert [make_study(values, models=("mean",), season=1, **item).result.selection.winner for item in layouts] == [
        "naive",
        "mean",
    ]


@pytest.mark.parametrize("folds", [None, 0])
def test_with_a_gap_nothing_after_the_first_test_origin_picks_the_baseline_or_the_winner(folds):
    values = np.tile([0.0, 10, 20, 10], 30)
    study = make_study(values, test="20", gap=9, horizon=2, season=4, folds=folds, models=("mean", "drift"))
    first = study.config.test_folds.origins[0]
    assert first == 90
    values[first + 1 :] = 1e4 * np.arange(len(values) - first - 1)
    other = Study(make_series(values), study.recipe)
    assert other.result.validation.target.max() == first
    assert (other.baseline, other.result.selection.winner, other.chosen) == (
        study.baseline,
        study.result.selection.winner,
        study.chosen,
    )


def test_a_recipe_of_version_1_that_filled_the_training_part_with_folds_still_runs_with_a_gap():
    recipe = parse_recipe('{"version": 1, "test": "20", "horizon": 1, "gap": 3, "folds": 76, "models": ["naive"]}')
    assert len(Study(make_series(make_seasonal_values(100)), recipe).cross_validate().folds) == 73


@pytest.mark.parametrize(("months", "holdouts"), [(36, [12, 11, 9, 7]), (24, [9, 8, 7, 6, 5, 4])])
def test_a_few_years_of_months_get_a_years_horizon_and_folds_that_overlap(months, holdouts):
    study = make_study(make_seasonal_values(months, season=12), "month", models=("linear",))
    folds = study.config.training_folds
    assert (study.config.horizon, (folds.holdout_ends - folds.origins).tolist()) == (12, holdouts)
    assert folds.holdout_ends.max() == study.config.cutoff
    assert len(study.config.test_folds) == 1
    assert verdict(study.cross_validate("mean"), study.baseline, "MAE").outcome != "beats"
    assert (
        Study(study.series, pin_defaults(study.recipe, study.panel, study.index)).config.training_folds.digest
        == folds.digest
    )


@pytest.mark.parametrize(("unit", "cycle", "count"), [("hour", 168, 1_200), ("day", 364, 1_500)])
def test_the_baseline_can_be_last_week_for_hours_and_last_year_for_days(unit, cycle, count):
    pattern = np.resize(np.random.default_rng(0).normal(size=cycle), count)
    assert make_study(pattern, unit).baseline == f"seasonal-naive:{cycle}"
    assert ":" not in make_study(pattern[: cycle + 60], unit).baseline
