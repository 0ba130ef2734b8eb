import io

import numpy as np
import pandas as pd
import pytest

from tests.support import make_seasonal_values

NAIVE = "models=naive&chosen=naive"


def open_sales(app, page_title, settings=NAIVE, **values_by_shop):
    """Upload daily sales that start on 1 January 2024, where NaN is an absent row."""
    frames = (
        pd.DataFrame({"shop": shop, "day": pd.date_range("2024-01-01", periods=len(values)), "sales": values})
        for shop, values in values_by_shop.items()
    )
    app.open_path(f"data?{settings}&horizon=2&v=3")
    app.upload_file("sales.csv", pd.concat(frames).dropna().to_csv(index=False))
    app.go_to_page(page_title)


def get_metrics(app):
    return {metric.label: metric.value for metric in app.list_elements("metric")}


def list_warnings(app):
    return [warning.value.replace("\\", "").replace("\u2060", "") for warning in app.list_elements("warning")]


def download_frame(app, label):
    return pd.read_csv(io.BytesIO(app.download_file(label)))


@pytest.mark.parametrize(
    ("page_title", "values_by_shop", "expected_sum", "expected_average"),
    [
        ("Forecast", {"A": np.arange(100, 140)}, 278, 139),
        ("All series", {"A": np.arange(100, 140), "B": np.arange(200, 240)}, 756, 189),
    ],
)
def test_average_is_one_click_from_the_sum(app, page_title, values_by_shop, expected_sum, expected_average):
    open_sales(app, page_title, **values_by_shop)
    app.expect_text(f"should total {expected_sum}")
    app.select_option("Sum or average", "Average")
    app.expect_text(f"should average {expected_average}")
    assert "Typical miss of the average" in get_metrics(app)
    app.select_option("Sum or average", "Sum")
    app.expect_text(f"should total {expected_sum}")


def test_accuracy_under_the_total_is_recomputed_from_its_download(app):
    late_start = np.append([np.nan] * 50, make_seasonal_values(50, 1))
    open_sales(app, "All series", A=make_seasonal_values(100), B=late_start)
    frame = download_frame(app, "The total's test as CSV")
    errors, baseline_errors = frame["forecast"] - frame["y"], frame["baseline"] - frame["y"]
    assert frame["y"].sum() == pytest.approx(make_seasonal_values(100)[80:].sum() + late_start[80:].sum())
    assert get_metrics(app) == {
        "Typical miss of the total": f"{errors.abs().sum() / frame['y'].sum():.1%}",
        "Error against the baseline": f"{errors.abs().sum() / baseline_errors.abs().sum() - 1:+.0%}",
        "Bias": f"{errors.sum() / frame['y'].sum():+z.1%}",
        "Its 80% range held": f"{frame['y'].between(frame['forecast-lo-80'], frame['forecast-hi-80']).sum()} of 10",
    }
    app.expect_text("From 10 forecasts of the total of 2 days")
    assert not list_warnings(app)
    app.expand_section("The model used beat the baseline in")
    app.expect_text("Series by series: typical miss")


@pytest.mark.parametrize("settings", [NAIVE, "models=auto,ets"], ids=["naive", "auto"])
def test_series_of_one_value_has_a_forecast_and_no_backtest(app, settings):
    shops = {"A": make_seasonal_values(60), "B": make_seasonal_values(60, 1), "New": [*[np.nan] * 59, 20]}
    open_sales(app, "All series", settings, **shops)
    app.expect_text("across 3 series")
    assert list_warnings(app) == [
        "Only part of this total was tested: 2 of its 3 series (not New). The whole may miss by more."
    ]
    app.go_to_page("Data")
    app.click_button("New")
    app.go_to_page("Forecast")
    app.expect_text("For 1 Mar 2024 to 2 Mar 2024")
    app.expect_text("too short for the test part")
    assert not app.list_elements("error")
    app.fill_input("Horizon", 30)
    app.expect_text("For 1 Mar 2024 to 30 Mar 2024")
    assert len(app.download_file("Totals as CSV").splitlines()) == 2
    app.click_button("Share")
    app.expect_text("A backtest needs at least 2 values")
    for title in ("Split", "Folds", "Features", "Walk-forward", "Compare"):
        app.go_to_page(title)
        app.expect_text("A backtest needs at least 2 values")
    for title in ("Data", "Learn"):
        app.go_to_page(title)


