"""Resource usage of a command and its child processes."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

_MEMORY_SAMPLE_SECONDS = 0.03


class Duration(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


class Profile(NamedTuple):
    exit_code: int
    wall_seconds: float
    peak_megabytes: float


def time_command(*command: object) -> Duration:
    """Raise if the command fails. Nothing is sampled while it runs, so the duration is undisturbed."""
    start_time, start_cpu_seconds = time.perf_counter(), _get_children_cpu_seconds()
    process = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if process.returncode:
        raise RuntimeError(f"Exit code {process.returncode}: {process.stderr.decode(errors='replace')}")
    return Duration(time.perf_counter() - start_time, _get_children_cpu_seconds() - start_cpu_seconds)


def profile_command(*command: object, preexec_fn: Callable[[], None] | None = None) -> Profile:
    start_time, peak_megabytes = time.perf_counter(), 0.0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=preexec_fn)
    while process.poll() is None:
        peak_megabytes = max(peak_megabytes, _get_resident_megabytes(process))
        time.sleep(_MEMORY_SAMPLE_SECONDS)
    return Profile(process.returncode, time.perf_counter() - start_time, peak_megabytes)


def _get_children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _get_resident_megabytes(parent: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in (parent, *parent.children(recursive=True))) / 1e6
    return 0
