"""Entry point: navigation, and synchronization of the session with the URL and the browser's storage."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware

from core.sharing.store import SnapshotStore
from core.utils.errors import Refusal
from core.utils.parallel import use_one_thread
from pages.session import browser_storage, disk_privacy, url_query
from pages.session.state import get_session
from pages.widgets import display, navigation, progress
from pages.widgets.custom_components import ASSETS

_SWEEP_INTERVAL_SECONDS = 3_600


def main() -> None:
    st.set_page_config(page_icon=str(ASSETS / "logo.svg"), layout="wide")
    st.logo(str(ASSETS / "wordmark.svg"))
    page = navigation.get_current_page()
    st.set_page_config(page_title=f"{page.title} · Hindcast")
    st.html(ASSETS / "app.css")
    disk_privacy.disable_form_state_saving()
    if page.url_path == "report":
        page.run()
        return
    url_query.initialize_session()
    browser_storage.sync_session()
    if display.render_link_error():
        return
    with progress.show_read_progress(), suppress(Refusal):
        if get_session().source.is_upload:
            get_session().source.read_series(get_session().recipe.reading)
    with display.catch_refusals(is_page_level=True):
        page.run()
    url_query.write_query(page.url_path)


@asynccontextmanager
async def run_expiry_sweeper(app: object) -> AsyncIterator[None]:
    """Delete expired snapshots and session keys even if no request arrives."""

    async def sweep_periodically() -> None:
        while True:
            await asyncio.to_thread(SnapshotStore.from_environment().delete_expired)
            await asyncio.to_thread(browser_storage.get_keyring().delete_expired)
            await asyncio.sleep(_SWEEP_INTERVAL_SECONDS)

    task = asyncio.create_task(sweep_periodically())
    yield
    task.cancel()


use_one_thread()
disk_privacy.disable_upload_spooling()
# With a callable, a deep link on a fresh server still comes through `main` rather than straight to a file in pages/.
app = st.App(main, lifespan=run_expiry_sweeper, middleware=[Middleware(disk_privacy.NoStoreDownloadsMiddleware)])
