"""Planning scenarios, from upload to a share link whose answer is above the fold on a phone."""

import io
import re

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from core import forecast
from core.utils.number_format import format_with_common_precision
from tests.browser.driver import create_share_link
from tests.support import get_reference_path, make_seasonal_values


@pytest.fixture
def get_shared_text(app, create_app, server_url):
    """Return a function that creates a share link and returns its text above the fold on a phone."""

    def get_text():
        headline = app.page.locator("h5").inner_text()
        app.click_button("Share")
        page = create_app(server_url, viewport={"width": 390, "height": 740}).open_path(create_share_link(app)[0])
        expect(page.locator(".answer")).to_have_text(headline.replace("\u2060", ""))
        return " ".join(
            element.inner_text()
            for element in page.locator(".report p").all()
            if (box := element.bounding_box())["y"] + box["height"] < 740
        )

    return get_text


def upload_field_data(app, name, series_key=None):
    app.open_path()
    app.upload_file(f"{name}.csv", get_reference_path(f"../field/{name}.csv").read_bytes())
    if series_key:
        app.click_button(series_key)


def select_segment(app, group, option):
    app.page.get_by_label(group, exact=True).get_by_text(option, exact=True).click()
    app.wait_until_idle()


def test_quarter_total_and_largest_declines_for_45_stores(app, get_shared_text):
    page = app.open_path()
    app.upload_file("walmart.csv", get_reference_path("../files/walmart_long_weekly.csv").read_bytes())
    page.get_by_role("link", name="Or run all of them at once").click()
    app.wait_until_idle()
    expect(page.locator("h5")).to_contain_text("across 45 series")
    select_segment(app, "Forecast the next", "Quarter")
    expect(page.locator("h5")).to_contain_text("For the 13 weeks dated 2 Nov 2012 to 25 Jan 2013")
    app.wait_until_idle()
    totals = pd.read_csv(io.BytesIO(app.download_file("Totals as CSV"))).set_index("unique_id")
    assert totals["forecast"]["Total"] == pytest.approx(totals["forecast"].drop("Total").sum())
    app.expect_text(
        "should total "
        f"{format_with_common_precision(*totals.loc['Total', ['forecast', 'forecast-lo-80', 'forecast-hi-80']])[0]}"
    )
    assert "Biggest falls on last year" in get_shared_text()
    page.get_by_role("tab", name="Files").click()
    app.wait_until_idle()
    workbook = openpyxl.load_workbook(io.BytesIO(app.download_file("Workbook")))
    assert [cell.value for cell in workbook["Forecasts"][1]][:4] == [
        "Store",
        "Forecast made after",
        "Date",
        "Weekly_Sales",
    ]


def test_annual_fuel_forecast_with_ignored_period(app, get_shared_text):
    upload_field_data(app, "fuel-monthly-covid")
    page = app.page
    app.search_option("Choose one", "Gasolinas")
    app.expect_text("Ignore Mar 2020 to")
    page.get_by_text("Mark a stretch to ignore").click()
    app.wait_until_idle()
    box = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 0.885 * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.945 * box["width"], box["y"] + 110, steps=6)
    page.mouse.up()
    app.expect_text(re.compile(r"Restore \w+ 20(19|20) to \w+ 2021"))
    app.click_button("year")
    app.expect_text("Ignored, for fitting and for scores")
    assert "For Sep 2022 to Aug 2023" in get_shared_text()
    app.press_key("Escape")
    app.go_to_page("All series")
    app.fill_input("Ignore", "2020-03..2021-06")
    assert re.search("For Sep 2022 to Aug 2023, “y” across 5 series should total", get_shared_text())


def test_weekly_peak_under_temperature_scenario(app, get_shared_text):
    upload_field_data(app, "electricity-hourly")
    app.click_button("week")
    app.expect_text(re.compile(r"80% range (for one \w+ )?held"))
    app.page.get_by_text("What if…").click()
    expect(app.page.get_by_role("combobox", name="This column")).to_be_visible()
    app.select_option("This column", "Temperature")
    app.fill_input("Were higher by", -5)
    # That week was already cool a year before, and in this file days colder than 16° use more power, for heating.
    app.expect_text(re.compile(r"That makes the total [\d,]+ \([\d.]+%\) higher, and the peak"))
    expect(app.page.locator(".outlook .legend")).to_contain_text("Without the change")
    assert re.search("The peak is .* 5 lower.* rather than", get_shared_text())


def test_weekly_ridership_total_with_holidays(app, get_shared_text):
    upload_field_data(app, "transport-daily", "metro")
    app.click_button("month")
    app.click_button("Spain")
    select_segment(app, "Totals by", "Week")
    app.select_option("Answer for", "23 Dec 2024 to 29 Dec 2024")
    totals = forecast(
        get_reference_path("../field/transport-daily.csv"),
        where={"unique_id": "metro"},
        horizon=30,
        holidays="ES",
        sum_over="week",
    )
    value, low, high = format_with_common_precision(*totals.loc[1, ["auto", "auto-lo-80", "auto-hi-80"]])
    assert (
        f"For 23 Dec 2024 to 29 Dec 2024, “y” should total {value}, probably between {low} and {high}."
        in get_shared_text()
    )


def test_annual_total_with_incomplete_last_month(app, get_shared_text):
    app.open_path()
    months = pd.DataFrame(
        {"month": pd.date_range("2022-01-01", periods=37, freq="MS"), "sales": make_seasonal_values(37, season=12)}
    )
    months.loc[36, "sales"] /= 4
    app.upload_file("sales.csv", months.to_csv(index=False))
    app.expect_text("Is that period partial, or complete?")
    app.click_button("It is partial")
    app.click_button("year")
    app.expect_text(re.compile(r"80% range (for one \w+ )?held"))
    assert re.search(
        r"For Jan 2025 to Dec 2025, “sales” should total 1,[12]\d\d, probably between .* a year before",
        get_shared_text(),
    )
