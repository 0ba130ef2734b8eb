import json
from urllib.parse import parse_qsl, urlencode

import pytest

from core.config.view import ViewState
from core.session import session_storage
from core.session.encryption import encrypt_bytes, generate_key
from core.session.external_forecasts import add_forecast_files
from core.session.game_state import GameState
from core.session.keyring import Keyring
from core.session.query import session_from_query, session_to_query
from core.session.serialization import deserialize_session, serialize_session
from core.session.session_storage import SessionStorage
from core.sharing.store import SnapshotReceipt
from tests.session.support import FIXTURES, STORES, change_settings, make_upload, open_session, restore_from_tab

RELEASED_JSON = (FIXTURES / "session.json").read_text(encoding="utf-8")


def test_a_reload_restores_the_session_and_its_undo_index():
    session = open_session(make_upload(), horizon=5)
    session.change_view(showing="theta", focus="2010-06-01")
    session.history.commit()
    change_settings(session, horizon=9).history.undo()
    session.share_texts["Title"] = "Spring"
    session.receipts.append(("Spring", SnapshotReceipt("id", "key", 1.5)))
    session.games["digest"] = GameState(1, ((1.0, 2.0),))
    restored = restore_from_tab(session)
    assert (restored.history.entries, restored.history.index) == (session.history.entries, 3)
    assert vars(restored) | {"history": None} == vars(session) | {"history": None}
    assert restored.recipe.horizon == 5
    restored.history.redo()
    assert restored.recipe.horizon == 9


def test_a_session_stored_by_the_release_is_restored():
    session = deserialize_session(RELEASED_JSON, {STORES.digest: STORES.data})
    assert [entry.recipe.horizon for entry in session.history.entries] == [None, 6, 3]
    assert (session.history.index, session.source, session.history.current.was_read) == (1, STORES, True)
    assert (session.view, session.error) == (ViewState(showing="theta", focus="2025-04-01"), "")
    assert (session.id, session.share_texts) == ("0123456789abcdef", {"Title": "North"})
    assert session.receipts == [("North", SnapshotReceipt("report-id", "report-key", None))]
    assert session.games == {"series-digest": GameState(0, ((1.0, 2.0),))}
    assert session.history.current.suspended == (("folds", 30, None, ("1 day", "Low True", None)),)
    assert len(session.load_series().series) == 36


def test_the_stored_keys_extend_those_of_the_release():
    released, current = json.loads(RELEASED_JSON), json.loads(serialize_session(deserialize_session(RELEASED_JSON, {})))
    assert current.keys() == released.keys()
    assert current["steps"][1].keys() == released["steps"][1].keys() | {"view", "earlier"}


def test_a_link_stays_current_and_undo_returns_to_the_stored_session():
    stored = open_session(make_upload(), horizon=5)
    stored.share_texts["Title"] = "Spring"
    session = restore_from_tab(stored, {"sample": "co2", "showing": "ets"}, has_priority=False)
    assert (session.source.sample, session.view.showing) == ("co2", "ets")
    assert (session.id, session.share_texts) == (stored.id, {"Title": "Spring"})
    session.history.undo()
    assert (session.source, session.recipe.horizon) == (make_upload(), 5)


def test_a_link_takes_its_file_from_the_stored_session():
    query = {"file": "sales.csv", "horizon": "3", "v": "3"}
    session = restore_from_tab(open_session(make_upload(), horizon=5), query, has_priority=False)
    assert (session.source, session.recipe.horizon) == (make_upload(), 3)


def test_a_lesson_link_keeps_the_stored_data():
    session = restore_from_tab(open_session(make_upload()), {"lesson": "leaks"}, has_priority=False)
    assert session.source == make_upload()


def test_an_invalid_copy_leaves_the_session_of_the_url():
    stored = open_session(make_upload())
    session = restore_from_tab(stored, {"sample": "co2"}, session="{}")
    assert (session.source.sample, session.id) == ("co2", stored.id)


def test_lost_files_keep_the_settings():
    stored = open_session(make_upload(), horizon=5)
    add_forecast_files(stored, [make_upload("plan.csv", seed=9)])
    session = restore_from_tab(stored, files={stored.source.digest: {"key": "damaged"}})
    assert (session.source.data, session.forecast_files, session.recipe.horizon) == (None, (), 5)
    assert session.history.current.notice.startswith("Add plan.csv again")


