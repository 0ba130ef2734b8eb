"""Rows that start with "#", sections, a row per day of intervals, and JSON records."""

import json

import numpy as np
import pandas as pd
import pytest

from core.io import Reading, load_table, read, read_panel
from core.utils.errors import Refusal
from tests.io.support import get_answers, read_points

POINTS = {f"2024-03-{day:02}": 20 + day * 7 % 11 for day in range(1, 15)}
WIDE_HEADER = "Line,Jan 2024,Feb 2024,Mar 2024\n"
RECORDS = [{"day": day, "sales": value} for day, value in POINTS.items()]


@pytest.mark.parametrize("separator", [",", ";", "\t", "   "])
@pytest.mark.parametrize("label", ["#10{:02}", "#SO-{}", "#spring", "#EU{}"])
@pytest.mark.parametrize("preamble", ["", "# Orders, exported 2024-04-01\n#version,2\n"])
def test_rows_that_start_with_a_hash_are_data(separator, label, preamble):
    rows = [
        ("Name", "Date", "Total", "Tax 1"),
        *((label.format(index), *point, 2) for index, point in enumerate(POINTS.items())),
    ]
    assert read_points(preamble + "\n".join(separator.join(map(str, row)) for row in rows)) == POINTS


def test_first_rows_with_a_hash_are_not_titles():
    rows = (
        f"{'#' if index < 3 else 'POS'}{1001 + index},{day},{value}\n"
        for index, (day, value) in enumerate(POINTS.items())
    )
    assert read_points("Name,Date,Total\n" + "".join(rows)) == POINTS


@pytest.mark.parametrize(
    ("text", "section"),
    [
        (WIDE_HEADER + "Actual\nTea,1,2,3\nJam,4,5,6\nAdjusted\nTea,7,8,9\nJam,3,2,1", "Adjusted"),
        (WIDE_HEADER + "EU,,,\nGum,,,\nTea,1,2,3\nJam,4,5,6\n,,,\nUS,,,\nGum,,,\nTea,7,8,9\nJam,3,2,1", "US"),
        (WIDE_HEADER + "EU\nShop\nTea,1,2,3\nWeb\nTea,4,5,6\nUS\nShop\nTea,3,2,1\nWeb\nTea,7,8,9", "US, Web"),
        (WIDE_HEADER + "Tea,1,2,3\nJam,4,5,6\n\nTea,7,8,9\nJam,3,2,1", "Section 2"),
        (WIDE_HEADER + "EU\nTea,1,2,3\nJam,4,5,6\n" + WIDE_HEADER + "US\nTea,7,8,9\nJam,3,2,1", "US"),
        ("Month,Sales\nEU\n2024-01,1\n2024-02,2\n2024-03,3\nUS\n2024-01,7\n2024-02,8\n2024-03,9", "US"),
    ],
    ids=["headings", "empty row", "nested", "no headings", "repeated header", "long"],
)
def test_sections_tell_repeated_rows_apart(text, section):
    answers = get_answers(text, "series, told apart by .*“Section”")
    changes = answers.get(f"Tea / {section}") or answers[section]
    assert read_points(text, **changes) == {"2024-01-01": 7, "2024-02-01": 8, "2024-03-01": 9}


def test_labels_may_follow_the_time_headers():
    text = "Jan 2024,Feb 2024,Mar 2024,Line\n1,2,3,Tea\n4,5,6,Jam"
    assert list(read_points(text, where=[("Line", "Jam")]).values()) == [4, 5, 6]


def test_order_numbers_are_not_years():
    rows = (f"#{2001 + index},{45352.5 + index},{value}\n" for index, value in enumerate(POINTS.values()))
    assert read_points("Name,Created at,Total\n" + "".join(rows), period="day") == POINTS


def test_headings_above_distinct_rows_add_no_column():
    text = WIDE_HEADER + "Drinks\nTea,1,2,3\nFood\nJam,4,5,6"
    assert load_table(text.encode(), Reading()).columns == ("Line", "Date", "Value")


def make_day_rows(template, count, days=("20240301", "20240302", "20240303"), scale=1):
    values = (scale * (1 + np.arange(len(days) * count) * 7 % 31) / 8).reshape(-1, count)
    lines = [template.format(day=day, values=",".join(map(str, row))) for day, row in zip(days, values, strict=True)]
    return "\n".join(lines) + "\n", values.ravel().tolist()


