"""Reusable browser contexts. A tab that has already compiled Streamlit's JavaScript loads the app in half the time."""

from collections import defaultdict

from tests.browser.driver import AppDriver

DESKTOP_VIEWPORT = {"width": 1366, "height": 900}
_ANIMATION_PLAYBACK_RATE = 100
_CREATE_BLANK_URL = 'URL.createObjectURL(new Blob([], { type: "text/html" }))'
# Without a GPU, each frame of a spinner or skeleton takes CPU time from the script that it is waiting for.
_STOP_LOOPING_ANIMATIONS = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    *, ::before, ::after { animation-iteration-count: 1 !important }
    [data-testid=stStatusWidgetRunningIcon] > * { display: none !important }`);
  document.adoptedStyleSheets.push(sheet);
}"""


class DriverPool:
    """Each driver has a browser context of its own, whose storage and history are cleared between tests."""

    def __init__(self, browser):
        self._browser, self.browser_type = browser, browser.browser_type
        self._available = defaultdict(list)
        self._in_use = []

    def acquire(self, url, viewport=DESKTOP_VIEWPORT, color_scheme="light", has_touch=False, offline=False):
        # Touch support is fixed when a context is created.
        available = self._available[has_touch]
        app, devtools = available.pop() if available else self._create_driver(url, has_touch)
        self._in_use.append((app, devtools, has_touch))
        app.url = url
        app.page.set_viewport_size(viewport)
        app.page.emulate_media(color_scheme=color_scheme)
        app.page.context.set_offline(offline)
        return app

    def release_all(self):
        """Reset the drivers in use, and return the errors that they recorded."""
        errors = []
        # In reverse, so that each test's first driver is the same one.
        while self._in_use:
            app, devtools, has_touch = self._in_use.pop()
            if app.page.context.pages == [app.page] and app.page.url.startswith("http"):
                _clear_browsing_data(app, devtools)
                self._available[has_touch].append((app, devtools))
            else:
                app.page.context.close()
            errors += app.errors
            app.errors, app.sent_messages, app.received_count = [], [], 0
        return errors

    def _create_driver(self, url, has_touch):
        context = self._browser.new_context(has_touch=has_touch)
        context.add_init_script(_STOP_LOOPING_ANIMATIONS)
        app = AppDriver(context, url)
        devtools = context.new_cdp_session(app.page)
        devtools.send("Animation.setPlaybackRate", {"playbackRate": _ANIMATION_PLAYBACK_RATE})
        return app, devtools


def _clear_browsing_data(app, devtools):
    # An empty document on the app's origin keeps the renderer process and can reach sessionStorage. A blob needs no
    # server, which may have stopped, and no `page.route`, which evicts the cached scripts.
    app.page.goto(app.page.evaluate(_CREATE_BLANK_URL))
    origin = app.page.evaluate("sessionStorage.clear(), location.origin")
    devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "cookies,indexeddb,local_storage"})
    devtools.send("Page.resetNavigationHistory")
    app.page.mouse.move(0, 0)
