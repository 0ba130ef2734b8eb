"""Accessibility and layout of every page, on desktop and phone viewports."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from pages.widgets.navigation import TITLES
from tests.browser.driver import create_share_link

PHONE_VIEWPORT = {"width": 390, "height": 700}
PAGES = [name for name in TITLES if name not in ("data", "report")]
# Returning only the violations avoids serializing every node that passed.
RUN_AXE = "axe.run({resultTypes: ['violations']}).then((results) => results.violations)"


def find_serious_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    violations = page.evaluate(RUN_AXE)
    return [
        (page.title(), violation["id"], node["html"][:200], node["failureSummary"][:300])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]


@pytest.mark.parametrize(("theme", "viewport"), [("light", {"width": 1280, "height": 720}), ("dark", PHONE_VIEWPORT)])
def test_pages_have_no_serious_axe_violations_or_horizontal_overflow(create_app, server_url, theme, viewport):
    app, failures = create_app(server_url, color_scheme=theme, viewport=viewport), []

    def check_page():
        failures.extend([*find_serious_violations(app.page), *app.find_horizontal_overflow()])

    page = app.open_path()
    check_page()
    for name in PAGES:
        app.navigate_to_path(name)
        expect(page).to_have_title(f"{TITLES[name]} · Hindcast")
        check_page()
    app.navigate_to_path("learn?lesson=beat-the-model")
    expect(page.get_by_role("application")).to_be_visible()
    check_page()
    app.navigate_to_path("learn?lesson=features")
    app.expect_text("From a series to a table")
    app.click_button("Just show me")
    check_page()
    app.navigate_to_path("split")
    app.click_button("Share")
    link, _ = create_share_link(app)
    check_page()
    app.open_path(link)
    check_page()
    assert failures == []


def test_phone_viewport_shows_uploader_and_score_without_scrolling(create_app, server_url):
    app = create_app(server_url, viewport=PHONE_VIEWPORT, has_touch=True)
    page = app.open_path()
    expect(page.get_by_test_id("stFileUploaderDropzone").first).to_be_in_viewport(ratio=1)
    app.open_path("features")
    page.get_by_role("button", name="Trend", exact=True).tap()
    app.expect_text("from adding")
    for element in (page.get_by_test_id("stMetricValue"), page.get_by_role("button", name="Trend", exact=True)):
        expect(element).to_be_in_viewport(ratio=1)
