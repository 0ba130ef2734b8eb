"""Backward compatibility of released formats. Add fixtures for a new version; never regenerate existing ones."""

import re
import shutil
import subprocess
import sys
from urllib.parse import parse_qsl

import pandas as pd
import pytest

from core import Recipe, Study, backtest, forecast, read, score
from core.cli import main
from core.config.pinning import unpin_defaults
from core.config.recipe import parse_recipe
from core.data.panel import Panel
from core.reporting.html_report import render_report_file
from core.samples import sample
from core.sharing.links import describe_unknown_parameters, from_query
from core.sharing.store import SnapshotStore
from tests.report_html import extract_answer, extract_table_rows, extract_text
from tests.support import ROOT, make_seasonal_values, make_series

VERSION_1_FIXTURES = ROOT / "tests" / "fixtures" / "version-1"
VERSION_1_LINK = (
    "sample=footfall&test=20%25&horizon=7&stride=7&gap=0&refit=1&folds=28&season=7&models=linear,theta&difference=0"
    "&score=MAE&lags=1,7&rolling=mean:7&calendar=weekday&columns=Weather&known=Promotion&v=1"
)
VERSION_1_MAE = 62.638848
VERSION_2_FIXTURES = VERSION_1_FIXTURES.with_name("version-2")
VERSION_2_MAE = 60.161612
ALL_SETTINGS = VERSION_2_FIXTURES / "all-settings"


def test_version_1_snapshot_loads_completely(tmp_path):
    shutil.copy(VERSION_1_FIXTURES / "snapshots.sqlite", tmp_path)
    snapshot = SnapshotStore(tmp_path).load_snapshot("version-1")
    series = SnapshotStore(tmp_path).load_series("version-1")
    assert (snapshot.report.text.title, snapshot.report.text.note) == (
        "January staffing",
        "Promotions are planned ahead.",
    )
    assert f"were off by {VERSION_1_MAE:.1f} on average" in render_report_file(snapshot.report)
    assert (len(series), len(series.exog), list(series.exog)) == (731, 745, ["Promotion", "Weather"])
    assert score(Study(series, snapshot.recipe).backtest(), "linear", "MAE") == pytest.approx(VERSION_1_MAE)
    SnapshotStore(tmp_path).delete("version-1", "version-1-key")


@pytest.mark.parametrize(
    "recipe",
    [
        lambda: parse_recipe((VERSION_1_FIXTURES / "recipe.json").read_bytes()),
        lambda: from_query(dict(parse_qsl(VERSION_1_LINK))),
    ],
    ids=["recipe file", "link"],
)
def test_version_1_settings_keep_their_meaning(recipe):
    study = Study(read(sample("footfall").path, recipe().reading).series, recipe())
    assert score(study.backtest(), "linear", "MAE") == pytest.approx(VERSION_1_MAE)


def test_version_1_script_reproduces_its_output(tmp_path):
    (tmp_path / "hindcast").symlink_to(ROOT)
    shutil.copy(VERSION_1_FIXTURES / "reproduce.py.txt", tmp_path / "reproduce.py")
    output = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path, text=True)
    assert output == (VERSION_1_FIXTURES / "reproduce.out").read_text()


@pytest.mark.parametrize(
    "recipe", [lambda: parse_recipe('{"version": 1}'), lambda: parse_recipe("{}"), lambda: from_query({"v": "1"})]
)
def test_version_1_defaults_are_set_explicitly(recipe):
    expected = {"test": "20%", "gap": 0, "refit": 1, "models": ("linear", "ets", "theta"), "log": False, "score": "MAE"}
    assert recipe().model_dump(include=set(expected), exclude_unset=True) == expected


def test_version_1_unset_settings_use_version_1_rules():
    series = make_series(make_seasonal_values(36), "month")
    unpinned = unpin_defaults(from_query({"v": "1"}), Panel.from_series([series]))
    assert [Study(series, recipe).config.horizon for recipe in (from_query({"v": "1"}), unpinned, Recipe())] == [
        3,
        3,
        12,
    ]
    assert len(Study(series, from_query({"horizon": "12", "v": "1"})).config.training_folds) == 1


def test_version_2_snapshot_loads_completely(tmp_path):
    shutil.copy(VERSION_2_FIXTURES / "snapshots.sqlite", tmp_path)
    snapshot = SnapshotStore(tmp_path).load_snapshot("version-2")
    series = SnapshotStore(tmp_path).load_series("version-2")
    page = render_report_file(snapshot.report)
    assert "should total 6,150, probably between 5,840 and 6,690" in page
    assert "6,160 and 6,790" in page
    assert snapshot.report.charts.outlook_rows[4][1:] == ("1,180", "1,080 and 1,290")
    assert score(snapshot.report.content.test, "linear", "MAE") == pytest.approx(VERSION_2_MAE)
    assert score(Study(series, snapshot.recipe).backtest(), "linear", "MAE") == pytest.approx(VERSION_2_MAE)


@pytest.mark.parametrize(
    "recipe",
    [
        lambda: parse_recipe((VERSION_2_FIXTURES / "recipe.json").read_bytes()),
        lambda: from_query(dict(parse_qsl((VERSION_2_FIXTURES / "link.txt").read_text().strip()))),
    ],
    ids=["recipe file", "link"],
)
def test_version_2_settings_keep_their_meaning(recipe):
    study = Study(read(sample("footfall").path, recipe().reading).series, recipe())
    assert study.recipe.sum_over == "week"
    assert score(study.backtest(), "linear", "MAE") == pytest.approx(VERSION_2_MAE)


