"""Custom components: client-side charts, and scripts for storage, focus, downloads and the URL."""

import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.reporting.charts.client_serialization import load_script, load_stylesheet
from core.reporting.html_report import load_report_script, load_report_stylesheet

ASSETS = Path(__file__).parents[1] / "assets"
_MOUNT_CHART = """
export default function ({ data, parentElement }) {
  const container = parentElement.querySelector("#root");
  // The same backtest keeps playing through a rerun.
  if (container.dataset.digest === data.digest) return;
  container.dataset.digest = data.digest;
  container.replaceChildren(document.createElement("div"));
  new CHART(container.firstChild, JSON.parse(data.json));
}
"""
_MOUNT_REPORT = """
export default function ({ data, parentElement }) {
  const container = parentElement.querySelector("#root");
  if (container.body === data.body) return;
  container.innerHTML = container.body = data.body;
  animateReport(container);
}
"""
_REPLACE_QUERY = """
export default function ({ data }) {
  history.replaceState(history.state, "", `${location.pathname}?${data.query}`);
}
"""
_PAGE_KEYS = """
export default function () {
  const handleKeyDown = (event) => {
    if (event.key !== "PageUp" && event.key !== "PageDown") return;
    event.preventDefault();
    event.stopPropagation();
    document.querySelector(`.st-key-${event.key} button`)?.click();
  };
  window.unbindPageKeys?.();
  addEventListener("keydown", handleKeyDown, true);
  return (window.unbindPageKeys = () => removeEventListener("keydown", handleKeyDown, true));
}
"""
_TRIGGER_DOWNLOAD = """
export default function ({ data }) {
  // The button is rendered asynchronously.
  const timer = setInterval(() => {
    const button = document.querySelector(`.st-key-${data.key} button:enabled`);
    if (!button) return;
    clearInterval(timer);
    if (window.hindcastDownloadKey !== data.key) button.click();
    window.hindcastDownloadKey = data.key;
  }, 20);
  return () => clearInterval(timer);
}
"""
_SET_FOCUS = """
export default function ({ data }) {
  const timer = setInterval(() => {
    const element = document.querySelector(`.st-key-${data.key}`);
    if (!element) return;
    clearInterval(timer);
    element.tabIndex = -1;
    element.focus();
  }, 20);
  return () => clearInterval(timer);
}
"""
_SOURCES = {
    "storage": ((ASSETS / "session_storage.js").read_text(encoding="utf-8"), None),
    "download": (_TRIGGER_DOWNLOAD, None),
    "page_keys": (_PAGE_KEYS, None),
    "report": (load_report_script() + _MOUNT_REPORT, load_report_stylesheet()),
    "query": (_REPLACE_QUERY, None),
    "cutoff": (load_script(ASSETS / "cutoff.js"), load_stylesheet(ASSETS / "cutoff.css")),
    "sketch": (load_script(ASSETS / "sketch.js"), load_stylesheet("player.css", ASSETS / "sketch.css")),
    "folds": (
        load_script("replay.js", "folds.js") + _MOUNT_CHART.replace("CHART", "Folds"),
        load_stylesheet("player.css", "folds.css"),
    ),
    "focus": (_SET_FOCUS, None),
    "player": (
        load_script("replay.js", "player.js") + _MOUNT_CHART.replace("CHART", "Player"),
        load_stylesheet("player.css"),
    ),
    "outlook": (load_script("outlook.js") + _MOUNT_CHART.replace("CHART", "Outlook"), load_stylesheet()),
}


def _register_component(name: str) -> Callable[..., Any]:
    # Registered on use: this module is imported before the server, which keeps the registry, exists.
    js, css = _SOURCES[name]
    return st.components.v2.component(f"hindcast_{name}", html='<div id="root"></div>', js=js, css=css)


def render_cutoff_chart(data: dict[str, Any], on_release: Callable[[int], None]) -> None:
    """`on_release` receives the test size."""

    def handle_release() -> None:
        if event := st.session_state["cutoff"].released:
            st.session_state["cutoff acknowledged"] = event["serial"]
            on_release(event["count"])

    acknowledged = st.session_state.get("cutoff acknowledged", 0)
    _register_component("cutoff")(
        data=data | {"acknowledged": acknowledged}, key="cutoff", on_released_change=handle_release
    )


def render_player(data: dict[str, Any]) -> None:
    _mount_chart("player", data)


def render_folds_chart(data: dict[str, Any]) -> None:
    _mount_chart("folds", data)


def render_sketch(data: dict[str, Any], on_submit: Callable[[dict[str, Any]], None]) -> None:
    def handle_submit() -> None:
        if event := st.session_state["sketch"].submitted:
            on_submit(event)

    _register_component("sketch")(data=data, key="sketch", on_submitted_change=handle_submit)


def set_focus(key: str) -> None:
    """Move the keyboard's focus to the container with this key."""
    with _make_hidden_container("focus"):
        _register_component("focus")(data={"key": key, "time": time.time()}, key="focus")


def render_forecast_chart(data: dict[str, Any]) -> None:
    _mount_chart("outlook", data)


def render_report(body: str) -> None:
    """`body` is trusted: it comes from the report's template, which escapes everything put into it."""
    _register_component("report")(data={"body": body}, key="report")


def _mount_chart(name: str, data: dict[str, Any]) -> None:
    text = json.dumps(data, separators=(",", ":"))
    _register_component(name)(data={"json": text, "digest": hashlib.sha256(text.encode()).hexdigest()}, key=name)


def bind_page_keys() -> None:
    """Make Page Up and Page Down click the buttons with those keys. A button's own shortcut fails inside a slider."""
    with _make_hidden_container("page_keys"):
        _register_component("page_keys")(key="page_keys")


def replace_query(query: str) -> None:
    """Unlike `st.query_params`, this adds no history entry, so Back leaves the page instead of landing on it again."""
    query = st.session_state["storage"].conceal_file_name(query)  # the browser's history records every URL
    # The time makes it run after every page switch, which clears the query.
    with _make_hidden_container("query"):
        _register_component("query")(data={"query": query, "time": time.time()}, key="query")


def sync_storage(data: dict[str, Any], key: str) -> dict[str, Any]:
    """Return the tab's events: it has `reconnected`, a file is `missing`, or it sends a `chunk` of its session."""
    events = {f"on_{event}_change": lambda: None for event in ("reconnected", "missing", "chunk")}
    with _make_hidden_container(f"storage {key}"):
        return dict(_register_component("storage")(data=data, key=f"storage {key}", **events))


def trigger_download(content: str | bytes, name: str) -> None:
    """Make the browser download `content` as the file `name`."""
    key = f"save{time.time_ns()}"
    with _make_hidden_container("download"):
        st.download_button(name, content, name, key=key, on_click="ignore")
        _register_component("download")(data={"key": key}, key="download")


def _make_hidden_container(name: str) -> DeltaGenerator:
    return st.container(key=f"hidden{name}")
