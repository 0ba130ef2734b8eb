"""`run.py` rebuilds an outdated environment, and reports every concurrent check."""

import os
import platform

import pytest

import run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the fake tools are shell scripts")


def install_fake_tools(directory, monkeypatch, failing_tool=None):
    for tool in ("playwright", "ruff", "python", "mypy", "lint-imports"):
        script_path = directory / tool
        script_path.write_text(f"#!/bin/sh\necho {tool} output\nexit {3 if tool == failing_tool else 0}\n")
        script_path.chmod(0o755)
    monkeypatch.setattr(run, "TOOLS", directory)


def test_background_output_follows_pytest_output(tmp_path, monkeypatch, capfd):
    install_fake_tools(tmp_path, monkeypatch)
    run.run_checks([])
    assert capfd.readouterr().out.endswith(
        "python output\n\nmypy:\nmypy output\n\nlint-imports:\nlint-imports output\n"
    )


@pytest.mark.parametrize(("tool", "name"), [("python", "pytest"), ("mypy", "mypy"), ("lint-imports", "lint-imports")])
def test_any_failing_check_fails_the_run(tmp_path, monkeypatch, capfd, tool, name):
    install_fake_tools(tmp_path, monkeypatch, failing_tool=tool)
    with pytest.raises(SystemExit) as exit_info:
        run.run_checks([])
    assert exit_info.value.code == f"Failed: {name} (exit code 3)"
    assert f"{tool} output" in capfd.readouterr().out


@pytest.mark.parametrize(("version", "is_kept"), [("3.11.9", False), (platform.python_version(), True)])
def test_an_environment_of_another_python_is_rebuilt(tmp_path, monkeypatch, version, is_kept):
    (tmp_path / "pyvenv.cfg").write_text(f"home = /usr/bin\nversion = {version}\n")
    (tmp_path / "installed-package").touch()
    create_environment = run.venv.create
    monkeypatch.setattr(run, "TOOLS", tmp_path / "bin")
    monkeypatch.setattr(run, "run_tool_or_exit", lambda *arguments: None)
    monkeypatch.setattr(run.venv, "create", lambda path, clear, **options: create_environment(path, clear=clear))
    run.install_requirements("requirements.txt")
    assert (tmp_path / "installed-package").exists() == is_kept
