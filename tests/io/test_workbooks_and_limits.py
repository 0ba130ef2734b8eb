import datetime
import io

import openpyxl
import pandas as pd
import pytest

from core.io import MAX_BYTES, Reading, limits, load_table, read
from core.utils.errors import Refusal
from tests.io.support import make_workbook

ROWS = [("date", "sales"), *((datetime.datetime(2024, 3, day), day + 0.125) for day in range(1, 13))]


def test_skips_cover_sheet_and_title_cells():
    data = make_workbook({"Cover": [("Sales", 2024)], "Data": [(None, "Sales"), (), *((None, *row) for row in ROWS)]})
    series = read(data).series
    assert (series.name, series.values[0], series.format_label(11)) == ("sales", 1.125, "12 Mar 2024")
    assert load_table(data, Reading()).sheets == ("Cover", "Data")


@pytest.mark.parametrize("sheet", ["Web", "2"])
def test_selects_sheet_by_name_or_position(sheet):
    assert len(read(make_workbook({"Shop": ROWS, "Web": ROWS[:4]}), Reading(sheet=sheet)).series) == 3


def test_unknown_sheet_error_lists_names():
    with pytest.raises(Refusal, match="The workbook has “Shop”"):
        read(make_workbook({"Shop": ROWS}), Reading(sheet="Web"))


def test_rejects_corrupt_workbook():
    with pytest.raises(Refusal, match="damaged"):
        read(make_workbook({"Shop": ROWS})[:-100])


def test_rejects_distant_cell_before_loading_sheet():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(Refusal, match="17,179,869,184 cells"):
        read(file.getvalue())


def test_parquet_keeps_index_and_time_zone():
    times = pd.date_range("2023-10-29 01:00", periods=3, freq="h", tz="Europe/Paris", name="time")
    series = read(pd.DataFrame({"load": [1.125, 2.25, 3.0], "site": "a"}, index=times).to_parquet()).series
    assert series.values.tolist() == [1.125, 2.25, 3]
    assert series.format_iso(series.observed)[1:] == ["2023-10-29T02:00:00+02:00", "2023-10-29T02:00:00+01:00"]


def test_rejects_file_over_size_limit(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(Refusal, match="limit of 250 MB"):
        read(tmp_path / "big.csv")


def test_rejects_missing_file(tmp_path):
    with pytest.raises(Refusal, match="Cannot open"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "data", "message"),
    [
        ("MAX_ROWS", b"1\n" * 9, "rows and the limit is 3"),
        ("MAX_COLUMNS", b"1,2,3,4\n5,6,7,8", "4 columns and the limit is 3"),
        ("MAX_UNPACKED_BYTES", make_workbook({"Shop": ROWS}), "unpacks to"),
        ("MAX_UNPACKED_BYTES", pd.DataFrame(ROWS[1:]).rename(columns=str).to_parquet(), "unpacks to"),
    ],
    ids=["rows", "columns", "workbook", "parquet"],
)
def test_limit_error_names_the_limit(monkeypatch, limit, data, message):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(Refusal, match=message):
        read(data)


def test_rejects_calendar_over_step_limit():
    rows = "".join(f"{year}-01-01 00:00:0{second},1\n" for year in (2020, 2024) for second in range(9))
    with pytest.raises(Refusal, match="span 126,230,409 seconds and the limit is 5,000,000"):
        read(f"time,load\n{rows}".encode())
