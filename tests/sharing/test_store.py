import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Features, Refusal, Study
from core.config.pinning import pin_defaults
from core.data.calendars import Calendar
from core.reporting.series_report import build_report
from core.sharing.store import SnapshotStore
from tests.support import ROOT, make_seasonal_values, make_series, make_study

SKY = pd.Categorical(["sun", "rain"] * 54, categories=["sun", "rain", "another shop's secret"])
SERIES = make_series(make_seasonal_values(100, absent=3), sky=SKY, salary=np.arange(108.0))
STUDY = make_study(SERIES, models=("linear",), features=Features(lags=(1,), known=("sky",)))
REPORT = build_report(STUDY, "linear", "Title", "A private note")


@pytest.fixture
def store(tmp_path):
    return SnapshotStore(tmp_path / "data")


@pytest.mark.parametrize(
    "series",
    [
        SERIES,
        replace(SERIES, offsets=np.full(100, 60), key="North", where=(("Shop", "North"),)),
        replace(SERIES, times=pd.Index(range(100)), calendar=Calendar()),
    ],
    ids=["dated", "offsets", "numbered"],
)
def test_snapshot_round_trips_with_only_the_used_columns(store, series):
    study = Study(series, STUDY.recipe)
    id = store.save(study, REPORT).id
    snapshot, copy = SnapshotStore(store.directory).load_snapshot(id), store.load_series(id)
    assert (snapshot.report.text, snapshot.recipe) == (
        REPORT.text,
        pin_defaults(study.recipe, study.panel, study.index),
    )
    assert snapshot.report.charts == REPORT.charts
    assert copy.digest == replace(series, exog=series.exog[["sky"]]).digest
    assert copy.exog["sky"].cat.categories.tolist() == ["sun", "rain"]


def test_ids_are_128_random_bits_and_the_key_is_not_stored(store):
    receipts = [store.save(STUDY, REPORT) for _ in range(3)]
    assert len({receipt.id for receipt in receipts}) == 3
    assert {len(receipt.id) for receipt in receipts} == {22}
    assert receipts[0].key.encode() not in (store.directory / "snapshots.sqlite").read_bytes()


def test_delete_requires_the_matching_key(store):
    first, second = store.save(STUDY, REPORT), store.save(STUDY, REPORT)
    for key in ("", first.id, second.key, "' OR 1=1 --"):
        with pytest.raises(Refusal, match="nothing was deleted"):
            store.delete(first.id, key)
    store.delete(first.id, first.key)
    for id in (first.id, "%", "../snapshots.sqlite"):
        with pytest.raises(Refusal, match="not here"):
            store.load_snapshot(id)
    assert store.load_snapshot(second.id).report.text == REPORT.text


def test_expired_snapshot_cannot_be_opened(store):
    live, expired = store.save(STUDY, REPORT, days=1), store.save(STUDY, REPORT, days=0)
    assert store.load_snapshot(live.id).report.text == REPORT.text
    with pytest.raises(Refusal, match="has expired"):
        store.load_series(expired.id)


def test_concurrent_writers_respect_the_size_limit_without_losing_snapshots(store):
    def save(_):
        try:
            return replace(store, max_megabytes=0.1).save(STUDY, REPORT).id
        except Refusal as refusal:
            assert "store of shared reports is full" in str(refusal)

    with ThreadPoolExecutor(8) as pool:
        saved = list(filter(None, pool.map(save, range(40))))
    with closing(sqlite3.connect(store.directory / "snapshots.sqlite")) as database:
        (size,) = database.execute("SELECT max(size) FROM snapshots").fetchone()
    assert len(saved) == 100_000 // size < 40
    assert all(store.load_snapshot(id).report.text == REPORT.text for id in saved)


KILLED_BEFORE_COMMIT = """
import os, signal, sqlite3, sys
from pathlib import Path
import numpy as np
from core.sharing.store import SnapshotStore
from tests.sharing.test_store import REPORT
from tests.support import make_study

class KilledOnCommit(sqlite3.Connection):
    def execute(self, query, *values):
        if query == "COMMIT":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().execute(query, *values)

connect = sqlite3.connect
sqlite3.connect = lambda *args, **kwargs: connect(*args, **kwargs, factory=KilledOnCommit)
SnapshotStore(Path(sys.argv[1])).save(make_study(np.random.default_rng(0).normal(size=600_000), "hour"), REPORT)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs a POSIX kill")
def test_sigkill_during_a_write_preserves_saved_snapshots(store):
    id, file = store.save(STUDY, REPORT).id, store.directory / "snapshots.sqlite"
    size = file.stat().st_size
    assert subprocess.call([sys.executable, "-c", KILLED_BEFORE_COMMIT, store.directory], cwd=ROOT) == -signal.SIGKILL
    assert file.stat().st_size > size, "the write should have reached the file"
    assert store.load_snapshot(id).report.text == REPORT.text
    assert file.stat().st_size == size
    assert store.load_snapshot(store.save(STUDY, REPORT).id).report.text == REPORT.text


def test_corrupt_database_raises_a_refusal(tmp_path):
    (tmp_path / "snapshots.sqlite").write_text("not a database" * 20)
    with pytest.raises(Refusal, match="cannot be used"):
        SnapshotStore(tmp_path).load_snapshot("anything")


def test_expired_snapshot_frees_disk_space_and_a_corrupt_one_raises(tmp_path):
    store = SnapshotStore(tmp_path)
    study = make_study(make_seasonal_values(3_000), models=("drift",))
    report, file = build_report(study, "drift"), tmp_path / "snapshots.sqlite"
    receipt = store.save(study, report)
    initial_size = file.stat().st_size
    store.save(study, report, days=-1)
    assert file.stat().st_size > 1.5 * initial_size
    store.delete_expired()
    assert file.stat().st_size == initial_size
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("UPDATE snapshots SET snapshot = substr(snapshot, 1, 500)")
    with pytest.raises(Refusal, match="stored copy is damaged"):
        store.load_snapshot(receipt.id)
