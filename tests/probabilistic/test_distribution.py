"""Quantiles and sample paths, against processes whose distributions are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core import Refusal, backtest, forecast
from core.forecasts import distribution
from core.postprocessing.temporal_aggregation import aggregate_over_time
from tests.support import make_study

DAYS = pd.date_range("2022-01-01", periods=900, name="day")
Z_80 = stats.norm.ppf(0.9)


def make_frame(values):
    return pd.DataFrame({"day": DAYS[: len(values)], "sales": values})


def get_half_width(table, model):
    return ((table[f"{model}-hi-80"] - table[f"{model}-lo-80"]) / 2).to_numpy()


def test_levels_replace_the_default_bounds_and_quantiles_follow_them():
    frame = make_frame(100 + np.random.default_rng(0).normal(size=900))
    default = forecast(frame, model="mean", season=1)
    table = forecast(frame, model="mean", season=1, level=[50, 80, 99.5], quantile=[0.9, 0.025, 0.7])
    assert list(table)[4:] == [
        *(f"mean-{name}" for name in ("lo-99.5", "lo-80", "lo-50", "hi-50", "hi-80", "hi-99.5")),
        *(f"mean-q-{name}" for name in ("2.5", "70", "90")),
    ]
    assert table[["mean-q-90", "mean-q-2.5"]].iloc[0].tolist() == pytest.approx(
        default[["mean-hi-80", "mean-lo-95"]].iloc[0].tolist()
    )
    expected = stats.norm.ppf([0.0025, 0.25, 0.7, 0.75], loc=100)
    assert table[["mean-lo-99.5", "mean-lo-50", "mean-q-70", "mean-hi-50"]].iloc[0].tolist() == pytest.approx(
        expected, abs=0.45
    )


def test_a_backtest_with_a_quantile_has_no_bounds_unless_asked():
    table = backtest(make_frame(np.arange(60) % 5), model="naive", quantile=0.5)
    assert list(table)[4:] == ["naive", "naive-q-50"]


@pytest.mark.parametrize("settings", [{"level": 0.8}, {"level": 100}, {"quantile": 90}, {"quantile": "high"}], ids=str)
def test_an_impossible_level_or_quantile_is_refused(settings):
    with pytest.raises(Refusal, match=f"The {next(iter(settings))} '.*' should be a p"):
        forecast(make_frame(np.arange(30)), **settings)


@pytest.mark.parametrize(
    ("model", "integrate", "deviation"),
    [("mean", np.asarray, np.sqrt(9)), ("naive", np.cumsum, np.sqrt(9 * 10 * 19 / 6))],
    ids=["white noise", "random walk"],
)
def test_the_interval_of_a_sum_over_time_keeps_the_dependence_between_steps(model, integrate, deviation):
    noise = np.random.default_rng(0).normal(size=(12, 900))
    wide = pd.DataFrame({f"s{index}": 1_000 + integrate(row) for index, row in enumerate(noise)}, DAYS)
    table = forecast(wide, by="*", model=model, season=1, horizon=9, sum_over="horizon", average=False, jobs=1)
    assert get_half_width(table, model).mean() == pytest.approx(Z_80 * deviation, rel=0.15)


@pytest.mark.parametrize(("loadings", "ratio"), [([0] * 4, 2), ([9] * 4, 4), ([9, -9, 9, -9], 0.22)], ids=str)
def test_the_interval_of_a_sum_of_series_keeps_their_correlation(loadings, ratio):
    rng = np.random.default_rng(0)
    values = 1_000 + rng.normal(size=(900, 4)) + np.outer(rng.normal(size=900), loadings)
    table = forecast(
        pd.DataFrame(values, DAYS, list("abcd")), by="*", model="mean", season=1, sum_series=True, average=False, jobs=1
    )
    *parts, total = get_half_width(table, "mean")
    assert total / np.mean(parts) == pytest.approx(ratio, abs=0.3)


def test_the_total_of_a_rare_event_has_the_spread_of_a_poisson_sum():
    table = forecast(
        make_frame(np.random.default_rng(0).poisson(0.3, 900)), model="mean", horizon=28, sum_over="horizon"
    )
    assert table.iloc[0, 4:].tolist() == pytest.approx(stats.poisson.ppf([0.025, 0.1, 0.9, 0.975], 28 * 0.3), abs=2)


def test_a_total_of_one_step_has_that_steps_interval():
    frame = make_frame(np.random.default_rng(0).gamma(2, size=200))
    pd.testing.assert_frame_equal(forecast(frame, model="mean", sum_over="horizon"), forecast(frame, model="mean"))


def test_paths_have_the_mean_and_do_not_depend_on_the_chunk_size(monkeypatch):
    study = make_study(np.random.default_rng(0).lognormal(size=300), horizon=20)
    table = study.forecast("auto", intervals=["auto"])
    paths = table.get_intervals("auto").distribution.sample_paths(slice(0, 20))
    assert paths.min() >= 0
    assert paths.mean(axis=1) == pytest.approx(table.get_predictions("auto"), rel=0.01)
    expected = aggregate_over_time(table, "week").table(ranges=True)
    monkeypatch.setattr(distribution, "MAX_SAMPLED_ROWS", 3)
    pd.testing.assert_frame_equal(aggregate_over_time(table, "week").table(ranges=True), expected, rtol=1e-9)


def test_hours_are_summed_by_day():
    hours = pd.Series(
        np.tile(np.arange(24.0), 10)[:-4], pd.date_range("2024-01-01", periods=236, freq="h"), name="calls"
    )
    assert forecast(hours, model="seasonal-naive", horizon=28, sum_over="day")["seasonal-naive"].tolist() == [276, 276]


@pytest.mark.parametrize("model", ["auto", "seasonal-naive:365"])
def test_a_closed_season_does_not_narrow_the_interval_of_the_open_one(model):
    days = pd.date_range("2021-01-01", "2024-04-15")
    sales = pd.Series(
        np.random.default_rng(0).poisson(80, len(days)) * days.month.isin([5, 6, 7, 8]), days, name="sales"
    )
    table = forecast(sales, model=model, horizon=90).set_index("ds")
    assert table.loc["2024-05-05":, model].mean() == pytest.approx(80, abs=4)
    assert 0.8 < get_half_width(table["2024-05-05":], model).mean() / (Z_80 * np.sqrt(80)) < 3
    assert table.loc[:"2024-04-25", f"{model}-hi-80"].max() < 1
