import pytest


@pytest.fixture(autouse=True)
def use_temporary_store(tmp_path, monkeypatch):
    monkeypatch.setenv("HINDCAST_DATA", str(tmp_path))