def test_an_upload_is_sent_once():
    session, storage = open_session(make_upload()), SessionStorage()
    first, second = storage.build_payload(session), storage.build_payload(session)
    assert (list(first["files"]), len(first["files"])) == (second["fileIds"], 1)
    assert second == first | {"files": {}}


def test_an_upload_over_the_limit_is_not_sent(monkeypatch):
    monkeypatch.setattr(session_storage, "MAX_PAYLOAD_LENGTH", 10)
    payload = SessionStorage().build_payload(open_session(make_upload()))
    assert (payload["files"], payload["fileIds"]) == ({}, [])


def test_an_invalid_link_does_not_overwrite_the_stored_session():
    assert SessionStorage().build_payload(session_from_query({"sample": "x"}))["session"] is None


def test_a_chunk_out_of_sequence_is_ignored():
    storage = SessionStorage()
    assert (storage.add_chunk(1, "b"), storage.add_chunk(0, "a"), storage.chunks) == (False, True, ["a"])


def get_disk_record(storage, session):
    """Return what a tab has after a reload, which clears the key from its memory."""
    return {name: value for name, value in storage.build_payload(session).items() if name != "key"}


def restore_record(storage, record, query, has_priority=True):
    storage.add_chunk(0, json.dumps(record | {"hasPriority": has_priority}))
    return storage.restore_session(session_from_query(query), query)


def get_url_query(storage, session):
    return dict(parse_qsl(storage.conceal_file_name(urlencode(session_to_query(session))), keep_blank_values=True))


def test_the_disk_record_is_readable_only_with_the_servers_keys(tmp_path):
    stored, storage = open_session(make_upload(), horizon=5), SessionStorage(Keyring(tmp_path / "keys"))
    stored.receipts.append(("Spring title", SnapshotReceipt("report-id", "deletion-key", None)))
    record, query = get_disk_record(storage, stored), get_url_query(storage, stored)
    for secret in (storage.tab_key, "sales.csv", stored.source.digest, "Spring title", "deletion-key"):
        assert secret not in json.dumps([record, query])

    session = restore_record(SessionStorage(Keyring(tmp_path / "other keys")), record, query)
    assert (session.source.name, session.source.data, session.receipts, session.recipe.horizon) == ("", None, [], 5)

    restarted_storage = SessionStorage(Keyring(tmp_path / "keys"))
    session = restore_record(restarted_storage, record, query)
    assert (session.source, session.receipts) == (stored.source, stored.receipts)
    assert get_url_query(restarted_storage, session) == query
    payload = restarted_storage.build_payload(session)
    assert (payload["files"], payload["fileIds"]) == ({}, record["fileIds"])


@pytest.mark.parametrize("is_same_tab", [True, False])
def test_only_its_own_tab_resolves_a_file_alias(is_same_tab):
    stored, storage = open_session(make_upload()), SessionStorage()
    query = get_url_query(storage if is_same_tab else SessionStorage(), stored)
    stored.open_source(make_upload("later.csv", seed=5))
    session = restore_record(SessionStorage(storage.keyring), get_disk_record(storage, stored), query, False)
    assert (session.source.name, session.source.data) == (
        ("sales.csv", make_upload().data) if is_same_tab else ("", None)
    )


@pytest.mark.parametrize("query", ["sample=co2&lags=1,7&v=3", "file=&lags=&v=3"])
def test_a_query_without_a_file_name_is_unchanged(query):
    assert SessionStorage().conceal_file_name(query) == query


def test_a_record_of_the_release_is_restored_and_encrypted_again():
    key, storage = generate_key(), SessionStorage()
    files = {STORES.digest: encrypt_bytes(STORES.data, key).model_dump() | {"key": key}}
    session = restore_record(storage, {"id": "0123456789abcdef", "session": RELEASED_JSON, "files": files}, {})
    assert session.source == STORES
    assert [file.keys() for file in storage.build_payload(session)["files"].values()] == [{"size", "text"}]
