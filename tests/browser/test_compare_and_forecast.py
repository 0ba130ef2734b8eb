import io
import re

import pandas as pd
from playwright.sync_api import expect


def test_compare_shows_verdict_and_renders_every_tab(app):
    page = app.open_path("compare?sample=co2")
    app.expect_text("beats the seasonal naive baseline")
    expected_texts = {
        "Errors": "Months ahead",
        "Worst misses": "one-step misses of",
        "Earlier cutoffs": "5 cutoffs",
        "Final check": "that the folds promised",
        "Leak audit": "No leak found",
    }
    for tab, expected_text in expected_texts.items():
        page.get_by_role("tab", name=tab).click()
        app.expect_text(expected_text)
    page.get_by_text("More settings").click()
    app.fill_input("Add a model with your own form", "ar:200")
    app.expect_text("Autoregression (200) could not be fitted")
    app.expect_text("beats the seasonal naive baseline")


def test_future_covariate_changes_downloaded_forecast(app):
    page = app.open_path("features?sample=footfall&models=linear&v=1")
    app.select_option("Other columns of the file", "Promotion")
    app.press_key("Escape")
    app.expect_text("Would you know “Promotion” in advance?")
    expect(page).to_have_url(re.compile("columns=Promotion"))
    page.get_by_text("Yes", exact=True).click()
    app.wait_until_idle()
    expect(page).to_have_url(re.compile("known=Promotion"))
    app.go_to_page("Forecast")
    before = pd.read_csv(io.BytesIO(app.download_file("Forecast as CSV")))
    assert before["ds"].tolist() == [f"2025-01-0{day}" for day in range(1, 8)]
    assert (before["linear-lo-95"] < before["linear-lo-80"]).all()

    grid, first_row = page.locator(".dvn-scroller").last, {"x": 400, "y": 52}
    grid.hover(position=first_row)
    app.wait_until_idle()
    # The grid detects a double click by timing, so the cell is opened with Enter.
    grid.click(position=first_row)
    app.wait_until_idle()
    app.press_key("Enter")
    page.locator(".gdg-clip-region input").fill("1")
    app.press_key("Enter")
    expect(page).to_have_url(re.compile("future="))
    app.wait_until_idle()
    page.keyboard.type("1")
    expect(page.locator(".gdg-clip-region input")).to_be_focused()
    app.press_key("Enter")
    expect(page).to_have_url(re.compile("future=.*2025-01-02"))
    after = pd.read_csv(io.BytesIO(app.download_file("Forecast as CSV")))
    assert 120 < after["linear"][0] - before["linear"][0] < 220
