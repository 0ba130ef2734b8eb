"""Verified backup and restore of the snapshot store. Both are atomic, and safe while a server runs."""

import glob
import hashlib
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from ..utils.errors import Refusal
from ..utils.storage_paths import flush_to_disk
from .snapshot import VERSION, series_from_bytes, snapshot_from_bytes
from .store import BUSY_TIMEOUT_SECONDS, SnapshotRow, SnapshotStore, deserialize_blob

_SIDECAR_SUFFIXES = ("-journal", "-wal", "-shm")
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PRIMARY_CODE_MASK = 0xFF
_SELECT_ROWS = f"SELECT {', '.join(SnapshotRow._fields)} FROM snapshots"
_UNEXPIRED_FILTER = "WHERE expires IS NULL OR expires > ?"


class CorruptDatabaseError(Refusal):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged, or is not a store of reports: {cause}.")


class BackupResult(NamedTuple):
    report_count: int
    damaged_count: int


class RestoreResult(NamedTuple):
    restored_count: int
    damaged_count: int
    total_count: int  # in the store afterwards
    corrupt_store_path: Path | None  # the new name of a store that SQLite could not read


class _RowChecks(NamedTuple):
    checksums: dict[str, str]  # of the valid, unexpired rows, by id
    damaged_ids: set[str]


def create_backup(store: SnapshotStore, backup_path: Path, skip_damaged: bool = False) -> BackupResult:
    """Copy `store` to a temporary file, verify the copy, and only then rename it to `backup_path`."""
    backup_path = backup_path.resolve()
    _reject_store_path(store, backup_path)
    if not store.path.is_file():
        raise Refusal(f"There is no store of reports at {store.path}. Set HINDCAST_DATA as it is for the server.")
    if not backup_path.parent.is_dir():
        raise Refusal(f"The directory {backup_path.parent} does not exist.")
    with _create_temporary_file(backup_path) as temporary_path:
        _copy_database(store.path, temporary_path)
        with _open_database(temporary_path, "rw", display_path=store.path) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            copy.execute("PRAGMA secure_delete = ON")
            copy.execute("DROP TABLE IF EXISTS checksums")  # present if a backup was copied into the data directory
            checks = _check_rows(copy, store.path, skip_damaged)
            if not checks.checksums:
                raise Refusal(f"{store.path} holds no reports, so no backup was written. Check HINDCAST_DATA.")
            _write_checksums(copy, checks.checksums)
        flush_to_disk(temporary_path)
        with _open_database(temporary_path, "ro") as copy:
            _check_integrity(copy, temporary_path)
            _verify_written_rows(copy, temporary_path, checks.checksums)
        _check_replaceable(backup_path, store.path, checks)
        for suffix in _SIDECAR_SUFFIXES:  # SQLite would replay a stale journal into the new file
            Path(f"{backup_path}{suffix}").unlink(missing_ok=True)
        temporary_path.replace(backup_path)
    flush_to_disk(backup_path.parent)
    return BackupResult(len(checks.checksums), len(checks.damaged_ids))


