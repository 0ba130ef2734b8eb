"""A panel's series equal those that are read alone, whatever the order of the rows and the size of a batch."""

import pickle

import numpy as np
import pandas as pd
import pytest

from core.io import Reading, load_table, loading, read_panel, read_series
from core.io.grouped_arrays import Segments
from core.utils.errors import Refusal

FREQUENCIES = ["15min", "h", "D", "B", "2D", "W-WED", "MS", "BME", "QS"]
OPTIONS = [
    {},
    {"consecutive": True},
    {"spacing": "usual"},
    {"absent": "zero"},
    {"repeats": "sum"},
    {"period": "week", "repeats": "mean"},
]


def make_long_frame(seed, has_duplicates=False):
    rng, frames = np.random.default_rng(seed), []
    for shop, frequency in enumerate(FREQUENCIES):
        times = pd.date_range(f"2020-06-{rng.integers(1, 29)}", periods=rng.integers(12, 60), freq=frequency)
        times = times.repeat(rng.choice([0, 1, 3 if has_duplicates else 1], len(times), p=[0.1, 0.6, 0.3]))
        count = len(times)
        sales = np.where(rng.random(count) < 0.1, np.nan, rng.normal(50, 9, count))
        sales[count - shop % 3 :] = np.nan
        columns = {"shop": f"s{shop}", "time": times, "sales": sales, "price": times.day / 7}
        frames.append(
            pd.DataFrame(columns).assign(weather=np.array(["sun", "fog", "rain"])[times.day % (shop % 3 + 1)])
        )
    return pd.concat(frames, ignore_index=True)


def read_csv_panel(frame, **options):
    reading = Reading(**{"by": ("shop",)} | options)
    return read_panel(load_table(frame.to_csv(index=False).encode(), reading), reading)


def assert_series_equal(actual, expected):
    assert actual.digest == expected.digest
    pd.testing.assert_frame_equal(actual.exog, expected.exog, check_exact=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_panel_equals_single_reads(seed, options, monkeypatch):
    monkeypatch.setattr(loading, "_BATCH_ROWS", 120)
    frame = make_long_frame(seed, "repeats" in options)
    loaded, table = read_csv_panel(frame, **options), load_table(frame.to_csv(index=False).encode(), Reading())
    assert len(loaded.panel) + len(loaded.unreadable) == len(FREQUENCIES)
    for series, notes in zip(loaded.panel, loaded.notes, strict=True):
        expected = read_series(table, Reading(where=series.where, **options))
        assert_series_equal(series, expected.series)
        assert notes == tuple(note.text for note in expected.notes)
    for key, message in loaded.unreadable.items():
        with pytest.raises(Refusal) as error:
            read_series(table, Reading(where=[("shop", key)], **options))
        assert str(error.value) == message


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_series_do_not_depend_on_row_order(seed, options):
    frame = make_long_frame(seed, "repeats" in options)
    expected = {series.key: series for series in read_csv_panel(frame, **options).panel}
    for rows in (frame[::-1], frame.sample(frac=1, random_state=seed)):
        panel = read_csv_panel(rows, **options).panel
        assert len(panel) == len(expected)
        for series in panel:
            assert_series_equal(series, expected[series.key])


def test_exog_sentinel_does_not_depend_on_row_order():
    level = np.abs(np.arange(60) - 30) // 2 - 1  # a real dip to -1
    frame = pd.DataFrame({"shop": "a", "time": pd.date_range("2024", periods=60), "sales": 1.5, "level": level})
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        assert read_csv_panel(rows, target="sales").panel[0].exog["level"].tolist() == level.tolist()


def test_series_are_cached_views_of_contiguous_values():
    panel = read_csv_panel(make_long_frame(0)).panel
    assert panel[-1] is panel[len(panel) - 1]
    assert all(np.shares_memory(series.values, panel.values) for series in panel)
    np.testing.assert_array_equal(np.concatenate([series.values for series in panel]), panel.values)
    assert pickle.loads(pickle.dumps(panel)).digest == panel.digest


def test_keys_hold_key_columns_and_value_column_name():
    days = pd.date_range("2024", periods=3)
    frame = pd.DataFrame(
        {"shop": ["a / b"] * 3 + ["c"] * 3, "time": [*days] * 2, "tea": 1.5, "jam": [None] * 3 + [2.5] * 3}
    )
    assert read_csv_panel(frame).panel.keys.to_dict("list") == {"shop": ["a / b", "c"]}
    keys = read_csv_panel(frame, by=("*", "shop")).panel.keys
    assert keys.to_dict("list") == {"shop": ["a / b", "c", "c"], "*": ["tea", "tea", "jam"]}


def test_wide_columns_equal_single_reads():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 300)) < 0.1, np.nan, rng.normal(50, 9, (200, 300)))
    frame = pd.DataFrame(values, pd.date_range("2024", periods=200, name="time")).add_prefix("shop ").reset_index()
    panel = read_csv_panel(frame, by=("*",)).panel
    for series, column in zip(panel, values.T, strict=True):
        first, *_, last = np.flatnonzero(~np.isnan(column))
        np.testing.assert_array_equal(series.values, column[first : last + 1])
        assert series.times[0] == frame["time"][first]


@pytest.mark.parametrize("scale", [1, 2**58])
def test_segment_operations_equal_per_array_results(scale):
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-3, 4, length) * scale for length in (0, 1, 2, 9, 0, 30, 4, 0)]
    values, segments = Segments.concatenate(arrays)
    assert segments.sort(values).tolist() == [value for array in arrays for value in sorted(array)]
    assert values[segments.argsort(values)].tolist() == segments.sort(values).tolist()
    assert segments.diff(values)[0].tolist() == [gap for array in arrays for gap in np.diff(array)]
    assert segments.count(values > 0).tolist() == [(array > 0).sum() for array in arrays]
    assert segments.mode(values).tolist() == [pd.Series(array).mode()[0] if len(array) else 0 for array in arrays]
