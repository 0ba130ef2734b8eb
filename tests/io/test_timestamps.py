import pytest

from core.io import AmbiguousInputError, Reading, read


def make_csv(times, header="date") -> bytes:
    rows = (f"{time};{3 * row + 0.5}\n" for row, time in enumerate(times.split("|")))
    return f"{header};sales\n{''.join(rows)}".encode()


def read_times(data, **options):
    series = read(data, Reading(**options)).series
    return series.format_iso(series.observed)


@pytest.mark.parametrize(
    "cells",
    [
        "12/03/2024|13/03/2024",
        "3/12/2024|3/13/2024",
        "12.03.24|13.03.24",
        "2024/3/12|2024/3/13",
        "20240312|20240313",
        "12032024|13032024",
        "Week ending 12 March 2024|w/c 13 March 2024",
        "2024-03-12 [note 3]|2024-03-13 (e)",
        "20240312 000000|20240313 000000",
        "12-Mar-24|13-Mar-24",
        "12MAR2024|13MAR2024",
        "Mar 12, 2024|Mar 13, 2024",
        "Tuesday, March 12th, 2024|Wednesday, March 13th, 2024",
        "12. März 2024|13. März 2024",
        "mar. 12 mars 2024|mer. 13 mars 2024",
        "12 de marzo de 2024|13 de marzo de 2024",
        "12 mrt 2024|13 mrt 2024",
        "2024年3月12日|2024年3月13日",
        "2024-W11-2|2024-W11-3",
        "45363|45364",
        "1710201600|1710288000000",
        "2024-03-12T00:00:00.000Z|2024-03-13T00:00:00.000Z",
        "2024-03-12 00:00:00+01:00|2024-03-13 00:00:00+02:00",
        "3/12/2024 12:00:00 AM|3/13/2024 12:00:00 AM",
        "Tue Mar 12 00:00:00 UTC 2024|Wed Mar 13 00:00:00 UTC 2024",
        "Tue Mar 12 2024 00:00:00 GMT+0100 (CET)|Wed Mar 13 2024 00:00:00 GMT+0100 (CET)",
        "2024-03-12 - 2024-03-13|2024-03-13 - 2024-03-14",
    ],
)
def test_parses_date_formats(cells):
    assert read_times(make_csv(cells)) == ["2024-03-12", "2024-03-13"]


@pytest.mark.parametrize(
    ("cells", "first", "unit"),
    [
        ("2020-11|2020-12|2021-01", "2020-11-01", "month"),
        ("2020M11|2020M12|2021M01", "2020-11-01", "month"),
        ("202011|202012|202101", "2020-11-01", "month"),
        ("11/2020|12/2020|01/2021", "2020-11-01", "month"),
        ("11.2020|12.2020|01.2021", "2020-11-01", "month"),
        ("2020 NOV|2020 DEC|2021 JAN", "2020-11-01", "month"),
        ("Nov-49|Dec-49|Jan-50", "1949-11-01", "month"),
        ("Nov-00|Dec-00|1-Jan", "2000-11-01", "month"),
        ("1871.09|1871.1|1871.11", "1871-09-01", "month"),
        ("1949|1949.083|1949.167", "1949-01-01", "month"),
        ("2020-Q3|2020-Q4|2021-Q1", "2020-07-01", "quarter"),
        ("Q3 2020|Q4 2020|Q1 2021", "2020-07-01", "quarter"),
        ("3Q20|4Q20|1Q21", "2020-07-01", "quarter"),
        ("2020.5|2020.75|2021", "2020-07-01", "quarter"),
        ("2020-W52|2020-W53|2021-W01", "2020-12-21", "week"),
        ("202050|202051|202052", "2020-12-07", "week"),
        ("2019|2020|2021", "2019-01-01", "year"),
        ("2010/11|2011/12|2012/13", "2010-01-01", "year"),
    ],
)
def test_parses_period_as_first_day(cells, first, unit):
    series = read(make_csv(cells)).series
    assert (series.format_iso(series.observed)[0], series.calendar.unit, len(series)) == (first, unit, 3)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time", "13/03/2024 23:00|13/03/2024 24:00"),
        ("time", "3/13/2024 11:00 PM|3/14/2024 12:00 AM"),
        ("time", "Mar 13, 2024 at 11 pm|Mar 14, 2024 at 12 am"),
        ("time", "202403132300|202403140000"),
        ("time", "2024031323|2024031400"),
        ("time", "13.03.2024 23:00 - 14.03.2024 00:00|14.03.2024 00:00 - 14.03.2024 01:00"),
        ("time", "45364.95833333|45365"),
        ("date;time", "2024-03-13;23:00|2024-03-13;24:00"),
        ("date;from;to", "2024-03-13;23:00;00:00|2024-03-13;24:00;01:00"),
        ("date;hour", "2024-03-13;23|2024-03-13;24"),
        ("year;month;day;hour", "2024;3;13;23|2024;3;13;24"),
        ("YY;MM;DD;hh;mm", "24;03;13;23;00|24;03;13;24;00"),
        ("year;doy;hr", "2024;73;23|2024;73;24"),
    ],
)
def test_parses_time_in_one_or_several_columns(header, cells):
    assert read_times(make_csv(cells, header)) == ["2024-03-13T23:00:00", "2024-03-14T00:00:00"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Jahr;Monat", "2023;Dezember|2024;Januar|2024;Februar"),
        ("year;month", "2023;12|2024;1|;2"),
        ("month;year", "Dec;2023|Jan;2024|Feb;2024"),
        ("Year;Period", "2023;M12|2024;M01|2024;M02"),
        (";", "2023;12|2024;1|2024;2"),
    ],
)
def test_combines_year_and_month_columns(header, cells):
    assert read_times(make_csv(cells, header)) == ["2023-12-01", "2024-01-01", "2024-02-01"]


