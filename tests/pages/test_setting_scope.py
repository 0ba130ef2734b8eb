"""A setting applies to the file or the series that it was made for, and the pages say where it applies."""

import pandas as pd
import pytest

from core.reporting.panel_report import build_panel_report
from core.session.panel_view import PanelView
from tests.support import make_seasonal_values

QUERY = "?models=linear&chosen=linear&v=3"
DAYS = pd.date_range("2024-01-01", periods=90)


def make_csv(row_count, seed=0, **columns):
    days, sales = pd.date_range("2024-01-01", periods=row_count), make_seasonal_values(400, seed)[:row_count].round(2)
    return pd.DataFrame({"day": days, "sales": sales, **columns}).to_csv(index=False)


def make_stores_csv(departments=("toys",)):
    keys = [(store, department) for store in ("North", "South") for department in departments]
    frames = [
        pd.DataFrame({"day": DAYS, "store": store, "dept": department, "sales": make_seasonal_values(90, seed)})
        for seed, (store, department) in enumerate(keys)
    ]
    return (
        pd.concat(frames).assign(price=make_seasonal_values(90 * len(keys), 9)).to_csv(index=False, float_format="%.2f")
    )


def open_upload(app, name, content):
    app.open_path(QUERY)
    app.upload_file(name, content)


def ignore_on_data_page(app, text):
    app.find_element("Mark a stretch to ignore", "toggle").set_value(True)
    app.rerun()
    app.fill_input("Or type it", text)


def get_summary(app):
    view = PanelView.from_session(app.session)
    return view.get_summary(view.load_panel(), aligned=True)


def count_ignored_values(app):
    return {item.history.key: int(pd.isna(item.history.values).sum()) for item in get_summary(app).series.values()}


def test_date_order_is_offered_for_another_file(app):
    open_upload(app, "days.csv", "day,sales\n" + "".join(f"01/{day:02}/2024,{day * 3}\n" for day in range(1, 13)))
    app.expand_section("File format")
    app.select_option("Date order", "mdy")
    months = "".join(f"01/{month:02}/2023,{month * 7}\n" for month in range(1, 13))
    app.upload_file("months.csv", "day,sales\n" + months)
    assert "date_order" not in app.query_params
    assert "12 values, every day" not in app.page_text
    app.expect_text("Read without your earlier choices for days.csv: month before day.")
    app.click_button("Use them")
    app.expect_text("12 values, every day")


def test_decimal_mark_does_not_pass_to_another_file(app):
    open_upload(app, "euros.csv", "day;rate\n" + "".join(f"2024-01-{day};1.{day}5\n" for day in range(10, 30)))
    app.click_button("Decimal comma")
    app.upload_file("rates.csv", "day,rate\n" + "".join(f"2024-02-{day},1.{day}5\n" for day in range(10, 30)))
    assert app.session.load_series().series.values[0] == 1.105
    app.expect_text("Read without your earlier choices for euros.csv: a decimal comma.")


def test_date_limits_and_ignored_days_pass_only_to_an_update_and_with_a_notice(app):
    open_upload(app, "first.csv", make_csv(250))
    app.expand_section("Dates and season")
    app.fill_input("From", "2024-04-29")
    ignore_on_data_page(app, "2024-06-01..2024-06-03")
    app.upload_file("other.csv", make_csv(300, seed=1))
    app.expect_text("300 values")
    assert app.query_params.keys().isdisjoint({"start", "ignore"})
    app.upload_file("updated.csv", make_csv(300))
    app.expect_text("181 values")
    app.expect_text(
        "with your earlier choices for first.csv: rows from 2024-04-29 and ignoring 2024-06-01 to 2024-06-03"
    )
    app.click_button("Read it without them")
    app.expect_text("300 values")


def test_a_typed_stretch_is_ignored_in_one_series_and_the_total_says_so(app):
    open_upload(app, "stores.csv", make_stores_csv())
    app.click_button("North")
    ignore_on_data_page(app, "2024-02-01..2024-02-05")
    app.go_to_page("All series")
    assert count_ignored_values(app) == {"North": 5, "South": 0}
    app.fill_input("Ignore", "2024-01-20, 2031")
    expected = "Ignored in North: 2024-02-01 to 2024-02-05. Ignored in every series: 2024-01-20."
    app.expect_text(expected)
    assert build_panel_report(get_summary(app)).text.omissions == expected
    app.expand_section("Changes to single series")
    app.click_button("Restore 2024-02-01 to 2024-02-05 in store North")
    assert count_ignored_values(app) == {"North": 1, "South": 1}
    app.go_to_page("Data")
    app.expect_text("Restore 20 Jan 2024 in every series")


def test_a_stretch_of_one_column_is_not_ignored_in_the_other_columns(app):
    open_upload(app, "wide.csv", make_csv(90, visits=make_seasonal_values(90, 1), zeal=make_seasonal_values(90, 2)))
    app.select_option("Column to forecast", "visits")
    ignore_on_data_page(app, "2024-02-01..2024-02-05")
    app.go_to_page("All series")
    app.click_button("Run each of its 3 columns")
    assert count_ignored_values(app) == {"sales": 0, "visits": 5, "zeal": 0}
    app.expect_text("Ignored in visits: 2024-02-01 to 2024-02-05.")


