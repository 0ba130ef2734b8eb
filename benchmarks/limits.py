"""Inputs just under and just over each size limit, run with capped memory and CPU time; and cancellation latency."""

import io
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import xlsxwriter

from core import Features, Recipe, Study, read
from core.data.series import Series
from core.samples import sample
from core.utils.cancellation import check_cancelled, use_cancellation_callback

from .environment import HINDCAST_COMMAND
from .inputs import generate_series, generate_series_csv
from .processes import profile_command

MAX_MEMORY_BYTES = 4 << 30
MAX_CPU_SECONDS = 180
CANCELLATION_SAMPLE_SECONDS = 20
# Maps `excess` (0 for just under the limit, 1 for just over) to the file's content and the command's arguments.
type Case = Callable[[int], tuple[bytes, str]]


def make_constant_csv(row_count: int, column_count: int, cell: str = "7") -> bytes:
    header = ",".join(f"c{column}" for column in range(column_count))
    return f"{header}\n".encode() + f"{','.join([cell] * column_count)}\n".encode() * (row_count - 1)


def make_workbook(row_count: int, column_count: int) -> bytes:
    with xlsxwriter.Workbook(template := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet()
    cells = "".join(f'<c r="{chr(65 + column)}#"><v>7</v></c>' for column in range(column_count))
    with (
        zipfile.ZipFile(template) as source,
        zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as destination,
    ):
        for name in source.namelist():
            content = source.read(name)
            if "sheet1" in name:
                body = "".join(f'<row r="#">{cells}</row>'.replace("#", str(row + 1)) for row in range(row_count))
                content = content.replace(b"<sheetData/>", f"<sheetData>{body}</sheetData>".encode())
            destination.writestr(name, content)
    return buffer.getvalue()


def make_parquet(megabytes: int) -> bytes:
    notes = pa.DictionaryArray.from_arrays(np.zeros(1_000 * megabytes, np.int32), ["x" * 1_000])
    pyarrow.parquet.write_table(pa.table({"y": np.ones(len(notes)), "note": notes}), buffer := io.BytesIO())
    return buffer.getvalue()


def make_hourly_csv(length: int) -> bytes:
    return generate_series_csv(length, "hour").encode()


def make_sparse_csv(step_count: int) -> bytes:
    """Return 50 values at each end of a calendar of `step_count` seconds."""
    times = pd.Timestamp("2024") + pd.to_timedelta(np.r_[0:50, step_count - 50 : step_count], "s")
    return pd.DataFrame({"time": times, "y": 1}).to_csv(index=False).encode()


def format_lags(max_lag: int) -> str:
    return ",".join(map(str, range(1, max_lag + 1)))


CASES: dict[str, Case] = {
    "250 MB": lambda excess: (make_constant_csv(2_499_000 + 2_000 * excess, 10, "123.45678"), "read"),
    "500 MB unpacked": lambda excess: (make_parquet(499 + 2 * excess), "read"),
    "5,000,000 rows": lambda excess: (make_constant_csv(5_000_000 + excess, 1), "read"),
    "20,000 columns": lambda excess: (make_constant_csv(30, 20_000 + excess), "read"),
    "60,000,000 cells": lambda excess: (make_constant_csv(2_000_000 + excess, 30), "read"),
    "12,000,000 cells in a sheet": lambda excess: (make_workbook(600_000 + excess, 20), "read"),
    "2,000,000 cells in a web page": lambda excess: (b"<table>" + b"<tr><td>7<td>8" * (1_000_000 + excess), "read"),
    "5,000,000 calendar steps": lambda excess: (make_sparse_csv(5_000_000 + excess), "read"),
    "20,000,000 forecasts": lambda excess: (
        make_hourly_csv(30_000),
        f"backtest --model naive --horizon 1000 --stride 1 --test {20_000 + excess}",
    ),
    "10,000 steps ahead": lambda excess: (
        make_hourly_csv(30_000),
        f"forecast --model linear --horizon {10_000 + excess}",
    ),
    "5,000 folds": lambda excess: (make_hourly_csv(30_000), f"backtest --model linear --folds {5_000 + excess}"),
    "250,000,000 feature cells": lambda excess: (
        make_hourly_csv(1_250_000 + excess),
        f"backtest --test 10 --lags {format_lags(200)}",
    ),
    "60,000,000 feature cells for boosting": lambda excess: (
        make_hourly_csv(600_000 + 1_000 * excess),
        f"backtest --test 1 --model boosting --lags {format_lags(99)}",
    ),
}


def set_resource_limits() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


def profile_case(case: Case, input_path: Path) -> Iterator[str]:
    """Yield the table cells for just under and just over the limit."""
    for excess, expected_exit_code in ((0, 0), (1, 2)):
        content, arguments = case(excess)
        input_path.write_bytes(content)
        subcommand, *options = arguments.split()
        profile = profile_command(*HINDCAST_COMMAND, subcommand, input_path, *options, preexec_fn=set_resource_limits)
        warning = "" if profile.exit_code == expected_exit_code else f": **exit {profile.exit_code}**"
        yield f"{profile.wall_seconds:.1f} s, {profile.peak_megabytes:,.0f} MB{warning}"


def run_backtest(series: Series, recipe: Recipe, model: str) -> None:
    Study(series, recipe, progress=lambda model, fraction: check_cancelled()).backtest(model, intervals=[model])


def measure_cancellation_latency(function: Callable[[], object]) -> float:
    """Return the longest interval between cancellation checks in the first `CANCELLATION_SAMPLE_SECONDS`."""
    check_times = [time.perf_counter()]

    def record_check() -> None:
        check_times.append(time.perf_counter())
        if check_times[-1] - check_times[0] > CANCELLATION_SAMPLE_SECONDS:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt), use_cancellation_callback(record_check):
        function()
        record_check()
    return float(np.diff(check_times).max())


def benchmark_cancellation() -> None:
    demand, long_series = read(sample("demand").path).series, generate_series(1_000_000, "hour")
    print("\n| Computation | Longest cancellation latency, s |\n|---|---|")
    for title, series, model, settings in (
        ("season 240, on the hourly sample", demand, "arima:30,0,30,3,0,3", {"season": 240}),
        ("rolling medians of 2,000", long_series, "linear", {"features": Features(rolling=("median:2000",))}),
        *(("a million points", long_series, model, {}) for model in ("auto", "ets", "arima", "boosting")),
    ):
        latency = measure_cancellation_latency(partial(run_backtest, series, Recipe(**settings), model))
        print(f"| `{model}`, {title} | {latency:.1f} |", flush=True)
    for title, case in CASES.items():
        content, arguments = case(0)
        if arguments == "read":
            print(f"| Reading {title} | {measure_cancellation_latency(partial(read, content)):.1f} |", flush=True)


def main(title_filter: str = "") -> None:
    """Run the cases whose title contains `title_filter`. The latency table's title is "cancellation"."""
    print("| Limit | Just under: completed in | Just over: refused in |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for title, case in CASES.items():
            if title_filter in title:
                print(f"| {title} | {' | '.join(profile_case(case, Path(directory) / 'data'))} |", flush=True)
    if title_filter in "cancellation":
        benchmark_cancellation()


if __name__ == "__main__":
    main(*sys.argv[1:])
