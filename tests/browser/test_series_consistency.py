"""A series has the same forecast in the All series table as on its own pages."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from core.models import get_model_title
from core.utils.number_format import format_with_common_precision
from tests.support import get_reference_path

ROW_HEIGHT = 35
# The grid is a canvas. Its accessible table has the rows in view, with unrounded numbers.
READ_VISIBLE_ROWS = """(grid) => {
  const names = [...grid.querySelectorAll("thead th")].map((cell) => cell.textContent);
  return [...grid.querySelectorAll("tbody tr")].map((row) => ({
    ...Object.fromEntries([...row.cells].map((cell, index) => [names[index], cell.textContent])),
    index: row.ariaRowIndex - 2,
  }));
}"""


def read_visible_rows(grid):
    expect(grid.locator("tbody td").first).to_be_attached()
    return grid.evaluate(READ_VISIBLE_ROWS)


def open_series_from_table(app, series_key):
    """Select the row of `series_key` in the All series table, and return its cells by column name."""
    grid = app.page.get_by_test_id("stDataFrame").filter(has=app.page.locator("th", has_text="Winner"))
    scroller = grid.locator(".dvn-scroller")
    scroller.scroll_into_view_if_needed()
    while not (row := next((row for row in read_visible_rows(grid) if row["Series"] == series_key), None)):
        initial_offset = scroller.evaluate("node => node.scrollTop")
        offset = scroller.evaluate("node => (node.scrollTop += node.clientHeight / 2, node.scrollTop)")
        assert offset > initial_offset, f"the table has no row for {series_key!r}"
        app.wait_until_idle()
    row_offset = ROW_HEIGHT * row["index"]
    offset = scroller.evaluate("(node, offset) => (node.scrollTop = offset, node.scrollTop)", row_offset)
    checkbox_position = {"x": 16, "y": 1.5 * ROW_HEIGHT + row_offset - offset}
    scroller.hover(position=checkbox_position)
    app.wait_until_idle()
    scroller.click(position=checkbox_position)
    app.expect_text("Which model wins")
    return row


def assert_compare_page_matches(app, row):
    leader = read_visible_rows(app.page.get_by_test_id("stDataFrame").first)[0]
    assert leader["Model"].removesuffix(" (baseline)") == row["Winner"]


def assert_forecast_page_matches(app, row):
    expected = [float(row[name]) for name in ("Forecast", "Low", "High")]
    (totals,) = pd.read_csv(io.BytesIO(app.download_file("Totals as CSV"))).to_dict("records")
    (model,) = (name.removesuffix("-lo-80") for name in totals if name.endswith("-lo-80"))
    assert [totals[model], totals[f"{model}-lo-80"], totals[f"{model}-hi-80"]] == pytest.approx(expected, rel=1e-9)
    # The table omits the Used column when it equals Winner in every row.
    assert get_model_title(model) == row.get("Used", row["Winner"])
    value, low, high = format_with_common_precision(*expected)
    expect(app.page.locator("h5")).to_contain_text(f"should total {value}, probably between {low} and {high}.")


def assert_series_pages_match_row(app, series_key, series_label):
    row = open_series_from_table(app, series_key)
    app.expect_text(series_label)
    assert_compare_page_matches(app, row)
    app.go_to_page("Forecast")
    assert_forecast_page_matches(app, row)

    app.reload()
    app.expect_text(series_label)
    assert_forecast_page_matches(app, row)
    app.go_to_page("Compare")
    assert_compare_page_matches(app, row)


def test_uploaded_store_has_same_forecast_interval_and_winner_as_its_row(app):
    content = get_reference_path("../files/walmart_long_weekly.csv").read_bytes()
    app.open_path()
    app.upload_file("walmart.csv", content)
    app.go_to_page("All series")
    assert_series_pages_match_row(app, "14", "Store 14")


def test_sample_product_has_same_forecast_interval_and_winner_as_its_row(app):
    app.open_path("series?sample=products")
    assert_series_pages_match_row(app, "Headphones", "Product Headphones")
