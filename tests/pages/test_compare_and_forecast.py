import io
import random

import holidays
import pandas as pd

from pages.views.compare_views import VIEWS
from tests.support import ROOT, make_seasonal_values


def upload_external_forecast(app, name, content):
    app.expand_section("Judge your own forecast")
    app.upload_file(name, content, "A table of forecasts")
    app.expect_text(name)


def test_no_winner_is_declared_on_random_walk(app):
    rng = random.Random(1)
    walk = pd.Series([rng.gauss() for _ in range(300)]).cumsum()
    table = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=300), "sales": walk})
    app.open_path("?models=linear,theta&v=2")
    app.upload_file("walk.csv", table.to_csv(index=False))
    app.go_to_page("Compare")
    app.expect_text("in the folds of the training part")
    assert "winner" not in app.find_element("Watch", "button").label


def test_forecast_defaults_to_auto_and_suggests_holidays(app):
    days = pd.date_range("2022-01-01", "2024-12-20")
    is_holiday = days.isin(pd.DatetimeIndex(list(holidays.US(years=range(2022, 2025)))))
    table = pd.DataFrame({"day": days, "y": make_seasonal_values(len(days)) - 40 * is_holiday})
    app.open_path()
    app.upload_file("visits.csv", table.to_csv(index=False))
    app.go_to_page("Forecast")
    app.expect_text("Auto chose to rely most on")
    app.click_button("United States")
    app.expect_text("allowing for holidays (US)")
    assert app.query_params["holidays"] == "US"
    forecasts = pd.read_csv(io.BytesIO(app.download_file("Forecast as CSV"))).set_index("ds")["auto"]
    assert forecasts["2024-12-25"] < forecasts.median() - 25


def test_external_forecast_applies_to_every_page_until_removed(app):
    app.open_path("compare?sample=footfall&models=auto&v=2")
    upload_external_forecast(app, "prophet.csv", (ROOT / "tests/fixtures/forecasts/prophet.csv").read_bytes())
    app.expect_text("“Prophet” runs 6% low")
    app.expect_text("The 80% range held 68% of the actual values")
    for tab in VIEWS:
        app.select_tab("comparison", tab)
    app.click_button("Watch your forecast")
    for title in ("Data", "Split", "Folds", "Features", "Forecast", "Compare"):
        app.go_to_page(title)
        app.expect_text("Testing at the dates in prophet.csv")
        assert app.list_elements("error") == []
    app.click_button("Remove")
    app.expect_text("Auto beats the seasonal naive baseline")


def test_downloaded_forecast_is_scored_against_new_data(app):
    months = pd.date_range("2019-01-01", periods=72, freq="MS")
    table = pd.DataFrame({"month": months, "Actual": make_seasonal_values(72, season=12)})
    app.open_path()
    app.upload_file("october.csv", table[:70].to_csv(index=False))
    app.go_to_page("Forecast")
    downloaded_forecast = app.download_file("Forecast as CSV")
    app.go_to_page("Data")
    app.upload_file("december.csv", table.to_csv(index=False))
    app.go_to_page("Compare")
    upload_external_forecast(app, "forecast.csv", downloaded_forecast)
    app.expect_text("Using 2 rows of forecasts. Left out 10 whose actual value is still to come.")
    app.expect_text("for Nov 2024 to Dec 2024. The 80% range held")
