"""The server's keys, one for each day, which wrap the keys that tabs store in the browser's profile."""

import logging
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from ..utils.storage_paths import flush_to_disk, get_data_directory

RETENTION_DAYS = 7
_SECONDS_PER_DAY = 86_400
_DIRECTORY_NAME = "session-keys"
_LOGGER = logging.getLogger("hindcast")


@dataclass
class Keyring:
    directory: Path | None = None  # if None or not writable, only this object can unwrap its tokens
    _fallback_key: Fernet = field(default_factory=lambda: Fernet(Fernet.generate_key()))
    _has_warned: bool = False

    @staticmethod
    def from_environment() -> Keyring:
        return Keyring(get_data_directory() / _DIRECTORY_NAME)

    def wrap_key(self, tab_key: str) -> str:
        server_key = next(iter(self._load_keys(first_day=_get_current_day())), None) or self._create_key()
        return server_key.encrypt(tab_key.encode()).decode()

    def unwrap_key(self, token: str) -> str | None:
        """Return None if `token` is invalid, is from another server, or is older than `RETENTION_DAYS`."""
        server_keys = MultiFernet([self._fallback_key, *self._load_keys(_get_current_day() - RETENTION_DAYS)])
        try:
            return server_keys.decrypt(token, ttl=RETENTION_DAYS * _SECONDS_PER_DAY).decode()
        except InvalidToken, ValueError:
            return None

    def delete_expired(self) -> None:
        """Make the copies that browsers still hold undecryptable, even with access to `directory`."""
        for path, day in self._list_key_files().items():
            if day < _get_current_day() - RETENTION_DAYS:
                with suppress(OSError):
                    path.unlink()

    def _list_key_files(self) -> dict[Path, int]:
        days = {path: path.name.partition("-")[0] for path in self.directory.glob("*.key")} if self.directory else {}
        return {path: int(day) for path, day in days.items() if day.isdecimal()}

    def _load_keys(self, first_day: int) -> list[Fernet]:
        server_keys = []
        for path, day in self._list_key_files().items():
            if day >= first_day:
                with suppress(OSError, ValueError):  # a file is incomplete during its write, or after a crash
                    server_keys.append(Fernet(path.read_bytes()))
        return server_keys

    def _create_key(self) -> Fernet:
        if self.directory is None:
            return self._fallback_key
        # The random suffix lets concurrent writers each create a key, without a lock.
        path, key = self.directory / f"{_get_current_day()}-{secrets.token_hex(4)}.key", Fernet.generate_key()
        try:
            for directory in (self.directory.parent, self.directory):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(key)
            flush_to_disk(path)
            flush_to_disk(self.directory)
        except OSError as error:
            with suppress(OSError):
                path.unlink()
            if not self._has_warned:
                self._has_warned = True
                _LOGGER.warning(
                    "Cannot write a key to %s: %s. A tab that reloads during a restart will lose its files. "
                    "Check HINDCAST_DATA.",
                    self.directory,
                    error.strerror,
                )
            return self._fallback_key
        return Fernet(key)


def _get_current_day() -> int:
    return int(time.time() // _SECONDS_PER_DAY)
