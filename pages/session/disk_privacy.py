"""Keep user data out of the server's temporary files, the browser's HTTP cache and its saved form state."""

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# For session restore, a browser writes the value of each form control to its profile, unless autocomplete is off.
_DISABLE_AUTOCOMPLETE = """<script>
if (!window.hindcastFormObserver) {
  const disableAutocomplete = () => {
    for (const control of document.querySelectorAll(":is(input, textarea):not([autocomplete=off])")) {
      control.autocomplete = "off";
    }
  };
  window.hindcastFormObserver = new MutationObserver(disableAutocomplete);
  window.hindcastFormObserver.observe(document.body, { childList: true, subtree: true });
  disableAutocomplete();
}
</script>"""


def disable_upload_spooling() -> None:
    """Starlette writes an upload of over 1 MB to a temporary file. Streamlit limits the size and keeps it in memory."""
    MultiPartParser.spool_max_size = 0  # unlimited


def disable_form_state_saving() -> None:
    with st.container(key="hidden form state"):
        st.html(_DISABLE_AUTOCOMPLETE, unsafe_allow_javascript=True)


class NoStoreDownloadsMiddleware:
    """Forbid browsers and proxies to cache a response that is an attachment."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_header(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("Content-Disposition", "").startswith("attachment"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await self._app(scope, receive, send_with_header)
