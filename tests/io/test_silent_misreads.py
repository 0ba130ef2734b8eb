"""Regression tests for inputs that could be misread without an error, each in several formats."""

import datetime
import io
import itertools
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt

from core import Reading, Refusal, read
from core.io import AmbiguousInputError, load_table, read_panel, read_series
from core.io.formats import workbooks

DAYS = pd.date_range("2024-04-01", periods=40)
MONTHS = pd.date_range("2019-01-01", periods=40, freq="MS")
QUARTERS = pd.date_range("2019-01-01", periods=12, freq="QS")
VALUES = 100.0 + 7 * (np.arange(40) % 9)


def make_long_csv(times, **extra_columns):
    return pd.DataFrame({"when": times, "sales": VALUES[: len(times)], **extra_columns}).to_csv(index=False).encode()


def make_wide_csv(times):
    return pd.DataFrame([VALUES[: len(times)]], pd.Index(["rate"], name="item"), list(times)).to_csv().encode()


def assert_reads(data, times, **options):
    loaded = read(data, Reading(**options))
    assert (loaded.series.times.tolist(), loaded.series.values.tolist()) == (list(times), list(VALUES[: len(times)]))
    return " ".join(note.text for note in loaded.notes)


def assert_ambiguous(data, match, **options):
    with pytest.raises(AmbiguousInputError, match=match) as raised:
        read(data, Reading(**options))
    return raised.value.answers


@pytest.mark.parametrize(
    "template",
    [
        "R6.{m}.{d}",
        "R06/{m:02}/{d:02}",
        "令和6年{m}月{d}日",
        "113/{m:02}/{d:02}",
        "113{m:02}{d:02}",
        "民國113年{m}月{d}日",
        "{d}/{m}/2567",
        "2567-{m:02}-{d:02}",
    ],
)
def test_converts_years_of_other_eras(template):
    assert "another era" in assert_reads(make_long_csv([template.format(m=day.month, d=day.day) for day in DAYS]), DAYS)


def test_handles_era_change_and_rejects_persian_dates():
    texts = [
        f"平成31年{time.month}月" if time < pd.Timestamp("2019-05") else f"令和{time.year - 2018}年{time.month}月"
        for time in MONTHS
    ]
    assert_reads(make_long_csv([text.replace("令和1年", "令和元年") for text in texts]), MONTHS)
    assert_ambiguous(make_long_csv([f"1403/01/{day:02}" for day in range(1, 30)]), "Persian or Hijri era")


@pytest.mark.parametrize("make_csv", [make_long_csv, make_wide_csv])
@pytest.mark.parametrize(
    "template",
    ["{y}年第{c}季度", "{y}年{q}季度", "{y} {q}/4분기", "{y} {r}", "{y}.{q}/4", "{r} кв. {y}", "{r} kw. {y}"],
)
def test_parses_quarter_formats(make_csv, template):
    parts = [
        {
            "y": time.year,
            "q": time.quarter,
            "c": "一二三四"[time.quarter - 1],
            "r": ["I", "II", "III", "IV"][time.quarter - 1],
        }
        for time in QUARTERS
    ]
    assert_reads(make_csv([template.format(**fields) for fields in parts]), QUARTERS)


@pytest.mark.parametrize("make_csv", [make_long_csv, make_wide_csv])
@pytest.mark.parametrize("template", ["%Y.%m", "%Y%m", "0%m.%Y", "%Y0%m", "0%m/%Y", "%Y.%-m"])
def test_parses_numeric_months_and_accounting_periods(make_csv, template):
    assert_reads(make_csv(MONTHS.strftime(template)), MONTHS)


def test_prices_near_2000_are_not_month_headers():
    assert len(read(b"2024-01-01,2001.05,2003.11,2010.12\n2024-01-02,2001.06,2003.10,2010.11\n").series) == 2


@pytest.mark.parametrize("template", ["%b %d", "%d-%b", "%a %d %b", "%m/%d"])
def test_year_option_assigns_years_across_new_year(template):
    days = pd.date_range("2023-12-10", periods=40)
    assert "year" in assert_ambiguous(make_long_csv(days.strftime(template)), "no year")[0].changes
    assert_reads(make_long_csv(days.strftime(template)), days, year=2023)


