"""Choosing among sheets and stacked tables, and joining those that continue each other."""

import calendar

import pandas as pd
import pytest

from core.io import Reading, load_table, read
from core.utils.errors import Refusal
from tests.io.support import get_answers, make_workbook, read_points

MONTHS = pd.date_range("2021", periods=29, freq="MS")
POINTS = {f"{month:%F}": 300 + index * 37 % 50 for index, month in enumerate(MONTHS)}
SERIES = [("Month", "Sales"), *POINTS.items()]
RANKING = [("Product", "Sales"), *((f"Model {letter}", 900 - 30 * ord(letter) % 800) for letter in "ABCDEFGHIJKL")]
CATALOGUE = [
    ("Series", "First", "Count"),
    *((f"S{n}", f"{1990 + n * n % 7 * 3}-{n % 5 + 1:02}-01", 40 + n) for n in range(60)),
]
CHANGE_LOG = [("Date", "Version"), ("2023-01-04", 1.1), ("2023-02-21", 1.2), ("2023-06-09", 2.0)]
DAILY = [("Day", "Visits"), *((f"{day:%F}", 50 + day.day) for day in pd.date_range("2023", periods=90))]


def stack(*tables):
    return "\n\n".join("\n".join(",".join(map(str, row)) for row in rows) for rows in tables)


def get_year(year):
    return [(pd.Timestamp(time), value) for time, value in POINTS.items() if time.startswith(str(year))]


LAYOUTS = {
    "dates down": lambda rows: [("Month", "Sales"), *rows],
    "dates across": lambda rows: [("Item", *(f"{time:%b %Y}" for time, _ in rows)), ("Tea", *dict(rows).values())],
    "names down": lambda rows: [("Month", "Sales"), *((f"{time:%B}", value) for time, value in rows)],
    "numbers down": lambda rows: [("Month", "Sales"), *((time.month, value) for time, value in rows)],
    "names across": lambda rows: [
        ("Report",),
        ("Item", *(f"{time:%b}" for time, _ in rows)),
        ("Tea", *dict(rows).values()),
    ],
    "year in header": lambda rows: [("Month", f"Sales {rows[0][0].year}"), *rows],
}


@pytest.mark.parametrize("other", [RANKING, CATALOGUE, CHANGE_LOG], ids=["ranking", "catalogue", "change log"])
@pytest.mark.parametrize("direction", [1, -1])
def test_complete_time_series_is_preferred(other, direction):
    assert read_points(make_workbook(dict([("Other", other), ("Data", SERIES)][::direction]))) == POINTS
    assert read_points(stack(*[other, SERIES][::direction])) == POINTS


def test_several_time_series_are_ambiguous():
    doubled = [SERIES[0], *((time, 2 * value) for time, value in POINTS.items())]
    data = make_workbook({"Shop": SERIES, "Web": doubled})
    assert read_points(data, **get_answers(data, "2 time series, in different sheets")["Web"]) == dict(doubled[1:])
    assert read_points(data, rules=2) == POINTS
    data = stack([("Shop",), *SERIES], [("Web",), *doubled[:-3]])
    assert read_points(data, **get_answers(data, "in different tables")["Table 2"]) == dict(doubled[1:-3])
    (override,) = read(data.encode(), Reading(table=2)).notes[0].overrides
    assert read_points(data, **override.changes) == POINTS


def test_misaligned_table_is_not_replaced_by_another():
    with pytest.raises(Refusal, match="has 3 cells"):
        read_points(stack([*DAILY[:9], ("2023-01-09", 1, 200), *DAILY[10:]], SERIES))