def test_a_stretch_follows_its_rows_when_the_keys_change(app):
    open_upload(app, "stores.csv", make_stores_csv(("toys", "food")))
    app.click_button("The sum of them all")
    app.session.change_settings(where=[("store", "North")])
    app.rerun()
    ignore_on_data_page(app, "2024-02-01..2024-02-05")
    app.go_to_page("All series")
    app.find_element("One series for each", "multiselect").set_value(["store", "dept"])
    app.rerun()
    assert count_ignored_values(app) == {"North / toys": 5, "North / food": 5, "South / toys": 0, "South / food": 0}
    app.expect_text("Ignored in North / food and North / toys: 2024-02-01 to 2024-02-05.")
    app.session.change_settings(where=[], by=["dept"])
    app.rerun()
    app.expect_text("Not ignored, as no series here matches: 2024-02-01 to 2024-02-05 for store North, sales.")


def test_a_stretch_of_one_sample_is_not_ignored_in_the_sample_of_many(app):
    app.open_path("?sample=co2&models=linear&ignore=1990..2030&v=3")
    app.go_to_page("All series")
    assert app.find_element("Ignore", "text_input").value == ""
    app.fill_input("Ignore", "2023-03")
    app.expect_text("Ignored in every series: 2023-03.")
    assert (app.query_params["sample"], app.query_params["ignore"]) == ("products", "2023-03")
    app.click_button("Undo")
    assert (app.query_params["sample"], app.query_params["ignore"]) == ("co2", "1990..2030")


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [("2024-02-30", "there is no such date"), ("2024-03..2024-01", "ends before"), ("2024", "Every value is ignored")],
)
def test_an_impossible_stretch_is_rejected_and_all_series_stays(app, text, expected_error):
    open_upload(app, "stores.csv", make_stores_csv())
    app.go_to_page("All series")
    app.fill_input("Ignore", text)
    app.expect_text(expected_error)
    app.expect_text("across 2 series")
    assert "ignore" not in app.query_params


def test_an_impossible_stretch_in_a_recipe_is_named_beside_its_control(app):
    open_upload(app, "stores.csv", make_stores_csv())
    app.expand_section("Apply a recipe")
    app.upload_file("recipe.json", '{"version": 3, "models": ["linear"], "ignore": ["2024-02-30"]}', "A recipe saved")
    app.go_to_page("All series")
    app.expect_text("there is no such date")
    assert "Choose one" not in app.page_text
    app.fill_input("Ignore", "")
    app.expect_text("across 2 series")


def test_unreadable_uploads_keep_the_last_file_its_history_and_the_shown_model(app):
    open_upload(app, "good.csv", make_csv(120))
    app.go_to_page("Folds")
    app.fill_input("Horizon, in days", 3)
    app.select_option("Model", "drift")
    app.go_to_page("Data")
    for index in range(4):
        app.upload_file(f"bad{index}.csv", f"day,name\n2024-01-01,a\n2024-01-02,{'b' * (index + 1)}\n")
        assert app.query_params["showing"] == "drift"
    app.click_button("Go back to good.csv")
    app.go_to_page("Folds")
    app.click_button("Undo")
    assert (app.query_params.get("showing"), app.query_params["horizon"]) == (None, "3")
    app.click_button("Undo")
    app.expect_text("Your file: good.csv")
    assert app.query_params["horizon"] == "7"


def test_a_what_if_is_named_under_the_total_and_leaves_nothing_when_cleared(app):
    open_upload(app, "stores.csv", make_stores_csv())
    app.click_button("North")
    app.go_to_page("Forecast")
    expected_params = app.query_params
    app.expand_section("What if")
    app.select_option("This column", "price")
    app.fill_input("Were higher by", 5)
    app.expect_text("taken from a year before")
    app.select_option("This column", "")
    assert app.query_params == expected_params
    app.click_button("Undo")
    app.session.change_settings(where=[("store", "South")])
    app.rerun()
    app.expect_text("A what-if for another series makes “price” known here too.")
    app.click_button("Undo")
    app.go_to_page("All series")
    app.expect_text("It includes a what-if for North. Because of a what-if, every series takes “price” as known")
    app.expand_section("Changes to single series")
    app.click_button("Clear the what-if for store North")
    assert app.query_params == expected_params


def test_a_lag_too_long_for_a_new_file_is_set_aside_and_restored(app):
    app.open_path("?models=linear&lags=1,7,120&v=3")
    app.upload_file("short.csv", make_csv(60))
    app.expect_text("Set aside until the data suits it again: lag 120.")
    app.go_to_page("Folds")
    app.expect_text("missed by")
    app.go_to_page("Data")
    app.upload_file("long.csv", make_csv(400))
    app.expect_text("Back as you had set: lag 120.")
