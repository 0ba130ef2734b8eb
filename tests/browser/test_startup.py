import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from pages.widgets.navigation import TITLES
from tests.browser.driver import run_server
from tests.support import ROOT


def test_deep_link_opens_every_page(app):
    expect(app.open_path("report").get_by_text("someone has shared")).to_be_visible()
    for name, title in reversed(TITLES.items()):
        if name == "report":
            continue
        page = app.open_path("?sample=co2" if name == "data" else f"{name}?sample=co2")
        expect(page).to_have_title(f"{title} · Hindcast")
        expect(page.locator("svg.chart, .js-plotly-plot").first).to_be_visible()
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_installed_wheel_opens_deep_link_on_fresh_server_on_loopback_only(create_app, tmp_path):
    python, site = [sys.executable, "-m"], tmp_path / "site"
    subprocess.run([*python, "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == {"hindcast"}
    subprocess.run([*python, "pip", "install", "--no-deps", "--no-index", "--target", site, wheel], check=True)
    (command,) = [*site.glob("bin/hindcast"), *site.glob("bin/hindcast.exe")]
    with run_server(tmp_path, [command], PYTHONPATH=str(site)) as url:
        expect(create_app(url).open_path("walk-forward").get_by_role("button", name="Play")).to_be_visible()
    assert f"URL: {url}" in (tmp_path / "server.log").read_text()
    assert "Network URL" not in (tmp_path / "server.log").read_text()