def restore_backup(store: SnapshotStore, backup_path: Path, skip_damaged: bool = False) -> RestoreResult:
    """Verify the backup, then write its reports to `store` in one transaction. Other reports in `store` are kept."""
    backup_path = backup_path.resolve()
    _reject_store_path(store, backup_path)
    if not backup_path.is_file():
        raise Refusal(f"There is no backup file at {backup_path}.")
    with _open_database(backup_path, "ro") as backup:
        backup.execute("BEGIN")  # the rows that are copied are those that were verified
        checks = _check_rows(backup, backup_path, skip_damaged)
        if not checks.checksums:
            raise Refusal(f"{backup_path} holds no reports that are valid and unexpired, so nothing was restored.")
        corrupt_store_path = _rename_if_corrupt(store.path)
        with store.connect() as database:
            database.execute("BEGIN IMMEDIATE")
            rows = (row for row in backup.execute(_SELECT_ROWS) if row[0] in checks.checksums)
            database.executemany("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            _verify_written_rows(database, store.path, checks.checksums)
            total_count = len(_list_unexpired_ids(database))
            database.execute("COMMIT")
            _check_integrity(database, store.path)
    return RestoreResult(len(checks.checksums), len(checks.damaged_ids), total_count, corrupt_store_path)


def _reject_store_path(store: SnapshotStore, backup_path: Path) -> None:
    store_paths = [Path(f"{store.path.resolve()}{suffix}") for suffix in ("", *_SIDECAR_SUFFIXES)]
    if backup_path in store_paths or (
        backup_path.exists() and store.path.exists() and backup_path.samefile(store.path)
    ):
        raise Refusal(f"{backup_path} is part of the store itself. Name another file as the backup.")


@contextmanager
def _open_database(
    path: Path, mode: Literal["ro", "rw"], display_path: Path | None = None
) -> Iterator[sqlite3.Connection]:
    """Never creates `path`. With mode "rw", SQLite first rolls back a write that was interrupted."""
    uri, display_path = f"{path.resolve().as_uri()}?mode={mode}", display_path or path
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except UnicodeDecodeError as error:  # SQLite's error message quotes a damaged schema
        raise CorruptDatabaseError(display_path, "malformed database schema") from error
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code & _PRIMARY_CODE_MASK in _CORRUPTION_CODES:
            raise CorruptDatabaseError(display_path, error) from error
        if code == sqlite3.SQLITE_READONLY_ROLLBACK:
            raise Refusal(
                f"{display_path} has the journal of an interrupted write, {display_path.name}-journal. If they are a "
                "copy of a data directory, run hindcast backup with HINDCAST_DATA set to that copy."
            ) from error
        raise Refusal(f"{display_path} cannot be used: {error}.") from error


@contextmanager
def _create_temporary_file(backup_path: Path) -> Iterator[Path]:
    """Yield an owner-only file beside `backup_path`, after deleting those of backups that were killed."""
    prefix, suffix = f".{backup_path.name}.", ".partial"
    for stale_path in backup_path.parent.glob(f"{glob.escape(prefix)}????????{suffix}"):
        stale_path.unlink(missing_ok=True)
    descriptor, name = tempfile.mkstemp(suffix, prefix, backup_path.parent)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _copy_database(source_path: Path, target_path: Path) -> None:
    with _open_database(source_path, "rw") as source:
        # `backup` retries without limit while a writer holds the lock, whereas this read has a timeout.
        source.execute("BEGIN")
        source.execute("SELECT count(*) FROM sqlite_schema").fetchall()
        with _open_database(target_path, "rw") as target:
            target.execute("PRAGMA journal_mode = OFF")
            source.backup(target)


def _check_integrity(database: sqlite3.Connection, path: Path) -> None:
    (page_size,) = database.execute("PRAGMA page_size").fetchone()
    if path.stat().st_size % page_size:  # integrity_check does not detect a truncated last page
        raise CorruptDatabaseError(path, f"its size is not a multiple of the page size, {page_size:,} bytes")
    (message,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if message != "ok":
        raise CorruptDatabaseError(path, message.splitlines()[-1])
    columns = tuple(name for (name,) in database.execute("SELECT name FROM pragma_table_info('snapshots')"))
    if columns != SnapshotRow._fields and _list_tables(database):
        raise CorruptDatabaseError(path, "it has no table of reports")


def _check_rows(database: sqlite3.Connection, path: Path, skip_damaged: bool) -> _RowChecks:
    """Deserialize every unexpired row, and compare it with its checksum if `database` has one."""
    _check_integrity(database, path)
    checks, tables = _RowChecks({}, set()), _list_tables(database)
    expected = dict(database.execute("SELECT id, sha256 FROM checksums")) if "checksums" in tables else {}
    for row in map(SnapshotRow._make, database.execute(_SELECT_ROWS) if tables else ()):
        checksum = _compute_checksum(row)
        if expected.pop(row.id, checksum) != checksum or not _has_valid_types(row):
            checks.damaged_ids.add(row.id)
        elif row.version > VERSION:
            raise Refusal(f"{path} has a report of version {row.version}, and this Hindcast reads up to {VERSION}.")
        elif row.expires is None or row.expires > time.time():
            if _can_deserialize(row):
                checks.checksums[row.id] = checksum
            else:
                checks.damaged_ids.add(row.id)
    checks.damaged_ids.update(expected)  # a checksum without a row
    if checks.damaged_ids and not skip_damaged:
        raise Refusal(
            f"{path} has damaged reports ({len(checks.damaged_ids):,} of {sum(map(len, checks)):,}), "
            "so nothing was written.",
            "--skip-damaged" if checks.checksums else "",
        )
    return checks


def _has_valid_types(row: SnapshotRow) -> bool:
    """SQLite does not enforce the types of columns."""
    return all(map(isinstance, row, (str, int, str, float | None, int, bytes, bytes), strict=True))


def _can_deserialize(row: SnapshotRow) -> bool:
    try:
        snapshot = deserialize_blob(snapshot_from_bytes, row.snapshot, row.version)
        deserialize_blob(series_from_bytes, row.series, snapshot.recipe)
    except Refusal:
        return False
    return True


def _compute_checksum(row: SnapshotRow) -> str:
    fields = [hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else value for value in row]
    return hashlib.sha256("\n".join(map(str, fields)).encode()).hexdigest()


def _write_checksums(database: sqlite3.Connection, checksums: dict[str, str]) -> None:
    """Store `checksums`, and delete the rows that have none: the expired and the damaged."""
    database.execute("BEGIN")
    database.execute("CREATE TABLE checksums (id TEXT PRIMARY KEY, sha256 TEXT NOT NULL)")
    database.executemany("INSERT INTO checksums VALUES (?, ?)", checksums.items())
    database.execute("DELETE FROM snapshots WHERE id IS NULL OR id NOT IN (SELECT id FROM checksums)")
    database.execute("COMMIT")


def _verify_written_rows(database: sqlite3.Connection, path: Path, checksums: dict[str, str]) -> None:
    for snapshot_id, checksum in checksums.items():
        row = database.execute(f"{_SELECT_ROWS} WHERE id = ?", [snapshot_id]).fetchone()
        if row is None or _compute_checksum(SnapshotRow._make(row)) != checksum:
            raise Refusal(f"A report read back from {path} differs from the one written. Check the disk.")


def _check_replaceable(backup_path: Path, store_path: Path, checks: _RowChecks) -> None:
    """Refuse unless `backup_path` is absent, empty, or an earlier backup that the new one supersedes."""
    if not backup_path.exists():
        return
    advice = "It was not replaced: name another file, or delete it first."
    if not backup_path.is_file():
        raise Refusal(f"{backup_path} is not a regular file. Name the backup file itself.")
    try:
        with _open_database(backup_path, "ro") as backup:
            _check_integrity(backup, backup_path)
            previous_ids = _list_unexpired_ids(backup) if _list_tables(backup) else set()
    except Refusal as refusal:
        raise Refusal(f"{refusal} {advice}") from refusal
    if previous_ids & checks.damaged_ids:
        raise Refusal(f"{backup_path} holds reports that are damaged in {store_path}. Restore it to repair them.")
    if previous_ids and previous_ids.isdisjoint(checks.checksums):
        raise Refusal(f"None of the reports in {backup_path} is in {store_path}. Check HINDCAST_DATA. {advice}")


def _rename_if_corrupt(store_path: Path) -> Path | None:
    """Return the new path of a corrupt store, which may hold reports that no backup has."""
    if not store_path.exists():
        return None
    try:
        with _open_database(store_path, "rw") as database:
            _check_integrity(database, store_path)
    except CorruptDatabaseError:
        renamed_path = store_path.with_stem(f"{store_path.stem}-damaged-{time.time_ns()}")
        for suffix in ("", *_SIDECAR_SUFFIXES):
            if (path := Path(f"{store_path}{suffix}")).exists():
                path.rename(f"{renamed_path}{suffix}")
        return renamed_path
    return None


def _list_tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}


def _list_unexpired_ids(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute(f"SELECT id FROM snapshots {_UNEXPIRED_FILTER}", [time.time()])}