@pytest.mark.parametrize("column", ["currency", "Währung", "Unit", "UoM", "paid in"])
def test_mixed_units_are_ambiguous_when_summed(column):
    data = make_long_csv(DAYS, **{column: ["JPY", "USD"] * 20})
    only, _, same = assert_ambiguous(data, "2 currencies or units", repeats="sum")
    assert read(data, Reading(**only.changes)).series.values.tolist() == list(VALUES[::2])
    assert_reads(data, DAYS, **same.changes)
    assert_reads(make_long_csv(DAYS, **{column: "EUR", "business unit": ["a", "b"] * 20}), DAYS)


@pytest.mark.parametrize(("name", "encoding"), [("销售额", "gb18030"), ("Продажи", "cp1251"), ("売上高", "cp932")])
def test_encoding_error_offers_previews(name, encoding):
    data = make_long_csv(DAYS).decode().replace("sales", name).encode(encoding)
    (correct,) = [answer for answer in assert_ambiguous(data, "encoding", target=name) if name in answer.preview]
    assert_reads(data, DAYS, target=name, **correct.changes)


def test_reads_html_and_xml_tables():
    rows = "".join(
        f"<tr><td>{day:%d %b %Y}<td><b>{value:g}</b>&nbsp;" + "<td rowspan=40>North" * (day == DAYS[0])
        for day, value in zip(DAYS, VALUES, strict=True)
    )
    page = f"<html><table><tr><td><table><tr><th colspan=3>Report<tr><th>Date<th>Sales<th>Shop{rows}</table></table>"
    assert_reads(page.encode(), DAYS)
    assert set(load_table(page.encode(), Reading()).head(40)["Shop"]) == {"North"}
    cells = "".join(
        f'<Row><Cell><Data>{day:%F}</Data></Cell><Cell ss:Index="3"><Data>{value}</Data></Cell></Row>'
        for day, value in zip(DAYS, VALUES, strict=True)
    )
    assert_reads(
        f'<?xml version="1.0"?><Workbook><Worksheet><Table>{cells}</Table></Worksheet></Workbook>'.encode(), DAYS
    )
    with pytest.raises(Refusal, match="holds no table"):
        read(b"<html><body>Please sign in</body></html>")


def test_reads_xls():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sales")
    for row, (day, value) in enumerate(zip(DAYS, VALUES, strict=True)):
        sheet.write(row, 0, day.to_pydatetime(), xlwt.easyxf(num_format_str="DD/MM/YYYY"))
        sheet.write(row, 1, value)
    book.save(file)
    assert_reads(file.getvalue(), DAYS)
    with pytest.raises(Refusal, match="damaged"):
        read(file.getvalue()[:2_000])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"when": MONTHS.to_period(), "sales": VALUES}),
        pd.DataFrame({"sales": VALUES}, MONTHS.to_period()),
        pd.DataFrame({"when": pd.IntervalIndex.from_arrays(MONTHS, MONTHS.shift(1)), "sales": VALUES}),
        pd.DataFrame({"when": MONTHS, "n": VALUES}, np.arange(40) ** 2),
        pd.DataFrame({"when": MONTHS, "wait": pd.to_timedelta(VALUES, "s")}),
        pd.DataFrame(
            {"when": pd.Categorical(MONTHS), "id": [uuid.UUID(int=2**127 + n).bytes for n in range(40)], "n": VALUES}
        ),
    ],
    ids=["periods", "period index", "intervals", "leftover index", "durations", "bytes"],
)
def test_reads_pandas_parquet(frame):
    assert_reads(frame.to_parquet(), MONTHS)


def test_reads_parquet_uuids_and_range_index_metadata():
    ids = pa.array([uuid.UUID(int=2**127 + n).bytes for n in range(40)], pa.uuid())
    pyarrow.parquet.write_table(
        pa.table({"id": ids, "when": DAYS.date, "n": VALUES, "tags": [[1]] * 40}), file := io.BytesIO()
    )
    assert_reads(file.getvalue(), DAYS)
    years = pd.DataFrame({"sales": VALUES}, pd.RangeIndex(1980, 2020, name="year"))
    assert_reads(years.to_parquet(), pd.date_range("1980", periods=40, freq="YS"))


