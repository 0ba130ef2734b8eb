"""`hindcast backup` and `hindcast restore`: bad input and a kill during a write must lose nothing."""

import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from core.cli import main
from core.reporting.series_report import build_report
from core.sharing import backup
from core.sharing.store import SnapshotStore
from tests.support import ROOT, make_seasonal_values, make_study

STUDY = make_study(make_seasonal_values(100), models=("drift",))
REPORT = build_report(STUDY, "drift", "Title")
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, permissions and resource limits")

# With a cache of one page, the transaction reaches the file before its commit.
KILL_DURING_DELETE = """
import os, signal, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA cache_size = 1; PRAGMA secure_delete = ON; BEGIN; DELETE FROM snapshots")
os.kill(os.getpid(), signal.SIGKILL)
"""
KILL_AT_STATEMENT = """
import os, signal, sqlite3, sys
from core.cli import main

def connect_with_trace(*arguments, connect=sqlite3.connect, **keywords):
    database = connect(*arguments, **keywords)
    database.execute("PRAGMA cache_size = 1")
    database.set_trace_callback(lambda sql: sql.startswith(sys.argv[1]) and os.kill(os.getpid(), signal.SIGKILL))
    return database

sqlite3.connect = connect_with_trace
main(sys.argv[2:])
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A store of three reports, which HINDCAST_DATA names."""
    store = SnapshotStore(tmp_path / "data")
    monkeypatch.setenv("HINDCAST_DATA", str(store.directory))
    for _ in range(3):
        store.save(STUDY, REPORT)
    return store


@pytest.fixture
def run_cli(capsys):
    def run_cli(*arguments):
        return main(list(map(str, arguments))), capsys.readouterr().err

    return run_cli


@pytest.fixture
def backup_path(store, tmp_path, run_cli):
    path = tmp_path / "backups" / "daily #1 [100%].sqlite"  # special in a URI and in a glob
    path.parent.mkdir()
    assert run_cli("backup", path) == (0, f"Backed up 3 reports from {store.path} to {path}.\n")
    return path


def execute_sql(path, query, *parameters):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(query, parameters).fetchall()


def read_rows(path):
    assert execute_sql(path, "PRAGMA integrity_check") == [("ok",)]
    return execute_sql(path, "SELECT * FROM snapshots ORDER BY id")


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def damage_one_report(path):
    execute_sql(path, "UPDATE snapshots SET snapshot = substr(snapshot, 1, 500) WHERE rowid = 1")


def run_until_killed(script, *arguments):
    assert subprocess.call([sys.executable, "-c", script, *map(str, arguments)], cwd=ROOT) == -signal.SIGKILL


@pytest.fixture
def assert_refused(run_cli, tmp_path):
    """Assert that a command exits 2 with `message`, and that it creates, changes and deletes no file."""

    def assert_refused(message, *arguments):
        initial_files = read_files(tmp_path)
        exit_code, stderr = run_cli(*arguments)
        assert (exit_code, message in stderr) == (2, True), stderr
        assert read_files(tmp_path) == initial_files

    return assert_refused


def test_restore_to_a_new_directory_keeps_links_and_deletion_keys(store, backup_path, run_cli):
    receipt = store.save(STUDY, REPORT, days=1)
    assert run_cli("backup", backup_path)[0] == 0
    expected_rows = read_rows(store.path)
    shutil.rmtree(store.directory)
    message = f"Restored 4 reports from {backup_path} to {store.path}, which holds 4.\n"
    assert run_cli("restore", backup_path) == (0, message)
    assert read_rows(store.path) == expected_rows
    assert store.load_snapshot(receipt.id).report.text == REPORT.text
    store.delete(receipt.id, receipt.key)


def test_restore_repairs_damaged_reports_and_keeps_newer_ones(store, backup_path, run_cli):
    store.save(STUDY, REPORT)
    expected_rows = read_rows(store.path)
    damage_one_report(store.path)
    assert run_cli("restore", backup_path)[0] == 0
    assert read_rows(store.path) == expected_rows


def test_an_expired_report_is_not_backed_up(store, backup_path, run_cli):
    receipt = store.save(STUDY, REPORT, days=-1)
    assert "Backed up 3 reports" in run_cli("backup", backup_path)[1]
    assert receipt.id.encode() not in backup_path.read_bytes()


@requires_posix
def test_only_the_owner_can_read_a_backup(backup_path):
    assert stat.S_IMODE(backup_path.stat().st_mode) == 0o600


@pytest.mark.parametrize("version", [1, 2])
def test_a_plain_copy_of_a_released_store_is_restored(store, run_cli, version):
    released_path = ROOT / f"tests/fixtures/version-{version}/snapshots.sqlite"
    assert run_cli("restore", released_path)[0] == 0
    assert set(read_rows(released_path)) < set(read_rows(store.path))