def test_infers_date_order_from_regular_spacing():
    cells = "|".join(f"01/{month % 12 + 1:02}/{2020 + month // 12}" for month in range(14))
    assert read_times(make_csv(cells))[1] == "2020-02-01"


def test_infers_date_order_from_contiguous_hours():
    cells = "|".join(f"0{day}/01/2024 {hour}:00" for day in (8, 9) for hour in range(24))
    assert read_times(make_csv(cells))[-1] == "2024-01-09T23:00:00"


def test_ambiguous_date_order_previews_both_orders():
    data = make_csv("01/02/2023|01/03/2023|01/04/2023")
    with pytest.raises(AmbiguousInputError, match="day/month/year") as error:
        read(data)
    assert [answer.preview for answer in error.value.answers] == [
        "1 Feb 2023, 1 Mar 2023, 1 Apr 2023, … every month",
        "2 Jan 2023, 3 Jan 2023, 4 Jan 2023, … every day",
    ]
    assert read_times(data, date_order="mdy")[0] == "2023-01-02"


@pytest.mark.parametrize("cells", ["Jan 30|Jan 31|Feb 1|Feb 2", "1-Jan|2-Jan|3-Jan", "01/13|01/14|01/15"])
def test_yearless_days_are_not_years(cells):
    with pytest.raises(AmbiguousInputError, match="no year"):
        read(make_csv(cells))


def test_mixed_date_orders_are_ambiguous():
    cells = "|".join([f"{day}/01/2024" for day in range(13, 20)] + [f"01/{day}/2024" for day in range(20, 26)])
    with pytest.raises(AmbiguousInputError, match="6 of 13 rows have no readable time"):
        read(make_csv(cells))


@pytest.mark.parametrize("year", ["0219", "2091", "1919"])
def test_drops_mistyped_year_with_note(year):
    loaded = read(make_csv("|".join(f"{year if day == 4 else 2019}-08-0{day}" for day in range(1, 10))))
    assert (len(loaded.series), len(loaded.series.observed)) == (9, 8)
    assert any(f"{year}-08-04" in note.text for note in loaded.notes)


def test_sorts_rows_by_time():
    assert read(make_csv("2024-03-02|2024-03-03|2024-03-01")).series.values.tolist() == [6.5, 0.5, 3.5]


def test_drops_yearly_rows_among_quarters():
    data = make_csv("2019|2020|2020 Q1|2020 Q2|2020 Q3")
    assert read_times(data) == ["2020-01-01", "2020-04-01", "2020-07-01"]
    assert read_times(data, grain="year") == ["2019-01-01", "2020-01-01"]


def test_accepts_step_numbers_as_times():
    series = read(make_csv("10|20|40|50", "step")).series
    assert (series.times.tolist(), series.format_label(5)) == ([10, 20, 30, 40, 50], "step 60")


def test_year_like_values_are_not_times():
    series = read(b"sales,cost\n1990,3\n2014,4\n1875,5\n2003,1\n").series
    assert (series.values.tolist(), series.has_dates) == ([1990, 2014, 1875, 2003], False)


def test_unparseable_dates_require_undated_option():
    with pytest.raises(AmbiguousInputError, match="cannot be read as dates") as error:
        read(make_csv("today|yesterday"))
    assert read_times(make_csv("today|yesterday"), **error.value.answers[0].changes) == ["1", "2"]


def test_end_option_includes_whole_period():
    data = make_csv("2024-01-30|2024-01-31|2024-02-01")
    assert read_times(data, start="2024-01-31", end="2024-01") == ["2024-01-31"]
