"""`auto` on synthetic series of difficult kinds, whose future values are known by construction."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

from core import Features, Recipe, Study, forecast, score
from core.data.calendars import Calendar
from core.data.panel import Panel
from core.data.seasonal_cycles import find_previous_cycle_positions, get_seasonal_cycles
from core.pipeline.run import run_pipeline
from core.postprocessing.temporal_aggregation import aggregate_over_time
from tests.support import make_seasonal_values, make_series, make_study

WEEKLY_PROFILE = np.array([100, 95, 98, 105, 130, 150, 70])
ANNUAL_PROFILE = 1_000 + np.array([-300, -250, -100, 0, 150, 350, 500, 400, 50, -100, -300, 200])


def add_noise(expected, relative_sd=0.03, seed=0):
    return expected * (1 + relative_sd * np.random.default_rng(seed).normal(size=len(expected)))


def forecast_values(values, steps, unit="day", model="auto", **recipe):
    study = make_study(values, unit, horizon=steps, **recipe)
    table = study.forecast(model, intervals=[model])
    return table.get_predictions(model), table.get_intervals(model)


def compute_mae(actual, expected):
    return np.abs(actual - expected).mean()


def test_croston_matches_a_manual_calculation():
    size, interval = 0.9 * 4 + 0.1 * 8, 0.9 * 2 + 0.1 * 3
    table = make_study([0, 4, 0, np.nan, 0, 8, 0, 0], test="1", horizon=1).backtest("croston")
    assert table.get_predictions("croston") == pytest.approx([0.95 * size / (interval - 0.05)])


@pytest.mark.parametrize("factor", [10, 1_000, 0.01, 0])
@pytest.mark.parametrize("outlier_index", [-1, -3, -12, 20])
@pytest.mark.parametrize(
    ("unit", "pattern", "cycle_count"),
    [("day", WEEKLY_PROFILE, 30), ("month", ANNUAL_PROFILE, 5)],
    ids=["days", "months"],
)
def test_one_outlier_changes_neither_the_forecast_nor_its_interval(unit, pattern, cycle_count, outlier_index, factor):
    values = add_noise(np.tile(pattern, cycle_count))
    values[outlier_index] *= factor
    predictions, intervals = forecast_values(values, len(pattern), unit)
    # A low last value may be the start of a level shift.
    tolerance_factor = 12 if outlier_index == -1 and factor < 1 else 1
    assert compute_mae(predictions, pattern) < 0.05 * tolerance_factor * pattern.mean()
    assert (intervals.upper[95] - intervals.lower[95]).mean() < 0.6 * tolerance_factor * pattern.mean()


def test_recurring_spikes_are_not_outliers():
    pattern = np.where(np.arange(24) == 8, 900.0, 100)
    assert compute_mae(forecast_values(add_noise(np.tile(pattern, 20)), 24, "hour")[0], pattern) < 6


@pytest.mark.parametrize("shock_age", [9, 14, 22])
def test_a_transient_shock_is_not_repeated(shock_age):
    values = add_noise(np.tile(ANNUAL_PROFILE, 7))
    values[-shock_age : -shock_age + 4] *= [0.5, 0.1, 0.2, 0.6]
    predictions, intervals = forecast_values(values, 12, "month")
    assert compute_mae(predictions, ANNUAL_PROFILE) < 60
    assert (intervals.upper[95] - intervals.lower[95]).mean() < 800


@pytest.mark.parametrize("weeks", [4, 12])
def test_launched_and_discontinued_products(weeks):
    sales = add_noise(np.tile(WEEKLY_PROFILE, 40))
    is_recent = np.arange(280) >= 280 - 7 * weeks
    assert compute_mae(forecast_values(sales * is_recent, 7)[0], WEEKLY_PROFILE) < 10
    assert forecast_values(sales * ~is_recent, 7, point="median")[0].max() < 3


def test_a_level_shift_is_followed():
    values = add_noise(np.tile(WEEKLY_PROFILE, 40)) * np.where(np.arange(280) < 259, 1, 6)
    assert compute_mae(forecast_values(values, 7)[0], 6 * WEEKLY_PROFILE) < 50


@pytest.mark.parametrize("months", [24, 27, 36])
def test_seasonality_is_detected_from_two_cycles(months):
    expected = np.resize(ANNUAL_PROFILE, months + 12)
    assert compute_mae(forecast_values(add_noise(expected)[:months], 12, "month")[0], expected[months:]) < 60


def test_missing_values_preserve_weekly_seasonality():
    values = add_noise(np.tile(WEEKLY_PROFILE, 40))
    values[np.random.default_rng(0).choice(np.arange(1, 279), 90, replace=False)] = values[250:275] = np.nan
    assert compute_mae(forecast_values(values, 7)[0], WEEKLY_PROFILE) < 4


def test_intermittent_demand_is_forecast_at_its_mean():
    assert forecast_values(np.random.default_rng(0).poisson(0.3, 400), 28)[0].mean() == pytest.approx(0.3, abs=0.1)


def test_seasonal_zeros_are_not_intermittent_demand():
    day = np.maximum(np.sin(2 * np.pi * np.arange(24) / 24) - 0.1, 0) * 10
    predictions = forecast_values(add_noise(np.tile(day, 42), 0.2), 24, "hour")[0]
    assert predictions[day == 0].max() < 0.05
    assert compute_mae(predictions, day) < 0.3


@pytest.mark.parametrize("values", [[5], [3, 1], [3, 1, 4, 1, 5], [120, 131, 118, 140, 135, 129, 150, 410]], ids=len)
def test_a_very_short_series_has_a_bounded_forecast(values):
    predictions, intervals = forecast_values([values[0], *values], 6, "month")
    assert min(values) / 2 <= predictions.min() <= predictions.max() <= 1.5 * max(values)
    assert 0 <= intervals.lower[95].min() <= intervals.upper[95].max() <= 5 * max(values)


def test_moving_holidays_and_their_lead_effects():
    days = pd.date_range("2018-01-01", "2024-04-04")
    after_easter = np.array([(day.date() - easter(day.year)).days for day in days])
    expected = WEEKLY_PROFILE[days.day_of_week] * np.select(
        [np.isin(after_easter, [-2, 1]), after_easter == -3], [0, 1.6], 1
    )
    series = make_series(add_noise(expected)[:-10], start="2018-01-01")
    assert np.abs(forecast_values(series, 10, features=Features(holidays="DE"))[0] - expected[-10:]).max() < 15


def test_a_nonlinear_effect_of_a_known_column():
    rng = np.random.default_rng(0)
    temperature = np.append(rng.uniform(0, 36, 600), [2, 18, 34])
    expected = 200 + 0.5 * (temperature - 18) ** 2
    series = make_series(add_noise(expected, 0.01)[:600], temperature=temperature)
    assert forecast_values(series, 3, features=Features(known=("temperature",)))[0] == pytest.approx(
        expected[-3:], rel=0.05
    )


def test_a_categorical_known_column():
    offer = np.append(np.random.default_rng(0).choice(["none", "big"], 200, p=[0.9, 0.1]), ["none", "big"])
    expected = np.resize(WEEKLY_PROFILE, 202) * np.where(offer == "big", 5, 1)
    series = make_series(add_noise(expected)[:200], offer=pd.Categorical(offer))
    assert forecast_values(series, 2, features=Features(known=("offer",)))[0] == pytest.approx(expected[-2:], rel=0.1)


def test_the_christmas_week_is_aligned_across_53_week_years():
    weeks = pd.date_range("2011-01-07", "2021-12-31", freq="W-FRI")
    expected = np.where((weeks.month == 12) & (weeks.day >= 18) & (weeks.day <= 24), 250.0, 100)
    predictions = forecast(pd.Series(add_noise(expected), weeks)[:-8], horizon=8)
    assert predictions["ds"][predictions["auto"].idxmax()] == weeks[-8:][expected[-8:].argmax()]
    assert predictions["auto"].max() > 200


@pytest.mark.parametrize(
    ("day", "expected_day"),
    [("2024-03-01", "2023-03-03"), ("2024-03-29", "2023-04-07"), ("2024-04-12", "2023-04-28")],
    ids=["the same weekday", "Good Friday", "not last Easter"],
)
def test_the_annual_lag_follows_the_calendar(day, expected_day):
    days = pd.date_range("2023-01-01", "2024-12-31")
    lag_positions = find_previous_cycle_positions(get_seasonal_cycles(Calendar(unit="day"), 7)[-1], days)
    assert days[lag_positions[days.get_loc(day)]] == pd.Timestamp(expected_day)


@pytest.mark.parametrize("model", ["auto", "seasonal-naive", "ets", "theta"])
@pytest.mark.parametrize("end_time", ["2024-03-31 23:00", "2024-10-27 23:00"])
def test_daily_seasonality_follows_local_time_across_dst(end_time, model):
    hours = pd.date_range(end=pd.Timestamp(end_time, tz="Europe/Berlin"), periods=24 * 30, freq="h")
    predictions = forecast(pd.Series(add_noise(np.where(hours.hour == 8, 400.0, 100)), hours), horizon=24, model=model)
    assert predictions["ds"].dt.tz_convert("Europe/Berlin")[predictions[model] > 200].dt.hour.tolist() == [8]


def test_pooling_reduces_the_error_on_short_series():
    def make_ar_series(seed):
        values = np.zeros(60)
        for position, innovation in enumerate(np.random.default_rng(seed).normal(size=58), 2):
            values[position] = -0.9 * values[position - 1] + innovation
        return replace(make_series(values + 50), times=pd.RangeIndex(60), calendar=Calendar(), key=str(seed))

    panel, recipe = [make_ar_series(seed) for seed in range(20)], Recipe(test="6", horizon=1, season=13, folds=0)
    pooled_mae = score(
        run_pipeline(Panel.from_series(panel), recipe, splits=["test"], models=["auto"]).get_table("test"),
        "auto",
        "MAE",
    )
    assert pooled_mae < 0.8 * np.mean(
        [score(Study(series, recipe).backtest("auto"), "auto", "MAE") for series in panel]
    )


def test_the_form_names_the_heaviest_member_and_the_regressors():
    pattern = np.random.default_rng(0).uniform(50, 150, 12)
    study = make_study(np.resize(pattern, 22) + np.arange(22) / 10, "month", features=Features(holidays="US"))
    form = study.forecast("auto").columns["auto"].form
    assert form.startswith("to rely most on the pattern of earlier years (")
    assert form.endswith(", allowing for holidays (US)")


@pytest.mark.parametrize(
    ("unit", "values"),
    [
        ("hour", make_seasonal_values(1_008, season=24) + 15 * (np.arange(1_008) // 24 % 7 < 5)),
        ("day", make_seasonal_values(1_000)),
    ],
    ids=["hours with a week", "years of days"],
)
def test_auto_beats_the_baseline_on_long_seasonal_series(unit, values):
    study = make_study(values, unit)
    table = study.backtest("auto")
    assert score(table, "auto", "MAE") < 0.9 * score(table, study.baseline, "MAE")


def test_a_sudden_run_of_zeros_may_or_may_not_end():
    sales = add_noise(np.tile(WEEKLY_PROFILE, 40)) * (np.arange(280) < 272)
    means, intervals = forecast_values(sales, 28)
    assert 0 < means[0] < means[7] < means[21] < WEEKLY_PROFILE[0]
    assert (intervals.lower[80] == 0).all()
    assert intervals.upper[95] == pytest.approx(np.tile(WEEKLY_PROFILE, 4), rel=0.15)
    table = make_study(sales, horizon=28).forecast("auto", intervals=["auto"])
    total, usual = aggregate_over_time(table, "horizon").get_intervals("auto"), 4 * WEEKLY_PROFILE.sum()
    assert total.lower[80][0] < 0.1 * usual < 0.75 * usual < total.upper[80][0]


def test_a_product_that_has_sold_nothing_for_months_is_forecast_as_zero():
    sales = add_noise(np.tile(WEEKLY_PROFILE, 40)) * (np.arange(280) < 200)
    assert forecast_values(sales, 28)[0].tolist() == [0] * 28


def test_one_closure_a_year_ago_is_not_a_closed_season():
    sales = add_noise(np.tile(WEEKLY_PROFILE, 120))
    sales[-364 : -364 + 40] = 0
    assert forecast_values(sales, 28)[0].mean() == pytest.approx(WEEKLY_PROFILE.mean(), rel=0.15)


def test_a_stock_out_that_has_a_precedent_may_end():
    sales = np.random.default_rng(0).poisson(3, 500).astype(float)
    sales[200:240] = sales[-30:] = 0
    means, intervals = forecast_values(sales, 28)
    assert 0.5 < means[-7:].mean() < 2
    assert intervals.upper[80][-7:].mean() > 2.5


def test_stock_outs_that_overlap_by_chance_are_not_a_closed_season():
    sales = np.random.default_rng(0).poisson(9, 1_000).astype(float)
    sales[-364 : -364 + 30] = sales[-728 : -728 + 30] = sales[-300:-200] = sales[-500:-420] = 0
    assert forecast_values(sales, 28)[0].mean() > 4
