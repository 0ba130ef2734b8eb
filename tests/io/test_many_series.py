"""Selection of the target and the series, and alignment of exogenous columns."""

import cProfile
import pstats

import numpy as np
import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, iter_series, load_table, read
from core.utils.errors import Refusal

LONG_CSV = b"""store,item,date,units
1,tea,2024-03-01,10
1,tea,2024-03-02,11
1,jam,2024-03-01,20
1,jam,2024-03-02,21
2,tea,2024-03-01,30
2,tea,2024-03-02,31
"""


def read_all_series(data, *by):
    return dict(iter_series(load_table(data, Reading()), Reading(by=by)))


def test_long_format_is_ambiguous_and_each_answer_selects_a_series():
    with pytest.raises(AmbiguousInputError, match="3 series, told apart by “store”, “item”") as error:
        read(LONG_CSV)
    chosen = [read(LONG_CSV, Reading(**answer.changes)) for answer in error.value.answers]
    assert [loaded.series.values[0] for loaded in chosen] == [10, 20, 30, 60, 20]
    assert (chosen[1].series.key, chosen[1].keys) == ("1 / jam", {"store": ("1", "2"), "item": ("tea", "jam")})


def test_unknown_key_error_lists_available_values():
    with pytest.raises(Refusal, match="It holds “tea”, “jam”"):
        read(LONG_CSV, Reading(where=[("item", "ham")]))


def test_sum_excludes_total_rows():
    data = b"date,shop,units\n2024-03-01,A,1\n2024-03-01,B,2\n2024-03-01,Total,3\n"
    assert read(data, Reading(repeats="sum")).series.values.tolist() == [3]


def test_forward_fills_pivot_table_labels():
    data = (
        b"shop,date,units\nA,2024-03-01,1\n,2024-03-02,2\n,2024-03-03,3\nB,2024-03-01,4\n,2024-03-02,5\n,2024-03-03,6"
    )
    assert read(data, Reading(where=[("shop", "B")])).series.values.tolist() == [4, 5, 6]


def test_invalid_series_does_not_fail_other_series():
    results = read_all_series(LONG_CSV, "store")
    assert isinstance(results["1"], AmbiguousInputError)
    assert (results["2"].series.key, results["2"].series.values.tolist()) == ("2", [30, 31])


def test_wide_format_has_one_series_per_column():
    results = read_all_series(b"date,north,south\n2024-03-01,1,\n2024-03-02,2,5\n2024-03-03,3,6\n", "*")
    assert {key: loaded.series.values.tolist() for key, loaded in results.items()} == {
        "north": [1, 2, 3],
        "south": [5, 6],
    }


def test_wide_format_includes_series_that_are_named_like_identifiers():
    data = (
        b"date,Harbour,Station,Key West,SKU 7,Store,Rank,Weekday\n"
        b"2024-03-02,5,2,6,0,4,9,3\n2024-03-03,6,9,1,0,4,3,7\n2024-03-04,4,8,2,1,4,1,1\n"
    )
    assert list(read_all_series(data, "*")) == ["Harbour", "Station", "Key West", "SKU 7"]


def test_default_target_excludes_index_id_and_calendar_columns():
    loaded = read(b"n,date,month,shop_id,rain,total\n1,2024-03-01,3,7,2,50\n2,2024-03-02,3,7,0,60\n")
    assert (loaded.target, loaded.targets) == ("total", ("rain", "total"))
    assert [answer.changes for answer in loaded.notes[0].overrides] == [{"target": "rain"}]


EXOG_CSV = b"""id,date,sales,price,weather,shipped
1,2024-03-11,5,,sun,2024-03-19
2,2024-03-12,,2,rain,2024-03-19
3,2024-03-14,7,4,sun,2024-03-20
4,2024-03-15,8,5,sun,2024-03-20
5,2024-03-16,9,6,sun,2024-03-21
6,2024-03-17,,7,rain,
7,2024-03-18,,,,
"""


def test_exog_is_aligned_unfilled_and_extends_past_target():
    series = read(EXOG_CSV).series
    assert (len(series), list(series.exog)) == (6, ["price", "weather"])
    np.testing.assert_array_equal(series.exog["price"], [np.nan, 2, np.nan, 4, 5, 6, 7])
    assert series.exog["weather"].cat.codes.tolist() == [1, 0, -1, 1, 1, 1, 0]


def test_consecutive_option_keeps_exog_aligned():
    np.testing.assert_array_equal(read(EXOG_CSV, Reading(consecutive=True)).series.exog["price"], [np.nan, 4, 5, 6, 7])


def test_series_with_shared_times_equal_single_reads():
    days = pd.date_range("2024-01-01", periods=30).delete(9)[::-1]
    values = np.arange(4 * 29.0)
    values[[70, 103]] = np.nan, -999
    data = pd.DataFrame({"day": days.repeat(4), "shop": list("abcd") * 29, "y": values, "x": -values}).to_csv(
        index=False
    )
    reading = Reading(by=("shop",), target="y")
    results = dict(iter_series(load_table(data.encode(), reading), reading))
    assert "holds -999" in str(results["d"])
    for shop in "abc":
        single = read(data.encode(), Reading(where=[("shop", shop)], target="y"))
        assert results[shop].series.digest == single.series.digest
        assert [note.text for note in results[shop].notes] == [note.text for note in single.notes]
    assert results["b"].series.times is results["a"].series.times


def test_wide_format_call_count_is_linear_in_columns():
    def count_calls(width):
        frame = pd.DataFrame(np.arange(9.5, 5 * width + 9).reshape(5, -1), pd.date_range("2024", periods=5, name="day"))
        data, profile = frame.add_prefix("shop ").assign(unit="kg").to_csv().encode(), cProfile.Profile()
        assert len(profile.runcall(read_all_series, data, "*")) == width
        return pstats.Stats(profile).total_calls

    count_calls(50)  # warm the caches
    small_count, medium_count, large_count = count_calls(100), count_calls(250), count_calls(400)
    assert large_count - medium_count < 1.03 * (medium_count - small_count)
