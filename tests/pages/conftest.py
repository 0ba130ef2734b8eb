import sys

import pytest
from streamlit.testing.v1.util import patch_config_options

from pages.widgets import custom_components
from tests.pages.driver import ScriptDriver


@pytest.fixture
def app(monkeypatch, tmp_path):
    downloads, trigger_download = [], custom_components.trigger_download

    def record_download(content, name):
        downloads.append(content.encode() if isinstance(content, str) else content)
        trigger_download(content, name)

    monkeypatch.setattr(custom_components, "trigger_download", record_download)
    monkeypatch.setenv("HINDCAST_DATA", str(tmp_path))
    # Streamlit replaces `__main__`, which the worker processes of later tests would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    with patch_config_options({"runner.postScriptGC": False}):
        yield ScriptDriver(downloads)
