"""What the summary of a panel says about late, new, ended and unreadable series, and about subtotals."""

import io

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, Refusal
from core.reporting import panel_report
from core.reporting.exports import build_panel_workbook
from core.reporting.html_report import render_report_body
from core.reporting.panel_report import build_panel_report
from core.reporting.text.panel import (
    describe_panel_skill,
    describe_panel_total,
    describe_total_coverage,
    list_panel_details,
)
from tests.support import summarize_panel

DAYS = pd.date_range("2024-01-01", periods=100)
SETTINGS = {"horizon": 2, "models": ("naive",), "chosen": "naive"}
COVERAGE = (
    "The Total leaves out Ended (20.0%), which has ended. It also leaves out Blank, which could not be read. "
    "Late is 3 days late, so it is forecast from its own last value."
)


def summarize_shops(**rows_by_shop):
    """Each shop has a slice of `DAYS`, and the same sales on each of those days."""
    frames = (
        pd.DataFrame({"shop": shop, "day": DAYS[days], "sales": sales}) for shop, (days, sales) in rows_by_shop.items()
    )
    return summarize_panel(pd.concat(frames), Recipe(reading=Reading(by=("shop",)), **SETTINGS))


@pytest.fixture(scope="module")
def summary():
    return summarize_shops(
        Full=(slice(None), 100.5),
        Late=(slice(97), 50.5),
        New=(slice(99, None), 9),
        Ended=(slice(40), 40),
        Blank=(slice(None), np.nan),
    )


def test_total_includes_late_and_new_series_and_names_the_rest(summary):
    assert describe_panel_total(summary).startswith(
        "For 10 Apr 2024 to 11 Apr 2024, “sales” across 3 series should total 320,"
    )
    assert describe_total_coverage(summary) == COVERAGE


def test_rows_add_up_to_the_total_and_an_untested_series_has_no_scores(summary):
    table = summary.build_series_table().set_index("Series")
    assert table["Forecast"].dropna().to_dict() == {"Full": 201, "Late": 101, "New": 18}
    assert table.index[table["Skill"].isna()].tolist() == table.index[table["Winner"].isna()].tolist() == ["New"]
    assert table["Remarks"].to_dict() == {
        "Full": "",
        "Late": "The series is late. Its last value is for 6 Apr 2024, and its forecast starts from there.",
        "New": "Its history is too short for the test part, so its accuracy is unknown.",
        "Ended": "The series ended with 9 Feb 2024, so it is in no total.",
    }
    assert "in 0 of 3 series tested" in describe_panel_skill(summary)


def test_report_and_workbook_agree_with_the_page(summary):
    report = build_panel_report(summary)
    assert (report.text.title, report.text.omissions) == ("Forecast for 3 series", COVERAGE)
    assert COVERAGE in render_report_body(report)
    assert [row[0] for row in report.text.totals] == ["Series", "Full", "Late", "New"]
    assert report.text.method[:3] == (
        "The forecast is the sum of 3 series, one for each shop.",
        "The test is of the sum of 2 of them. Its replay is scored step by step.",
        "The methods used: Naive for 3.",
    )
    sheets = pd.read_excel(io.BytesIO(build_panel_workbook(summary)), None, engine="openpyxl")
    assert sheets["Totals"].set_index("shop")["forecast"].to_dict() == {
        "Total": 320,
        "Full": 201,
        "Late": 101,
        "New": 18,
    }
    assert sheets["Left out"].fillna(-1).to_numpy()[:, :2].tolist() == [["Ended", 20], ["Blank", -1]]
    assert sheets["Left out"]["Why"][0] == "The series ended with 9 Feb 2024, so it is in no total."
    assert set(sheets["Test of the total"]["sales"]) <= {302, 251.5, 201}


def test_panel_without_any_backtest_has_a_total_and_no_report():
    frame = pd.DataFrame({"shop": ["A", "A", "B", "B"], "day": [*DAYS[:2], *DAYS[:2]], "sales": [1, 2, 3, 4]})
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("shop",)), test="5", **SETTINGS))
    assert (summary.grand_total.value, summary.total_backtest, summary.series_accuracy) == (12, None, None)
    assert describe_panel_skill(summary) == "No series could be tested, so the accuracy is unknown."
    with pytest.raises(Refusal, match="No series could be tested"):
        build_panel_report(summary)


def test_series_of_different_frequencies_have_no_total_and_say_why():
    weeks = pd.date_range("2024-01-01", periods=15, freq="7D")
    frame = pd.DataFrame({"shop": ["A"] * 100 + ["B"] * 15, "day": [*DAYS, *weeks], "sales": 1.5})
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("shop",)), **SETTINGS))
    assert (describe_panel_total(summary), len(summary.headline_totals)) == ("", 2)
    assert describe_total_coverage(summary) == "“B” has other steps than “A”, so they cannot be added up."