def parse_tokens(output):
    """Split on whitespace and convert decimals to floats, whose last digits can vary by CPU."""
    return [float(token) if re.fullmatch(r"-?\d+\.\d+", token) else token for token in output.split()]


@pytest.mark.parametrize("script_name", ["sample", "embedded", "external"])
def test_version_2_script_reproduces_its_output(script_name, tmp_path):
    (tmp_path / "hindcast").symlink_to(ROOT)
    shutil.copy(VERSION_2_FIXTURES / "scripts" / f"{script_name}.py.txt", tmp_path / "reproduce.py")
    output = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path, text=True)
    expected = (VERSION_2_FIXTURES / "scripts" / f"{script_name}.out").read_text()
    assert parse_tokens(output) == [
        pytest.approx(token, rel=1e-6, abs=2e-6) if isinstance(token, float) else token
        for token in parse_tokens(expected)
    ]


def test_version_2_link_with_all_settings_equals_the_recipe_file():
    query = dict(parse_qsl((ALL_SETTINGS / "link.txt").read_text().strip()))
    assert query["showing"] == "column:Budget"
    assert not describe_unknown_parameters(query)
    assert from_query(query) == parse_recipe((ALL_SETTINGS / "recipe.json").read_bytes())


@pytest.mark.parametrize(
    ("run_recipe", "overrides", "file_name"),
    [(backtest, {}, "backtest.csv"), (forecast, {"models": ["linear", "theta"]}, "forecast.csv")],
    ids=["backtest", "forecast"],
)
def test_version_2_recipe_with_all_settings_reproduces_its_output(run_recipe, overrides, file_name):
    recipe = parse_recipe((ALL_SETTINGS / "recipe.json").read_bytes())
    actual = run_recipe(ALL_SETTINGS / "stores.csv", recipe=recipe, jobs=1, **overrides)
    expected = pd.read_csv(ALL_SETTINGS / file_name, parse_dates=["cutoff", "ds"])
    # The bounds of totals are quantiles of summed paths. Version 2 narrowed the sums of bounds instead.
    bounds = list(expected.filter(regex="-(lo|hi)-"))
    assert list(actual) == list(expected)
    pd.testing.assert_frame_equal(
        actual.drop(columns=bounds), expected.drop(columns=bounds), rtol=1e-6, check_dtype=False
    )
    pd.testing.assert_frame_equal(actual[bounds], expected[bounds], rtol=0.15)


def test_version_2_recipe_applies_focus_and_choices_to_the_report(tmp_path):
    report_path = tmp_path / "report.html"
    arguments = ["forecast", str(ALL_SETTINGS / "stores.csv"), "--recipe", str(ALL_SETTINGS / "recipe.json")]
    assert main([*arguments, "--model", "linear", "--model", "theta", "--jobs", "1", "--report", str(report_path)]) == 0
    html = report_path.read_text(encoding="utf-8")
    assert "For Apr 2025 to Jun 2025, “Sales” across 2 series should average 382," in extract_answer(html)
    rows = extract_table_rows(html)
    # In forecast.csv, these are `theta` for store A and `linear` for store B.
    assert (rows["A"][0], rows["B"][0]) == ("239", "524")


@pytest.mark.parametrize(
    ("snapshot_id", "title", "row_count", "value_sum", "extra_columns", "model", "mae"),
    [
        ("all-series", "All stores", 36, 62111, [], "forecast", 124.025141),
        ("external", "External forecasts", 60, 28149, [], "table:AutoETS", 25.046161),
        ("focus", "Second quarter", 36, 19400, ["Price"], "linear", 28.143865),
    ],
)
def test_version_2_report_snapshot_loads_completely(
    snapshot_id, title, row_count, value_sum, extra_columns, model, mae, tmp_path
):
    shutil.copy(VERSION_2_FIXTURES / "reports" / "snapshots.sqlite", tmp_path)
    store = SnapshotStore(tmp_path)
    snapshot, series = store.load_snapshot(snapshot_id), store.load_series(snapshot_id)
    text_nodes = extract_text(render_report_file(snapshot.report))
    expected_nodes = (VERSION_2_FIXTURES / "reports" / f"{snapshot_id}.txt").read_text(encoding="utf-8").splitlines()
    if snapshot_id == "all-series":
        # Version 2 printed the first item of "To look at" twice.
        assert expected_nodes.pop(7) in expected_nodes
    assert text_nodes[0] == title
    # Compare only nodes with digits, so that the template's headings can be reworded.
    assert [node for node in text_nodes if re.search(r"\d", node)] == [
        node for node in expected_nodes if re.search(r"\d", node)
    ]
    assert (len(series), series.values.sum(), list(series.exog)) == (row_count, value_sum, extra_columns)
    assert score(snapshot.report.content.test, model, "MAE") == pytest.approx(mae)
    store.delete(snapshot_id, f"{snapshot_id}-key")


def test_version_2_snapshots_restore_focus_and_external_forecasts(tmp_path):
    shutil.copy(VERSION_2_FIXTURES / "reports" / "snapshots.sqlite", tmp_path)
    store = SnapshotStore(tmp_path)
    assert store.load_snapshot("focus").view.focus == "2025-04-01"
    study = Study(store.load_series("external"), store.load_snapshot("external").recipe)
    assert score(study.backtest(), "table:AutoETS", "MAE") == pytest.approx(25.046161)