@pytest.mark.parametrize("rate", [0.45, 1.2])
def test_transaction_log_fills_missing_days_with_zero(rate):
    counts = np.r_[1, np.random.default_rng(0).poisson(rate, 198), 1]
    data = (
        pd.DataFrame({"date": pd.date_range("2024", periods=200).repeat(counts), "units": 2})
        .to_csv(index=False)
        .encode()
    )
    assert read(data, Reading(repeats="sum")).series.values.tolist() == list(2 * counts)
    assert len(read(data, Reading(repeats="sum", absent="unknown")).series.observed) == np.count_nonzero(counts)


def test_rare_duplicates_do_not_zero_fill_gaps():
    days = DAYS.delete(20).insert(3, DAYS[3])
    assert np.isnan(read(make_long_csv(days), Reading(repeats="sum")).series.values[20])


@pytest.mark.parametrize("weeks", [{"week": "%G-W%V"}, {"year": "%G", "week": "%V"}])
def test_prefers_week_column_over_season_column(weeks):
    mondays = pd.date_range("2010-10-04", periods=40, freq="7D")
    columns = {name: mondays.strftime(template) for name, template in weeks.items()}
    assert_reads(
        pd.DataFrame({"season": "2010/11", **columns, "cases": VALUES})
        .assign(season=["2010/11"] * 39 + ["2011/12"])
        .to_csv(index=False)
        .encode(),
        mondays,
    )


@pytest.mark.parametrize("phrase", ["Not available", "no reading", "keine Angabe", "Suppressed"])
def test_parses_missing_value_phrases(phrase):
    cells = np.where(np.arange(40) % 3 == 1, phrase, VALUES)
    assert len(read(make_long_csv(DAYS, sales=cells)).series.observed) == 27


def test_minus_one_in_counts_is_ambiguous():
    counts = np.random.default_rng(0).poisson(3, 40)
    counts[[5, 17, 30]] = -1
    assert 0 in counts
    assert_ambiguous(make_long_csv(DAYS, sales=counts), "holds -1 in 3 rows")


def test_mostly_blank_daily_series_keeps_frequency():
    values = np.where(np.random.default_rng(1).random(400) < 0.7, np.nan, 5.0)
    values[[0, -1]] = 1
    series = read(
        pd.DataFrame({"day": pd.date_range("2024", periods=400), "y": values}).to_csv(index=False).encode()
    ).series
    assert series.calendar.description == "every day"
    np.testing.assert_array_equal(series.values, values)


def test_wide_format_reports_empty_columns():
    reading = Reading(by=("*",))
    loaded = read_panel(load_table(make_long_csv(DAYS, blank="", other=VALUES, none="NA"), reading), reading)
    assert (len(loaded.panel), list(loaded.unreadable)) == (2, ["blank", "none"])


def make_workbook(*columns):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for index, (name, cells, form) in enumerate(columns, 1):
        for row, value in enumerate([name, *cells], 1):
            book.active.cell(row, index, value).number_format = form
    book.save(file)
    return file.getvalue()


