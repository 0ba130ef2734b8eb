"""The report page, and the copy that its reader can open."""

import io
import shutil

import pandas as pd
import pytest

from core import Reading, Recipe, Refusal
from core.reporting.panel_report import build_panel_report
from core.reporting.series_report import build_report
from core.session.export_preparation import build_total_study
from core.session.query import session_from_query, session_to_query
from core.session.serialization import deserialize_session, serialize_session
from core.sharing.store import SnapshotStore
from tests.support import ROOT, make_seasonal_values, make_study, summarize_panel


def test_restored_copy_of_a_deleted_report_says_so_and_asks_for_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HINDCAST_DATA", str(tmp_path))
    store, study = SnapshotStore(tmp_path), make_study(make_seasonal_values(60), models=("drift",))
    receipt = store.save(study, build_report(study, "drift"))
    session_json = serialize_session(session_from_query({"snapshot": receipt.id}))
    store.delete(receipt.id, receipt.key)
    session = deserialize_session(session_json, {})
    with pytest.raises(Refusal, match="copy of a shared report, which has been deleted or has expired"):
        session.load_series()
    assert session.source.label == "Your copy of a shared report: y"
    assert "file" not in session_to_query(session)


def test_report_on_one_series_offers_a_copy_and_its_unrounded_totals(app, tmp_path):
    study = make_study([*[10] * 12, *[12] * 12], "month", models=("naive",), horizon=3)
    receipt = SnapshotStore(tmp_path).save(study, build_report(study, "naive"))
    app.open_path(f"report?id={receipt.id}")
    app.find_element("Explore this", "link_button")
    (row,) = pd.read_csv(io.BytesIO(app.download_file("Totals as CSV"))).to_dict("records")
    assert (row["period"], row["forecast"], row["year_before"]) == ("Jan 2026 to Mar 2026", 36, 36)


def test_report_on_many_series_offers_its_totals_and_no_other_analysis(app, tmp_path):
    frame = pd.DataFrame({"month": pd.date_range("2023-01-01", periods=24, freq="MS"), "a": range(24), "b": 5.5})
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("*",)), horizon=2, models=("naive",), chosen="naive"))
    receipt = SnapshotStore(tmp_path).save(build_total_study(summary), build_panel_report(summary))
    app.open_path(f"report?id={receipt.id}")
    assert not app.list_elements("link_button")
    totals = pd.read_csv(io.BytesIO(app.download_file("Totals as CSV")), index_col="unique_id")
    assert totals[["forecast", "year_before"]].T.to_dict("list") == {"Total": [57, 36], "a": [46, 25], "b": [11, 11]}
    app.open_path(f"split?snapshot={receipt.id}")
    app.expect_text("This is not the report's analysis")


@pytest.mark.parametrize(("snapshot_id", "expected"), [("all-series", True), ("external", False), ("focus", False)])
def test_version_2_report_on_many_series_is_recognized(snapshot_id, expected, tmp_path):
    shutil.copy(ROOT / "tests/fixtures/version-2/reports/snapshots.sqlite", tmp_path)
    assert SnapshotStore(tmp_path).load_snapshot(snapshot_id).is_panel_total == expected
