"""Series that are totals of other series are left out of a panel."""

import numpy as np
import pandas as pd
import pytest

from core import forecast
from core.io import Reading, read
from tests.io.support import make_long_frame, make_wide_frame, read_frame_panel, read_values

A, B, C, D, E = np.random.default_rng(0).integers(50, 500, (5, 12))


def read_keys(frame, by=("item",), **options):
    return [series.key for series in read_frame_panel(frame, by, **options).panel]


def make_keyed_frame(values_by_key):
    frame = make_long_frame(values_by_key, "MS")
    return frame.join(frame.pop("item").str.split("/", expand=True).set_axis(["outer", "inner"], axis=1))


@pytest.mark.parametrize("label", ["Total", "Australia", ""])
def test_total_is_left_out_whatever_its_label(label):
    frame = make_long_frame({label: [11, 13, 19], "a": [4, 5, 9], "b": [7, 8, 10]}).assign(price=2.5)
    loaded = read_frame_panel(frame)
    assert loaded.panel.keys["item"].tolist() == [series.key for series in loaded.panel] == ["a", "b"]
    assert loaded.notes[1][0] == f"Left out “{label or '(blank)'}”: totals of other series, which would count twice."
    assert (loaded.panel[1].values.tolist(), len(loaded.panel[1].exog)) == ([7, 8, 10], 3)
    assert read(frame, Reading(where=[("item", label)])).series.values.tolist() == [11, 13, 19]
    assert len(read_keys(frame, rules=2)) == 3


@pytest.mark.parametrize(
    "columns",
    [
        {"a": (A / 7).round(), "b": (B / 7).round(), "Sum": ((A + B) / 7).round()},
        {"a": (A / 7).round(2), "b": (B / 7).round(2), "Sum": ((A + B) / 7).round(2)},
        {"a": A, "b": -B, "Sum": A - B},
        {"a": A, "b": [None] * 5 + [*B[5:]], "Sum": A + B * (np.arange(12) >= 5)},
        {"a": A, "b": [*B[:-1], None], "Sum": A + B},
        {"a": A, "b": B, "Sum": [None] * 6 + [*(A + B)[6:]]},
    ],
    ids=["rounded", "cents", "negative", "new part", "late part", "short total"],
)
def test_total_column_is_left_out(columns):
    assert read_keys(make_wide_frame(columns), ("*",)) == ["a", "b"]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": A, "b": B, "Total": C},
        {"a": A, "b": B, "c": A + B + 4},
        {"a": A, "Total": A},
        {"Colgate": A, "Colgate Total": A, "c": B},
        {"a": A, "b": A, "c": 0 * A},
        {"a": 0 * A, "b": 0 * A, "c": 0 * A},
        {"a": [500, 400], "b": [100, 100], "c": [600, 500]},
    ],
    ids=["label only", "near", "identical", "identical with suffix", "identical and zero", "zero", "two steps"],
)
def test_other_series_are_kept(columns):
    assert read_keys(make_wide_frame(columns), ("*",)) == list(columns)


@pytest.mark.parametrize(("length", "order"), [(5, "abxcdyz"), (5, "zxabycd"), (12, "xzcaybd")])
def test_subtotals_in_one_column_are_left_out(length, order):
    values = {"a": A, "b": B, "c": C, "d": D, "x": A + B, "y": C + D, "z": A + B + C + D}
    assert sorted(read_keys(make_long_frame({key: values[key][:length] for key in order}))) == [*"abcd"]


def test_nested_subtotals_are_left_out_even_of_one_series():
    parts = {"n/a": A, "n/b": B, "s/c": C, "s/d": D, "w/e": E}
    totals = {"n/All": A + B, "s/All": C + D, "w/All": E, "All/All": A + B + C + D + E}
    assert read_keys(make_keyed_frame(totals | parts), ("outer", "inner")) == [key.replace("/", " / ") for key in parts]


def test_crossed_subtotals_are_left_out():
    parts = {"n/a": A, "n/b": B, "s/a": C, "s/b": D}
    totals = {"n/x": A + B, "s/x": C + D, "y/a": A + C, "y/b": B + D, "y/x": A + B + C + D}
    assert read_keys(make_keyed_frame(parts | totals), ("outer", "inner")) == [key.replace("/", " / ") for key in parts]


def test_sparse_counts_do_not_add_up_by_chance():
    counts = np.random.default_rng(0).poisson(0.4, (600, 3, 8))
    index = pd.MultiIndex.from_product(
        [range(600), [*"abc"], pd.date_range("2024", periods=8)], names=["shop", "item", "date"]
    )
    assert len(read_keys(pd.DataFrame({"units": counts.ravel()}, index).reset_index(), ("shop", "item"))) == 1800


@pytest.mark.parametrize("options", [{"repeats": "sum"}, {"period": "month"}], ids=str)
def test_totals_are_not_added_to_their_parts(options):
    parts = {"n/a": A, "n/b": B, "s/a": C, "s/b": D}
    frame = make_keyed_frame(parts | {"n/x": A + B, "s/x": C + D, "y/a": A + C, "y/b": B + D, "y/x": A + B + C + D})
    assert read_values(frame, ("outer",), **options) == {"n": [*A + B], "s": [*C + D]}
    for where in ([], [("outer", "y")]):
        assert read(frame, Reading(where=where, **options)).series.values.tolist() == [*A + B + C + D]


