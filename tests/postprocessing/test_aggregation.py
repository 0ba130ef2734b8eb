import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from core import Refusal, backtest, forecast
from tests.support import make_seasonal_values

DAYS = pd.date_range("2023-01-01", "2024-03-27")
ONES = pd.DataFrame({"day": DAYS, "sales": 1.0})


def make_shop_sales(seed, count, days, common_scale=0.6):
    """Return daily sales with AR(1) noise, of which a component scaled by `common_scale` is shared by all shops."""
    rng = np.random.default_rng(seed)
    noise = lfilter([1], [1, -0.7], common_scale * rng.normal(size=days) + rng.normal(size=(count, days)))
    values = rng.uniform(1, 3, (count, 1)) * (100 + 8 * np.sin(2 * np.pi * np.arange(days) / 7) + 3 * noise)
    index = pd.MultiIndex.from_product([range(count), pd.date_range("2022-01-01", periods=days)], names=["shop", "day"])
    return (
        pd.DataFrame({"sales": values.ravel()}, index)
        .reset_index()
        .assign(region=lambda frame: "NS"[0] + (frame["shop"] % 2).astype(str))
    )


def test_period_total_includes_observed_values_and_notes_a_partial_period():
    result = forecast(ONES.assign(sales=np.where(DAYS[-1] > DAYS, 1, 2)), model="naive", horizon=40, sum_over="month")
    assert result["ds"].astype(str).tolist() == ["2024-03-01", "2024-04-01", "2024-05-01"]
    assert result["naive"].tolist() == [26 + 2 * 5, 2 * 30, 2 * 6]
    assert any("only part of their month" in note for note in result.attrs["notes"])


@pytest.mark.parametrize("period", ["horizon", "week", "month"])
def test_backtest_totals_equal_pandas_sums(period):
    data = make_shop_sales(0, 4, 200).drop(index=[190, 591])
    settings = {"by": ["region", "shop"], "model": "linear", "horizon": 10, "test": "after 2022-06-10"}
    parts = backtest(data, **settings)
    result = backtest(data, sum_over=period, sum_series=True, **settings)
    history = data.assign(unique_id=data["region"] + " / " + data["shop"].astype(str))
    for row in result.itertuples():
        start = row.ds
        end = {"horizon": row.cutoff + pd.Timedelta(days=10), "week": start + pd.Timedelta(days=6)}.get(
            period, start + pd.offsets.MonthEnd()
        )
        prefix = row.unique_id.removeprefix("Total")
        period_rows = parts[
            parts["unique_id"].str.startswith(prefix)
            & (parts["cutoff"] == row.cutoff)
            & parts["ds"].between(start, end)
        ]
        is_observed = history["unique_id"].str.startswith(prefix) & history["day"].between(start, row.cutoff)
        observed_sum = history.loc[is_observed, "sales"].sum()
        assert (row.y, row.linear) == pytest.approx(
            (period_rows["y"].sum() + observed_sum, period_rows["linear"].sum() + observed_sum)
        )
    assert set(result["unique_id"]) - set(parts["unique_id"]) == {"Total", "N0", "N1"}


@pytest.mark.parametrize(("model", "common_scale", "seeds"), [("linear", 0, 8), ("linear", 1.5, 12), ("auto", 0.6, 4)])
def test_80_percent_interval_of_a_total_covers_73_to_87_percent(model, common_scale, seeds):
    settings = {"by": "shop", "model": model, "horizon": 14, "test": "50%", "intervals": True}
    result = pd.concat(
        backtest(make_shop_sales(seed, 5, 700, common_scale), sum_over="horizon", sum_series=True, **settings)
        for seed in range(seeds)
    )
    coverage = (
        result["y"]
        .between(result[f"{model}-lo-80"], result[f"{model}-hi-80"])
        .groupby(result["unique_id"] == "Total")
        .mean()
    )
    assert coverage.between(0.73, 0.87).tolist() == [True, True], coverage


def test_totals_are_unaffected_by_data_after_the_origin():
    data = make_shop_sales(0, 3, 300)
    settings = {"by": "shop", "horizon": 14, "test": 70, "sum_over": "week", "sum_series": True}
    changed = data.assign(sales=data["sales"].where(data["day"] <= "2022-09-01", 5 * data["sales"]))
    before, after = (
        backtest(frame, intervals=True, **settings).query("cutoff <= '2022-09-01'").drop(columns="y")
        for frame in (data, changed)
    )
    assert before["cutoff"].nunique() == 2
    pd.testing.assert_frame_equal(before, after)


def test_series_of_different_lengths_share_a_cutoff_and_sum_to_the_total():
    data = make_shop_sales(0, 2, 100).query("shop == 0 or day > '2022-02-01'")
    result = backtest(data, by="shop", model="naive", horizon=5, sum_series=True).groupby("unique_id")["y"].sum()
    assert result["Total"] == pytest.approx(result["0"] + result["1"])


@pytest.mark.parametrize(
    ("name", "average", "expected"), [("Unit Price", None, 3), ("sales", None, 21), ("price", False, 21)]
)
def test_averaging_is_inferred_from_the_name_unless_specified(name, average, expected):
    result = forecast(pd.Series(3.0, DAYS, name=name), model="naive", horizon=7, sum_over="horizon", average=average)
    assert result["naive"].tolist() == [expected]


def test_period_shorter_than_the_frequency_is_rejected():
    with pytest.raises(Refusal, match="every month, so it has no totals by week"):
        forecast(pd.Series(make_seasonal_values(30), pd.date_range("2020", periods=30, freq="MS")), sum_over="week")


def make_frame(values, **key_columns):
    return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(values)), "sales": values, **key_columns})


@pytest.mark.parametrize("slope", [1, -1])
@pytest.mark.parametrize("aggregation", [{"sum_over": "horizon"}, {"sum_series": True}], ids=["time", "series"])
def test_total_interval_shifts_in_the_direction_of_past_residuals(slope, aggregation):
    """`naive` lags a trend, so its residuals have the sign of `slope`."""
    rng = np.random.default_rng(0)
    panel = pd.concat(make_frame(1000 + rng.normal(slope, 2, 200).cumsum(), store=store) for store in "ABCD")
    settings = {"by": "store", "model": "naive", "horizon": 4, "jobs": 1}
    columns = ["naive-lo-80", "naive", "naive-hi-80"]
    parts, totals = forecast(panel, **settings), forecast(panel, **settings, **aggregation)
    if "sum_series" in aggregation:
        totals = totals[totals["unique_id"] == "Total"]
    summed_lower, summed_point, summed_upper = parts[columns].sum()
    lower, point, upper = totals[columns].sum()
    assert point == pytest.approx(summed_point)
    # Without a shift, both sides of the summed interval would shrink by the same ratio.
    upper_ratio, lower_ratio = (upper - point) / (summed_upper - point), (point - lower) / (point - summed_lower)
    assert slope * (upper_ratio - lower_ratio) > 0.1