def test_long_first_series_is_preferred_to_a_summary():
    assert len(read_points(make_workbook({"Daily": DAILY, "Monthly": SERIES}))) == 90
    assert list(get_answers(make_workbook({"Monthly": SERIES, "Daily": DAILY}), "different sheets")) == [
        "Monthly",
        "Daily",
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("last_length", [1, 2, 5])
def test_sheets_of_years_are_joined(layout, last_length):
    years = {"Sales 2023 YTD": get_year(2023)[:last_length], "Sales 2022": get_year(2022), "Sales 2021": get_year(2021)}
    data = make_workbook({"Notes": [("In euros",)]} | {name: LAYOUTS[layout](rows) for name, rows in years.items()})
    assert read_points(data) == dict([*POINTS.items()][: 24 + last_length])
    assert read_points(data, sheet="Sales 2022") == dict([*POINTS.items()][12:24])
    assert read(data).notes[0].text.endswith("“Sales 2023 YTD” into one table. Left out “Notes”.")


def test_sheets_of_months_are_joined():
    sheets = {
        f"{calendar.month_abbr[month]} 2024": [
            ("Day", "Sales"),
            *((day, 100 * month + day % 7) for day in range(1, length + 1)),
        ]
        for month, length in ((1, 31), (2, 29), (3, 12))
    }
    points = read_points(make_workbook(sheets))
    assert (len(points), points["2024-02-29"]) == (72, 201)


def test_joined_sheets_match_columns_by_name():
    later = [("SALES", "Returns", "Month"), *((value, 3, time) for time, value in get_year(2022))]
    data = make_workbook({"Sheet1": [SERIES[0], *get_year(2021)], "Sheet2": later})
    assert load_table(data, Reading()).columns == ("Month", "Sales", "Returns")
    assert read_points(data) == dict([*POINTS.items()][:24])


@pytest.mark.parametrize("names", [("2021", "2022 Budget"), ("Archive", "Current")])
def test_unlike_sheets_are_joined_only_on_request(names):
    data = make_workbook({name: [SERIES[0], *get_year(year)] for name, year in zip(names, (2021, 2022), strict=True)})
    assert tuple(get_answers(data, "different sheets")) == names
    assert len(read_points(data, sheet="/".join(names))) == 24


def test_answer_selects_joined_sheets():
    sheets = {f"{name} {year}": [SERIES[0], *get_year(year)] for year in (2021, 2022) for name in ("Shop", "Web")}
    data = make_workbook(sheets)
    assert len(read_points(data, **get_answers(data, "sheets")["Web 2021 to Web 2022"])) == 24
    with pytest.raises(Refusal, match="cannot be joined"):
        read_points(data, sheet="1/2")


def test_stacked_tables_of_years_are_joined():
    assert read_points(stack(*(LAYOUTS["dates across"](get_year(year)) for year in (2021, 2022, 2023)))) == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "Country,Users\nPeru,950\nChad,410\nFiji,410\nMali,88\nOman,12",
        "Rank,Title,Weeks\n1,Blue,4\n2,Red,19\n3,Green,2\n4,Pink,7",
        'Page,Views\n/p1,"12,500"\n/p7,"3,020"\n/p2,980\n/p4,15',
        "Runner,Seconds\nAda,9.8\nBo,10.1\nCy,10.4\nDi,11.9",
    ],
)
def test_ranking_is_not_numbered(text):
    assert len(read_points(text, **get_answers(text, "ranking of")["Number the rows"])) >= 4


@pytest.mark.parametrize(
    "text",
    ["y\n9\n7\n4\n2", "Label,y\nRun 1,2\nRun 2,4\nRun 3,7\nRun 4,9", "Week,y\nfirst,9\nsecond,7\nthird,4\nlast,2"],
)
def test_monotonic_steps_are_numbered(text):
    assert len(read_points(text)) == 4


@pytest.mark.parametrize("direction", [1, -1])
def test_time_series_is_found_beside_a_long_table_of_another_shape(direction):
    ranking = [("# Pages",), ("Page", "Author", "Views"), *((f"/p{index}", "Ada", 900 - index) for index in range(400))]
    series = [("# Trend",), ("Month", "7 days"), *POINTS.items()]
    assert read_points(stack(*[series, ranking][::direction])) == POINTS
    assert read_points(stack(ranking[:9], series, ranking)) == POINTS


@pytest.mark.parametrize("last_length", [2, 5])
def test_joins_sheets_with_sections_and_two_header_rows(last_length):
    def make_sheet(rows):
        header = [("Retail trade",), ("Code", "Kind"), (None, None, *(f"{time:%b. %Y}" for time, _ in rows))]
        sections = (
            [(None, name), (44, "Tea", *(scale * value for _, value in rows)), (45, "Jam", *[9] * len(rows))]
            for name, scale in (("Adjusted", 2), ("Actual", 1))
        )
        return header + [row for section in sections for row in section]

    data = make_workbook({"2023": make_sheet(get_year(2023)[:last_length]), "2022": make_sheet(get_year(2022))})
    points = read_points(data, where=[("Kind", "Tea"), ("Section", "Actual")])
    assert points == dict([*POINTS.items()][12 : 24 + last_length])
