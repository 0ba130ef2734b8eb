"""Runs the app with Streamlit's `AppTest`, for behaviour that does not depend on the browser."""

import json
import re
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Block

from pages.widgets.navigation import TITLES
from tests.support import ROOT

TIMEOUT_SECONDS = 180
_APP_SCRIPT = "import app\napp.main()"
_PAGE_NAMES = {title: name for name, title in TITLES.items()}


def _unescape_markdown(text):
    return re.sub(r"\\(\W)", r"\1", text).replace("\u2060", "")


def _get_label(element):
    return _unescape_markdown(element.proto.label)


class ScriptDriver:
    """Each action reruns the script and fails if it raises. `downloads` receives the content of each download."""

    def __init__(self, downloads):
        self._downloads, self._expanded_labels, self._script = downloads, set(), None

    def open_path(self, path=""):
        """Start a new session at `path`."""
        page_name, _, query = path.partition("?")
        # Before the first run, AppTest derives the URL path from the script's file name, which has no hyphen.
        assert "-" not in page_name, f"use go_to_page for {page_name!r}"
        self._script = AppTest.from_string(_APP_SCRIPT, default_timeout=TIMEOUT_SECONDS)
        self._script.query_params = dict(parse_qsl(query))
        self._switch_page(page_name or "data")

    def go_to_page(self, title):
        heading = self._script.title[0].value
        self._switch_page(_PAGE_NAMES[title])
        assert self._script.title[0].value != heading

    def _switch_page(self, name):
        self._expanded_labels.clear()
        self._script.switch_page(str(ROOT / "pages" / f"{name.replace('-', '_')}.py"))
        self._run_script()

    def _run_script(self):
        self._script.run()
        assert not self._script.exception, "\n".join(self._script.exception[0].stack_trace)

    def _iter_visible_elements(self, block=None):
        # The root block also contains the dialogs.
        for node in (self._script.main.root if block is None else block).children.values():
            yield node
            is_collapsed = node.type == "expander" and not node.proto.expanded
            if isinstance(node, Block) and (not is_collapsed or _get_label(node) in self._expanded_labels):
                yield from self._iter_visible_elements(node)

    def list_elements(self, element_type):
        """Return the elements of `element_type` that are not inside a collapsed expander."""
        return [node for node in self._iter_visible_elements() if node.type == element_type]

    def find_element(self, label, *element_types):
        """Return the first visible element whose label equals `label` or, if there is none, contains it."""
        elements = [element for element_type in element_types for element in self.list_elements(element_type)]
        matches = [element for element in elements if label in _get_label(element)]
        assert matches, f"{label!r} is not in {[_get_label(element) for element in elements]}"
        return min(matches, key=lambda element: _get_label(element) != label)

    def expand_section(self, label):
        self._expanded_labels.add(_get_label(self.find_element(label, "expander")))

    def select_tab(self, key, label):
        self.find_element(label, "tab")
        self._script.session_state[key] = label
        self._run_script()

    def upload_file(self, name, content, label="Upload your data"):
        content = content.encode() if isinstance(content, str) else content
        self.find_element(label, "file_uploader").upload(name, content)
        self._run_script()

    def fill_input(self, label, value):
        self.find_element(label, "number_input", "text_input", "text_area").set_value(value)
        self._run_script()

    def select_option(self, label, value):
        """`value` is the option itself, not its formatted text."""
        self.find_element(label, "selectbox", "button_group").set_value(value)
        self._run_script()

    def click_button(self, label):
        self.find_element(label, "button").click()
        self._run_script()

    def download_file(self, label):
        self.click_button(label)
        return self._downloads.pop()

    @property
    def query_params(self):
        """Return the parameters that the last run wrote to the URL."""
        (component,) = (node for node in self.list_elements("bidi_component") if node.key == "query")
        return dict(parse_qsl(json.loads(component.proto.json)["query"]))

    @property
    def session(self):
        return self._script.session_state["session"]

    def rerun(self):
        self._run_script()

    def replace_session(self, session):
        self._script.session_state["session"] = session
        self._run_script()

    @property
    def page_text(self):
        """Return the bodies and labels of the visible elements."""
        return _unescape_markdown(
            "\n".join(
                value
                for node in self._iter_visible_elements()
                for field in ("body", "label", "code_text")
                if (value := getattr(node.proto, field, ""))
            )
        )

    def expect_text(self, text):
        assert text in self.page_text, self.page_text