def test_a_wrong_data_directory_does_not_replace_a_backup(backup_path, tmp_path, monkeypatch, assert_refused):
    other_store = SnapshotStore(tmp_path / "other")
    monkeypatch.setenv("HINDCAST_DATA", str(other_store.directory))
    assert_refused(f"There is no store of reports at {other_store.path}", "backup", backup_path)
    other_store.directory.mkdir()
    other_store.path.touch()
    assert_refused("holds no reports", "backup", backup_path)
    other_store.contains("creates the table")
    assert_refused("holds no reports", "backup", backup_path)
    other_store.save(STUDY, REPORT)
    assert_refused("None of the reports in", "backup", backup_path)


def test_an_unset_data_directory_does_not_replace_a_backup(backup_path, tmp_path, monkeypatch, assert_refused):
    monkeypatch.delenv("HINDCAST_DATA")
    monkeypatch.setattr("core.utils.storage_paths.user_data_path", lambda *_, **__: tmp_path / "default")
    assert_refused(f"There is no store of reports at {tmp_path / 'default'}", "backup", backup_path)


def test_backup_replaces_no_other_kind_of_file(store, tmp_path, assert_refused):
    (tmp_path / "sales.csv").write_text("day,sales\n" * 100)
    execute_sql(tmp_path / "other.sqlite", "CREATE TABLE customers (name)")
    (tmp_path / "link.sqlite").hardlink_to(store.path)
    assert_refused("It was not replaced", "backup", tmp_path / "sales.csv")
    assert_refused("It was not replaced", "backup", tmp_path / "other.sqlite")
    assert_refused("is not a regular file", "backup", store.directory)
    assert_refused("does not exist", "backup", tmp_path / "missing" / "backup.sqlite")
    for path in (store.path, f"{store.path}-journal", tmp_path / "link.sqlite"):
        assert_refused("is part of the store itself", "backup", path)
        assert_refused("is part of the store itself", "restore", path)


def test_backup_replaces_an_empty_file(store, tmp_path, run_cli):
    (tmp_path / "empty.sqlite").touch()
    assert run_cli("backup", tmp_path / "empty.sqlite")[0] == 0
    assert read_rows(tmp_path / "empty.sqlite") == read_rows(store.path)


def test_a_damaged_report_does_not_replace_its_backup(store, backup_path, tmp_path, run_cli, assert_refused):
    damage_one_report(store.path)
    assert_refused("damaged reports (1 of 3)", "backup", backup_path)
    assert_refused("Restore it to repair them", "backup", backup_path, "--skip-damaged")
    exit_code, stderr = run_cli("backup", tmp_path / "partial.sqlite", "--skip-damaged")
    assert (exit_code, stderr.splitlines()[1]) == (0, "Skipped 1 report as damaged.")
    assert len(read_rows(tmp_path / "partial.sqlite")) == 2


@pytest.mark.parametrize("byte_count", [50, 6_000, -4_096, -1])
def test_a_truncated_store_is_not_backed_up_and_restore_keeps_it(
    store, backup_path, run_cli, assert_refused, byte_count
):
    store.path.write_bytes(truncated := store.path.read_bytes()[:byte_count])
    assert_refused(f"{store.path} is damaged", "backup", backup_path)
    exit_code, stderr = run_cli("restore", backup_path)
    (renamed_path,) = store.directory.glob("snapshots-damaged-*.sqlite")
    assert (exit_code, str(renamed_path) in stderr, renamed_path.read_bytes()) == (0, True, truncated)
    assert read_rows(store.path) == read_rows(backup_path)


def test_a_bad_backup_is_not_restored(store, backup_path, tmp_path, assert_refused):
    bad_path, content = tmp_path / "bad.sqlite", backup_path.read_bytes()
    assert_refused("There is no backup file", "restore", bad_path)
    assert_refused("There is no backup file", "restore", tmp_path)
    for bad_content, message in [
        (b"", "holds no reports"),
        (b"day,sales\n" * 99, "damaged"),
        (content[:-1], "damaged"),
    ]:
        bad_path.write_bytes(bad_content)
        assert_refused(message, "restore", bad_path)
    for script, message in [
        ("DROP TABLE snapshots", "no table of reports"),
        ("DELETE FROM snapshots WHERE rowid = 1", "damaged reports (1 of 3)"),
        ("UPDATE snapshots SET expires = 1 WHERE rowid = 1", "damaged reports (1 of 3)"),
        ("DROP TABLE checksums; UPDATE snapshots SET series = x'00'", "damaged reports (3 of 3)"),
        ("DROP TABLE checksums; UPDATE snapshots SET version = 'x'", "damaged reports (3 of 3)"),
        ("DROP TABLE checksums; UPDATE snapshots SET version = 99", "report of version 99"),
    ]:
        bad_path.write_bytes(content)
        for query in script.split(";"):
            execute_sql(bad_path, query)
        assert_refused(message, "restore", bad_path)


