"""The NumPy plugin must not change the types and errors that mypy reports."""

import re
import subprocess
import sys
from pathlib import Path

PLUGIN_PATH = Path(__file__).parents[1] / "tools" / "mypy_numpy_plugin.py"
SOURCE = """\
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def apply[T, R](value: T, function: Callable[[T], R]) -> R:
    return function(value)

def check(values: NDArray[np.float64], indices: NDArray[np.int64], offsets: list[int], shift: int | None) -> None:
    reveal_type(values - values[indices])
    reveal_type(np.abs(indices[indices > 0]))
    reveal_type(values[indices[1:], None] * (indices if shift else values))
    values - values[indices].missing  # expected: attr-defined
    np.abs(values[: offsets["first"]])  # expected: call-overload
    values * (shift + 1)  # expected: operator
    values * (shift + 1) if shift is not None else values
    np.abs(offsets.copy().sort())  # expected: call-overload
    reveal_type(values + (shift or 1) * values[indices])
    reveal_type(apply(values, lambda array: np.abs(array[indices])))
    reveal_type(apply(indices, lambda array: np.abs(array[indices])))
    function: Callable[[int], object] = lambda index: np.abs(values[index.missing])  # expected: attr-defined
    shift = 1
    for _ in offsets:
        values * (shift + 1)  # expected: operator
        shift = None
"""


def run_mypy(directory, plugins):
    (directory / "mypy.ini").write_text(f"[mypy]\nstrict = True\nplugins = {plugins}\n", encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "example.py"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=300)
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stdout


def test_plugin_preserves_types_and_errors(tmp_path):
    (tmp_path / "example.py").write_text(SOURCE, encoding="utf-8")
    output = run_mypy(tmp_path, PLUGIN_PATH)
    assert output == run_mypy(tmp_path, "")
    expected_errors = {
        (str(line_number), line.partition("# expected: ")[2])
        for line_number, line in enumerate(SOURCE.splitlines(), start=1)
        if "# expected: " in line
    }
    assert set(re.findall(r"^example\.py:(\d+): error: .*\[([a-z-]+)\]$", output, re.MULTILINE)) == expected_errors
