"""Typed columns of a DataFrame or Parquet file give the same series as their CSV, without a cast to text."""

import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from core.io import AmbiguousInputError, Reading, load_table, read
from core.io.cells.grid import SAMPLE_SIZE

DAYS = pd.date_range("2024-01-01", periods=4)


def make_random_frame(seed, row_count=None):
    rng = np.random.default_rng(seed)
    row_count = row_count or int(rng.integers(20, 120))
    frequency = str(rng.choice(["15min", "h", "D", "B", "W-TUE", "MS", "QS"] if row_count < 1000 else ["h", "D"]))
    start = pd.Timestamp("2001") + pd.Timedelta(days=int(rng.integers(7000)))
    zone = [None, "UTC", "Europe/Berlin", "America/New_York"][rng.integers(4)]
    unit = ["s", "us", "ns"][rng.integers(3)]
    times = pd.date_range(start, periods=row_count, freq=frequency, tz=zone, unit=unit)
    variants = [times, pd.Categorical(times)]
    if zone is None and frequency not in ("15min", "h"):
        variants += [times.date, pd.array(times.date, pd.ArrowDtype(pa.date32()))]
    if zone is None and frequency in ("D", "MS"):
        variants += [times.to_period(frequency[0])] * 3
    values = rng.normal(50, 20, row_count)
    targets = [values, values.astype("float32"), values.astype("int32"), pd.array(values.astype(int), "Int64")]
    frame = pd.DataFrame(
        {
            "date": variants[rng.integers(len(variants))],
            "sales": targets[rng.integers(len(targets))],
            "price": np.where(rng.random(row_count) < 0.1, np.nan, rng.random(row_count)),
            "promo": rng.random(row_count) < 0.5,
            "open": pd.array(rng.choice([True, False, None], row_count), "boolean"),
            "weather": pd.Categorical(rng.choice(["sun", "rain", None], row_count), ["sun", "snow", "rain"]),
            "size": pd.Categorical(rng.choice([1.5, 2.5], row_count)),
            "cost": [f"${value:,.2f}" for value in 1000 * rng.random(row_count)],
        }
    )
    return frame.sample(frac=rng.choice([0.9, 1]), random_state=seed).reset_index(drop=True)


@pytest.mark.parametrize("seed", range(60))
def test_frame_and_parquet_equal_csv(seed):
    frame = make_random_frame(seed)
    parquet = frame.to_parquet()
    # Parquet does not keep the time zone of categories, so it is compared with the frame that pandas reads back.
    for source, stored in ((frame, frame), (parquet, pd.read_parquet(io.BytesIO(parquet)))):
        actual, expected = read(source), read(stored.to_csv(index=False).encode())
        assert actual.series.digest == expected.series.digest
        pd.testing.assert_frame_equal(actual.series.exog, expected.series.exog, check_exact=True)
        assert [note.text for note in actual.notes] == [note.text for note in expected.notes]


@pytest.mark.parametrize("seed", range(8))
def test_typed_columns_are_not_cast_to_text(seed, monkeypatch):
    frame, cast_lengths, cast = make_random_frame(seed, 3000), [], pc.cast

    def record_cast(array, target_type=None, *args, **options):
        if target_type in (pa.string(), pa.large_string()) and not pa.types.is_large_string(array.type):
            cast_lengths.append(len(array))
        return cast(array, target_type, *args, **options)

    monkeypatch.setattr(pc, "cast", record_cast)
    for source in (frame, frame.to_parquet()):
        read(source)
        table = load_table(source, Reading())
        assert not any(pa.types.is_string(cells.type) for cells in table.grid.columns[:-1])
    # Column roles are inferred from a formatted sample of each column.
    assert 0 < max(cast_lengths) <= SAMPLE_SIZE * frame.shape[1] < len(frame)


def test_float64_values_are_exact_and_ignore_format_options():
    values = [1.234, 0.1 + 0.2, 5e-324, 2.345]
    series = read(pd.DataFrame({"date": DAYS, "y": values}), Reading(decimal="comma", date_order="dmy")).series
    assert (series.values.tolist(), series.times.tolist()) == (values, DAYS.tolist())


def test_series_does_not_share_memory_with_frame():
    frame = pd.DataFrame({"date": DAYS, "y": [1.5, 2.5, 3.5, 4.5]})
    table = load_table(frame, Reading())
    frame.loc[0, ["date", "y"]] = pd.Timestamp("2000"), 9.5
    assert table.head(1).to_numpy().tolist() == [["2024-01-01 00:00:00.000000", "1.5"]]


def test_float32_sentinel_is_detected():
    frame = pd.DataFrame({"date": DAYS, "y": np.array([1.1, -99.99, 2.2, 3.3], "float32")})
    with pytest.raises(AmbiguousInputError, match=r"holds -99\.99"):
        read(frame)
    np.testing.assert_array_equal(read(frame, Reading(missing=["-99.99"])).series.values, [1.1, np.nan, 2.2, 3.3])


@pytest.mark.parametrize(
    "values", [[1, None, 3, 4], [1.0, None, 3, 4], [Decimal(1), None, Decimal(3), Decimal(4)], ["1", "n/a", 3, 4.0]]
)
def test_object_columns_are_numeric(values):
    series = read(pd.DataFrame({"date": DAYS, "y": pd.Series(values, dtype=object)})).series
    np.testing.assert_array_equal(series.values, [1, np.nan, 3, 4])


def test_infinity_and_nat_are_reported():
    loaded = read(pd.DataFrame({"date": [*DAYS, pd.NaT], "y": [1, np.inf, 3, 4, 5]}))
    assert [note.text for note in loaded.notes][:2] == [
        "Skipped 1 row without a readable time.",
        "Treated 1 cell that could not be read as missing: “inf”.",
    ]


def test_unpivots_mixed_numeric_types():
    frame = pd.DataFrame({"item": ["tea"], "2019": [1], "2020": [None], "2021": [2.5], "2022": [3]})
    np.testing.assert_array_equal(read(frame, Reading(decimal="comma")).series.values, [1, np.nan, 2.5, 3])


def test_parquet_periods_are_read_in_new_process(tmp_path):
    """Pins the undocumented registration of pandas' Arrow extension types, which happens once per process."""
    path = tmp_path / "periods.parquet"
    pd.DataFrame({"month": pd.period_range("2024-01", periods=3, freq="M"), "y": 1.5}).to_parquet(path)
    code = "import sys, core; print(core.read(sys.argv[1]).series.format_label(2))"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "Mar 2024"
