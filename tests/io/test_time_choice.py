"""Choosing among time columns, and times that are offsets from a start date."""

import numpy as np
import pandas as pd
import pytest

from core.io import read
from tests.io.support import get_answers, read_points

DAYS = pd.date_range("2024-03-04", periods=42)
VALUES = 40 + np.arange(42) * 7 % 13
POINTS = dict(zip(DAYS.strftime("%F"), VALUES.tolist(), strict=True))


def make_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    "other",
    [
        (DAYS + pd.Timedelta(days=2)).where(np.arange(42) % 3 == 0),
        np.where(np.arange(42) % 15 == 7, "NULL", (DAYS + pd.Timedelta(days=2)).strftime("%F")),
        DAYS.to_period("W").end_time.normalize(),
        pd.to_datetime(["2024-05-02", "2024-06-19"]).repeat(21),
    ],
    ids=["sparse", "some missing", "week ending", "revision date"],
)
def test_complete_time_column_is_preferred(other):
    text = make_csv(other=other, booked=DAYS, sales=VALUES)
    assert read_points(text) == POINTS
    assert read(text.encode()).notes[0].text == "Took the times from “booked”, not “other”."


def test_first_of_two_complete_time_columns_is_preferred():
    assert read_points(make_csv(start=DAYS, end=DAYS + pd.Timedelta(days=1), sales=VALUES)) == POINTS


def test_unrelated_time_columns_are_ambiguous():
    opened = pd.to_datetime(["2001-05-14", "2013-11-20", "2019-02-27"]).repeat(42)
    text = make_csv(opened=opened, shop=np.repeat([*"abc"], 42), day=[*DAYS] * 3, sales=[*VALUES] * 3)
    assert read_points(text, where=[("shop", "b")], **get_answers(text, "Which is the time")["day"]) == POINTS


@pytest.mark.parametrize(
    "numbers",
    [
        (DAYS + pd.Timedelta(days=3)).strftime("%Y%m%d"),
        (DAYS - pd.Timestamp("1899-12-27")).days,
        DAYS.as_unit("s").astype("int64") + 4_000,
    ],
    ids=["digits", "serial", "unix"],
)
def test_dates_are_not_the_values(numbers):
    assert read(make_csv(date=DAYS, updated=numbers, heat=VALUES).encode()).targets == ("heat",)


def test_values_near_serial_dates_are_values():
    assert read(make_csv(date=DAYS, heat=45_350 + VALUES, wind=VALUES).encode()).target == "heat"


@pytest.mark.parametrize(
    ("titles", "name", "first", "frequency"),
    [
        ("# Start date: 20240304\n# End date: 20240414\n", "Nth day", 0, "D"),
        ("# Start date: 20240304\n", "Nth week", 0, "7D"),
        ("Start date,4 March 2024\nExported,2025-01-09\n\n", "Day", 1, "D"),
        ("# Zeitraum: 2024-03-04 bis 2024-04-14\n", "N-ter Tag", 0, "D"),
        ("# 20240304-20240414\n", "Day index", 1, "D"),
        ("Start time: 2024-03-04 00:00\n", "Elapsed (h)", 0, "h"),
        ("", "days since 2024-03-04", 0, "D"),
        ("Beginning 2024-03-04\n", "Month offset", 0, pd.DateOffset(months=1)),
    ],
)
def test_offsets_from_a_start_date_are_dates(titles, name, first, frequency):
    text = titles + make_csv(**{name: [f"{first + index:04}" for index in range(42)]}, users=VALUES)
    series = read(text.encode()).series
    assert series.times.tolist() == pd.date_range(DAYS[0], periods=42, freq=frequency).tolist()
    assert series.values.tolist() == VALUES.tolist()


def test_offsets_use_the_start_date_of_their_own_table():
    ranking = "# Start date: 20230101\nCity,Users\nLima,90\nOslo,40\nRome,12\n\n"
    offsets = make_csv(**{"Nth day": range(1, 42)}, users=VALUES[1:])
    assert read_points(f"{ranking}# Start date: 20240304\n{offsets}") == dict([*POINTS.items()][1:])


@pytest.mark.parametrize(
    ("title", "name", "first"), [("Exported 2024-03-04", "Day", 1), ("Start: 2024-03-04", "Week", 10)]
)
def test_other_numbers_stay_steps(title, name, first):
    assert not read(f"{title}\n{make_csv(**{name: range(first, first + 42)}, users=VALUES)}".encode()).series.has_dates
