"""Detection of the time columns and the target column."""

import pytest

from core.io import AmbiguousInputError, Reading, read


def read_times(text):
    series = read(text.encode()).series
    return series.format_iso(series.observed)


def make_daily_csv(header, row):
    rows = (
        row.format(
            day=day, value=day * 7 % 11 + 0.5, level=day // 10 + 1, few=day % 3, rare=day // 28, rain=day // 27 * day
        )
        for day in range(1, 29)
    )
    return "\n".join([header, *rows]).encode()


@pytest.mark.parametrize(
    "text",
    [
        "date,time,y\n20240312,000000,5\n20240312,003000,7\n20240312,010000,6",
        "date,time,y\n20240312,0,5\n20240312,30,7\n20240312,100,6",
        "date,hora,y\n2024/03/12,0000 UTC,5\n2024/03/12,0030 UTC,7\n2024/03/12,0100 UTC,6",
        "20240312 000000;5\n20240312 003000;7\n20240312 010000;6",
        "at,y\n12-MAR-2024 12.00.00.000 AM,5\n12-MAR-2024 12.30.00.000 AM,7\n12-MAR-2024 01.00.00.000 AM,6",
    ],
)
def test_parses_times_of_day_without_colon(text):
    assert read_times(text) == ["2024-03-12T00:00:00", "2024-03-12T00:30:00", "2024-03-12T01:00:00"]


def test_parses_hour_range_as_its_start():
    text = "date,hours,y\n2024-03-12,00 - 01,5\n2024-03-12,01 - 02,7"
    assert read_times(text) == ["2024-03-12T00:00:00", "2024-03-12T01:00:00"]


def test_detects_short_dotted_dates_under_any_header():
    assert read_times("shop;gebucht;y\nA;30.03.24;5\nA;31.03.24;7") == ["2024-03-30", "2024-03-31"]


def test_parses_six_digits_as_yymmdd_at_month_rollover():
    assert read_times("date,y\n200130,5\n200131,7\n200201,6") == ["2020-01-30", "2020-01-31", "2020-02-01"]


def test_prefers_month_column_over_quarter_column():
    text = "Year,Quarter,Month,y\n2024,Qtr 1,February,5\n2024,Qtr 1,March,7\n2024,Qtr 2,April,6"
    assert read_times(text) == ["2024-02-01", "2024-03-01", "2024-04-01"]


@pytest.mark.parametrize("header", ["year,m,d", "stay_year,stay_month,stay_day_of_month"])
def test_detects_date_components_by_long_or_short_name(header):
    text = f"{header},y\n2024,3,30,5\n2024,3,31,7\n2024,4,1,6"
    assert read_times(text) == ["2024-03-30", "2024-03-31", "2024-04-01"]


def test_detects_yyyymm_under_any_header():
    assert read_times("\n".join(["y,aaaamm", *(f"5,2024{month:02}" for month in range(1, 13))]))[-1] == "2024-12-01"


@pytest.mark.parametrize("template", ["{}º trimestre 2024", "2024年第{}季度"])
def test_parses_localized_quarters(template):
    assert read_times(f"when,y\n{template.format(1)},5\n{template.format(2)},7") == ["2024-01-01", "2024-04-01"]


def test_unparseable_labels_with_years_are_ambiguous():
    with pytest.raises(AmbiguousInputError, match="“Autumn 2024”, which cannot be read as dates"):
        read_times("term,y\nAutumn 2024,5\nSpring 2024,7\nAutumn 2023,6")


def test_parses_dutch_kw_as_quarters():
    rows = (f"{year}KW0{quarter},5" for year in (2021, 2022, 2023) for quarter in (1, 2, 3, 4))
    assert read_times("\n".join(["period,y", *rows]))[:2] == ["2021-01-01", "2021-04-01"]


def test_unpivots_numbered_day_headers_as_steps():
    text = f"item,{','.join(f'd_{day}' for day in range(1, 31))}\nA{',5' * 30}\nB{',7' * 30}"
    assert read(text.encode(), Reading(where=[("item", "B")])).series.values.tolist() == [7] * 30


def test_parses_month_range_as_its_start():
    assert read_times("period,y\nNov-Jan 2024,5\nDec-Feb 2024,7") == ["2023-11-01", "2023-12-01"]


def test_unpivot_ignores_forecast_year_headers():
    text = "item,2020,2021,2022,2023,2024F,2025F,2026F\nsales,5,7,6,8,9,9,9"
    assert read_times(text) == ["2020-01-01", "2021-01-01", "2022-01-01", "2023-01-01"]


def test_skips_settings_table_above_data():
    assert read_times("lat,lon\n52.5,13.4\n\ndate,y\n2024-03-12,5\n2024-03-13,7") == ["2024-03-12", "2024-03-13"]


@pytest.mark.parametrize(
    ("header", "row", "target"),
    [
        ("date,record,heat", "2024-03-{day:02},{day},{value}", "heat"),
        ("datum von,datum bis,heat", "202403{day:02},202404{day:02},{value}", "heat"),
        ("date,quality,heat", "2024-03-{day:02},{level},{value}", "heat"),
        ("date,clicks,views", "2024-03-{day:02},{few},{value}", "clicks"),
        ("date,rain,wind", "2024-03-{day:02},{rain},{value}", "rain"),
        ("offer,visitors,date", "{rare},{value},2024-03-{day:02}", "visitors"),
        ("date,T,wind", "2024-03-{day:02},{value},{value}", "T"),
    ],
)
def test_default_target_is_first_measure_column(header, row, target):
    assert read(make_daily_csv(header, row)).target == target


def test_ambiguity_message_excludes_option_values():
    with pytest.raises(AmbiguousInputError) as error:
        read_times("date,y\n01/02/2024,5\n02/01/2024,7\n03/04/2024,6\n04/03/2024,8")
    assert str(error.value) == "Are dates such as “01/02/2024” day/month/year or month/day/year?"
    assert error.value.option == "--date-order dmy or mdy"


def test_long_format_error_lists_series():
    with pytest.raises(AmbiguousInputError, match="holds 2 series, told apart by “shop”: “A”, “B”"):
        read_times("date,shop,y\n2024-03-12,A,5\n2024-03-12,B,7\n2024-03-13,A,6\n2024-03-13,B,8")
