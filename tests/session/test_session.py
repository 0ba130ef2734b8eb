import pytest

from core import Reading, Recipe
from core.config.view import ViewState
from core.session.data_source import MissingFileError, SessionSource
from core.session.query import session_from_query
from tests.session.support import ALL_SETTINGS, STORES, change_settings, make_upload, open_session

RECIPE_JSON = (ALL_SETTINGS / "recipe.json").read_bytes()


def test_a_setting_that_does_not_fit_is_rejected():
    session = open_session(make_upload())
    session.change_settings(test="500")
    assert session.recipe.test == "20%"
    assert "500" in session.error


def test_an_invalid_model_is_not_shown():
    session = open_session(make_upload())
    session.change_view(showing="nonsense")
    assert session.shown_model == "linear"
    assert "nonsense" in session.error


def test_previous_features_expire_with_the_next_change():
    session = open_session(make_upload())
    features = session.get_study().config.features
    session.change_features(lags=[3])
    assert session.previous_features == features
    assert change_settings(session, horizon=3).previous_features is None


def test_an_upload_keeps_the_horizon_and_the_shown_model_and_undo_restores_the_focus():
    session = open_session(make_upload(), horizon=5)
    session.change_view(showing="theta", focus="2010-06-01")
    session.history.commit()
    session.open_source(make_upload("next.csv", seed=5))
    session.load_series()
    assert (session.recipe.horizon, session.view) == (5, ViewState(showing="theta"))
    session.history.undo()
    assert session.view == ViewState(showing="theta", focus="2010-06-01")


def test_a_forecast_column_that_the_new_file_lacks_is_set_aside():
    session = open_session(make_upload(), models=["column:Visits", "theta"])
    session.change_view(showing="column:Visits")
    session.open_source(make_upload("next.csv", columns=("Sales",)))
    session.load_series()
    assert (session.recipe.models, session.shown_model) == (("theta",), "theta")
    assert session.history.current.notice == (
        "Set aside until the data suits it again: the forecast in “Visits”. "
        "This data lacks the forecast “Visits” that was shown."
    )


def test_another_frequency_suspends_the_horizon_within_the_same_undo_step():
    session = open_session(make_upload(), horizon=14)
    session.open_source(make_upload("monthly.csv", frequency="MS"))
    session.load_series()
    assert session.recipe.horizon is None
    assert session.history.current.notice == "Set aside until the data suits it again: the horizon."
    session.history.undo()
    assert (session.source.name, session.recipe.horizon) == ("sales.csv", 14)


def test_an_unreadable_file_leads_back_to_the_last_readable_one():
    session = open_session(make_upload())
    session.open_source(SessionSource("empty.csv", b"\n"))
    session.history.commit()
    assert not session.is_readable()
    session.history.go_to(session.history.find_last_readable())
    assert session.source.name == "sales.csv"


def test_the_focus_of_a_version_2_recipe_goes_to_the_view():
    session = open_session(STORES)
    session.change_view(showing="ets")
    session.apply_recipe(RECIPE_JSON)
    assert session.view == ViewState(focus="2025-04-01")
    assert (session.source, session.recipe.sum_over) == (STORES, "quarter")


def test_a_recipe_that_cannot_read_the_sample_applies_to_the_next_upload():
    session = session_from_query({})
    session.apply_recipe(RECIPE_JSON)
    session.history.commit()
    with pytest.raises(MissingFileError, match="Now add the file"):
        session.load_series()
    session.open_source(STORES)
    expected = Reading(time=["Month"], target="Sales", where=[("Region", "North")], by=["Store"], rules=2)
    assert session.recipe.reading == expected
    assert session.view == ViewState(focus="2025-04-01")


def test_answers_about_the_end_of_a_file_do_not_apply_to_the_next_upload():
    session = session_from_query({})
    session.open_source(STORES)
    session.change_settings(where=[("Region", "North"), ("Store", "A")], drop_partial=True, rules=2)
    session.history.commit()
    session.open_source(SessionSource("next.csv", STORES.data + b"\n"))
    assert session.recipe.reading == Reading(where=[("Region", "North"), ("Store", "A")])


def test_an_invalid_recipe_changes_nothing():
    session = session_from_query({})
    session.apply_recipe(b"[]")
    assert session.recipe == Recipe()
    assert session.error.startswith("This is not a Hindcast recipe.")
