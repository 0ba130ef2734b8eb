import io
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import run
from core import Features, Reading, Recipe, Study, read, score, score_table
from core.config.pinning import pin_defaults
from core.reporting.exports import EXPORT_TABLES, build_workbook
from core.reporting.html_report import render_report_file
from core.reporting.series_report import build_report
from core.sharing.python_script import build_python_script
from core.utils.number_format import format_number
from tests.support import make_seasonal_values, make_series, make_study


def test_the_workbook_holds_the_tables_and_no_formula_or_link():
    labels = pd.Categorical(["=1+1", "{=SUM(A1)}", "http://example.com"] * 40)
    series = replace(make_series(make_seasonal_values(120), **{"=label": labels}), name="=HYPERLINK(1)")
    study = make_study(series, models=("linear",), features=Features(lags=(1,), known=("=label",)))
    data = build_workbook(study, "linear")
    book = openpyxl.load_workbook(io.BytesIO(data))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert book.sheetnames == list(EXPORT_TABLES)
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert {"=HYPERLINK(1)", *labels} <= {cell.value for cell in cells}
    assert "has no value for 7 of the 7 steps" in book["Forecast"]["A2"].value
    np.testing.assert_allclose(
        pd.read_excel(io.BytesIO(data), "Backtest", engine="calamine")["linear"],
        study.backtest().get_predictions("linear"),
    )


@pytest.mark.parametrize("file", ["it's {here}.csv", ""], ids=["from its file", "pasted"])
def test_the_script_reproduces_the_numbers_whatever_the_names(tmp_path, monkeypatch, file):
    name = "sales'''\"\"\" {x} \\n"
    text = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), name: make_seasonal_values(200)}).to_csv(
        index=False
    )
    recipe = Recipe(reading=Reading(target=name), test="25%", gap=1, log=True, models=("linear", "theta"))
    study = Study(read(text.encode()).series, recipe)
    if file:
        (tmp_path / file).write_text(text)
    (tmp_path / "reproduce.py").write_text(
        build_python_script(study, pin_defaults(study.recipe, study.panel, study.index), file), encoding="utf-8"
    )
    packages = tmp_path / ".venv/lib/python3/site-packages"
    packages.mkdir(parents=True)
    monkeypatch.setattr(run, "TOOLS", tmp_path / ".venv/bin")
    run.make_importable()
    environment = os.environ | {"PYTHONPATH": str(packages)}
    output = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path, text=True, env=environment)
    assert score_table(study.backtest()).to_string() in output
    assert score_table(study.cross_validate()).to_string() in output


def test_the_report_gives_the_test_parts_miss_without_jargon():
    study = make_study(make_seasonal_values(600))
    report = build_report(study, "linear").text
    assert report.finding.startswith(
        f"Forecasts of “y” up to 7 days ahead were off by {format_number(score(study.backtest(), 'linear', 'MAE'))}"
    )
    assert "less than simply repeating the last 7 days" in report.finding
    prose = " ".join([report.finding, report.ahead, *report.method, *report.caveats])
    assert not [word for word in ("MAE", "MASE", "fold", "origin", "horizon") if word in prose]


@pytest.mark.parametrize(
    ("values", "model", "words"),
    [
        (np.arange(200), "mean", "which is about the same as the miss from simply repeating the last value."),
        (np.random.default_rng(0).normal(size=200).cumsum(), "naive", "no model that was tried did better"),
        ([1, 2, 4], "drift", "but tests on older data cannot rule out luck."),
    ],
)
def test_the_finding_claims_no_more_than_was_shown(values, model, words):
    assert words in build_report(make_study(values, models=("mean",)), model).text.finding


def test_the_finding_says_how_badly_a_model_lost():
    # The mean of 0..t misses t + 1 by t / 2 + 1, or 90.25 over t = 159..198. The last value misses by 1.
    study = make_study(np.arange(200), models=("mean",), horizon=1, unbounded=True)
    assert "which is 90.2 times the miss from simply repeating" in build_report(study, "mean").text.finding


def test_a_title_cannot_break_out_of_the_html_file():
    attack = "</title></script><img src=x>'\""
    study = make_study(replace(make_series(make_seasonal_values(60)), name=attack), models=("drift",))
    html = render_report_file(build_report(study, "drift", attack, attack))
    assert "<img" not in html
    assert html.count("</script>") == html.count("</title>") == 1
