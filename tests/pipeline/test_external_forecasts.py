"""Forecasts that the user brings, from the file to the sentence."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, Refusal, Study, backtest, forecast, read, score
from core.pipeline.progressive import compare_models
from core.pipeline.run import run_pipeline
from core.reporting.csv_export import to_csv
from core.reporting.series_report import build_report
from core.reporting.text.external_forecasts import (
    describe_external_forecast,
    describe_scored_rows,
    list_leakage_warnings,
)
from core.reporting.text.panel import describe_external_coverage
from core.samples import sample
from core.sharing.store import SnapshotStore
from tests.support import ROOT, load_panel, make_seasonal_values, summarize_panel

WRITTEN = ROOT / "tests/fixtures/forecasts"
MONTHS = pd.date_range("2019-01-01", periods=72, freq="MS")
SALES = pd.DataFrame({"month": MONTHS, "sales": make_seasonal_values(72, season=12)})


def make_external_study(data, *tables, **recipe):
    recipe = Recipe(**{"models": ("auto",)} | recipe)
    loaded = load_panel(data, recipe, *tables)
    return Study(loaded.panel, recipe), loaded.forecast_summary


def test_statsforecasts_table_gets_its_own_scores():
    study, _ = make_external_study(
        sample("products").path, WRITTEN / "statsforecast.csv", reading=Reading(by=("Product",))
    )
    cream, umbrellas = run_pipeline(study.panel, study.recipe, splits=["test"]).get_table("test").split_by_series()
    assert [score(item, "table:AutoETS", "MAE") for item in (cream, umbrellas)] == pytest.approx([25.04616, 18.897514])
    assert score(cream, "table:SeasonalNaive", "RMSE") == pytest.approx(51.769119)
    coverage = [umbrellas.get_intervals("table:AutoETS").coverage(umbrellas.actual, level) for level in (80, 90)]
    assert coverage == pytest.approx([0.791667, 0.875], abs=1e-6)


def test_prophets_table_gets_its_own_scores_and_rivals_run_at_its_origins():
    actual = backtest(sample("footfall").path, forecasts=WRITTEN / "prophet.csv", model="naive", intervals=True)
    external = pd.read_csv(WRITTEN / "prophet.csv", parse_dates=["ds", "cutoff"])
    assert actual[["cutoff", "ds", "y"]].equals(external[["cutoff", "ds", "y"]])
    assert (actual["Prophet"] - actual["y"]).abs().mean() == pytest.approx(88.932826)
    assert actual["y"].between(actual["Prophet-lo-80"], actual["Prophet-hi-80"]).mean() == 0.675
    series = read(sample("footfall").path).series
    assert actual["naive"].tolist() == pd.Series(series.values, series.times)[external["cutoff"]].tolist()


def test_one_series_takes_its_own_rows_of_a_table_about_many():
    study, about = make_external_study(
        sample("products").path, WRITTEN / "statsforecast.csv", reading={"where": [("Product", "Umbrellas")]}
    )
    assert about == "Using 24 rows of forecasts. Left out 24 of another series."
    assert score(study.backtest(), "table:AutoETS", "MAE") == pytest.approx(18.897514)


@pytest.mark.parametrize(
    "sheet",
    [
        "Month,Jan 2024,Feb 2024,Mar 2024\nJan 2024,1,9,9\nFeb 2024,2,4,9\nMar 2024,3,5,6\nJan 2025,,,7\n",
        "Period;Forecast 2024-01;Forecast 2024-02;Forecast 2024-03\n"
        "31.01.2024;1;9;9\n29.02.2024;2;4;9\n31.03.2024;3;5;6\n31.01.2025;;;7\n",
        "Version,2024-01,2024-02,2024-03,2025-01\nJan 2024,1,2,3,\nFeb 2024,9,4,5,\nMar 2024,9,9,6,7\n",
    ],
    ids=["a column a version", "named versions and month ends", "a row a version"],
)
def test_a_planners_sheet_leaves_out_what_was_already_under_way(sheet):
    study, about = make_external_study(SALES, sheet.encode())
    table = study.backtest().table(iso=True)
    assert table["cutoff"].str[:7].tolist() == ["2023-12"] * 3 + ["2024-01"] * 2 + ["2024-02"]
    assert table.iloc[:, 4].tolist() == [1, 2, 3, 4, 5, 6]
    assert "Left out 1 whose actual value is still to come and 3 made after their period began." in about


def test_a_forecast_made_in_mid_month_has_not_seen_that_month_and_cannot_forecast_it():
    output = pd.DataFrame({"made on": "2024-03-15", "month": ["2024-03-01", "2024-04-01"], "plan": [1, 2]})
    table = make_external_study(SALES, output)[0].backtest().table(iso=True)
    assert table[["cutoff", "ds", "plan"]].to_numpy().tolist() == [["2024-02-01", "2024-04-01", 2]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SALES, "needs two times for each"),
        (pd.DataFrame({"cutoff": MONTHS[-1], "ds": ["2025-02-01"], "a": 1}), "1 whose actual value is still to come"),
        (pd.DataFrame({"cutoff": MONTHS[9], "ds": MONTHS[10], "a": [1, 2]}), "several forecasts for Nov 2019"),
        (pd.DataFrame({"cutoff": MONTHS[9:12], "ds": MONTHS[10:13], "y": 1}), "no column of forecasts"),
    ],
)
def test_a_table_that_cannot_be_judged_says_why(table, message):
    with pytest.raises(Refusal, match=message):
        make_external_study(SALES, table)


def test_several_months_downloads_come_back_together_whichever_model_made_them():
    downloads = [
        forecast(SALES[:end], horizon=3, model=model) for end, model in ((66, "auto"), (68, "ets"), (70, "auto"))
    ]
    study, about = make_external_study(SALES, *(to_csv(item).encode() for item in downloads))
    table = study.backtest(intervals=["table:Our forecast"]).table(ranges=True)
    output = np.vstack([item.iloc[:, 3:] for item in downloads])[:-1]
    np.testing.assert_allclose(table.filter(like="Our forecast"), output)
    assert "1 whose actual value is still to come" in about


def test_the_series_that_left_its_range_is_named():
    shops = pd.concat([SALES.assign(shop=shop) for shop in "AB"])
    output = forecast(shops[shops["month"] < "2024-09"], by="shop", horizon=4)
    shops.loc[(shops["shop"] == "B") & (shops["month"] >= "2024-09"), "sales"] += 40
    recipe = Recipe(reading=Reading(by=("shop",)), models=("auto",))
    actual = summarize_panel(shops, recipe, output)
    assert actual.build_series_table()["Drifted"].tolist() == ["", "Above"]
    assert describe_external_coverage(actual, "table:auto").endswith("B drifted out of it.")
    with pytest.warns(UserWarning, match="B: The actual values ran above the range of “auto”"):
        assert list(backtest(shops, by="shop", forecasts=output))[4:] == ["table:auto", "auto"]


@pytest.mark.parametrize("name", ["Forecast", "Sales Budget", "Plan", "Target", "yhat"])
def test_a_column_that_looks_like_a_forecast_is_offered_and_is_not_the_target(name):
    loaded = read(pd.DataFrame({"month": MONTHS, name: SALES["sales"] + 1, "Actual": SALES["sales"]}))
    assert (loaded.target, loaded.forecast_columns) == ("Actual", (name,))


def make_plan_study(plan, **recipe):
    return Study(
        read(SALES.assign(Plan=plan)).series, Recipe(models=("column:Plan", "auto"), test="48", horizon=1, **recipe)
    )


def test_a_plan_is_scored_as_it_stands_on_the_rows_that_it_has():
    plan = SALES["sales"].where(MONTHS.month != 6) - 150
    table = compare_models(make_plan_study(plan, log=True))
    assert score(table, "column:Plan", "bias") == pytest.approx(-150)
    assert describe_scored_rows(table) == "All are scored on the same 44 forecasts, for Jan 2021 to Dec 2024."


def test_the_sentence_gives_the_lean_the_baseline_and_the_rival_with_their_tests():
    study = make_plan_study(1.06 * SALES["sales"], gap=2)
    table = compare_models(study)
    saved = 1 - np.abs(table.get_predictions("auto") - table.actual).mean() / (0.06 * table.actual.mean())
    assert describe_external_forecast(study.result, table, "column:Plan") == (
        f"“Plan” runs 6% high and is worse than simply repeating the last 12 months: it misses by 3.42 times as much. "
        f"Auto would have missed by {saved:.0%} less than “Plan” did, and that is not luck."
    )
    assert set(table.steps_ahead) == {3}


def test_a_plan_overwritten_with_actuals_is_flagged_and_an_honest_one_is_not():
    noise = np.random.default_rng(1).normal(0, 2, 72)
    assert list_leakage_warnings(compare_models(make_plan_study(SALES["sales"] + noise))) == []
    (exact,) = list_leakage_warnings(compare_models(make_plan_study(SALES["sales"] + noise * (np.arange(72) >= 48))))
    assert "equals the actual value 50% of the time" in exact
    assert "small fraction" in list_leakage_warnings(compare_models(make_plan_study(SALES["sales"] + noise / 100)))[0]


def test_rivals_at_a_tables_origins_see_nothing_after_them():
    study, _ = make_external_study(
        sample("footfall").path, WRITTEN / "prophet.csv", models=("auto", "linear", "chronos")
    )
    origin = study.config.test_folds.origins[1]
    values = np.where(np.arange(len(study.series)) > origin, 5, study.series.values)
    tables = [
        item.backtest(intervals=[*item.config.models, item.baseline])
        for item in (study, Study(replace(study.series, values=values), study.recipe))
    ]
    before, after = (item.table(ranges=True).drop(columns="y")[:20] for item in tables)
    pd.testing.assert_frame_equal(before, after)


def test_a_shared_report_on_a_table_opens_whole_and_can_be_explored(tmp_path):
    study, _ = make_external_study(sample("footfall").path, WRITTEN / "prophet.csv")
    store, report = SnapshotStore(tmp_path), build_report(study, "table:Prophet")
    id = store.save(study, report).id
    assert store.load_snapshot(id).report.text.finding.startswith("“Prophet” runs 6% low")
    assert store.load_snapshot(id).report.charts == report.charts
    assert (
        Study(store.load_series(id), store.load_snapshot(id).recipe).backtest().table().equals(study.backtest().table())
    )


def test_forecasts_that_look_like_years_are_still_forecasts():
    output = pd.DataFrame({"Forecast": np.arange(1990, 2002), "made": MONTHS[60], "month": MONTHS[60:]})
    assert backtest(SALES, forecasts=output, model="naive")["Forecast"].tolist() == list(range(1990, 2002))


def test_keys_match_as_a_spreadsheet_leaves_them_and_another_products_plan_is_refused():
    data = pd.concat([SALES.assign(SKU=code) for code in ("00123", "00456")])
    sheet = b"Item,Month,Jan 2024,Feb 2024\n123,Feb 2024,1,2\n,Mar 2024,3,4\n"
    actual = backtest(data, by="SKU", forecasts=sheet, model="naive")
    assert (set(actual["unique_id"]), actual["Plan"].tolist()) == ({"00123"}, [1, 3, 2, 4])
    with pytest.raises(Refusal, match="It has “123” where the data has “00456”"):
        backtest(data, where={"SKU": "00456"}, forecasts=sheet)
