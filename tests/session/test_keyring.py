import os
import stat
import time

import pytest

from core.session.keyring import Keyring


def test_a_key_is_unwrapped_only_with_the_same_directory(tmp_path):
    token = Keyring(tmp_path / "keys").wrap_key("tab key")
    assert Keyring(tmp_path / "keys").unwrap_key(token) == "tab key"
    assert Keyring(tmp_path / "other keys").unwrap_key(token) is None
    assert [Keyring(tmp_path / "keys").unwrap_key(text) for text in ("", "é", token[:-8])] == [None] * 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_owner_can_read_the_keys(tmp_path):
    Keyring(tmp_path / "data" / "keys").wrap_key("tab key")
    assert [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.rglob("*"))] == [0o700, 0o700, 0o600]


def test_keys_rotate_daily_and_expire_after_a_week(tmp_path, monkeypatch):
    keyring, start_time, tokens = Keyring(tmp_path), time.time(), []
    for day in range(10):
        monkeypatch.setattr(time, "time", lambda day=day: start_time + day * 86_401)
        tokens.append(keyring.wrap_key("tab key"))
        keyring.wrap_key("another tab's key")
    assert [keyring.unwrap_key(token) for token in tokens] == [None] * 3 + ["tab key"] * 7
    assert len(list(tmp_path.iterdir())) == 10
    keyring.delete_expired()
    assert len(list(tmp_path.iterdir())) in (7, 8)  # 7 if the clock crossed midnight
    assert keyring.unwrap_key(tokens[3]) == "tab key"


def test_an_incomplete_key_file_is_ignored(tmp_path):
    Keyring(tmp_path).wrap_key("tab key")
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:10])
    token = Keyring(tmp_path).wrap_key("tab key")
    assert Keyring(tmp_path).unwrap_key(token) == "tab key"


def test_an_unwritable_directory_falls_back_to_memory_and_warns_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    keyring = Keyring(tmp_path / "file" / "keys")
    assert [keyring.unwrap_key(keyring.wrap_key("tab key")) for _ in range(2)] == ["tab key"] * 2
    assert ["Check HINDCAST_DATA" in message for message in caplog.messages] == [True]
