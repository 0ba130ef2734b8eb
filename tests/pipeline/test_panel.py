"""The pipeline over many series: what they share, what stays their own, and the view of one of them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, Study, backtest, forecast, load_study, read, score
from core.cli import main
from core.io import load_table
from core.io.panels import suggest_key_columns
from core.models.base import LocalForecaster
from core.models.ensemble.forecaster import Auto
from core.samples import sample
from tests.support import make_seasonal_values, summarize_panel

PRODUCTS, BY_PRODUCT = sample("products").path, Reading(by=("Product",))


def test_local_models_give_each_series_what_it_gets_alone_and_one_bad_series_stops_nothing():
    summary = summarize_panel(PRODUCTS, Recipe(reading=BY_PRODUCT, models=("linear", "theta")))
    forecasts, table = summary.build_forecast_frame(), summary.build_series_table()
    assert len(summary.backtests) == 11
    assert "Air fryers" not in summary.backtests
    for index, row in table[table["Series"] != "Air fryers"].iterrows():
        series = read(PRODUCTS, Reading(where=summary.result.panel[index].where)).series
        alone = Study(series, Recipe(horizon=12, models=("linear", "theta")))
        test, rows = alone.backtest(alone.chosen), forecasts[forecasts["unique_id"] == row["Series"]]
        error, baseline_error = (score(test, model, alone.config.score) for model in (alone.chosen, alone.baseline))
        assert row["Skill"] == pytest.approx(100 * (1 - error / baseline_error))
        np.testing.assert_allclose(rows.dropna(subset="y")["forecast"], test.get_predictions(alone.chosen))
        assert rows[rows["y"].isna()]["ds"].tolist() == [f"2025-{month:02}-01" for month in range(1, 13)]


def test_an_opened_series_has_the_forecast_intervals_and_winner_that_it_has_in_the_panel():
    summary = summarize_panel(PRODUCTS, Recipe(reading=BY_PRODUCT, models=("auto", "linear")))
    expected = min(
        (series for series in summary.series.values() if series.backtest), key=lambda item: len(item.history)
    )
    # A fresh cache, so that the view is computed and not looked up.
    study = load_study(PRODUCTS, Recipe(reading={"where": expected.history.where}, models=("auto", "linear")))
    assert study.result.selection == expected.result.selection
    for split in ("test", "future"):
        actual = study.predict(split, [study.chosen], [study.chosen]).table(ranges=True)
        expected_table = expected.result.get_table(split).select_models(study.chosen).table(ranges=True)
        pd.testing.assert_frame_equal(actual, expected_table, check_exact=True)


def test_where_picks_a_view_of_the_panel_unless_pooling_is_off():
    whole = forecast(PRODUCTS, by="Product", horizon=3).query("unique_id == 'Umbrellas'").reset_index(drop=True)
    picked = forecast(PRODUCTS, where={"Product": "Umbrellas"}, horizon=3)
    pd.testing.assert_frame_equal(picked, whole, check_exact=True)
    alone = forecast(pd.read_csv(PRODUCTS).query("Product == 'Umbrellas'"), horizon=3)["auto"]
    unpooled = forecast(PRODUCTS, where={"Product": "Umbrellas"}, horizon=3, no_pooling=True)["auto"]
    assert unpooled.tolist() == alone.tolist() != picked["auto"].tolist()


@pytest.mark.parametrize(("test", "expected"), [("50%", [10, 5]), ("3", [3, 3]), ("after 2024-01-12", [8, 3])])
def test_a_share_or_a_count_applies_to_each_series_and_a_date_to_all(test, expected):
    days = pd.date_range("2024-01-01", periods=20)
    wide = pd.DataFrame({"day": days, "a": make_seasonal_values(20), "b": make_seasonal_values(20, 1)})
    wide.loc[(wide.index < 5) | (wide.index >= 15), "b"] = np.nan
    summary = summarize_panel(wide, Recipe(reading=Reading(by=("*",)), test=test, models=("drift",)))
    assert summary.build_forecast_frame().groupby("unique_id")["y"].count().tolist() == expected


def test_the_key_of_a_long_file_is_suggested():
    assert suggest_key_columns(load_table(PRODUCTS.read_bytes(), Reading()), Reading()) == ("Product",)


def test_subtotals_come_from_the_key_columns_and_not_from_splitting_labels():
    days = pd.date_range("2024-01-01", periods=10)
    keys = [("A / B", "x", 1), ("A / B", "y", 2), ("Total", "x", 4)]
    frame = pd.concat(pd.DataFrame({"group": group, "item": item, "day": days, "y": y}) for group, item, y in keys)
    table = forecast(frame, by=["group", "item"], model="naive", sum_series=True)
    assert table[["unique_id", "naive"]].to_numpy().tolist()[3:] == [
        ["Total", 7],
        ["A / B", 3],
        ["group: Total", 4],
        ["x", 5],
        ["y", 2],
    ]


@pytest.mark.parametrize("by", [["--by", "Product"], ["--where", "Product=Umbrellas"]], ids=["panel", "series"])
def test_a_report_computes_no_forecast_twice(by, tmp_path, monkeypatch):
    calls = Counter()
    for forecaster_class in (LocalForecaster, Auto):

        def count_calls(self, tasks, progress, cache, predict=forecaster_class.predict):
            calls.update((self, task.series.key, task.folds.digest) for task in tasks if len(task.folds))
            return predict(self, tasks, progress, cache)

        monkeypatch.setattr(forecaster_class, "predict", count_calls)
    models = ["--model", "auto", "--model", "seasonal-naive", "--horizon", "6", "--intervals", "--jobs", "1"]
    # With different cutoffs, the total's backtest would be a second run, in which auto learns from other data.
    test = ["--test", "after 2023-12-01"]
    assert main(["backtest", str(PRODUCTS), *by, *models, *test, "--report", str(tmp_path / "report.html")]) == 0
    assert {type(forecaster) for forecaster, *_ in calls} == {LocalForecaster, Auto}
    assert set(calls.values()) == {1}


def test_the_command_line_names_the_series_that_it_left_out(capsys):
    assert main(["forecast", str(PRODUCTS), "--by", "Product", "--model", "drift"]) == 0
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 1 + 11
    assert "Air fryers: left out" in err
    assert "Ran 11 of 12 series" in err


def test_a_model_pinned_for_one_series_is_used_for_it_alone_and_changes_no_winner():
    recipe = Recipe(reading=BY_PRODUCT, models=("linear",))
    summary = summarize_panel(PRODUCTS, recipe)
    winners = summary.build_series_table()["Winner"]
    alone = read(PRODUCTS, Reading(where=[("product", summary.result.panel[1].key)])).series
    pinned = summarize_panel(PRODUCTS, recipe.with_settings(**recipe.pin_model(alone, "mean"))).build_series_table()
    assert pinned["Winner"].equals(winners)
    assert pinned.index[pinned["Used"] == "Mean"].tolist() == [1]
    assert summarize_panel(PRODUCTS, recipe.with_settings(chosen="mean")).build_series_table()["Winner"].equals(winners)


def make_priced_shops():
    days, price = pd.date_range("2024-01-01", periods=41), np.arange(41) % 3
    shops = [pd.DataFrame({"shop": shop, "day": days, "price": price, "y": 10.0 * price + 5}) for shop in "AB"]
    return pd.concat(shops).assign(y=lambda frame: frame["y"].where(frame["day"] < days[-1]))


@pytest.mark.parametrize("version", [1, 2])
def test_future_values_typed_for_one_series_move_no_other(version):
    cell = ("2024-02-10", "price", "3")
    reading = {"by": ["shop"], "where": [("shop", "B")], "target": "y"}
    recipe = Recipe(version=version, reading=reading, future=[cell if version == 1 else ("shop=B", *cell)])
    table = forecast(make_priced_shops(), recipe=recipe, horizon=1, model="linear", known="price")
    assert table["linear"].tolist() == pytest.approx([15, 35])


def test_a_scenario_keeps_the_future_of_an_external_column():
    recipe = Recipe(reading={"by": ["shop"], "target": "y"}, changes=[("shop=B", "price", 2, 0)])
    frame = make_priced_shops().assign(plan=7.0)
    table = forecast(frame, recipe=recipe, horizon=1, models=["linear", "column:plan"], known="price")
    assert table["linear"].tolist() == pytest.approx([15, 25])
    assert table["column:plan"].tolist() == [7, 7]


@pytest.mark.parametrize("settings", [{}, {"window": 20, "gap": 1}], ids=str)
def test_series_of_equal_length_keep_their_own_gaps_and_constraints(settings):
    """Enough series to be processed in chunks, of kinds that each meet another constraint."""
    rng, steps = np.random.default_rng(0), np.arange(40.0)
    kinds = [40.5 - steps, np.minimum(steps, 25), 20 - steps, 1.3**steps, make_seasonal_values(40)]
    columns = {f"s{index:02}": kinds[index % len(kinds)] * (1 + index) for index in range(70)}
    for values in list(columns.values())[::3]:
        values[rng.integers(10, 38, 2)] = np.nan
    wide = pd.DataFrame(columns, pd.date_range("2024-01-01", periods=40, name="day"))
    settings = settings | {"test": "after 2024-01-28", "horizon": 6, "models": ["drift", "mean"], "jobs": 1}
    actual = backtest(wide, by="*", **settings)
    expected = pd.concat([backtest(wide[name], **settings) for name in wide], ignore_index=True)
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)
