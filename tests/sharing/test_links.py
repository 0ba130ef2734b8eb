import pytest

from core import Features, Reading, Recipe, Refusal
from core.config.pinning import pin_defaults, unpin_defaults
from core.data.panel import Panel
from core.sharing.links import describe_unknown_parameters, from_query, to_query
from tests.support import ALL_FEATURES, make_seasonal_values, make_series


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(features=Features()),
        Recipe(features=ALL_FEATURES, models=("ar:3", "naive"), refit=0, folds=0, test="after 2024-01-05"),
        Recipe(reading=Reading(time=("a,b", "[c"), where=(("k=", "é&v"),), header_row=0, consecutive=True)),
    ],
)
def test_recipe_round_trips_through_a_link(recipe):
    assert from_query(to_query(recipe)) == recipe


def test_link_pins_defaults_and_opening_it_unpins_them():
    series, recipe = make_series(make_seasonal_values(300)), Recipe(folds=3)
    query = to_query(pin_defaults(recipe, Panel.from_series([series])))
    assert (query["horizon"], query["stride"], query["season"], query["lags"]) == ("7", "7", "7", "1,2,7,8")
    assert unpin_defaults(from_query(query), Panel.from_series([series])) == recipe


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"horizon": "7"}, "cut short"),
        ({"v": "9"}, "version 9"),
        ({"horizon": "1e99", "v": "1"}, "'horizon' cannot be"),
        ({"where": '[["a"', "v": "1"}, "'where' is damaged"),
        ({"lags": "1," * 20_000, "v": "1"}, "longer than 32,000"),
    ],
)
def test_invalid_link_error_states_the_cause(query, message):
    with pytest.raises(Refusal, match=message):
        from_query(query)


def test_unknown_parameter_is_reported_and_ignored():
    query = {"sample": "co2", "horizon": "3", "horzon": "9", "v": "2"}
    assert from_query(query) == Recipe(horizon=3, score="MAE", point="median", reading=Reading(rules=2))
    assert describe_unknown_parameters(query).endswith("not used: “horzon”.")
    assert not describe_unknown_parameters(
        to_query(Recipe(features=ALL_FEATURES)) | {"sample": "co2", "lesson": "leaks"}
    )


def test_per_series_settings_round_trip_through_a_link():
    recipe = Recipe(future=[("shop=a,b", "2024-01-01", "price", "3")], choices=[("shop=a,b", "y", "arima:1,1,1")])
    assert from_query(to_query(recipe)) == recipe
