"""Invalid input shows its cause, and loses no setting."""

import pandas as pd

from tests.support import make_seasonal_values


def test_invalid_input_shows_error_and_preserves_settings(app):
    app.open_path("?horizon=3&folds=9&v=1")
    app.upload_file("nothing.csv", "\n")
    app.expect_text("empty")
    app.upload_file("words.csv", "day,name\n2024-01-01,a\n2024-01-02,b\n2024-01-03,c\n")
    app.expect_text("number")
    app.click_button("Go back to Daily temperatures")
    app.go_to_page("Folds")
    app.expect_text("Over 9 folds")
    app.fill_input("Horizon, in days", 500)
    app.expect_text("9 folds need 4,501 days of training data, and there are 1,168. At most 2 fit")


def test_incompatible_settings_are_reported_and_restored(app):
    app.open_path("?horizon=14&folds=20&v=2")
    app.expect_text("1,461 values")
    initial_params = app.query_params
    app.expand_section("Dates and season")
    app.expect_text("Treat rows as consecutive")
    app.select_option("Total each", "month")
    app.expect_text("Set aside until the data suits them again: the number of folds and the horizon.")
    app.select_option("Total each", "")
    assert app.query_params == initial_params
    app.fill_input("From", "2015-06-01")
    assert app.query_params["horizon"] == "14"
    app.expect_text("again: the number of folds.")
    app.fill_input("From", "")
    assert app.query_params == initial_params


def test_validation_error_keeps_its_control_visible(app):
    app.open_path("split?sample=co2&horizon=300&v=2")
    app.select_option("By horizons held back", "3 horizons")
    app.expect_text("leaves nothing to train on")
    app.find_element("Horizon, in months", "number_input")
    assert app.query_params["test"] == "20%"
    app.open_path("split?sample=co2&test=after 2099-01-01&v=2")
    app.expect_text("leaves nothing to test")
    app.fill_input("The test part", "12")
    app.expect_text("tested on the 12 values")


def test_invalid_link_shows_specific_error(app):
    for query, expected_text in (("?sample=../app.py", "no sample"), ("folds?horizon=0&v=1", "'horizon' cannot be 0")):
        app.open_path(query)
        app.expect_text(expected_text)
    app.click_button("Start afresh")
    app.expect_text("Over 56 folds")
    app.open_path("folds?folds=4&horzon=2&v=2")
    app.expect_text("not understood, and so not used: “horzon”")
    app.expect_text("Over 4 folds")


def make_sales_csv(row_count, **extra_columns):
    days, visits = pd.date_range("2024-01-01", periods=row_count), make_seasonal_values(row_count).round(2)
    return pd.DataFrame({"day": days, "visits": visits, **extra_columns}).to_csv(index=False)


def test_saved_recipe_applies_to_new_file(app):
    app.open_path("?folds=4&horizon=3&v=1")
    app.upload_file("january.csv", make_sales_csv(300, stock=range(300, 0, -1)))
    app.click_button("Share")
    recipe = app.download_file("Recipe")
    app.open_path()
    app.expand_section("Apply a recipe")
    app.upload_file("recipe.json", recipe, "A recipe saved with Share")
    app.expect_text("Now add the file")
    app.upload_file("february.csv", make_sales_csv(330, sales=1.5))
    app.go_to_page("Folds")
    app.expect_text("Over 4 folds")
    assert (app.query_params["target"], app.query_params["horizon"]) == ("visits", "3")
