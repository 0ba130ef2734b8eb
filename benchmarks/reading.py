"""Times reading against plain `read_csv` with `parse_dates`. Run with `python -m benchmarks.reading`."""

import gc
import io
from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from timeit import timeit

import numpy as np
import pandas as pd

from core.io import Reading, load_table, read, read_panel

REPEATS = 7
SERIES_COUNT = 5000


def compare(name: str, row_count: int, *functions: Callable[[], object]) -> None:
    """Print the minimum CPU time of interleaved runs, so that other load affects both functions equally."""
    runs = [
        [timeit(function, "gc.enable()", process_time, 1, {"gc": gc}) for function in functions] for _ in range(REPEATS)
    ]
    seconds, baseline_seconds = np.min(runs, axis=0)
    print(f"{name},{row_count},{seconds:.3f},{baseline_seconds:.3f},{seconds / baseline_seconds:.1f}")


def make_series(row_count: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(5000, 1000, row_count).round(2)
    return pd.DataFrame({"time": pd.date_range("2020", periods=row_count, freq="min"), "load": values})


def make_panel(frequency: str, length: int = 100) -> pd.DataFrame:
    frame = make_series(SERIES_COUNT * length)
    frame["time"] = np.tile(pd.date_range("2020", periods=length, freq=frequency), SERIES_COUNT)
    return frame.assign(shop=np.repeat([f"S{shop}" for shop in range(SERIES_COUNT)], length))


def to_wide(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.pivot(index="time", columns="shop", values="load").reset_index()


def read_csv(data: bytes, **dialect: str) -> pd.DataFrame:
    frame: pd.DataFrame = pd.read_csv(io.BytesIO(data), parse_dates=["time"], **dialect)  # type: ignore[call-overload]
    return frame


def read_all_series(data: bytes, by: str) -> None:
    reading = Reading(by=(by,))
    assert len(read_panel(load_table(data, reading), reading).panel) == SERIES_COUNT


def benchmark_series(name: str, frame: pd.DataFrame, **dialect: str) -> None:
    data = frame.to_csv(index=False, **dialect).encode()  # type: ignore[call-overload]
    compare(name, len(frame), partial(read, data), partial(read_csv, data, **dialect))


def iter_panels() -> Iterator[tuple[str, pd.DataFrame]]:
    rng, minutes, days, months = np.random.default_rng(0), make_panel("min"), make_panel("D"), make_panel("MS")
    row_count = len(minutes)
    exog = {"price": 2.5, "offer": rng.choice(["yes", "no"], row_count)}
    is_present = rng.random(row_count) > 0.05
    has_started = np.arange(row_count) % 100 >= rng.integers(60, size=SERIES_COUNT).repeat(100)
    yield "5000 series", minutes
    yield "the same with two more columns", minutes.assign(**exog)
    yield "the same with 5% of rows absent", minutes[is_present]
    yield "the same as 5000 columns", to_wide(minutes)
    yield "monthly with ragged starts", months[has_started]
    yield "monthly with ragged starts as 5000 columns", to_wide(months[has_started])
    yield "weekdays with 5% of rows absent", make_panel("B")[is_present]
    yield (
        "daily and shuffled with all of these",
        days.assign(**exog)[is_present & has_started].sample(frac=1, random_state=0),
    )


def main() -> None:
    print("file,rows,hindcast_seconds,read_csv_seconds,ratio")
    dialects: dict[str, dict[str, str]] = {
        "clean": {},
        "German": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
    }
    for name, dialect in dialects.items():
        for row_count in (100_000, 1_000_000):
            benchmark_series(name, make_series(row_count), **dialect)
    frame = make_series(1_000_000)
    load = frame["load"]
    benchmark_series(
        "four columns", frame.assign(price=(load / 4).round(2), units=load.astype(int) // 7, heat=(load / 9).round(1))
    )
    for name, frame in iter_panels():
        data, by = frame.to_csv(index=False).encode(), "shop" if "shop" in frame else "*"
        compare(name, len(frame), partial(read_all_series, data, by), partial(read_csv, data))


if __name__ == "__main__":
    main()
