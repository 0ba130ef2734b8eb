import pandas as pd
import pytest
from playwright.sync_api import expect

from core.lessons import LESSONS
from core.lessons.base import Lesson
from tests.support import make_seasonal_values

FITS_WITHOUT_SCROLLING = "main => main.scrollHeight <= main.clientHeight"


QUESTION_LESSONS = {name: lesson for name, lesson in LESSONS.items() if isinstance(lesson, Lesson)}


def run_with_defaults(lesson):
    return lesson.run(**{control.name: control.default for control in lesson.controls})


def tab_to_button(page, name):
    for _ in range(40):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.activeElement.closest('button')?.innerText ?? ''"):
            return
    pytest.fail(f"40 Tab presses did not focus the button {name!r}")


def test_lessons_work_by_keyboard_and_fit_projector_viewport(create_app, server_url):
    app = create_app(server_url, viewport={"width": 1280, "height": 720})
    page = app.open_path("learn?present=1")
    for name, lesson in QUESTION_LESSONS.items():
        result = run_with_defaults(lesson)
        app.expect_text(result.question or lesson.question)
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        assert page.get_by_test_id("stMain").evaluate(FITS_WITHOUT_SCROLLING), name
        tab_to_button(page, lesson.answer_options[0])
        page.keyboard.press("Enter")
        app.expect_text(result.explanation)
        expect(page.locator(".st-key-answer")).to_be_focused()
        assert page.get_by_test_id("stMain").evaluate(FITS_WITHOUT_SCROLLING), name
        if name in ("features", "time-order"):  # the longest code
            tab_to_button(page, "The same in plain Python")
            app.press_key("Enter")
            expect(page.get_by_role("dialog").locator("pre")).to_be_in_viewport(ratio=1)
            app.press_key("Escape")
        app.press_key("PageDown")

    page.get_by_role("application").focus()
    for round_number in range(1, 6):
        for key in ("ArrowUp", "ArrowRight", "ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        app.expect_text(f"Round {round_number} goes to")
        assert page.get_by_test_id("stMain").evaluate(FITS_WITHOUT_SCROLLING)
        page.keyboard.press("Enter")
        app.expect_text(f"Round {round_number % 5 + 1} of 5")
        expect(page.get_by_role("button", name="Show what happened")).to_be_visible()


def test_lessons_work_by_touch_on_phone_viewport(create_app, server_url):
    app = create_app(server_url, viewport={"width": 390, "height": 800}, has_touch=True, color_scheme="dark")
    page = app.open_path("learn")
    for lesson in QUESTION_LESSONS.values():
        page.get_by_role("button", name=lesson.answer_options[0], exact=True).tap()
        app.expect_text(run_with_defaults(lesson).explanation)
        assert app.find_horizontal_overflow() == []
        page.get_by_role("button", name="Next").tap()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        app.wait_until_idle()
    chart, touch = page.get_by_role("application"), page.context.new_cdp_session(page)
    box = chart.bounding_box()
    for event_type, x, y in [("touchStart", 0.78, 0.8), ("touchMove", 0.85, 0.6), ("touchMove", 0.98, 0.2)]:
        point = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        touch.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert chart.locator(".line.yours").bounding_box()["height"] == pytest.approx(0.6 * box["height"], abs=8)
    page.get_by_role("button", name="Show what happened").tap()
    app.expect_text("Round 1 goes to")
    app.reload()
    app.expect_text("Round 1 goes to")


def test_lesson_link_supports_paging_and_uploaded_data(app):
    page = app.open_path()
    days = pd.date_range("2024-01-01", periods=200)
    app.upload_file("mine.csv", pd.DataFrame({"day": days, "Cakes": make_seasonal_values(200)}).to_csv(index=False))
    app.go_to_page("Folds")
    page.get_by_role("link", name="Lesson: cross-validation").click()
    app.expect_text("4. Cross-validation in time")
    page.get_by_role("slider").first.press("PageDown")
    app.expect_text("5. From a series to a table")
    page.get_by_text("Use my data").click()
    app.expect_text("Cakes")
    assert "lesson=features&file=tab-" in page.url
    page.go_back()
    app.expect_text("4. Cross-validation in time")
    app.open_path("learn?lesson=beat-the-model")
    page.get_by_text("Use my data").click()
    app.expect_text("Actual: Cakes")