def test_late_and_ended_series_are_named_beside_the_total(app):
    open_sales(app, "All series", A=np.full(100, 60.5), B=np.full(98, 29.5), C=np.full(30, 10))
    app.expect_text("across 2 series should total 180")
    app.expect_text("leaves out C (10.0%), which has ended. B is 2 days late, so it is forecast from its own last")
    app.go_to_page("Data")
    app.click_button("B")
    app.go_to_page("Forecast")
    app.expect_text("For 10 Apr 2024 to 11 Apr 2024, “sales” should total 59")
    app.expect_text("The series is late. Its last value is for 7 Apr 2024, and its forecast starts from there.")


def test_median_changes_the_steps_and_not_the_total(app):
    open_sales(app, "Forecast", "models=auto&chosen=auto", A=np.random.default_rng(0).lognormal(2, 1, 200))
    means, total = (download_frame(app, f"{name} as CSV")["auto"] for name in ("Forecast", "Totals"))
    app.expect_text("The score is RMSE")
    app.expand_section("More settings")
    app.select_option("Forecast of each step", "median")
    app.expect_text("Totals use the mean")
    assert (download_frame(app, "Forecast as CSV")["auto"] < means).all()
    assert download_frame(app, "Totals as CSV")["auto"].tolist() == pytest.approx(total.tolist())


def test_totals_by_day_are_offered_for_data_finer_than_a_day(app):
    minutes = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=1_440, freq="min"), "calls": 2})
    app.open_path(f"data?{NAIVE}&v=3")
    app.upload_file("calls.csv", minutes.to_csv(index=False))
    app.go_to_page("Forecast")
    app.fill_input("Horizon", 2_880)
    app.select_option("Totals by", "day")
    assert download_frame(app, "Totals as CSV")["naive"].tolist() == [2_880, 2_880]


@pytest.mark.parametrize(("page_title", "shops"), [("Forecast", "A"), ("All series", "AB")])
def test_accuracy_follows_the_period_of_the_answer(app, page_title, shops):
    open_sales(app, page_title, **{shop: make_seasonal_values(140, ord(shop)) for shop in shops})
    app.fill_input("Horizon", 14)
    app.select_option("Totals by", "week")
    app.expect_text("From 2 forecasts of the total of 14 days")
    app.select_option("Answer for", "2024-05-27")
    app.expect_text("For 27 May 2024 to 2 Jun 2024")
    app.expect_text("From 4 forecasts of a week's total, up to 14 days ahead")


@pytest.mark.parametrize(("page_title", "shops"), [("Forecast", "A"), ("All series", "AB")])
def test_total_longer_than_the_test_part_has_a_warning(app, page_title, shops):
    open_sales(app, page_title, **{shop: make_seasonal_values(100, ord(shop)) for shop in shops})
    app.fill_input("Horizon", 30)
    assert list_warnings(app) == ["Only part of this total was tested: 20 of its 30 days. The whole may miss by more."]
    assert "Typical miss of the part tested" in get_metrics(app)


@pytest.mark.parametrize("statistic", ["Sum", "Average"])
@pytest.mark.parametrize(("page_title", "shops"), [("Forecast", "A"), ("All series", "AB")])
def test_change_on_a_year_before_is_recomputed_from_the_downloads(app, page_title, shops, statistic):
    open_sales(app, page_title, **{shop: make_seasonal_values(500, ord(shop)) + np.arange(500) for shop in shops})
    app.fill_input("Horizon", 60)
    app.select_option("Sum or average", statistic)
    app.select_option("Totals by" if statistic == "Sum" else "Averages by", "month")
    frames = (download_frame(app, label) for label in ("Totals as CSV", "Whole horizon as CSV"))
    by_month, by_horizon = (100 * (frame.iloc[:, 3] / frame["year_before"] - 1) for frame in frames)
    month_table, *series_tables = (table.value["On a year before"] for table in app.list_elements("dataframe"))
    app.expect_text(f"That is {by_horizon[0]:.0f}% more than a year before")
    assert month_table.tolist() == pytest.approx(by_month[:3].tolist())
    assert [value for table in series_tables for value in table] == pytest.approx(by_horizon[1:].tolist())


