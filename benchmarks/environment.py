"""Paths, and the peer libraries' virtual environment. They need pandas 2, which has no Python 3.15 wheel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BENCHMARKS_DIRECTORY = Path(__file__).resolve().parent
ROOT = BENCHMARKS_DIRECTORY.parent
HINDCAST_COMMAND = (sys.executable, "-m", "core")


def ensure_peer_python() -> Path:
    """Return the environment's interpreter, creating the environment on first use.

    HINDCAST_PEERS overrides its directory, and HINDCAST_PEERS_PYTHON the interpreter that creates it.
    """
    directory = Path(os.environ.get("HINDCAST_PEERS", ROOT / ".venv-peers"))
    python = directory / ("Scripts" if os.name == "nt" else "bin") / "python"
    # Copied last, so that an interrupted installation is resumed.
    requirements, installed = BENCHMARKS_DIRECTORY / "requirements-peers.txt", directory / "requirements-peers.txt"
    if not directory.exists():
        subprocess.run([_find_base_python(), "-m", "venv", directory], check=True)
    if not installed.exists() or installed.read_text() != requirements.read_text():
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", requirements], check=True)
        shutil.copy(requirements, installed)
    return python


def _find_base_python() -> str:
    name = os.environ.get("HINDCAST_PEERS_PYTHON", "python3.14")
    return shutil.which(name) or sys.exit(
        f"The peer libraries need Python 3.14, but {name!r} was not found. "
        "Install it, or set HINDCAST_PEERS_PYTHON to the path of a Python 3.14 interpreter."
    )
