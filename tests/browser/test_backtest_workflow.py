import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from core import Features, Study, read, score
from core.samples import sample
from core.utils.number_format import format_number
from tests.browser.driver import play_until_fold
from tests.support import make_seasonal_values, make_study

VALUES = make_seasonal_values(500).round(2)
SALES = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=500), "sales": VALUES}).to_csv(index=False)
WAIT_UNTIL_NOT_REDRAWN = """async (svg) => {
  for (let previous; previous !== (previous = svg.innerHTML); ) {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  }
}"""


def test_upload_drag_toggle_play_and_download(app):
    page = app.open_path()
    app.upload_file("sales.csv", SALES)
    app.expect_text("500 values, every day from 1 Jan 2024 to 14 May 2025")

    app.go_to_page("Split")
    training_label, box = page.locator(".cutoff .card.training b"), page.locator(".cutoff svg.chart").bounding_box()
    expect(training_label).to_have_text("400 values")
    handle, sent_count = page.locator(".rule.handle").get_attribute("d"), len(app.sent_messages)
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 100, steps=5)
    training_count = int(training_label.inner_text().split()[0])
    assert 270 < training_count < 310
    assert page.locator(".rule.handle").get_attribute("d") != handle
    assert len(app.sent_messages) == sent_count
    page.mouse.up()
    app.expect_text(f"tested on the {500 - training_count} values")
    assert len(app.sent_messages) == sent_count + 1

    app.go_to_page("Features")
    page.get_by_role("button", name="14", exact=True).click()
    app.expect_text("from adding “14 days ago”")
    features = Features(lags=(1, 2, 7, 8, 14), rolling=("mean:7",), calendar=("weekday",))
    study = make_study(VALUES, test=str(500 - training_count), features=features)
    expect(page.get_by_test_id("stMetricValue")).to_have_text(
        format_number(score(study.cross_validate(), "linear", "MAE"))
    )

    app.go_to_page("Walk-forward")
    sent_count = len(app.sent_messages)
    play_until_fold(page, 3)
    phase = int(page.locator(".player").get_attribute("data-beat"))
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".player")).to_have_attribute("data-beat", str(phase + 1))
    page.get_by_label("Position in the walk-forward").press("End")
    expect(page.locator(".player .card.forecast b")).to_have_text(
        format_number(score(study.backtest(), "linear", "MAE"))
    )
    assert len(app.sent_messages) == sent_count
    table = pd.read_csv(io.BytesIO(app.download_file("Forecasts as CSV")))
    assert table["linear"].tolist() == study.backtest().get_predictions("linear").tolist()


def test_player_starts_at_overall_score_and_hides_actuals_after_origin(app):
    page = app.open_path("walk-forward")
    error_marks = page.locator(".view path.miss:not(.earlier)")
    overall_score = page.locator(".player .card.forecast b").inner_text()
    app.expect_text(f"Across the test part, linear regression missed by {overall_score}")
    expect(page.locator(".view .line.forecast.thick")).to_have_count(1)
    for expected_count in (0, 1, 0):
        page.get_by_role("button", name="Step forward").click()
        expect(page.locator(".view .rule.now")).to_have_count(1)
        app.wait_until_idle()
        expect(error_marks).to_have_count(expected_count)
    page.locator(".view").evaluate(WAIT_UNTIL_NOT_REDRAWN)
    right_edges = (
        "svg => ['.rule.now', '.line.actual'].map(css => svg.querySelector(css).getBoundingClientRect().right)"
    )
    now, actual = page.locator(".view").evaluate(right_edges)
    assert actual == pytest.approx(now, abs=2)


def test_cutoff_responds_to_keyboard_touch_and_presets(create_app, server_url):
    app = create_app(server_url, has_touch=True, viewport={"width": 390, "height": 800})
    page = app.open_path("split")
    page.get_by_label("Cutoff", exact=True).press("ArrowLeft")
    app.expect_text("tested on the 294 values")
    expect(page.get_by_label("Cutoff", exact=True)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_label("Cutoff", exact=True)).not_to_be_focused()
    page.locator("h1").scroll_into_view_if_needed()
    box, touch = page.locator(".cutoff svg.chart").bounding_box(), page.context.new_cdp_session(page)
    for event_type, x in [("touchStart", 280), ("touchMove", 240), ("touchMove", 180)]:
        touch.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": box["y"] + 90}]})
    expect(page.locator(".cutoff .when b")).to_contain_text("2013")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    app.expect_text(re.compile(r"everything up to \d+ \w+ 2013"))
    page.get_by_text("75/25").click()
    expect(page.locator(".cutoff .card.training b")).to_have_text("1,095 values")
    app.wait_until_idle()
    page.get_by_text("Two", exact=True).click()
    expect(page.locator(".cutoff .card.test b")).to_have_text("14 values")


def test_fold_selection_and_feature_source_highlighting(app):
    page = app.open_path("folds")
    sent_count, description, labels = (
        len(app.sent_messages),
        page.locator(".folds .story"),
        page.locator(".layout text"),
    )
    expect(page.locator("rect.bar.holdout")).to_have_count(5)
    assert all(bar.bounding_box()["width"] >= 6 for bar in page.locator("rect.bar.holdout").all())
    labels.get_by_text("Fold 2", exact=True).hover()
    expect(description).to_have_text(
        "Trains on 1 Jan 2012 to 21 Feb 2014, and is scored on 22 Feb 2014 to 28 Feb 2014."
    )
    page.get_by_label("Fold", exact=True).press("ArrowRight")
    expect(labels.get_by_text("Fold 3", exact=True)).to_be_visible()
    table = Study(read(sample("temperatures").path).series).cross_validate("linear").table()
    expect(page.locator(".folds .card.forecast b")).to_have_text(
        format_number((table["linear"] - table["y"])[14:21].abs().mean())
    )
    assert len(app.sent_messages) == sent_count
    app.go_to_page("Features")
    app.select_option("Feature", "Mean of last 7 days")
    app.expect_text("It reads the 7 values from 6 Mar 2015 to 12 Mar 2015")
    grid, second_row = page.locator(".dvn-scroller"), {"x": 30, "y": 88}
    grid.hover(position=second_row)
    app.wait_until_idle()
    grid.click(position=second_row)
    app.expect_text("It reads the 7 values from 5 Mar 2015 to 11 Mar 2015")


def test_settings_survive_navigation_history_and_reload(app):
    page = app.open_path("split")
    app.go_to_page("Folds")
    app.fill_input("Horizon, in days", 3)
    app.fill_input("Folds", 9)
    app.expect_text("Over 9 folds")
    app.go_to_page("Features")
    for heading in ("What does each fold", "Where does training end?"):
        page.go_back()
        app.expect_text(heading)
        expect(page.get_by_label("Horizon, in days", exact=True)).to_have_value("3")
    page.reload()
    app.wait_until_idle()
    app.go_to_page("Folds")
    app.expect_text("Over 9 folds")


def test_rapid_horizon_changes_do_not_pin_dependent_defaults(app):
    page = app.open_path("folds")
    horizon = page.get_by_label("Horizon, in days", exact=True)
    for _ in range(6):
        horizon.press("ArrowUp", delay=40)
    horizon.press("Enter")
    expect(page).to_have_url(re.compile("horizon=13&stride=13&gap=0&refit=1&folds=30&"))