def upload_plan(app, shops, **columns):
    """Upload forecasts for 1 to 3 April 2024 that were made after 31 March."""
    days = ["2024-04-01", "2024-04-02", "2024-04-03"]
    plan = pd.DataFrame({"shop": np.repeat(list(shops), 3), "cutoff": "2024-03-31", "ds": days * len(shops), **columns})
    app.expand_section("Judge your own forecast")
    app.upload_file("plan.csv", plan.to_csv(index=False), "A table of forecasts")


@pytest.mark.parametrize(("page_title", "shops"), [("Forecast", "A"), ("All series", "AB")])
def test_table_of_forecasts_does_not_change_the_accuracy_of_the_total(app, page_title, shops):
    open_sales(app, page_title, **{shop: make_seasonal_values(100, ord(shop)) for shop in shops})
    app.fill_input("Horizon", 10)
    expected = get_metrics(app)
    if page_title == "Forecast":
        app.go_to_page("Compare")
        upload_plan(app, shops, Plan=100)
        app.go_to_page("Forecast")
    else:
        upload_plan(app, shops, Plan=100)
    app.expect_text("Testing at the dates in plan.csv")
    app.expect_text("From 2 forecasts of the total of 10 days")
    assert {metric.label: metric.value for metric in app.list_elements("metric")[-len(expected) :]} == expected


def test_figures_under_the_verdict_are_the_external_forecasts_and_are_recomputed_from_the_download(app):
    open_sales(app, "All series", **{shop: make_seasonal_values(100, ord(shop)) for shop in "ABC"})
    upload_plan(app, "AB", Plan=[90, 95, 99, 120, 101, np.nan], Stretch=130)
    frame = download_frame(app, "All forecasts as CSV").dropna(subset="table:Plan")
    errors = frame[["table:Plan", "table:Stretch", "baseline", "forecast"]].sub(frame["y"], axis=0)
    shares, by_shop = errors.abs().sum() / frame["y"].sum(), errors.abs().groupby(frame["unique_id"]).sum()
    assert [metric.value for metric in app.list_elements("metric")[:3]] == [
        f"{shares['table:Plan']:.1%}",
        f"{shares['table:Plan'] / shares['baseline'] - 1:+.0%}",
        f"{errors['table:Plan'].sum() / frame['y'].sum():+.1%}",
    ]
    app.expect_text("Typical miss of “Plan”")
    app.expect_text(f"on the same rows: typical miss {shares['forecast']:.1%}")
    app.expect_text(f"“Plan” beat the baseline in {(by_shop['table:Plan'] < by_shop['baseline']).sum()} of 2 series")
    app.expect_text(f"Hindcast's own model in 0. Series by series: typical miss {shares['table:Stretch']:.1%}")
    app.expect_text("The table of forecasts has none for C, which the Total therefore leaves out.")


def test_effect_of_a_what_if_is_recomputed_from_the_downloads(app):
    heat = np.arange(77) % 9
    sales = np.where(np.arange(77) < 70, 100.5 + 2 * heat, np.nan)
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=77), "sales": sales, "heat": heat})
    app.open_path("data?models=linear&chosen=linear&horizon=7&v=3")
    app.upload_file("sales.csv", frame.to_csv(index=False))
    app.go_to_page("Forecast")
    app.expand_section("What if")
    app.select_option("This column", "heat")
    app.fill_input("Were higher by", 10)
    adjusted, unadjusted = (download_frame(app, f"{name} as CSV")["linear"] for name in ("Forecast", "what-if"))
    app.expect_text(f"That makes the total {adjusted.sum() - unadjusted.sum():.3g} (")