def test_rounds_sheet_times_and_accepts_24_00():
    hours = np.arange(40)
    data = make_workbook(
        ("date", 45_383 + hours // 24, "yyyy-mm-dd"),
        ("time", ((hours % 24 + 1) / 24).round(6), "hh:mm"),
        ("load", VALUES, "0"),
    )
    assert_reads(data, pd.date_range("2024-04-01 01:00", periods=40, freq="h"))


def test_sheet_supports_subsecond_times_max_date_and_error_cells():
    times = pd.date_range("2024-04-01", periods=40, freq="250ms")
    max_dates = [datetime.datetime(9999, 12, 31, 23, 59, 59, 990_000)] * 40
    assert_reads(
        make_workbook(
            ("time", times.to_pydatetime(), "yyyy-mm-dd hh:mm:ss.000"),
            ("y", VALUES, "0"),
            ("until", max_dates, "yyyy-mm-dd hh:mm"),
        ),
        times,
    )
    loaded = read(make_workbook(("day", DAYS.to_pydatetime(), "yyyy-mm-dd"), ("y", [1, "#DIV/0!", *VALUES[2:]], "0")))
    assert "1 cell holding a spreadsheet's error" in " ".join(note.text for note in loaded.notes)


def test_workbook_library_panic_raises_refusal(monkeypatch):
    def panic(*_):
        raise type("PanicException", (BaseException,), {})

    monkeypatch.setattr(workbooks, "_read_grid", panic)
    with pytest.raises(Refusal, match="damaged"):
        read(make_workbook(("y", [1], "0")))


@pytest.mark.parametrize("unit", ["kg", "km", "kWh", "MWh"])
def test_unit_prefix_is_not_a_multiplier(unit):
    assert_reads(make_long_csv(DAYS, sales=[f"{value} {unit}" for value in VALUES]), DAYS)


@pytest.mark.parametrize(
    ("times", "part"),
    [(QUARTERS, {"quarter": ["I", "II", "III", "IV"] * 3}), (MONTHS, {"Posting period": MONTHS.strftime("0%m")})],
)
def test_combines_year_with_roman_quarter_or_posting_period(times, part):
    table = pd.DataFrame({"Fiscal year": times.year, **part, "sales": VALUES[: len(times)]})
    assert_reads(table.to_csv(index=False).encode(), times)


def test_equal_transactions_are_not_deduplicated():
    days = DAYS[:20].repeat([1, 2, 3, 0] * 5)
    assert_ambiguous(make_long_csv(days, sales=2), "Times repeat at 10 times")
    assert read(make_long_csv(DAYS.delete(5), invoice="A7"), Reading(repeats="sum")).series.values[5] == 0


def test_frequent_text_in_numeric_column_is_ambiguous():
    (missing,) = assert_ambiguous(
        make_long_csv(DAYS, sales=np.where(np.arange(40) % 5 < 2, VALUES, "closed for works")), "are not numbers"
    )
    assert missing.changes == {"missing": ("closed for works",)}


def _make_numbered_csv(header, times):
    return "\n".join([header, *(f"{time},{100 + 7 * row % 13}" for row, time in enumerate(times))]).encode()


def _format_months(*years, form="{},{}"):
    return [form.format(year, month) for year in years for month in range(1, 13)]


@pytest.mark.parametrize(
    ("header", "times", "first", "last"),
    [
        ("年度,売上", ["H28", "H29", "H30", "R元", "R2"], "2016", "2020"),
        ("year,sales", range(2560, 2568), "2017", "2024"),
        ("ปี,เดือน,ยอดขาย", _format_months(2565, 2566), "Jan 2022", "Dec 2023"),
        ("date,sales", range(25670220, 25670230), "20 Feb 2024", "29 Feb 2024"),
        ("民國年,人數", range(90, 99), "2001", "2009"),
        ("年,月,人數", _format_months(99, 100), "Jan 2010", "Dec 2011"),
        ("年月,人數", _format_months(111, 112, form="{}{:02}"), "Jan 2022", "Dec 2023"),
        ("年,月,人数", _format_months("令和3年", "令和4年", form="{},{}月"), "Jan 2021", "Dec 2022"),
        ("연도,월,값", _format_months(2021, 2022), "Jan 2021", "Dec 2022"),
        ("Год,Месяц,Продажи", _format_months(2021, 2022), "Jan 2021", "Dec 2022"),
        ("年別,人數", [f"{year}年" for year in range(85, 112)], "1996", "2022"),
        ("年月,人數", _format_months(99, 100, form="{}年{}月"), "Jan 2010", "Dec 2011"),
        ("資料年月,營業收入", _format_months(99, 100, form="{}{:02}"), "Jan 2010", "Dec 2011"),
        ("年季,營收", ["108Q3", "108Q4", "109Q1"], "2019 Q3", "2020 Q1"),
        ("年次,人口", ["平成28年", 29, 30, "令和元年", 2, 3], "2016", "2021"),
        ("年度,四半期,売上", [f"2019年度,第{n}四半期" for n in (1, 2, 3, 4)], "2019 Q1", "2019 Q4"),
        ("時間軸コード,月次,value", [f"2021000{n}0{n},2021年{n}月" for n in range(1, 10)], "Jan 2021", "Sep 2021"),
        ("Year,Emissions", range(2400, 2600, 5), "step 2400", "step 2595"),
        ("step,sales", range(2560, 2568), "step 2560", "step 2567"),
    ],
)
def test_header_identifies_era_years_and_months(header, times, first, last):
    series = read(_make_numbered_csv(header, times)).series
    assert (series.format_label(0), series.format_label(len(series) - 1), series.name) == (
        first,
        last,
        header.split(",")[-1],
    )
    assert series.values.tolist() == [100 + 7 * row % 13 for row in range(len(times))]


@pytest.mark.parametrize(
    ("headings", "first"),
    [("H29,H30,R1,R2", "2017"), ("2560,2561,2562,2563", "2017"), ("H1,H2,H3,H4", None), ("S3,S7,S9,S12", None)],
)
def test_distinguishes_era_year_headers_from_codes(headings, first):
    table = load_table(f"item,{headings}\ntea,5,8,6,9".encode(), Reading())
    assert (read_series(table, Reading()).series.format_label(0) if "Year" in table.columns else None) == first


def test_unpivots_numbered_month_headers():
    rows = [f"{year},{','.join(map(str, range(year, year + 12)))}" for year in (2021, 2022)]
    series = read("\n".join([f"年,{','.join(_format_months('', form='{}{}月'))}", *rows]).encode()).series
    assert (series.format_label(13), series.values[13], len(series)) == ("Feb 2022", 2023, 24)


def test_year_assignment_restarts_for_each_series():
    def make_frame(days):
        return pd.DataFrame({"shop": np.repeat(["a", "b"], len(days)), "date": [*days.strftime("%b %d")] * 2, "y": 5.5})

    with pytest.raises(AmbiguousInputError, match="2 series"):
        read(make_frame(pd.date_range("2022-01-01", "2022-10-31")), Reading(year=2022))
    days, second = pd.date_range("2022-11-01", "2023-09-30"), Reading(year=2022, where=[("shop", "b")])
    assert read(make_frame(days), second).series.times.tolist() == days.tolist()
    # With interleaved rows, a series that starts in January is still in the second year.
    interleaved = make_frame(days).assign(order=[*range(len(days))] * 2).query("shop == 'a' or order >= 61")
    interleaved = interleaved.sort_values("order", kind="stable").drop(columns="order").reset_index(drop=True)
    assert read(interleaved, second).series.times.tolist() == days[61:].tolist()


_MONTH_NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_FROM_JULY = _MONTH_NAMES[6:] + _MONTH_NAMES[:6]


def _make_long_periods(header, years, parts):
    return "\n".join(
        [f"{header},y", *(f"{y},{tokens},{n}.5" for n, (y, tokens) in enumerate(itertools.product(years, parts)))]
    )


def _make_two_row_header(years, parts):
    top = ",".join(year + "," * (len(parts) - 1) for year in years)
    values = ",".join(f"{n}.5" for n in range(len(years) * len(parts)))
    return f"Sales by period\n,{top}\nItem,{','.join(map(str, list(parts) * len(years)))}\nTea,{values}"


def _make_year_grid(years, parts):
    rows = (
        ",".join([year, *(f"{row * len(parts) + n}.5" for n in range(len(parts)))]) for row, year in enumerate(years)
    )
    return "\n".join([f"Year,{','.join(parts)}", *rows])


@pytest.mark.parametrize(
    ("text", "first", "count"),
    [
        (_make_long_periods("FY,Month", ["FY2019", "FY2020"], _FROM_JULY), "Jul 2018", 24),
        (_make_long_periods("Financial year,Month", ["2019/20", "2020/21"], _FROM_JULY), "Jul 2019", 24),
        (_make_long_periods("年度,月", [2019, 2020], [*range(4, 13), 1, 2, 3]), "Apr 2019", 24),
        (_make_long_periods("season,week", ["2010/11", "2011/12"], [*range(40, 53), *range(1, 40)]), "4 Oct 2010", 104),
        (_make_long_periods("Year,Month", [2019, 2020], _MONTH_NAMES), "Jan 2019", 24),
        (
            _make_long_periods("Year,Quarter", ["2015-16", "2016-17"], ["Apr-Jun", "Jul-Sep", "Oct-Dec", "Jan-Mar"]),
            "2015 Q2",
            8,
        ),
        (
            _make_long_periods("FY,Period,Month", [2020], [f"{n},{name}" for n, name in enumerate(_FROM_JULY, 1)]),
            "Jul 2019",
            12,
        ),
        (_make_long_periods("Año,Semestre", [2015, 2016], ["I", "II"]), "Jan 2015", 4),
        (_make_two_row_header(["2021年度", "2022年度"], [f"{n % 12 + 1}月" for n in range(3, 15)]), "Apr 2021", 24),
        ("period,y\n2015/16 Q3,0.5\n2015/16 Q4,1.5\n2016/17 Q1,2.5", "2015 Q3", 3),
        ("week,y\n" + "\n".join(f"{n + 1:02}.2024,{n}.5" for n in range(30)), "1 Jan 2024", 30),
        ("Year,Q1,Q2,Q3,Q4,Q5\n2005,0.5,7,7,7,7\n2006,1.5,7,7,7,7", "2005", 2),
        (_make_two_row_header(["2019", "2020"], ["Q1", "Q2", "Q3", "Q4"]), "2019 Q1", 8),
        (_make_two_row_header(["2019", "2020"], range(1, 13)), "Jan 2019", 24),
        (_make_two_row_header(["FY2019", "FY2020"], _FROM_JULY), "Jul 2018", 24),
        (_make_two_row_header(["2019/20", "2020/21"], _FROM_JULY), "Jul 2019", 24),
        (_make_year_grid(["2019/20", "2020/21"], _FROM_JULY), "Jul 2019", 24),
        (_make_year_grid(["2019", "2020"], ["I", "II", "III", "IV"]), "2019 Q1", 8),
        ("item,X2019.Q3,X2019.Q4,X2020.Q1\ntea,0.5,1.5,2.5", "2019 Q3", 3),
        ("item,Sales 2019,Sales 2020,Sales 2021\ntea,0.5,1.5,2.5", "2019", 3),
        ("day,flow_2019,flow_2020,flow_2021\n1,0.5,7,7\n2,1.5,7,7", "step 1", 2),
        ("period,y\n2019.011,0.5\n2019.012,1.5\n2020.001,2.5", "Nov 2019", 3),
        ("period,y\nK4/011.2019,0.5\nK4/012.2019,1.5\nK4/001.2020,2.5", "Nov 2019", 3),
    ],
)
def test_periods_within_years_are_chronological(text, first, count):
    series = read(text.encode()).series
    assert (series.format_label(0), series.values.tolist()) == (first, [n + 0.5 for n in range(count)])


def test_thirteen_periods_are_not_months():
    with pytest.raises(AmbiguousInputError):
        read(_make_long_periods("Year,Period", [2021, 2022], [f"P{n:02}" for n in range(1, 14)]).encode())


def test_rejects_year_ranges_with_unknown_start():
    with pytest.raises(Refusal, match="do not show when the years in “FY” start"):
        read(_make_long_periods("FY,Month", ["2019/20", "2020/21"], _MONTH_NAMES).encode())


@pytest.mark.parametrize("first", ["2018-01-01", "2018-10-01", "2020-06-05", "2021-01-01", "2021-03-07"])
def test_iso_week_with_calendar_year_crosses_new_year(first):
    days = pd.date_range(first, periods=70, freq="7D")
    series = read(
        pd.DataFrame({"year": days.year, "week": [day.week for day in days], "y": np.arange(70) + 0.5})
    ).series
    assert series.times.tolist() == (days - pd.Timedelta(days=days[0].weekday())).tolist()
    assert series.values.tolist() == (np.arange(70) + 0.5).tolist()


def test_month_and_day_columns_require_year_option():
    days = pd.date_range("2023-12-01", periods=70)
    data = pd.DataFrame({"month": days.month, "day": days.day, "y": 5.5})
    with pytest.raises(AmbiguousInputError, match="no year"):
        read(data)
    assert read(data, Reading(year=2023)).series.times.tolist() == days.tolist()


@pytest.mark.parametrize(
    ("header", "common_cell", "rare_cell"),
    [
        ("amount", "5 EUR", "5 HUF"),
        ("volume", "5 L", "5 barrels"),
        ("total,CurrencyIsoCode", "5,EUR", "5,XOF"),
        ("traffic", "5 MB", "5 GB"),
        ("Quantity,BUn", "5,KG", "5,TO"),
        ("total,Paid in", "5,MXN", "5,ZAR"),
        ("OBS_VALUE,UNIT_MEASURE", "5,MIO_EUR", "5,MIO_NAC"),
        ("VALUE,SCALAR_FACTOR", "5,thousands", "5,millions"),
    ],
)
def test_rejects_single_value_in_another_unit(header, common_cell, rare_cell):
    def make_csv(cell):
        rows = (f"2024-03-{day:02},{cell if day == 9 else common_cell}" for day in range(1, 31))
        return "\n".join([f"date,{header}", *rows]).encode()

    assert len(read(make_csv(common_cell)).series) == 30
    with pytest.raises(Refusal, match="units"):
        read(make_csv(rare_cell))


def test_currency_symbol_and_code_are_one_unit():
    assert read("date,y\n2024-03-01,€5\n2024-03-02,6 EUR".encode()).series.values.tolist() == [5, 6]


@pytest.mark.parametrize("step", ["D", "h"])
def test_single_saturday_keeps_five_day_week(step):
    times = pd.date_range("2024-01-01 09:00", "2024-02-02 16:00", freq=step)
    times = times[((times.day_of_week < 5) | (times.day == 13)) & (times.hour >= 9) & (times.hour <= 16)]
    series = read(pd.DataFrame({"time": times, "y": 5.5})).series
    assert (series.calendar.weekdays, series.times.tolist()) == ((0, 1, 2, 3, 4), times.tolist())


@pytest.mark.parametrize(("column", "absent"), [("Order No", 0), ("Bestell-Nr", 0), ("booking", np.nan)])
def test_unique_order_ids_imply_zero_for_missing_days(column, absent):
    days = pd.date_range("2024-01-01", periods=12).delete([2, 5])
    data = pd.DataFrame({column: [7, 9, 8, 12, 15, 16, 20, 21, 22, 25], "date": days, "amount": 5.5})
    np.testing.assert_array_equal(read(data).series.values[2], absent)
    assert read(data).target == ("booking" if column == "booking" else "amount")


def test_balance_is_not_zero_filled():
    data = pd.DataFrame({"Order ID": range(1000, 1010), "date": pd.date_range("2024-01-01", periods=11).delete(2)})
    assert np.isnan(read(data.assign(Balance=5.5)).series.values[2])
    assert read(data.assign(Total=5.5)).series.values[2] == 0


def test_wide_format_reports_skipped_time_named_column():
    table = load_table(b"date,Day,Night\n2024-01-01,16,15\n2024-01-02,14,9", Reading())
    assert "Took “Day” to describe the rows" in read_panel(table, Reading(by=("*",))).notes[0][0]


def test_sums_sparse_transactions_to_daily_series():
    data = pd.DataFrame({"date": pd.Timestamp("2024") + pd.to_timedelta([0, 9, 9, 13, 30, 41, 44], "D"), "amount": 2.5})
    values = read(data, Reading(repeats="sum")).series.values
    assert (len(values), values.sum(), values[9]) == (45, 17.5, 5)


_PAGE = "<table><tr><th>Date<th>Net<br>sales<tr><td>2024-03-01<td>{}<tr><td>2024-03-02<td>6</table>"
_ARCHIVE = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="x"\n\n--x\nContent-Type: text/html\n'
    "Content-Transfer-Encoding: quoted-printable\n\n{}\n--x--"
)


@pytest.mark.parametrize(
    "text",
    [
        _PAGE.format("15<sup>1</sup>"),
        _PAGE.format('<span style="display:none">0015</span>15'),
        "Sales report<br>\n" + _PAGE.format(15),
        f"<div>{' ' * 3000}{_PAGE.format(15)}",
        _ARCHIVE.format(_PAGE.format("1=\n5")),
    ],
)
def test_html_ignores_hidden_text_and_footnotes(text):
    series = read(text.encode()).series
    assert (series.name, series.values.tolist()) == ("Net sales", [15, 6])
