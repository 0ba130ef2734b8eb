import shutil
from urllib.parse import parse_qsl

import pytest

from core import Recipe
from core.config.view import ViewState
from core.reporting.series_report import build_report
from core.session.export_preparation import save_snapshot
from core.session.query import SINGLE_SERIES_NOTICE, session_from_query, session_to_query
from tests.session.support import ALL_SETTINGS, FIXTURES, STORES, change_settings, make_upload, open_session

VERSION_2_QUERY = dict(parse_qsl((ALL_SETTINGS / "link.txt").read_text(encoding="utf-8").strip()))
VERSION_2_VIEW = ViewState(showing="column:Budget", focus="2025-04-01")
ONE_STORE = {"target": "Sales", "where": [("Region", "North"), ("Store", "A")]}


def test_showing_and_focus_of_a_version_2_link_go_to_the_view_and_round_trip():
    session = session_from_query(VERSION_2_QUERY)
    assert (session.view, session.history.current.notice, session.link_error) == (VERSION_2_VIEW, "", "")
    reopened = session_from_query(session_to_query(session))
    assert (reopened.view, reopened.recipe, reopened.source.name) == (VERSION_2_VIEW, session.recipe, "stores.csv")


def test_a_link_keeps_its_reading_and_view_when_its_file_is_added():
    session = session_from_query(VERSION_2_QUERY)
    session.open_source(STORES)
    assert (session.recipe.reading.by, session.view) == (("Store",), VERSION_2_VIEW)


def test_a_link_pins_defaults_and_opening_it_unpins_them():
    query = session_to_query(change_settings(session_from_query({"sample": "co2"}), gap=2))
    session = session_from_query(query)
    session.load_series()
    assert (query["season"], session.recipe) == ("12", Recipe(gap=2))


@pytest.mark.parametrize("query", [{"horizon": "3"}, {"sample": "x"}, {"showing": "x"}, {"snapshot": "x"}])
def test_an_invalid_link_opens_the_default_sample_with_an_error(query):
    session = session_from_query(query)
    assert session.link_error.startswith("This link cannot be opened.")
    assert session.source.sample == "temperatures"


def test_a_snapshot_opens_with_its_view_unless_the_link_has_settings(tmp_path):
    shutil.copy(FIXTURES / "reports" / "snapshots.sqlite", tmp_path)
    session = session_from_query({"snapshot": "focus"})
    assert session.view == ViewState(focus="2025-04-01")
    session.change_view(showing="theta", focus=None)
    assert session_from_query(session_to_query(session)).view == ViewState(showing="theta")


@pytest.mark.parametrize(
    ("source", "settings", "expected_notice"),
    [
        (STORES, ONE_STORE | {"models": ["auto"]}, SINGLE_SERIES_NOTICE),
        (STORES, ONE_STORE | {"models": ["auto"], "no_pooling": True}, ""),
        (STORES, ONE_STORE | {"models": ["theta"]}, ""),
        (make_upload(), {"models": ["auto"]}, ""),
    ],
    ids=["pooled", "not pooled", "without auto", "single series"],
)
def test_a_copy_of_a_report_has_a_notice_only_if_auto_was_pooled(source, settings, expected_notice):
    author = open_session(source, folds=2, **settings)
    study = author.get_study()
    save_snapshot(author, study, build_report(study, study.recipe.models[0]), None)
    copy = session_from_query({"snapshot": author.receipts[0][1].id})
    assert len(copy.get_study().panel) == 1
    assert copy.history.current.notice == expected_notice
