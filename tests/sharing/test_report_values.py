"""The numbers in the HTML of `--report` equal those in the command's CSV output."""

import io
import re

import pandas as pd
import pytest

from core.cli import main
from tests.report_html import extract_answer, extract_table_rows
from tests.support import ROOT

STORES = ROOT / "tests" / "fixtures" / "version-2" / "all-settings" / "stores.csv"
COMMAND = [
    "forecast",
    str(STORES),
    "--target",
    "Sales",
    "--where",
    "Region=North",
    "--model",
    "theta",
    "--horizon",
    "6",
]
ONE_STORE = ("--where", "Store=A")
# Reports round to three significant digits.
ROUNDING_TOLERANCE = 0.005


@pytest.fixture
def run_forecast(tmp_path, capsys):
    """Return a function that gives the report's HTML and each CSV row's (forecast, lower bound, upper bound)."""

    def run_command(*options):
        report_path = tmp_path / "report.html"
        assert main([*COMMAND, *options, "--jobs", "1", "--report", str(report_path)]) == 0
        table = pd.read_csv(io.StringIO(capsys.readouterr().out))
        return report_path.read_text(encoding="utf-8"), table[["theta", "theta-lo-80", "theta-hi-80"]].to_numpy()

    return run_command


def assert_numbers_match(texts, expected):
    numbers = [float(text.replace(",", "")) for text in texts]
    assert numbers == pytest.approx(list(expected), rel=ROUNDING_TOLERANCE)


def assert_rows_match(html, labels, expected_rows):
    rows = extract_table_rows(html)
    for label, expected in zip(labels, expected_rows, strict=True):
        point, interval, *_ = rows[label]
        assert_numbers_match([point, *interval.split(" and ")], expected)


def assert_answer_matches(html, expected):
    match = re.search(r"should total (\S+), probably between (\S+) and (\S+)\.", extract_answer(html))
    assert_numbers_match(match.groups(), expected)


def test_forecast_table_matches_the_csv(run_forecast):
    html, expected_rows = run_forecast(*ONE_STORE)
    assert_rows_match(html, [f"{month} 2025" for month in ("Jan", "Feb", "Mar", "Apr", "May", "Jun")], expected_rows)


def test_period_totals_table_matches_the_csv(run_forecast):
    html, expected_rows = run_forecast(*ONE_STORE, "--sum-over", "quarter")
    assert_rows_match(html, ["Jan 2025 to Mar 2025", "Apr 2025 to Jun 2025"], expected_rows)


def test_answer_matches_the_csv(run_forecast):
    html, (expected,) = run_forecast(*ONE_STORE, "--sum-over", "horizon")
    assert_answer_matches(html, expected)


def test_report_on_all_series_matches_the_csv(run_forecast):
    html, (*series_rows, total_row) = run_forecast("--by", "Store", "--sum-series", "--sum-over", "horizon")
    assert_rows_match(html, ["A", "B"], series_rows)
    assert_answer_matches(html, total_row)
