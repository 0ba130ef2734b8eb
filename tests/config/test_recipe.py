import pytest

from core import Recipe, Refusal
from core.config.flat_recipe import FEATURE_SETTINGS, GENERAL_SETTINGS, READING_SETTINGS, SETTINGS, apply_settings
from core.config.recipe import parse_recipe
from tests.support import ALL_FEATURES


def test_a_recipe_survives_json():
    recipe = Recipe(features=ALL_FEATURES, models=("ar:3", "naive"), window=50, refit="never")
    assert parse_recipe(recipe.model_dump_json()) == recipe


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 0}, "'horizon' cannot be 0: the least is 1"),
        ({"lags": [0]}, "'lags' cannot be 0"),
        ({"rolling": ["mode:7"]}, "like mean:7"),
        ({"models": ["prophet"]}, "no model 'prophet'. Choose from naive"),
        ({"models": ["ar:999"]}, "from 1 to 200, as in ar:29"),
        ({"models": ["naive:3"]}, "takes nothing after its name"),
        ({"colour": "red"}, "no setting 'colour'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(Refusal, match=message):
        apply_settings(Recipe(), settings)


@pytest.mark.parametrize(
    ("text", "message"), [("<html>", "not a Hindcast recipe"), ('{"version": 4}', "newer Hindcast")]
)
def test_a_file_that_is_not_a_recipe_of_this_version_is_refused(text, message):
    with pytest.raises(Refusal, match=message):
        parse_recipe(text)


def test_once_a_feature_is_named_only_those_named_are_used():
    recipe = apply_settings(Recipe(features=ALL_FEATURES), {"lags": ["2", "1"]})
    assert recipe.features.model_dump(exclude_defaults=True) == {"lags": (1, 2)}


def test_no_two_settings_share_a_name():
    assert len(SETTINGS) == len(READING_SETTINGS) + len(GENERAL_SETTINGS) + len(FEATURE_SETTINGS)


@pytest.mark.parametrize("text", ['{"colour": 1}', '{"version": 2, "reading": {"colour": 1}}'])
def test_a_file_with_a_setting_that_is_not_understood_is_refused_by_its_name(text):
    with pytest.raises(Refusal, match="There is no setting 'colour'"):
        parse_recipe(text)
