"""Hindcast's own downloads, read back as tables of forecasts beside newer data."""

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, Refusal, Study, backtest, forecast
from core.reporting.csv_export import to_csv
from core.reporting.exports import build_workbook
from core.reporting.panel_report import build_panel_report
from core.reporting.series_report import build_report
from core.reporting.text.panel import describe_external_skill
from tests.support import load_panel, make_seasonal_values, make_study, summarize_panel

DAYS = pd.date_range("2024-01-01", periods=140)
SHOPS = pd.concat(
    [pd.DataFrame({"shop": shop, "day": DAYS, "sales": make_seasonal_values(140, ord(shop))}) for shop in "AB"]
)
EARLIER = SHOPS[SHOPS["day"] < DAYS[120]]
RECIPE = Recipe(reading=Reading(by=("shop",)), horizon=14, models=("drift",), chosen="drift")


def encode_csv(frame):
    return to_csv(frame).encode()


@pytest.fixture(scope="module")
def download():
    """The download of all forecasts from All series."""
    return summarize_panel(EARLIER, RECIPE).build_forecast_frame()


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("sum_over", [None, "week"])
def test_download_of_totals_is_compared_with_totals_and_not_with_steps(sum_over, average):
    totals = summarize_panel(EARLIER, RECIPE.with_settings(sum_over=sum_over, average=average)).build_totals_frame()
    rows = totals[totals["unique_id"] != "Total"]
    sales = SHOPS.pivot_table("sales", "day", "shop")
    actual = [
        sales.loc[row.ds : row.ds_end, row.unique_id].agg("mean" if average else "sum") for row in rows.itertuples()
    ]
    miss = (rows["forecast"] - actual).abs().sum() / sum(actual)
    with pytest.raises(Refusal, match=f"holds totals of several steps. Over the {len(rows)} totals .* by {miss:.1%}"):
        load_panel(SHOPS, RECIPE, encode_csv(totals))


@pytest.mark.parametrize(
    ("run_command", "settings"),
    [
        (forecast, {"horizon": 14, "sum_over": "horizon"}),
        (forecast, {"horizon": 2, "sum_over": "horizon"}),
        (forecast, {"horizon": 14, "sum_over": "week"}),
        (backtest, {"horizon": 7, "stride": 1, "sum_over": "horizon"}),
    ],
)
def test_totals_without_a_last_step_are_recognized_by_their_size(run_command, settings):
    with pytest.raises(Refusal, match="seems to hold totals of several steps"):
        load_panel(SHOPS, RECIPE, run_command(EARLIER, by="shop", model="drift", **settings))


def test_forecasts_of_one_step_are_not_taken_for_totals():
    totals = summarize_panel(EARLIER, RECIPE.with_settings(horizon=1)).build_totals_frame()
    collapsed = SHOPS.assign(sales=SHOPS["sales"].where(SHOPS["day"] < DAYS[120], 1))
    far_too_high = pd.DataFrame({"shop": "A", "cutoff": DAYS[100:110], "ds": DAYS[101:111], "forecast": 900})
    for table in (totals, totals.drop(columns=["ds_end", "year_before"]), far_too_high):
        assert load_panel(collapsed, RECIPE, encode_csv(table)).panel[0].external_forecasts.models == ("forecast",)


def test_totals_beside_steps_are_left_out(download):
    totals = summarize_panel(EARLIER, RECIPE).build_totals_frame()
    summary = load_panel(SHOPS, RECIPE, encode_csv(download), encode_csv(totals)).forecast_summary
    assert summary.startswith("Using 28 rows")
    assert "Left out one table. It holds totals" in summary


@pytest.mark.parametrize(("name", "index"), [("Our plan", 4), ("plan", 13), ("Budget 2024", 13), ("May 2024", 6)])
def test_column_added_to_a_download_is_judged_first(download, name, index):
    edited = download.copy()
    edited.insert(index, name, 1.1 * download["forecast"])
    summary = summarize_panel(SHOPS, RECIPE, encode_csv(edited))
    assert list(summary.external_backtests) == [f"table:{name}", "table:forecast"]
    assert summary.measure_external_accuracy(f"table:{name}").forecast_count == 28


def test_every_column_that_is_not_judged_is_named(download):
    edited = download.assign(Comment="ok", sales=1.5, Old=download["y"], Checked="2024-06-01")
    loaded = load_panel(SHOPS, RECIPE.with_settings(reading={"by": ["shop"], "target": "sales"}), encode_csv(edited))
    assert loaded.forecast_summary == (
        "Using 28 rows of forecasts. Not judged: “Checked”, which holds times; “sales”, which is named like the actual "
        "values; “drift”, “baseline”, each of which was only a candidate in the download; "
        "“Old”, which has no value in the download's future rows; “Comment”, which was read as labels, not numbers."
    )


def test_forecast_that_equals_the_model_ties_with_it(download):
    summary = summarize_panel(SHOPS, RECIPE, encode_csv(download.round(8)))
    assert describe_external_skill(summary, "table:forecast").endswith("and Hindcast's own model in 0 (2 ties).")


def test_report_keeps_the_external_verdict_apart_from_the_figures_of_the_total(download):
    with_table, without_table = (
        build_panel_report(summarize_panel(SHOPS, RECIPE, *tables)).text for tables in ([encode_csv(download)], [])
    )
    assert with_table.external_findings[0].startswith("“forecast” beat the baseline in")
    for field in ("total_finding", "finding", "misses"):
        assert getattr(with_table, field) == getattr(without_table, field)


def test_series_whose_forecasts_reach_different_steps_share_one_horizon(download):
    table = download[(download["unique_id"] == "A") | (download["ds"] < "2024-05-05")]
    summary = summarize_panel(SHOPS, RECIPE.with_settings(horizon=None), encode_csv(table))
    assert {total.when for total in summary.headline_totals.values()} == {summary.grand_total.when}


def test_report_on_one_series_tests_its_total_at_its_own_horizon():
    sales, recipe = SHOPS[SHOPS["shop"] == "A"].drop(columns="shop"), RECIPE.with_settings(reading={})
    plan = pd.DataFrame({"cutoff": DAYS[119], "ds": DAYS[120:123], "Plan": 100})
    with_table, without_table = (
        build_report(Study(load_panel(sales, recipe, *tables).panel, recipe), "drift").text for tables in ([plan], [])
    )
    assert with_table.total_finding == without_table.total_finding
    assert "the total of 14 days" in with_table.total_finding


def test_workbook_is_read_at_its_own_origin():
    values = make_seasonal_values(140)
    workbook = build_workbook(make_study(values[:120], horizon=3, models=("drift",)), "drift")
    external = load_panel(pd.DataFrame({"day": DAYS, "y": values}), Recipe(), workbook).panel[0].external_forecasts
    np.testing.assert_array_equal([external.origins, external.targets], [[119] * 3, [120, 121, 122]])