@pytest.mark.parametrize(
    ("header", "template", "count", "footer"),
    [
        ("", "{day},{values}", 24, ""),
        ("100,X,202404010000\n200,M1,kWh,15\n", "300,{day},{values},A,,,20240401010101,\n400,1,96,A,,", 96, "900"),
        ("HDR,meter 7\n", "D,{day},{values},20240401010101", 48, "TRL,3"),
        (f"Site,Date,{','.join(map(str, range(1, 49)))},Total\n", "Mill,{day},{values},99", 48, ""),
        (f"Date,{','.join(f'HE{hour:02}' for hour in range(1, 25))}\n", "{day},{values}", 24, ""),
    ],
    ids=["bare", "record types", "trailer", "numbered", "hour ending"],
)
def test_values_after_a_date_are_intervals(header, template, count, footer):
    text, values = make_day_rows(template, count)
    series = read(f"{header}{text}{footer}".encode()).series
    assert series.values.tolist() == values
    assert series.times.tolist() == pd.date_range("2024-03-01", "2024-03-04", periods=3 * count + 1)[:-1].tolist()


@pytest.mark.parametrize("index", [0, 20, 47])
def test_unreadable_interval_is_missing(index):
    text, values = make_day_rows("300,{day}.0,{values},A,,,20240401010101", 48)
    cells = text.split(",")
    cells[2 + index] = "approx 2"
    assert list(read_points(",".join(cells)).values()) == values[:index] + values[index + 1 :]


def test_heading_records_tell_channels_apart():
    (first, _), (second, values) = (make_day_rows("300,{day},{values},A", 48, scale=scale) for scale in (1, 3))
    data, reading = f"100,X\n200,M1,E1,kWh\n{first}200,M1,B1,kWh\n{second}900".encode(), Reading(by=("Section",))
    panel = read_panel(load_table(data, reading), reading).panel
    assert ([series.key for series in panel], panel[1].values.tolist()) == (["E1", "B1"], values)


@pytest.mark.parametrize("counts", [(48, 96), (96, 48)])
def test_rejects_days_with_different_interval_counts(counts):
    first, second = (make_day_rows("300,{day},{values},A,,,20240401010101", count)[0] for count in counts)
    with pytest.raises(Refusal, match=f"Line 4 has {counts[1]} intervals"):
        read_points(first + second)


@pytest.mark.parametrize(("frequency", "spread"), [("MS", 0), ("h", 0), ("D", 100)])
def test_numbered_series_are_not_intervals(frequency, spread):
    rng = np.random.default_rng(0)
    values = rng.integers(50, 60, (20, 24)) + rng.integers(0, spread + 1, 24)
    frame = pd.DataFrame(values, pd.date_range("2024", periods=20, freq=frequency, name="Date"), range(1, 25))
    assert list(read_points(frame.to_csv(), target="7").values()) == frame[7].tolist()


def test_named_columns_are_not_intervals():
    text = make_day_rows("{day},{values}", 24, days=list(POINTS))[0]
    assert len(read_points(f"Date,{','.join(f'Sensor {number}' for number in range(1, 25))}\n{text}")) == 14
    assert len(read_points(text, **read(text.encode()).notes[0].overrides[0].changes)) == 14


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        "\ufeff" + "\r\n".join(map(json.dumps, RECORDS)) + "\r\n",
        json.dumps({"meta": {"count": 14}, "links": [{"rel": "self"}], "result": {"rows": RECORDS}}),
        f"```json\n{json.dumps(RECORDS)}\n```\n",
        json.dumps([{"page": 1}, RECORDS]),
        json.dumps([{"stats": {"sales": str(value)}, "tags": ["a"], "day": day} for day, value in POINTS.items()]),
        json.dumps([*RECORDS, {"day": "2024-03-15", "sales": None}, {"day": "2024-03-16"}]),
        json.dumps([{"t": pd.Timestamp(day).value // 10**6, "sales": value} for day, value in POINTS.items()]),
    ],
    ids=["array", "lines", "wrapped", "fenced", "paged", "nested", "nulls", "unix times"],
)
def test_json_records_are_a_table(text):
    assert read_points(text) == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORDS)[:-9], "invalid at line 1"),
        ("[[1, 2], [3, 4]]", "no array of records"),
        ("[" * 200_000 + "]" * 200_000, "nested too deeply"),
        ('[{"day": "\\ud800", "sales": 1}]', "invalid character"),
    ],
    ids=["truncated", "no records", "deep", "surrogate"],
)
def test_rejects_other_json_with_reason(text, message):
    with pytest.raises(Refusal, match=message):
        read_points(text)
