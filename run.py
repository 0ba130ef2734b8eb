"""`python run.py` installs Hindcast into .venv and starts it. `python run.py test` installs and runs every check.

With `--pretrained`, either command also installs Chronos-2.
"""

import compileall
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
TORCH_CPU_INDEX_URL = "https://download.pytorch.org/whl/cpu"
BACKGROUND_CHECKS = ("mypy", "lint-imports")


def run_tool(tool: str, *arguments: str) -> int:
    return subprocess.call([str(TOOLS / tool), *arguments], cwd=ROOT)


def run_tool_or_exit(tool: str, *arguments: str) -> None:
    if exit_code := run_tool(tool, *arguments):
        sys.exit(exit_code)


def capture_tool_output(tool: str) -> tuple[int, bytes]:
    """Run `tool` and return its exit code and its combined stdout and stderr."""
    result = subprocess.run([str(TOOLS / tool)], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return result.returncode, result.stdout


def is_other_python(config_path: Path) -> bool:
    """Return whether the environment of `config_path` was created by another minor version of Python."""
    expected_line = f"version = {sys.version_info.major}.{sys.version_info.minor}."
    return config_path.exists() and expected_line not in config_path.read_text(encoding="utf-8")


def install_requirements(filename: str) -> None:
    """Install `filename`, unless no requirements file has changed since its last installation."""
    contents = b"".join(path.read_bytes() for path in sorted(ROOT.glob("requirements*.txt")))
    expected_hash = hashlib.sha256(contents).hexdigest()
    marker_path = TOOLS.parent / f"installed-{filename}"
    is_outdated = is_other_python(TOOLS.parent / "pyvenv.cfg")
    if not is_outdated and marker_path.exists() and marker_path.read_text() == expected_hash:
        return
    print(f"Installing {filename} into .venv. This takes a minute or two, once.", flush=True)
    venv.create(TOOLS.parent, clear=is_outdated, with_pip=True, symlinks=os.name != "nt")
    run_tool_or_exit("python", "-m", "pip", "install", "--quiet", "-r", filename)
    marker_path.write_text(expected_hash)


def make_importable() -> None:
    """Make the checkout importable as `hindcast`, the installed package name that exported scripts use."""
    for directory in (*TOOLS.parent.glob("lib/python*/site-packages"), *TOOLS.parent.glob("Lib/site-packages")):
        (directory / "hindcast.py").write_text(f"__path__ = [{str(ROOT)!r}]\n", encoding="utf-8")


def install_pretrained() -> None:
    # On Linux, PyPI's torch depends on gigabytes of GPU libraries. PyTorch's own index has a CPU-only build.
    if sys.platform == "linux" and not any(TOOLS.parent.glob("lib/*/site-packages/torch")):
        pip_options = ("--quiet", "--retries=1", "--extra-index-url", TORCH_CPU_INDEX_URL)
        run_tool_or_exit("python", "-m", "pip", "install", *pip_options, "torch==2.16.0")
    install_requirements("requirements-pretrained.txt")


def run_checks(pytest_arguments: list[str]) -> None:
    """Run ruff, then pytest concurrently with `BACKGROUND_CHECKS`, whose output is printed after pytest's."""
    if not shutil.which("chromium"):
        run_tool_or_exit("playwright", "install", "chromium")
    run_tool_or_exit("ruff", "check")
    run_tool_or_exit("ruff", "format", "--check")
    # The tests start many processes, each of which would compile the source if it cannot write bytecode.
    for package in ("core", "pages"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with ThreadPoolExecutor() as executor:
        futures = {tool: executor.submit(capture_tool_output, tool) for tool in BACKGROUND_CHECKS}
        pytest_command = ("python", "-m", "pytest", "--numprocesses=2", *pytest_arguments)
        exit_codes = {"pytest": run_tool(*pytest_command)}
        for tool, future in futures.items():
            exit_codes[tool], output = future.result()
            sys.stdout.buffer.write(f"\n{tool}:\n".encode() + output)
            sys.stdout.buffer.flush()
    if failures := [f"{tool} (exit code {exit_code})" for tool, exit_code in exit_codes.items() if exit_code]:
        sys.exit(f"Failed: {', '.join(failures)}")


if __name__ == "__main__":
    if sys.version_info[:2] < (3, 15):
        sys.exit("Hindcast needs Python 3.15 or later.")
    try:
        arguments = [argument for argument in sys.argv[1:] if argument != "--pretrained"]
        install_requirements("requirements-dev.txt" if arguments[:1] == ["test"] else "requirements.txt")
        make_importable()
        if "--pretrained" in sys.argv:
            install_pretrained()
            os.environ["HINDCAST_TEST_PRETRAINED"] = "1"
        if arguments[:1] == ["test"]:
            run_checks(arguments[1:])
        else:
            run_tool_or_exit("python", "-m", "core", *arguments)
    except KeyboardInterrupt:
        sys.exit(130)