def test_crossed_keys_have_subtotals_grouped_by_level(monkeypatch):
    sales = {("North", "Tea"): 1, ("North", "Jam"): 2, ("North", "Oil"): 4, ("South", "Tea"): 8, ("South", "Jam"): 16}
    frame = pd.concat(
        pd.DataFrame({"region": region, "item": item, "day": DAYS[:20], "sales": value})
        for (region, item), value in sales.items()
    )
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("region", "item")), **SETTINGS))
    assert {
        level: {name: total.value for name, total in summary.get_subtotals(level).items()}
        for level in summary.subtotal_tables
    } == {"region": {"North": 14, "South": 48}, "item": {"Tea": 18, "Jam": 36, "Oil": 8}}
    monkeypatch.setattr(panel_report, "_MAX_SUBTOTALS_PER_LEVEL", 2)
    assert [row[0] for row in build_panel_report(summary).text.totals[1:8]] == [
        *("By region", "North", "South"),
        *("By item: the largest 2 of 3", "Jam", "Tea"),
        "Each series",
    ]


def test_backtest_of_the_total_leaves_out_a_series_that_ended_during_it():
    frame = pd.DataFrame({"day": DAYS, "Active": 10.5, "Ended": [4.5] * 50 + [np.nan] * 50})
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("*",)), test="after 2024-01-20", **SETTINGS))
    assert set(summary.build_total_backtest_frame()["y"]) == {21}


def test_report_names_the_series_that_its_test_lacks(summary):
    assert "was tested: 2 of its 3 series (not New)." in build_panel_report(summary).text.partial_test


@pytest.mark.parametrize(("end", "expected"), [(97, "B and C are 3 days late"), (95, "C and B are up to 5 days late")])
def test_several_late_series_share_a_sentence(end, expected):
    summary = summarize_shops(A=(slice(None), 1.5), B=(slice(97), 2.5), C=(slice(end), 3.5))
    assert describe_total_coverage(summary) == f"{expected}, so each is forecast from its own last value."


def test_models_that_win_equally_often_are_both_named():
    frame = pd.DataFrame({"day": DAYS, "line": np.arange(100.0), "noise": np.random.default_rng(0).normal(50, 1, 100)})
    summary = summarize_panel(frame, Recipe(reading=Reading(by=("*",)), horizon=2, models=("drift", "mean")))
    assert "Drift and Mean won the folds most often, in 1 series each." in list_panel_details(summary)


def summarize_monthly_depots(average, **rows_by_depot):
    """Each depot has a slice of 36 months, and a constant value."""
    months = pd.date_range("2023-01-01", periods=36, freq="MS")
    frames = (
        pd.DataFrame({"depot": depot, "month": months[rows], "sales": value})
        for depot, (rows, value) in rows_by_depot.items()
    )
    recipe = Recipe(reading=Reading(by=("depot",)), average=average, **SETTINGS)
    return summarize_panel(pd.concat(frames), recipe)


@pytest.mark.parametrize(
    ("average", "third_rows", "expected"),
    [(True, slice(28), 60), (True, slice(30, None), np.nan), (True, slice(35), 50), (False, slice(28), 300)],
    ids=["average with an ended series", "average with a new series", "average with a late series", "sum"],
)
def test_year_before_of_an_average_covers_the_same_series(average, third_rows, expected):
    summary = summarize_monthly_depots(average, A=(slice(None), 50), B=(slice(None), 70), C=(third_rows, 30))
    assert summary.grand_total.year_before == pytest.approx(expected, nan_ok=True)
    assert summary.build_totals_frame()["year_before"].iloc[0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("closed_depots", "expected"),
    [("", ""), ("C", "C ends in an unusual run of zeros."), ("BC", "B and C each end in an unusual run of zeros.")],
)
def test_series_with_a_possible_closure_are_named_beside_the_total(closed_depots, expected):
    months, frames = pd.date_range("2023-01-01", periods=36, freq="MS"), []
    for seed, depot in enumerate("ABC"):
        sales = np.random.default_rng(seed).normal(100, 5, 36)
        sales[-2:] *= depot not in closed_depots
        frames.append(pd.DataFrame({"depot": depot, "month": months, "sales": sales}))
    recipe = Recipe(reading=Reading(by=("depot",)), horizon=3, models=("auto",), chosen="auto", folds=2)
    summary = summarize_panel(pd.concat(frames), recipe)
    coverage = describe_total_coverage(summary)
    assert coverage.partition(" The Total is lower")[0] == expected
    assert coverage in render_report_body(build_panel_report(summary))
    assert [row.history.key for row in summary.series.values() if "run of zeros" in row.remark] == [*closed_depots]


def test_report_prints_each_list_of_notable_series_once():
    trend = np.arange(36.0)
    report = build_panel_report(summarize_monthly_depots(False, A=(slice(None), 50 + trend), B=(slice(None), 70)))
    assert render_report_body(report).count("Biggest rises on last year") == 1
