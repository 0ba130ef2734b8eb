"""A what-if's column is in the model only while the what-if exists."""

import pytest

from core import Recipe
from core.diagnostics.feature_importance import compute_drop_column_importance
from core.diagnostics.unadjusted_forecast import forecast_without_scenario
from core.session.query import session_from_query, session_to_query
from core.session.scenario import set_adjustment
from tests.session.support import change_settings, make_upload, open_session

UPLOAD = make_upload(columns=("Sales", "Price", "Visits"))


def adjust(session, column, offset=0):
    set_adjustment(session, session.get_study().config, column, offset=offset)
    session.history.commit()
    return session.get_study().config.features


@pytest.mark.parametrize(
    "settings",
    [{}, {"lags": [1], "columns": ["Price"]}, {"lags": [1], "known": ["Price"], "usual_future": True}],
    ids=["default features", "past column", "known column"],
)
def test_clearing_restores_the_recipe(settings):
    session = open_session(UPLOAD, **settings)
    expected = session.recipe
    assert adjust(session, "Price", 5).known == ("Price",)
    adjust(session, None)
    assert session.recipe == expected


def test_another_column_replaces_the_first():
    session = open_session(UPLOAD)
    adjust(session, "Price")
    assert adjust(session, "Visits").known == ("Visits",)


def test_clearing_removes_the_column_after_a_feature_change_and_a_link():
    session = open_session(UPLOAD)
    adjust(session, "Price", 5)
    session.change_features(lags=[3])
    session.change_features(known=["Price"], columns=["Visits"])
    change_settings(session, future=[("", "2010-05-01", "Price", "1")])
    linked = session_from_query(session_to_query(session))
    linked.open_source(UPLOAD)
    features = adjust(linked, None)
    assert (features.lags, features.known, features.columns, linked.recipe.future) == ((3,), (), ("Visits",), ())


def test_removing_the_column_from_the_features_clears_the_what_if():
    session = open_session(UPLOAD)
    adjust(session, "Price", 5)
    session.change_features(known=[], columns=[])
    assert (session.recipe.changes, session.get_study().config.features.known) == ((), ())


def test_another_file_gets_neither_the_what_if_nor_its_column():
    session = open_session(UPLOAD)
    adjust(session, "Price", 5)
    session.open_source(make_upload("next.csv", seed=9, columns=("Sales", "Price", "Visits")))
    assert (session.get_study().config.features.known, session.recipe.changes) == ((), ())


def test_diagnostics_treat_the_column_as_any_known_column():
    session = open_session(UPLOAD)
    features = adjust(session, "Price", 5)
    implied = session.get_study()
    declared = implied.with_settings(features=features, usual_future=True, changes=())
    reference = forecast_without_scenario(implied, "linear").get_predictions("linear")
    assert reference.tolist() == declared.forecast("linear").get_predictions("linear").tolist()
    assert compute_drop_column_importance(implied, "linear").equals(compute_drop_column_importance(declared, "linear"))


def test_a_version_2_what_if_whose_column_was_not_known_stays_without_effect():
    changes = [("", "Price", 2, 0), ("", "Visits", 2, 0)]
    recipe = Recipe.model_validate({"version": 2, "features": {"known": ["Price"]}, "changes": changes})
    assert recipe.changes == (("", "Price", 2, 0),)
