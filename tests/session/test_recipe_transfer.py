from dataclasses import replace

import numpy as np
import pytest

from core import Features, Recipe
from core.session.recipe_transfer import DataSignature, transfer_recipe
from tests.support import make_seasonal_values, make_series

DAILY, MONTHLY = make_series(make_seasonal_values(300)), make_series(make_seasonal_values(120), "month")


def transfer_in_sequence(recipe, first, *others):
    """Return the result of transferring `recipe` to each of `others` in turn."""
    results, suspended = [], ()
    for before, after in zip([first, *others], others, strict=False):
        results.append(transfer_recipe(recipe, suspended, DataSignature.from_series(before), after))
        recipe, suspended = results[-1][:2]
    return results


def test_settings_in_steps_are_suspended_for_another_frequency_and_restored():
    recipe = Recipe(horizon=14, test="25%", models=("ridge",), log=True, features=Features(lags=(7,)))
    longer, monthly, restored = transfer_in_sequence(
        recipe, DAILY, make_series(make_seasonal_values(400)), MONTHLY, DAILY
    )
    assert longer == (recipe, (), "")
    assert monthly.recipe == recipe.with_settings(horizon=None, features=None)
    assert monthly.notice == "Set aside until the data suits them again: the horizon and the features."
    assert restored == (recipe, (), "Back as you had set: the horizon and the features.")


def test_each_frequency_restores_its_own_setting():
    (monthly,) = transfer_in_sequence(Recipe(horizon=14), DAILY, MONTHLY)
    daily = transfer_recipe(
        monthly.recipe.with_settings(horizon=6), monthly.suspended, DataSignature.from_series(MONTHLY), DAILY
    )
    again = transfer_recipe(daily.recipe, daily.suspended, DataSignature.from_series(DAILY), MONTHLY)
    assert (daily.recipe.horizon, again.recipe.horizon) == (14, 6)


def test_only_conflicting_settings_are_reset():
    recipe = Recipe(test="30", horizon=5, gap=2, folds=30, score="RMSE")
    short, restored = transfer_in_sequence(recipe, DAILY, make_series(make_seasonal_values(100)), DAILY)
    assert (short.recipe, restored.recipe) == (recipe.with_settings(folds=None), recipe)


def test_a_setting_changed_while_suspended_is_not_overwritten():
    (short,) = transfer_in_sequence(Recipe(folds=30), DAILY, make_series(make_seasonal_values(100)))
    assert (
        transfer_recipe(
            short.recipe.with_settings(folds=4), short.suspended, DataSignature.from_series(DAILY), DAILY
        ).recipe.folds
        == 4
    )


def test_missing_columns_are_suspended_until_the_data_has_them():
    recipe = Recipe(features=Features(lags=(1,), columns=("price",), known=("promotion",)))
    both, one = (
        make_series(make_seasonal_values(100), **dict.fromkeys(names, np.ones(100)))
        for names in (["price", "promotion"], ["price"])
    )
    lacking, _, restored = transfer_in_sequence(recipe, both, one, MONTHLY, both)
    assert (lacking.recipe.features, restored.recipe) == (Features(lags=(1,), columns=("price",)), recipe)


def test_future_values_are_suspended_for_another_target():
    recipe = Recipe(test="30", future=[("", "2024-01-01", "price", "1")])
    other, restored = transfer_in_sequence(recipe, DAILY, replace(DAILY, name="other"), DAILY)
    assert (other.recipe, restored.recipe) == (recipe.with_settings(future=()), recipe)


@pytest.mark.parametrize(
    ("settings", "expected_settings", "expected_label"),
    [
        ({"features": {"lags": [1, 7, 90]}}, {"features": {"lags": [1, 7]}}, "lag 90"),
        ({"features": {"lags": [90]}}, {"features": None}, "the features"),
        ({"features": {"lags": [1], "rolling": ["mean:90"]}}, {"features": {"lags": [1]}}, "the rolling mean of 90"),
        ({"difference": 90}, {"difference": 0}, "differencing"),
    ],
)
def test_a_lookback_too_long_for_the_data_is_suspended_and_restored(settings, expected_settings, expected_label):
    recipe = Recipe(**settings)
    short, restored = transfer_in_sequence(recipe, DAILY, make_series(make_seasonal_values(100)), DAILY)
    assert (short.recipe, restored.recipe) == (Recipe(**expected_settings), recipe)
    assert short.notice == f"Set aside until the data suits it again: {expected_label}."
    assert restored.notice == f"Back as you had set: {expected_label}."


def test_a_lag_that_fails_some_folds_of_its_own_data_is_restored_with_that_data():
    recipe = Recipe(features=Features(lags=(1, 200)))
    same, _, restored = transfer_in_sequence(recipe, DAILY, DAILY, make_series(make_seasonal_values(100)), DAILY)
    assert same.recipe == restored.recipe == recipe


def test_ignored_periods_of_each_target_are_kept_apart():
    name, other = DAILY.name, replace(DAILY, name="other")
    (suspended,) = transfer_in_sequence(Recipe(ignore=["2024-02", f"2024-03@*={name}"]), DAILY, other)
    assert suspended.recipe.ignore == (f"2024-03@*={name}",)
    recipe = suspended.recipe.with_settings(ignore=[*suspended.recipe.ignore, "2024-04@*=other"])
    restored = transfer_recipe(recipe, suspended.suspended, DataSignature.from_series(other), DAILY)
    assert restored.recipe.ignore == (f"2024-03@*={name}", "2024-04@*=other", "2024-02")
