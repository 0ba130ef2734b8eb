import shutil
import sqlite3
from contextlib import closing

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driver import create_share_link, play_until_fold, run_server
from tests.support import ROOT, make_seasonal_values

MARKUP_TEXT = "![x](http://127.0.0.1:9/a) <img src=//127.0.0.1:9/b> **b** :red[c] :smile: $x$ www.a.test"
GET_ALL_TEXT = (
    "main => main.textContent + [...main.querySelectorAll('*')].map(element => element.shadowRoot?.textContent)"
)


def make_sales_csv(row_count=300, name="sales", **extra_columns):
    days = pd.date_range("2024-01-01", periods=row_count)
    return pd.DataFrame({"day": days, name: make_seasonal_values(row_count).round(2), **extra_columns}).to_csv(
        index=False
    )


def test_snapshot_survives_restart_until_deleted_or_expired(create_app, tmp_path):
    with run_server(tmp_path) as url:
        author = create_app(url)
        author.open_path("?models=linear,theta&v=2")
        author.upload_file("sales.csv", make_sales_csv())
        author.go_to_page("Walk-forward")
        headline = author.page.locator("h5").inner_text()
        author.click_button("Share")
        author.expect_text("works on this computer only")
        assert not (tmp_path / "snapshots.sqlite").exists()
        link, key = create_share_link(author)
        author.select_option("Expires", "After a day")
        expiring, _ = create_share_link(author)

    with run_server(tmp_path) as url:
        reader = create_app(url, viewport={"width": 390, "height": 800})
        page = reader.open_path(link)
        model_error, baseline_error = page.locator(".misses b").all_inner_texts()
        assert f"missed by {model_error} on average" in headline
        assert f"baseline ({baseline_error})" in headline
        assert page.locator(".report").evaluate("report => report.scrollWidth <= 390")
        reader.open_path(page.get_by_role("link", name="Explore this").get_attribute("href"))
        reader.expect_text(headline)

        reader.open_path(link)
        reader.click_button("Delete")
        for entered_key, expected_text in (("wrong", "nothing was deleted"), (key, "This report is not here")):
            page.get_by_label("The key that its author was given").fill(entered_key)
            reader.click_button("Delete for everyone")
            expect(page.get_by_text(expected_text)).to_be_visible()
        expect(reader.open_path(expiring).locator(".finding", has_text="Forecasts of “sales”")).to_be_visible()
        with closing(sqlite3.connect(tmp_path / "snapshots.sqlite", isolation_level=None)) as database:
            database.execute("UPDATE snapshots SET expires = expires - 86400")
        reader.open_path(expiring)
        reader.expect_text("it has expired")


def test_share_dialog_preserves_input_and_lists_only_existing_links(app, server_directory):
    page = app.open_path("split")
    app.click_button("Share")
    app.fill_input("Title", "For the board")
    page.get_by_label("A note for the reader").fill("See March.")
    app.select_option("Expires", "After a week")
    create_share_link(app)
    app.expect_text("It expires on")
    page.get_by_role("dialog").get_by_role("button", name="Close", exact=True).click()
    app.wait_until_idle()
    with closing(sqlite3.connect(server_directory / "snapshots.sqlite", isolation_level=None)) as database:
        database.execute("DELETE FROM snapshots")
    app.go_to_page("Folds")
    app.click_button("Share")
    expect(page.get_by_label("Title", exact=True)).to_have_value("For the board")
    expect(page.get_by_label("A note for the reader")).to_have_value("See March.")
    app.expect_text("Make a link")
    expect(page.get_by_role("dialog")).not_to_contain_text("report?id=")


def test_version_1_snapshot_plays_and_links_use_public_url(create_app, tmp_path):
    shutil.copy(ROOT / "tests/fixtures/version-1/snapshots.sqlite", tmp_path)
    with run_server(tmp_path, HINDCAST_URL="https://team.example/hindcast") as url:
        app = create_app(url)
        page = app.open_path("report?id=version-1")
        page.get_by_label("Position in the walk-forward").press("End")
        expect(page.locator(".player .card.forecast b")).to_have_text(page.locator(".misses b").first.inner_text())
        expect(page.locator(".outlook .range")).to_have_count(2)
        app.open_path("split?models=linear&v=2")
        app.click_button("Share")
        app.click_button("Make a link")
        expect(page.get_by_role("dialog")).to_contain_text("https://team.example/hindcast/report?id=")
        expect(page.get_by_role("dialog")).not_to_contain_text("this computer only")


def test_sessions_with_equal_file_names_are_isolated(create_app, server_url):
    first, second, third = (create_app(server_url) for _ in range(3))
    for app, row_count in ((first, 200), (second, 300)):
        app.open_path()
        app.upload_file("sales.csv", make_sales_csv(row_count))
    for app, test_count in ((first, 40), (second, 60)):
        app.go_to_page("Split")
        app.expect_text(f"tested on the {test_count} values")
    third.open_path(first.page.url.removeprefix(f"{server_url}/"))
    third.expect_text("Now add the file")


def test_markup_is_escaped_and_html_report_plays_offline(app, create_app, tmp_path):
    page = app.open_path()
    app.upload_file(
        "sales.csv", make_sales_csv(name=MARKUP_TEXT, **{f"other {MARKUP_TEXT}": ["a <b>", MARKUP_TEXT] * 150})
    )
    app.go_to_page("Features")
    app.select_option("Other columns of the file", f"other {MARKUP_TEXT}")
    app.press_key("Escape")
    markup = page.get_by_test_id("stMain").locator("img, strong, .katex, a[href*='127.0.0.1:9'], a[href*='a.test']")
    page.get_by_role("tab", name="What earns its place").click()
    for title in ("Split", "Walk-forward", "Forecast", "Data"):
        app.wait_until_idle()
        assert MARKUP_TEXT[:38] in page.get_by_test_id("stMain").evaluate(GET_ALL_TEXT).replace("\u2060", "")
        expect(markup).to_have_count(0)
        app.go_to_page(title)
    app.click_button("Share")
    app.fill_input("Title", MARKUP_TEXT)
    page.get_by_label("A note for the reader").fill(MARKUP_TEXT)
    link, _ = create_share_link(app)
    (tmp_path / "report.html").write_bytes(app.download_file("The report as one HTML file"))

    offline = create_app((tmp_path / "report.html").as_uri(), offline=True)
    offline.page.goto(offline.url)
    for report in (offline.page, app.open_path(link)):
        expect(report.locator(".report h1")).to_have_text(MARKUP_TEXT)
        expect(report.locator(".report blockquote")).to_contain_text(MARKUP_TEXT)
        expect(report.locator(".report :is(img, a)")).to_have_count(0)
        play_until_fold(report, 2)
