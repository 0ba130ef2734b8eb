"""Build sessions, and simulate the tab that stores one."""

import json

import pandas as pd

from core.session.data_source import SessionSource
from core.session.query import session_from_query, session_to_query
from core.session.session_storage import SessionStorage
from tests.support import ROOT, make_seasonal_values

FIXTURES = ROOT / "tests" / "fixtures" / "version-2"
ALL_SETTINGS = FIXTURES / "all-settings"
STORES = SessionSource("stores.csv", (ALL_SETTINGS / "stores.csv").read_bytes())


def make_upload(name="sales.csv", seed=0, frequency="D", columns=("Sales", "Visits")):
    values = {column: make_seasonal_values(120, seed + index) for index, column in enumerate(columns)}
    frame = pd.DataFrame({"Date": pd.date_range("2010-01-01", periods=120, freq=frequency), **values})
    return SessionSource(name, frame.to_csv(index=False).encode())


def open_session(source, **settings):
    """Return a session that has opened `source` from the default sample, with `settings` as a further undo step."""
    session = session_from_query({})
    session.load_series()
    session.open_source(source)
    session.is_readable()
    session.history.commit()
    return change_settings(session, **settings)


def change_settings(session, **settings):
    """Apply `settings` as one run of a page does."""
    session.change_settings(**settings)
    assert session.error == ""
    session.history.commit()
    session.is_readable()
    return session


def restore_from_tab(stored, query=None, has_priority=True, **overrides):
    """Return the session of a new connection from the tab that holds `stored`. The defaults describe a reload."""
    query = session_to_query(stored) if query is None else query
    response = SessionStorage().build_payload(stored) | {"hasPriority": has_priority} | overrides
    response_json, storage = json.dumps(response), SessionStorage(is_restoring=True)
    assert storage.add_chunk(0, response_json[:100])
    assert storage.add_chunk(1, response_json[100:])
    return storage.restore_session(session_from_query(query), query)
