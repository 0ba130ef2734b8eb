import pytest
from playwright.sync_api import expect

from tests.browser.driver import create_share_link, play_until_fold
from tests.support import get_reference_path


def test_row_selection_opens_series_and_preserves_headline(app):
    page = app.open_path("series")
    app.expect_text("of 11 series")
    app.expect_text("Air fryers:")
    headline, grid, second_row = (
        page.locator("h5").inner_text(),
        page.locator(".dvn-scroller").first,
        {"x": 16, "y": 88},
    )
    grid.hover(position=second_row)
    app.wait_until_idle()
    grid.click(position=second_row)
    app.expect_text("Twelve products, Product Umbrellas")
    app.expect_text("Which model wins")
    app.go_to_page("All series")
    expect(page.locator("h5")).to_have_text(headline)


@pytest.mark.parametrize(
    ("file_name", "series_key"), [("daily-min-temperatures.csv", None), ("../files/walmart_long_weekly.csv", "39")]
)
def test_real_file_from_upload_to_player_forecast_and_share_link(app, file_name, series_key):
    page = app.open_path()
    app.upload_file("real.csv", get_reference_path(file_name).read_bytes())
    if series_key:
        app.search_option("Choose one", series_key)
        app.expect_text(f"Store {series_key}")
    app.go_to_page("Walk-forward")
    play_until_fold(page, 2)
    app.go_to_page("Forecast")
    headline = page.locator("h5").inner_text()
    app.click_button("Share")
    app.open_path(create_share_link(app)[0])
    expect(page.locator(".answer")).to_have_text(headline)
    expect(page.locator(".outlook .range")).to_have_count(2)
