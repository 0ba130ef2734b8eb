"""The sentences of Split and Folds follow the window, the gap and the stride."""

import pandas as pd
import pytest

from tests.support import make_seasonal_values


def open_sales(app, page_title, settings):
    """Upload 100 days from 1 January 2024, so that the cutoff is 20 March."""
    sales = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100), "sales": make_seasonal_values(100)})
    app.open_path(f"data?models=drift&horizon=5&{settings}&v=3")
    app.upload_file("sales.csv", sales.to_csv(index=False))
    app.go_to_page(page_title)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("gap=0", "everything up to 20 Mar 2024, and are then tested on the 20 values that they have not seen."),
        ("window=30", "only the latest 30 values up to 20 Mar 2024, and are then tested on the 20 values"),
        ("window=80", "everything up to 20 Mar 2024"),
        ("gap=3", "everything up to 17 Mar 2024, skip a gap of 3 days, and are then tested on the 20 values that"),
        ("stride=8", "everything up to 20 Mar 2024, and are then tested on 14 of the 20 values"),
    ],
)
def test_split_states_what_models_learn_from(app, settings, expected):
    open_sales(app, "Split", settings)
    app.expect_text(f"Models learn from {expected}")


def test_folds_explains_why_a_gap_moves_the_folds_back(app):
    open_sales(app, "Folds", "gap=3")
    app.expect_text("moves the folds back by 3 days. The first test forecast knows only the values up to 17 Mar 2024")
    app.expect_text("to 17 Mar 2024.")
    app.expand_section("Stride, gap and score")
    app.fill_input("Gap", 0)
    assert not any("moves the folds" in element.value for element in app.list_elements("markdown"))