def test_skip_damaged_restores_the_other_reports(store, backup_path, run_cli):
    damage_one_report(backup_path)
    shutil.rmtree(store.directory)
    assert run_cli("restore", backup_path, "--skip-damaged")[0] == 0
    assert len(read_rows(store.path)) == 2


def test_no_changed_byte_of_a_backup_reaches_the_store(store, backup_path, run_cli):
    content, expected_rows, exit_codes = backup_path.read_bytes(), read_rows(store.path), set()
    for offset in np.random.default_rng(0).integers(len(content), size=40):
        backup_path.write_bytes(content[:offset] + bytes([content[offset] ^ 0xFF]) + content[offset + 1 :])
        exit_codes.add(run_cli("restore", backup_path)[0])
        assert read_rows(store.path) == expected_rows
    assert exit_codes - {0} == {2}


def test_a_locked_store_is_refused_and_not_renamed(store, backup_path, monkeypatch, run_cli):
    monkeypatch.setattr(backup, "BUSY_TIMEOUT_SECONDS", 0.01)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        for command in ("backup", "restore"):
            assert run_cli(command, backup_path) == (2, f"{store.path} cannot be used: database is locked.\n")
    assert list(store.directory.iterdir()) == [store.path]


@requires_posix
def test_backup_after_a_kill_during_a_write_has_the_committed_reports(store, backup_path, run_cli):
    store.save(STUDY, REPORT)
    expected_rows, content = read_rows(store.path), store.path.read_bytes()
    run_until_killed(KILL_DURING_DELETE, store.path)
    assert store.path.read_bytes() != content, "the write should have reached the file"
    assert run_cli("backup", backup_path)[0] == 0
    assert read_rows(backup_path) == expected_rows


@requires_posix
@pytest.mark.parametrize("store_state", ["kept", "deleted", "overwritten"])
def test_restore_does_not_replay_a_stale_journal(store, backup_path, run_cli, store_state):
    execute_sql(store.path, "DELETE FROM snapshots WHERE rowid = 1")
    for _ in range(3):
        store.save(STUDY, REPORT)
    newer_rows = read_rows(store.path)
    run_until_killed(KILL_DURING_DELETE, store.path)
    assert store.path.with_name("snapshots.sqlite-journal").stat().st_size > 0
    if store_state == "deleted":
        store.path.unlink()
    elif store_state == "overwritten":
        shutil.copy(backup_path, store.path)
    assert run_cli("restore", backup_path)[0] == 0
    assert set(read_rows(store.path)) >= {*read_rows(backup_path), *(newer_rows if store_state == "kept" else ())}


@requires_posix
def test_a_journal_beside_the_backup_is_never_replayed(store, backup_path, run_cli, assert_refused):
    run_until_killed(KILL_DURING_DELETE, backup_path)
    assert_refused("has the journal of an interrupted write", "restore", backup_path)
    backup_path.unlink()
    store.save(STUDY, REPORT)
    assert run_cli("backup", backup_path)[0] == 0
    assert read_rows(backup_path) == read_rows(store.path)


@requires_posix
def test_a_kill_during_backup_keeps_the_previous_backup(store, backup_path, run_cli):
    content = backup_path.read_bytes()
    store.save(STUDY, REPORT)
    run_until_killed(KILL_AT_STATEMENT, "COMMIT", "backup", backup_path)
    assert (backup_path.read_bytes(), len(list(backup_path.parent.iterdir()))) == (content, 2)
    assert run_cli("backup", backup_path)[0] == 0
    assert (list(backup_path.parent.iterdir()), read_rows(backup_path)) == ([backup_path], read_rows(store.path))


@requires_posix
def test_a_kill_during_restore_keeps_the_store(store, backup_path, run_cli):
    shutil.rmtree(store.directory)
    store.save(STUDY, REPORT)
    initial_rows, initial_size = read_rows(store.path), store.path.stat().st_size
    run_until_killed(KILL_AT_STATEMENT, "COMMIT", "restore", backup_path)
    assert store.path.stat().st_size > initial_size, "the write should have reached the file"
    assert read_rows(store.path) == initial_rows
    assert run_cli("restore", backup_path)[0] == 0
    assert set(read_rows(store.path)) == {*initial_rows, *read_rows(backup_path)}


@requires_posix
def test_a_failed_write_keeps_the_previous_backup(backup_path, tmp_path):
    script = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9_000, 9_000)); import core.__main__"
    initial_files, command = read_files(tmp_path), [sys.executable, "-B", "-c", script, "backup", backup_path]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (process.returncode, read_files(tmp_path)) == (2, initial_files)
    assert "disk I/O error" in process.stderr