@pytest.mark.parametrize("template", ["{} Total", "Total {}", "{} Ergebnis"])
@pytest.mark.parametrize("has_grand_total", [False, True])
def test_pivot_subtotals_are_left_out(template, has_grand_total):
    parts = {"North/a": A, "North/b": B, "North East/a": C, "North East/": D, "West/a": E}
    sums = {"North": A + B, "North East": C + D, "West": E}
    totals = {f"{template.format(region)}/": values for region, values in sums.items()}
    frame = make_keyed_frame(parts | totals | ({"Grand Total/": A + B + C + D + E} if has_grand_total else {}))
    expected = ["North / a", "North / b", "North East / a", "North East / (blank)", "West / a"]
    assert read_keys(frame, ("outer", "inner")) == expected
    loaded = read(frame, Reading(repeats="sum"))
    assert loaded.series.values.tolist() == [*A + B + C + D + E]
    assert not any("Kept" in note.text for note in loaded.notes)


def test_pivot_subtotals_are_left_out_when_grouped_by_the_outer_key():
    parts = {"n/a": A, "n/b": B, "s/a": C, "s/b": D}
    frame = make_keyed_frame(parts | {"n Total/": A + B, "s Total/": C + D, "Grand Total/": A + B + C + D})
    assert read_values(frame, ("outer",), repeats="sum") == {"n": [*A + B], "s": [*C + D]}


def test_pivot_subtotals_of_three_levels_are_left_out():
    parts = {"n/a/x": A, "n/a/y": B, "n/b/x": C, "s/a/x": D, "s/a/y": E}
    totals = {"n/a Total/": A + B, "n/b Total/": C, "s/a Total/": D + E, "n Total//": A + B + C, "s Total//": D + E}
    frame = make_long_frame(totals | parts, "MS")
    frame[["outer", "middle", "inner"]] = frame.pop("item").str.split("/", expand=True)
    assert read_keys(frame, ("outer", "middle", "inner")) == [key.replace("/", " / ") for key in parts]


def test_series_labelled_like_subtotals_are_kept_if_their_values_differ():
    frame = make_keyed_frame({"n/a": A, "n/b": B, "n Total/": C, "s/a": D, "s Total/a": (1.02 * D).round()})
    assert len(read_keys(frame, ("outer", "inner"))) == 5


@pytest.mark.parametrize(("factor", "difference"), [(1.03, "3.0% above"), (1.08, "8.0% above"), (0.98, "2.0% below")])
def test_labelled_total_that_tracks_the_sum_is_left_out_with_its_difference(factor, difference):
    frame = make_long_frame({"a": A, "b": B, "Total": (factor * (A + B)).round()}, "MS")
    loaded, summed = read_frame_panel(frame), read(frame, Reading(repeats="sum"))
    assert [series.key for series in loaded.panel] == ["a", "b"]
    assert f"“Total” is {difference} the sum" in loaded.notes[0][1]
    assert summed.series.values.tolist() == [*A + B]
    assert any(f"“Total” is {difference} the sum" in note.text for note in summed.notes)


def test_pivot_subtotals_with_unlisted_parts_are_left_out():
    parts = {"n/a": A, "n/b": B, "s/a": C, "s/b": D}
    totals = {"n Total/": A + B + 9, "s Total/": C + D + 12, "Grand Total/": A + B + C + D + 21}
    assert read_keys(make_keyed_frame(parts | totals), ("outer", "inner")) == [key.replace("/", " / ") for key in parts]


def test_independent_series_named_total_is_kept_with_a_note_and_a_distinct_name():
    values = np.random.default_rng(1).normal([1000, 1000, 2000], 20, (36, 3)).round()
    frame = make_long_frame(dict(zip(["BP", "Shell", "Total"], values.T, strict=True)), "MS")
    assert "Kept as data" in read_frame_panel(frame).notes[0][0]
    table = forecast(frame, by=["item"], model="naive", horizon=1, sum_series=True)
    assert table["unique_id"].tolist() == ["BP", "Shell", "Total", "Total (all series)"]
    assert table["naive"].tolist() == [*values[-1], values[-1].sum()]


def sum_labelled_rows(rows, **options):
    frame = pd.DataFrame(rows, columns=["day", "label", "spend"])
    frame.insert(0, "date", pd.Timestamp("2024-03-01") + pd.to_timedelta(frame.pop("day"), "D"))
    loaded = read(frame.to_csv(index=False).encode(), Reading(repeats="sum", keep_partial=True, **options))
    return loaded.series.values.tolist(), " ".join(note.text for note in loaded.notes)


@pytest.mark.parametrize("label", ["Average", "Mean", "Total", "Sum"])
def test_category_named_like_a_summary_is_data(label):
    rows = [row for day in range(12) for row in ((day, "Good", A[day]), (day, label, B[day]), (day, "Poor", C[day]))]
    values, notes = sum_labelled_rows(rows)
    assert values == [*A + B + C]
    assert (f"Kept 12 rows labelled “{label}”" in notes) == (label in ("Total", "Sum"))
    assert sum_labelled_rows(rows, rules=2)[0] == [*A + C]


@pytest.mark.parametrize(
    "summaries",
    [{"Average": ((A + B) / 2).round()}, {"Total": (1.02 * (A + B)).round()}, {"Total": A + B, "Mean": (A + B) / 2}],
    ids=["mean", "suppressed part", "both"],
)
def test_labelled_summary_of_one_time_is_left_out(summaries):
    columns = {"a": A, "b": B} | summaries
    assert sum_labelled_rows([(day, key, columns[key][day]) for key in columns for day in range(12)])[0] == [*A + B]


@pytest.mark.parametrize("direction", [1, -1])
def test_labelled_sum_of_adjacent_rows_is_left_out(direction):
    rows = [(0, "a", 5), (1, "a", 7), (1, "Subtotal", 12), (2, "a", 6), (3, "b", 9), (3, "Subtotal", 15)]
    assert sum_labelled_rows([*rows, (3, "Grand total", 27)][::direction])[0] == [5, 7, 6, 9]
