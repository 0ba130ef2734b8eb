import io

import numpy as np
import pandas as pd

from tests.support import make_seasonal_values

AMBIGUOUS_DATES_CSV = "date,orders\n" + "".join(f"01/{number:02}/2023,{number}\n" for number in range(2, 11))
SHOPS_CSV = "Weekly report\n\nshop;day;sales\n" + "".join(
    f"{shop};2024-03-{day:02};{day},5\n" for shop, days in (("North", 20), ("South", 25)) for day in range(1, days + 1)
)


def test_ambiguous_dates_prompt_shows_both_interpretations(app):
    app.open_path()
    app.upload_file("orders.csv", AMBIGUOUS_DATES_CSV)
    app.expect_text("1 Feb 2023")
    app.expect_text("2 Jan 2023")
    app.click_button("Day")
    app.expect_text("9 values, every month from Feb 2023 to Oct 2023")


def test_series_and_date_range_selection_in_long_file(app):
    app.open_path()
    app.upload_file("shops.csv", SHOPS_CSV)
    app.click_button("North")
    app.expect_text("20 values, every day")
    app.expand_section("title row")
    app.expect_text("Weekly report")
    app.select_option("shop", "South")
    app.expect_text("25 values")
    app.expand_section("Dates and season")
    app.fill_input("From", "2024-03-11")
    app.expect_text("15 values, every day from 11 Mar 2024")
    app.fill_input("To", "1999")
    app.click_button("Go back to how it was read")
    app.expect_text("15 values")


def test_sheet_selection(app):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        for name, row_count in (("Short", 12), ("Long", 30)):
            days = pd.date_range("2024-01-01", periods=row_count)
            pd.DataFrame({"day": days, "sales": days.day**2}).to_excel(writer, sheet_name=name, index=False)
    app.open_path()
    app.upload_file("book.xlsx", workbook.getvalue())
    for sheet, expected_text in (("Short", "12 values"), ("Long", "30 values")):
        app.select_option("Sheet", sheet)
        app.expect_text(expected_text)


def test_suggested_lag_button_adds_lag(app):
    app.open_path("?sample=footfall&lags=2&v=1")
    app.select_tab("view", "Season")
    app.click_button("Add lag 7 to the features")
    assert app.find_element("The features include lag 7", "button").disabled
    assert app.query_params["lags"] == "2,7"


def test_wide_file_runs_one_series_per_column(app):
    columns = {"North": make_seasonal_values(90), "South": make_seasonal_values(90, 1)}
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=90), **columns})
    app.open_path()
    app.upload_file("wide.csv", table.to_csv(index=False))
    app.go_to_page("All series")
    app.click_button("Run each of its 2 columns")
    app.expect_text("of 2 series")


def test_aggregated_order_log_offers_its_key_column_before_its_numeric_columns(app):
    random, row_count = np.random.default_rng(0), 600
    days = np.sort(random.integers(0, 90, row_count))
    orders = {
        "Order": [f"#{index}" for index in range(row_count)],
        "Created": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
        "Shop": random.choice(["Leeds", "York", "Hull"], row_count),
        "Status": random.choice(["Paid", "Refunded"], row_count),
        "Quantity": random.integers(1, 5, row_count),
        "Total Price": random.uniform(5, 50, row_count).round(2),
    }
    app.open_path()
    app.upload_file("orders.csv", pd.DataFrame(orders).to_csv(index=False))
    app.click_button("Total each day")
    app.go_to_page("All series")
    assert "No column of this file" not in app.page_text
    assert "One series for each Status" not in app.page_text
    assert app.find_element("One series for each Shop", "button").proto.type == "primary"
    assert app.find_element("Run each of its", "button").proto.type == "secondary"
    app.click_button("One series for each Shop")
    app.expect_text("across 3 series")
