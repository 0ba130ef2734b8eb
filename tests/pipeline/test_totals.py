"""What a total includes: means, late and new series, and estimates of unobserved values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, Refusal, forecast
from core.pipeline import table_builder
from core.pipeline.run import run_pipeline
from core.pipeline.totals import OmissionReason, OmittedSeries
from core.reporting.text.period_totals import get_headline_total
from tests.support import load_panel

MONTHS = pd.date_range("2020-01-01", periods=48, freq="MS")
ANNUAL_PROFILE = np.array([1, 1, 2, 3, 5, 8, 9, 8, 4, 2, 1, 1])


def make_frame(times, **series):
    """Each series is a list of values that ends with `times`. NaN is an absent row."""
    parts = (pd.DataFrame({"shop": key, "date": times[-len(y) :], "sales": y}) for key, y in series.items())
    return pd.concat(parts).dropna()


def compute_future_totals(frame, **settings):
    recipe = Recipe(reading=Reading(by=("shop",), absent="unknown"), horizon=3, models=("naive",), **settings)
    result = run_pipeline(load_panel(frame, recipe).panel, recipe, splits=["future"], models=["naive"])
    return result.aggregate({index: series.get_table("future") for index, series in result.series.items()})


def test_a_late_series_is_forecast_from_its_own_last_value_through_the_common_horizon():
    frame = make_frame(MONTHS, late=[*range(1_000, 1_046), np.nan, np.nan], other=[5] * 48)
    table = forecast(frame, by="shop", model="drift", horizon=2, sum_series=True).set_index("unique_id")
    assert table.loc["late", "drift"].tolist() == [1_046, 1_047, 1_048, 1_049]
    assert table.loc["Total", "drift"].tolist() == [1_053, 1_054]
    by_horizon = forecast(frame, by="shop", model="drift", horizon=2, sum_series=True, sum_over="horizon")
    assert by_horizon["drift"].tolist() == [2_097, 10, 2_107]
    assert "late is 2 months late, so it is forecast from its own last value." in by_horizon.attrs["notes"]


@pytest.mark.parametrize(("silent_months", "expected"), [(3, 130), (4, 100)])
def test_a_series_that_is_silent_for_over_three_months_has_ended(silent_months, expected):
    totals = compute_future_totals(make_frame(MONTHS, a=[30] * 20 + [np.nan] * silent_months, b=[100] * 48))
    assert totals.tables[0].get_predictions("naive").tolist() == [expected] * 3
    assert totals.omitted == (OmittedSeries("a", OmissionReason.ENDED, 30 / 130),) * (expected == 100)


def test_a_series_whose_last_year_is_ignored_has_not_ended():
    totals = compute_future_totals(make_frame(MONTHS, a=[30] * 48, b=[100] * 48), ignore=["2023@shop=a"])
    assert totals.tables[0].get_predictions("naive").tolist() == [130] * 3


def test_an_unobserved_stretch_is_not_zero_in_the_change_on_last_year():
    frame = make_frame(MONTHS, a=[100] * 36 + [np.nan] * 2 + [100] * 9 + [103], b=[100] * 47 + [103])
    total = get_headline_total(compute_future_totals(frame).tables[0], "naive", Recipe())
    assert (total.value, total.change) == pytest.approx((618, 0.03))


@pytest.mark.parametrize("value_count", [1, 3])
def test_a_new_item_follows_the_season_of_its_own_group(value_count):
    summer, winter = np.tile(ANNUAL_PROFILE, 4), np.tile(np.roll(ANNUAL_PROFILE, 6), 4)
    frame = make_frame(MONTHS, hat=100 * summer, scarf=900 * winter, glove=300 * winter, fan=20 * summer[-value_count:])
    frame["range"] = np.where(frame["shop"].isin(["hat", "fan"]), "summer", "winter")
    table = forecast(frame, by=["range", "shop"], horizon=12, jobs=1).query("unique_id == 'summer / fan'")
    assert table["auto"].tolist() == pytest.approx(20 * ANNUAL_PROFILE, rel=0.25)
    assert (table["auto-hi-80"] > table["auto-lo-80"]).all()


def test_one_value_is_enough_for_a_forecast():
    table = forecast(make_frame(MONTHS, a=[50] * 48, b=[7]), by="shop", model="naive", sum_series=True)
    assert table["naive"].tolist() == [50, 7, 57]


def make_skewed_panel(series_count=12, day_count=300):
    days = pd.date_range("2023-01-01", periods=day_count)
    values = 100 * np.random.default_rng(0).lognormal(size=(series_count, day_count))
    return make_frame(days, **{f"s{index}": row for index, row in enumerate(values)})


def test_auto_gives_the_mean_or_the_median_and_totals_use_the_mean():
    frame, settings = make_skewed_panel(60), {"by": "shop", "horizon": 14, "sum_series": True, "jobs": 1}
    means, medians = (forecast(frame, point=point, quantile=0.5, **settings) for point in ("mean", "median"))
    is_total = means["unique_id"] == "Total"
    assert means.loc[~is_total, "auto"].mean() == pytest.approx(frame["sales"].mean(), rel=0.1)
    assert medians.loc[~is_total, "auto"].mean() == pytest.approx(100, rel=0.2)
    assert medians.loc[~is_total, "auto"].tolist() == pytest.approx(means.loc[~is_total, "auto-q-50"].tolist())
    pd.testing.assert_frame_equal(medians[is_total], means[is_total])


def test_a_sparse_series_does_not_widen_the_totals_of_the_others():
    days, rng = pd.date_range("2024-01-01", periods=480), np.random.default_rng(0)
    rates = {"busy": 6, "quiet": 2, "rare": 0.12}
    sales = {shop: rng.poisson(rate, 480) * rng.integers(1, 4, 480) for shop, rate in rates.items()}

    def compute_widths(*shops):
        frame = make_frame(days, **{shop: sales[shop] for shop in shops})
        totals = forecast(frame, by="shop", horizon=30, sum_over="horizon", jobs=1).set_index("unique_id")
        return (totals["auto-hi-80"] - totals["auto-lo-80"])[["busy", "quiet"]].tolist()

    assert compute_widths("busy", "quiet", "rare") == pytest.approx(compute_widths("busy", "quiet"), rel=0.2)


def test_reconciliation_corrects_a_bias_that_only_the_total_reveals(monkeypatch):
    frame, predict_batches = make_skewed_panel(4, 120), table_builder.predict_batches

    def set_level(predictions, level):
        calibration = predictions.calibration._replace(values=np.full_like(predictions.calibration.values, level))
        return replace(predictions, values=np.full_like(predictions.values, level), calibration=calibration)

    def predict_with_bias(batches, progress, cache):
        """Series are forecast 20% low, and totals without bias."""
        for batch, results in zip(batches, predict_batches(batches, progress, cache), strict=True):
            yield [
                set_level(predictions, 2_000 if task.series.is_total else 400) if len(task.folds) else predictions
                for task, predictions in zip(batch.tasks, results, strict=True)
            ]

    monkeypatch.setattr(table_builder, "predict_batches", predict_with_bias)
    table = forecast(frame.assign(sales=500 + frame["sales"] / 100), by="shop", sum_series=True, unbounded=True, jobs=1)
    assert table["auto"].iloc[-1] == pytest.approx(2_000, abs=5)


def test_a_what_if_for_one_series_keeps_its_effect_and_moves_no_other():
    days, rng = pd.date_range("2024-01-01", periods=201), np.random.default_rng(0)
    offers = {shop: rng.integers(2, size=201) * (days < days[-1]) for shop in "ABC"}
    parts = [
        pd.DataFrame({"shop": shop, "day": days, "offer": offer, "y": rng.normal(100 + 50 * offer, 2)})
        for shop, offer in offers.items()
    ]
    frame = pd.concat(parts).assign(y=lambda frame: frame["y"].where(frame["day"] < days[-1]))
    recipe = Recipe(reading={"by": ["shop"], "target": "y"}, horizon=1, models=["auto"], features={"known": ["offer"]})
    usual, changed = (
        forecast(frame, recipe=recipe.with_settings(changes=changes), jobs=1)["auto"]
        for changes in ([], [("shop=B", "offer", 1, 1)])
    )
    assert (changed - usual).tolist() == [0, pytest.approx(50, abs=4), 0]


def test_a_total_keeps_its_time_zone_where_no_series_spans_all_of_it():
    hours = pd.date_range("2024-03-29", periods=120, freq="h", tz="Europe/Berlin")
    frame = make_frame(hours, early=[10] * 117 + [np.nan] * 3, recent=[1] * 60)
    total = forecast(frame, by="shop", model="naive", sum_series=True).iloc[-1]
    assert (total["ds"], total["naive"]) == (hours[-1] + pd.Timedelta(hours=1), 11)


def test_a_few_years_of_smooth_seasonal_takings_are_summed():
    rng, season = np.random.default_rng(0), 1 + 0.3 * np.sin(2 * np.pi * np.arange(48) / 12)
    takings = pd.DataFrame({shop: 1_000 * season * rng.normal(1, 0.02, 48) for shop in ("Mill", "Quay")}, MONTHS)
    table = forecast(takings, by="*", model="seasonal-naive", horizon=12, sum_over="horizon", sum_series=True)
    assert table["seasonal-naive"].iloc[-1] == pytest.approx(24_000, rel=0.02)


def test_a_series_without_a_cutoff_does_not_take_the_folds_of_one_whose_cutoff_is_its_first_value():
    frame = make_frame(MONTHS, active=[5, 6, 7], ended=[1, 2, 3] + [np.nan] * 20)
    recipe = Recipe(reading=Reading(by=("shop",)), test="after 2023-10-01", horizon=1)
    result = run_pipeline(load_panel(frame, recipe).panel, recipe, splits=["test"], models=["naive"])
    assert result.get_series(0).get_table("test").actual.tolist() == [6, 7]
    with pytest.raises(Refusal, match="leaves nothing to test"):
        result.get_series(1).get_table("test")
