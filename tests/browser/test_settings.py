"""No interaction loses a setting or leaves an error without a recovery control."""

import random
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from core.samples import SAMPLES
from core.session.query import LESSON_PARAMETERS
from tests.support import make_seasonal_values


def make_csv(row_count, frequency, **columns):
    times = pd.date_range("2020-01-01", periods=row_count, freq=frequency)
    return pd.DataFrame({"when": times, "sales": make_seasonal_values(row_count).round(1), **columns}).to_csv(
        index=False
    )


FILES = {
    "daily.csv": make_csv(400, "D", visits=make_seasonal_values(400, 3).round()),
    "short.csv": make_csv(40, "D", visits=make_seasonal_values(40, 1).round()),
    "monthly.csv": make_csv(60, "MS", visits=make_seasonal_values(60, 2).round()),
}
UNREADABLE_FILES = {
    "empty.csv": "\n",
    "words.csv": "day,name\n2024-01-01,a\n2024-01-02,b\n",
    "scan.csv": "%PDF-1.7",
}
ANALYSIS_PAGES = ["Split", "Folds", "Features", "Walk-forward", "Compare", "Forecast"]
# Each seed shuffles these, so that every walk covers them all.
ACTIONS = [
    *[("upload", "Data"), ("undo", None), ("change", None)] * 2,
    *[("upload unreadable", "Data"), ("change", "All series"), ("reload", None), ("navigate", None)],
    *[("reload", "Learn"), ("change", "Learn"), ("undo", "All series")],
]


def get_settings(app):
    return {name: value for name, value in app.query_params.items() if name not in LESSON_PARAMETERS}


def change_random_control(app, rng):
    page = app.page
    numbers = page.locator("input[type=number]:visible, [data-testid=stNumberInputField]:visible")
    buttons = page.locator("[data-testid=stButtonGroup] button:visible")
    if numbers.count() and (rng.random() < 0.6 or not buttons.count()):
        field = numbers.nth(rng.randrange(numbers.count()))
        field.fill(str(rng.choice([1, 3, 12, 35, 300])))
        field.press("Enter")
    elif buttons.count():
        buttons.nth(rng.randrange(buttons.count())).click()
    app.wait_until_idle()


def upload_random_file(app, rng):
    before = get_settings(app)
    name = rng.choice([name for name in FILES if not app.page.get_by_text(f"Your file: {name}").count()])
    app.upload_file(name, FILES[name])
    after = get_settings(app)
    assert [after.get(key) for key in ("models", "score", "showing")] == [
        before.get(key) for key in ("models", "score", "showing")
    ]
    if any(after.get(key) != before.get(key) for key in ("gap", "test", "refit")):
        app.expect_text(re.compile("Set aside|Back as you had set"))


@pytest.mark.parametrize("seed", range(2))
def test_random_actions_cause_no_exception_unrecoverable_error_or_setting_change(app, seed):
    """tests/pages/test_random_walk.py checks more invariants. This walk adds the real widgets, URL and storage."""
    # The default score depends on the data, so the link sets one that every upload has to preserve.
    page = app.open_path("?models=linear,theta&score=MASE&showing=ridge&v=2")
    rng, current_page, history = random.Random(seed), "Data", [get_settings(app)]
    for action, target_page in [("upload", "Data"), *rng.sample(ACTIONS, len(ACTIONS))]:
        if (target_page := target_page or rng.choice(ANALYSIS_PAGES)) != current_page:
            app.go_to_page(current_page := target_page)
            assert get_settings(app) == history[-1]
        if action == "upload":
            upload_random_file(app, rng)
            history.append(get_settings(app))
        elif action == "upload unreadable":
            for name, content in UNREADABLE_FILES.items():
                app.upload_file(name, content)
            app.reload()
            app.click_button("Go back to")
        elif action == "change" and page.get_by_text("Run each of its").count():
            app.click_button("Run each of its")
            app.expect_text("the 2 series together")
            history.append(get_settings(app))
        elif action == "change":
            change_random_control(app, rng)
            history += [get_settings(app)] * (current_page != "Learn" and get_settings(app) != history[-1])
        elif action == "undo" and history[2:]:
            # Setting a control to its default adds an undo step without changing the query string.
            while get_settings(app) == history[-1]:
                app.click_button("Undo")
            history.pop()
        elif action == "reload":
            app.reload()
            expect(page.get_by_text("again to carry on")).to_have_count(0)
        assert get_settings(app) == history[-1], action
        if page.get_by_test_id("stAlertContentError").count():
            expect(page.get_by_role("button", name="Undo")).to_be_visible()
            expect(page.get_by_role("button", name=re.compile("Reset|Go back")).first).to_be_visible()


def test_paste_form_closes_and_uploader_lists_no_unused_file(app):
    page = app.open_path("?horizon=14&folds=20&v=2")
    app.click_button("Paste cells")
    page.get_by_label("Cells copied from a spreadsheet").fill("Year\tOutput\n2020\t5\n2021\t9\n2022\t7\n2023\t8")
    app.click_button("Read them")
    app.expect_text("4 values, every year from 2020 to 2023")
    app.expect_text("Set aside")
    expect(page.get_by_label("Cells copied from a spreadsheet")).to_be_hidden()
    app.upload_file("daily.csv", FILES["daily.csv"])
    app.select_option("Or try a sample", SAMPLES["co2"].title)
    expect(page.get_by_text("daily.csv")).to_have_count(0)


def test_rapid_key_presses_all_move_cutoff(app):
    page = app.open_path("split")
    # The delays vary the point in a rerun at which the next key press arrives.
    for delay_ms in [0, 30, 60, 90, 120, 150] * 3:
        page.get_by_label("Cutoff", exact=True).press("ArrowLeft")
        page.wait_for_timeout(delay_ms)
    app.expect_text(f"tested on the {293 + 18} values")


def test_previewing_model_does_not_add_it_to_comparison(app):
    app.open_path("folds?sample=co2&models=linear&v=2")
    app.select_option("Model", "ARIMA")
    app.fill_input("Orders", "ARIMA(1,1,1)")
    app.reload()
    app.expect_text("ARIMA (1,1,1) missed by")
    assert app.query_params["models"] == "linear"
    app.click_button("Add it to Compare")
    assert app.query_params["models"] == '["linear","arima:1,1,1"]'
