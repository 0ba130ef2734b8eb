"""SQLite storage of snapshots. A snapshot's id grants read access, and there is no way to list ids."""

import hashlib
import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..config.view import ViewState
from ..data.series import Series
from ..pipeline.study import Study
from ..reporting.report import Report, ReportTables
from ..utils.errors import Refusal
from ..utils.storage_paths import get_data_directory
from .snapshot import (
    VERSION,
    Snapshot,
    pin_for_one_series,
    series_from_bytes,
    series_to_bytes,
    snapshot_from_bytes,
    snapshot_to_bytes,
)

BUSY_TIMEOUT_SECONDS = 30
_DATABASE_NAME = "snapshots.sqlite"
_SECONDS_PER_DAY = 86_400
_NOT_FOUND_MESSAGE = "This report is not here. Its author deleted it, it has expired, or the link is incomplete."
_SCHEMA = """
CREATE TABLE IF NOT EXISTS snapshots (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    key_digest TEXT NOT NULL,
    expires REAL,
    size INTEGER NOT NULL,
    snapshot BLOB NOT NULL,
    series BLOB NOT NULL
)"""


class SnapshotRow(NamedTuple):
    id: str
    version: int
    key_digest: str
    expires: float | None
    size: int
    snapshot: bytes
    series: bytes


@dataclass(frozen=True)
class SnapshotReceipt:
    id: str
    key: str  # authorizes deletion; only its hash is stored
    expires: float | None


@dataclass(frozen=True)
class SnapshotStore:
    directory: Path
    max_megabytes: float = 1_000

    @staticmethod
    def from_environment() -> SnapshotStore:
        max_megabytes = float(os.environ.get("HINDCAST_STORE_MB") or SnapshotStore.max_megabytes)
        return SnapshotStore(get_data_directory(), max_megabytes)

    @property
    def path(self) -> Path:
        return self.directory / _DATABASE_NAME

    def save(
        self, study: Study, report: Report, days: float | None = None, focus: str | None = None
    ) -> SnapshotReceipt:
        assert isinstance(report.content, ReportTables), "report.results must be ReportTables, not ReportCharts"
        expires = None if days is None else time.time() + days * _SECONDS_PER_DAY
        receipt = SnapshotReceipt(secrets.token_urlsafe(16), secrets.token_hex(16), expires)
        snapshot = snapshot_to_bytes(report.text, report.content, pin_for_one_series(study), ViewState(focus=focus))
        series = series_to_bytes(study)
        size = len(snapshot) + len(series)
        with self.connect() as database:
            # Take the write lock first, so that two writers cannot both pass the size check.
            database.execute("BEGIN IMMEDIATE")
            (used_bytes,) = database.execute("SELECT total(size) FROM snapshots").fetchone()
            if used_bytes + size > self.max_megabytes * 1e6:
                raise Refusal(
                    f"The store of shared reports is full: it holds {used_bytes / 1e6:,.1f} MB of "
                    f"{self.max_megabytes:,g}, and this one takes {size / 1e6:,.2f}. "
                    "Download the report as a file, or have the limit raised."
                )
            row = SnapshotRow(receipt.id, VERSION, _hash_key(receipt.key), expires, size, snapshot, series)
            database.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            database.execute("COMMIT")
        return receipt

    def contains(self, id: str) -> bool:
        with self.connect() as database:
            return bool(database.execute("SELECT 1 FROM snapshots WHERE id = ?", [id]).fetchall())

    def delete_expired(self) -> None:
        """Delete expired snapshots, as every connection does."""
        if self.path.exists():
            with suppress(Refusal), self.connect():
                pass

    def load_snapshot(self, id: str) -> Snapshot:
        data, version = self._fetch_blob(id, "SELECT version, snapshot FROM snapshots WHERE id = ?")
        return deserialize_blob(snapshot_from_bytes, data, version)

    def load_series(self, id: str) -> Series:
        data, _ = self._fetch_blob(id, "SELECT version, series FROM snapshots WHERE id = ?")
        return deserialize_blob(series_from_bytes, data, self.load_snapshot(id).recipe)

    def delete(self, id: str, key: str) -> None:
        with self.connect() as database:
            parameters = [id, _hash_key(key.strip())]
            cursor = database.execute("DELETE FROM snapshots WHERE id = ? AND key_digest = ?", parameters)
            if not cursor.rowcount:
                raise Refusal("That is not this report's key, so nothing was deleted.")

    def _fetch_blob(self, id: str, query: str) -> tuple[bytes, int]:
        with self.connect() as database:
            rows = database.execute(query, [id]).fetchall()
            if not rows:
                raise Refusal(_NOT_FOUND_MESSAGE)
        version, data = rows[0]
        if version > VERSION:
            raise Refusal("This report was saved by a newer Hindcast than this one. Upgrade to open it.")
        return bytes(data), version

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Create the database if it is missing, and delete the expired snapshots."""
        path = self.path
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA secure_delete = ON")
                if not path.stat().st_size:
                    database.execute("PRAGMA auto_vacuum = FULL")
                database.execute(_SCHEMA)
                # SELECT first, so that a reader takes the write lock only if a snapshot has expired.
                if database.execute("SELECT 1 FROM snapshots WHERE expires <= ?", [now := time.time()]).fetchall():
                    database.execute("DELETE FROM snapshots WHERE expires <= ?", [now])
                yield database
        except (OSError, sqlite3.DatabaseError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise Refusal(f"The store of shared reports cannot be used: {cause}. Check HINDCAST_DATA.") from error


def deserialize_blob[T](decode: Callable[..., T], *arguments: object) -> T:
    try:
        return decode(*arguments)
    except MemoryError:
        raise
    except Exception as error:  # for damaged input, zipfile and pyarrow raise types that share no other base
        raise Refusal(
            "This report's stored copy is damaged. Ask its author to share it again, or restore a backup."
        ) from error


def _hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
