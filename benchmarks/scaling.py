"""Duration and peak memory of the `backtest` command, by series length and by series count.

`python -m benchmarks.scaling [TEXT]` runs the jobs whose title contains TEXT, or all.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .environment import HINDCAST_COMMAND
from .inputs import generate_panel_csv, generate_series_csv
from .processes import profile_command


class Job(NamedTuple):
    title: str
    generate_csv: Callable[[], str]
    options: str


def iter_jobs() -> Iterator[Job]:
    for length, unit in ((144, "month"), (3_650, "day"), (17_000, "hour"), (100_000, "hour"), (1_000_000, "hour")):
        title = f"`linear`, refitted at every step, {length:,} points"
        yield Job(title, partial(generate_series_csv, length, unit), "--model linear")
    yield Job("`auto`, a day ahead, 1,000,000 points", partial(generate_series_csv, 1_000_000, "hour"), "--horizon 24")
    for model, series_count in (("ets", 500), ("ets", 5_000), ("auto", 1_000), ("auto", 10_000)):
        title = f"`{model}`, {series_count:,} monthly series, two processes"
        options = f"--by shop --model {model} --test 12 --horizon 12 --jobs 2"
        yield Job(title, partial(generate_panel_csv, series_count), options)


def benchmark_job(job: Job) -> str:
    """Return the job's row of the Markdown table."""
    with tempfile.TemporaryDirectory() as directory:
        input_path = Path(directory) / "data.csv"
        input_path.write_text(job.generate_csv())
        profile = profile_command(*HINDCAST_COMMAND, "backtest", input_path, *job.options.split())
    assert profile.exit_code == 0, f"{job.title}: exit code {profile.exit_code}"
    return f"| {job.title} | {profile.wall_seconds:.1f} | {profile.peak_megabytes:,.0f} |"


def main(title_filter: str = "") -> None:
    print("| Backtest | Seconds | Peak MB |\n|---|---|---|")
    for job in iter_jobs():
        if title_filter in job.title:
            print(benchmark_job(job), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
