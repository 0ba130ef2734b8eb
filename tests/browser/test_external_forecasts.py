import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.driver import create_share_link
from tests.support import ROOT, make_seasonal_values

MONTHS = pd.DataFrame(
    {"month": pd.date_range("2019-01-01", periods=72, freq="MS"), "Actual": make_seasonal_values(72, season=12)}
)


def test_forecast_column_is_detected_scored_at_its_lead_time_and_shared(app):
    page = app.open_path()
    external_forecast = (1.06 * MONTHS["Actual"]).where(np.arange(72) >= 36)
    app.upload_file(
        "plan.csv", MONTHS.assign(Forecast=external_forecast)[["month", "Forecast", "Actual"]].to_csv(index=False)
    )
    app.click_button("See how good it is")
    app.expect_text("“Forecast” runs 6% high")
    app.expect_text("the same 36 forecasts, for Jan 2022 to Dec 2024")
    app.fill_input("Made how many months ahead?", 3)
    page.get_by_text("Step by step").click()
    app.wait_until_idle()
    assert "horizon=1&" in page.url
    assert "gap=2" in page.url
    headline = page.locator("h5").inner_text()
    app.click_button("Watch your forecast")
    expect(page.locator(".player .card.forecast")).to_contain_text("“Forecast”")
    app.click_button("Share")
    app.open_path(create_share_link(app)[0])
    expect(page.locator(".finding")).to_have_text(headline)


def test_player_shows_only_the_intervals_of_an_uploaded_forecast(app):
    page = app.open_path("compare?sample=footfall&models=drift&v=2")
    page.get_by_text("Judge your own forecast").click()
    app.wait_until_idle()
    page.locator("input[type=file]").set_input_files(ROOT / "tests/fixtures/forecasts/prophet.csv")
    app.expect_text("“Prophet” runs 6% low")
    app.click_button("Watch your forecast")
    expect(page.locator(".player .legend")).to_contain_text("80% range")
    expect(page.locator(".player .legend")).not_to_contain_text("95%")
