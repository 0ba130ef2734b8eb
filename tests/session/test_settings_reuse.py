"""A file's settings apply to that file and its updates. For another file they are only offered."""

import io

import numpy as np
import pandas as pd
import pytest

from core import Reading
from core.session.data_source import SessionSource
from core.session.query import session_from_query, session_to_query
from core.session.table_similarity import is_updated_table
from tests.session.support import change_settings, make_upload, open_session, restore_from_tab

FRAME = pd.read_csv(io.BytesIO(make_upload().data))
SETTINGS = {"target": "Visits", "start": "2010-01-10", "end": "2010-03-31"}
IGNORED = ("2010-02-01..2010-02-03",)


def to_source(frame, name="next.csv"):
    return SessionSource(name, frame.to_csv(index=False).encode())


ORIGINAL, UPDATED, OTHER = to_source(FRAME[:100], "sales.csv"), to_source(FRAME), make_upload("other.csv", seed=5)


@pytest.fixture
def session():
    return change_settings(open_session(ORIGINAL, **SETTINGS), ignore=IGNORED)


def upload(session, source):
    session.open_source(source)
    session.history.commit()
    session.is_readable()


def get_announcement(session):
    earlier = session.history.current.earlier
    return earlier.describe(session.recipe) if earlier else ""


def test_other_data_with_the_same_columns_is_read_afresh_and_the_settings_are_offered(session):
    upload(session, OTHER)
    assert (session.recipe.reading, session.recipe.ignore) == (Reading(), ())
    assert get_announcement(session) == (
        "Read without your earlier choices for sales.csv: forecasting “Visits”, rows from 2010-01-10, "
        "rows up to 2010-03-31 and ignoring 2010-02-01 to 2010-02-03."
    )
    session = restore_from_tab(session)
    session.use_earlier_settings(True)
    session.load_series()
    assert (session.recipe.reading, session.recipe.ignore) == (Reading(**SETTINGS), IGNORED)
    session.history.undo()
    assert (session.source, session.recipe.reading, session.recipe.ignore) == (OTHER, Reading(), ())


def test_an_update_keeps_the_settings_except_its_end_date(session):
    upload(session, UPDATED)
    assert (session.recipe.reading, session.recipe.ignore) == (Reading(target="Visits", start="2010-01-10"), IGNORED)
    assert get_announcement(session) == (
        "Read with your earlier choices for sales.csv: forecasting “Visits”, rows from 2010-01-10 and ignoring "
        "2010-02-01 to 2010-02-03. Not used, as it would cut new rows: rows up to 2010-03-31."
    )
    session.use_earlier_settings(False)
    assert len(session.load_series().series) == 120
    assert (session.recipe.reading, session.recipe.ignore) == (Reading(), ())


@pytest.mark.parametrize("other", [OTHER, make_upload("cost.csv", columns=("Cost",)), SessionSource("bad.csv", b"\n")])
def test_a_file_gets_its_own_settings_back(session, other):
    expected = session.recipe
    upload(session, other)
    upload(session, ORIGINAL)
    assert session.recipe == expected
    assert get_announcement(session).startswith("Read with your earlier choices for sales.csv")
    assert change_settings(session, target="Sales").recipe.ignore == ()


def test_ignored_periods_do_not_pass_to_other_columns_with_the_same_target(session):
    upload(session, make_upload("visits.csv", columns=("Visits",)))
    assert (session.recipe.ignore, get_announcement(session)) == ((), "")
    assert session.history.current.notice == "Set aside with sales.csv: ignored stretches."


def test_the_offer_outlasts_reading_options_and_ends_with_the_first_other_setting(session):
    upload(session, OTHER)
    assert "Visits" not in get_announcement(change_settings(session, target="Visits"))
    assert "ignoring" in get_announcement(session)
    assert get_announcement(change_settings(session, horizon=3)) == ""


def test_uploading_the_current_file_again_changes_nothing(session):
    upload(session, OTHER)
    expected = session.history.index, get_announcement(session)
    upload(session, OTHER)
    assert (session.history.index, get_announcement(session)) == expected


def test_dismissing_the_offer_is_not_an_undo_step(session):
    upload(session, OTHER)
    session.dismiss_earlier_settings()
    assert get_announcement(restore_from_tab(session)) == ""
    session.history.undo()
    assert session.source == ORIGINAL


@pytest.mark.parametrize(("name", "expected_prefix"), [("sales.csv", "Read with "), ("other.csv", "Read without ")])
def test_a_link_applies_its_file_settings_only_to_the_file_that_it_names(session, name, expected_prefix):
    linked = session_from_query(session_to_query(session))
    upload(linked, SessionSource(name, OTHER.data))
    assert get_announcement(linked).startswith(expected_prefix)
    assert bool(linked.recipe.ignore) == bool(linked.recipe.reading.start) == (name == "sales.csv")


def test_a_lost_file_is_recognized_under_another_name(session):
    restored = restore_from_tab(session, files={})
    upload(restored, SessionSource("sales (1).csv", ORIGINAL.data))
    assert restored.recipe == session.recipe


def make_sparse_frame(seed):
    return FRAME[["Date"]].assign(Sales=np.random.default_rng(seed).choice([0, 3], 120, p=[0.95, 0.05]))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (FRAME[:100], FRAME, True),
        (FRAME[:100], FRAME[10:][::-1], True),
        (FRAME, FRAME.assign(Sales=FRAME["Sales"].mask(FRAME.index > 115, 1)), True),
        (FRAME, FRAME.assign(Note="x")[["Note", *FRAME]], True),
        (make_sparse_frame(0)[:100], make_sparse_frame(0), True),
        (FRAME[:60], FRAME[60:], False),
        (FRAME, FRAME.assign(Sales=FRAME["Sales"] + 1), False),
        (make_sparse_frame(0), make_sparse_frame(1), False),
    ],
    ids=["appended", "moving window", "revised", "added column", "sparse", "next period", "other", "other sparse"],
)
def test_an_update_repeats_most_rows(old, new, expected):
    assert is_updated_table(*(to_source(frame).read_table(Reading()) for frame in (old, new))) is expected


def make_dated_source(day_count):
    rows = "".join(f"{day:02}/01/2024,{day % 7 + 5}\n" for day in range(1, day_count + 1))
    return SessionSource(f"{day_count}.csv", f"day,sales\n{rows}".encode())


@pytest.mark.parametrize(("day_count", "expected_order"), [(12, "mdy"), (13, None)])
def test_an_answer_applies_to_an_update_only_while_the_file_leaves_its_question_open(day_count, expected_order):
    session = open_session(make_dated_source(11), date_order="mdy")
    upload(session, make_dated_source(day_count))
    assert (session.recipe.reading.date_order, len(session.load_series().series)) == (expected_order, day_count)


def test_an_override_of_an_inferred_decimal_mark_applies_to_an_update():
    frame = FRAME[["Date"]].assign(Sales=[f"1.{value}" for value in range(101, 221)])
    session = open_session(to_source(frame[:100], "sales.csv"), decimal="comma")
    upload(session, to_source(frame))
    assert session.load_series().series.values[-1] == 1220
