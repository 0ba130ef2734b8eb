"""End-to-end commands, from startup to CSV: against an equivalent statsforecast script, and with `--report`.

`python -m benchmarks.commands [SERIES_COUNT]`
"""

import sys
import tempfile
from pathlib import Path

from .environment import HINDCAST_COMMAND, ensure_peer_python
from .inputs import generate_panel_csv
from .processes import time_command

SERIES_COUNT = 2_000
MAX_REPORT_SERIES_COUNT = 200
RUN_COUNT = 3
BACKTEST_OPTIONS = ("--by", "shop", "--test", 12, "--horizon", 12)
PEER_SCRIPT = """
import sys
import pandas as pd
from statsforecast import StatsForecast, models
model = {"seasonal-naive": models.SeasonalNaive, "ets": models.AutoETS}[sys.argv[2]](season_length=12)
frame = pd.read_csv(sys.argv[1], parse_dates=["ds"]).rename(columns={"shop": "unique_id"})
StatsForecast([model], "MS", n_jobs=int(sys.argv[3])).cross_validation(12, frame).to_csv(sys.stdout, index=False)
"""


def compare_with_peer(input_path: Path, series_count: int) -> None:
    input_path.write_text(generate_panel_csv(series_count))
    print("| Model | Hindcast, s | statsforecast, one process | statsforecast, two processes |\n|---|---|---|---|")
    for model, peer_run_count in (("seasonal-naive", RUN_COUNT), ("ets", 1)):
        command = (*HINDCAST_COMMAND, "backtest", input_path, *BACKTEST_OPTIONS, "--model", model)
        seconds = min(time_command(*command).wall_seconds for _ in range(RUN_COUNT))
        cells = []
        for jobs in (1, 2):
            peer_command = (ensure_peer_python(), "-c", PEER_SCRIPT, input_path, model, jobs)
            peer_seconds = min(time_command(*peer_command).wall_seconds for _ in range(peer_run_count))
            cells.append(f"{peer_seconds:.1f} ({peer_seconds / seconds:.1f}x)")
        print(f"| `{model}` | {seconds:.1f} | {' | '.join(cells)} |", flush=True)


def measure_report_overhead(input_path: Path, series_count: int) -> None:
    input_path.write_text(generate_panel_csv(series_count))
    # One process, so that worker startup does not dilute the ratio.
    command = (*HINDCAST_COMMAND, "backtest", input_path, *BACKTEST_OPTIONS, "--jobs", 1)
    base_seconds = time_command(*command).cpu_seconds
    report_seconds = time_command(*command, "--report", input_path.with_name("report.html")).cpu_seconds
    print("\n| Command | CPU s | CPU s with `--report` | Ratio |\n|---|---|---|---|")
    cells = f"{base_seconds:.1f} | {report_seconds:.1f} | {report_seconds / base_seconds:.2f}"
    print(f"| `backtest --by`, `auto`, {series_count:,} series | {cells} |", flush=True)


def main(series_count: int = SERIES_COUNT) -> None:
    with tempfile.TemporaryDirectory() as directory:
        input_path = Path(directory) / "shops.csv"
        compare_with_peer(input_path, series_count)
        measure_report_overhead(input_path, min(series_count, MAX_REPORT_SERIES_COUNT))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
