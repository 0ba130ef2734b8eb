"""`auto` on the M3 competition's series, compared with statsforecast's mean of ETS, Theta and ARIMA, on one core."""

import json
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd

from core import Recipe, Study
from core.data.calendars import Calendar
from core.data.series import Series
from core.utils.parallel import use_one_thread, use_workers

from .environment import BENCHMARKS_DIRECTORY, ensure_peer_python


class Subset(NamedTuple):
    unit: str
    frequency: str
    run_peer: bool


# statsforecast is too slow on the monthly series to run by default.
SUBSETS = {"quarterly": Subset("quarter", "QS", run_peer=True), "monthly": Subset("month", "MS", run_peer=False)}


def forecast_auto(record: dict, subset: Subset) -> np.ndarray:
    values, horizon = np.array(record["train"] + record["test"]), len(record["test"])
    times = pd.date_range("1980", periods=len(values), freq=subset.frequency)
    study = Study(Series("y", values, times, Calendar(unit=subset.unit)), Recipe(test=str(horizon), horizon=horizon))
    return study.predict("test", ["auto"]).get_predictions("auto")


def compute_mean_mase(records: list[dict], forecasts: list, season: int) -> float:
    scales = [np.abs(np.subtract(record["train"][season:], record["train"][:-season])).mean() for record in records]
    errors = np.subtract(forecasts, [record["test"] for record in records])
    return float(np.mean(np.abs(errors).mean(axis=1) / scales))


def benchmark_subset(name: str) -> str:
    """Return the subset's row of the Markdown table."""
    subset = SUBSETS[name]
    season = Calendar(unit=subset.unit).season
    command = [ensure_peer_python(), BENCHMARKS_DIRECTORY / "peer_m3.py", name, str(season) if subset.run_peer else ""]
    response = json.loads(subprocess.check_output(command))
    records, peer = response["records"], response["peer"]
    forecast_auto(records[0], subset)  # warm-up
    start_time = time.perf_counter()
    forecasts = [forecast_auto(record, subset) for record in records]
    seconds = time.perf_counter() - start_time
    mase, peer_cells = compute_mean_mase(records, forecasts, season), "| |"
    if peer:
        peer_mase = compute_mean_mase(records, peer["forecasts"], season)
        peer_cells = f"{peer_mase:.3f} | {peer['seconds']:.0f} | {seconds / peer['seconds']:.2f}"
    return f"| {name} | {len(records):,} | {mase:.3f} | {seconds:.0f} | {peer_cells} |"


def main(*subset_names: str) -> None:
    use_one_thread()  # the peer inherits the limit through the environment
    print("| M3 | Series | Hindcast: MASE | Seconds | statsforecast: MASE | Seconds | Time / statsforecast's time |")
    print("|---" * 7 + "|")
    with use_workers(1):
        for name in subset_names or SUBSETS:
            print(benchmark_subset(name), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
