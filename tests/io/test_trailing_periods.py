"""Questions about a table that ends in zeros or in a partial period."""

import numpy as np
import pytest

from core.config.recipe import parse_recipe
from core.io import AmbiguousInputError, Reading, read
from core.sharing.links import from_query, to_query
from tests.io.support import make_long_frame, make_wide_frame, read_frame_panel, read_values

STEADY = [100, 104, 97, 102, 99, 103] * 5
SEASON = [0, 0, 0, 50, 80, 90, 90, 80, 50, 0, 0, 0]


def read_list(values, frequency="MS", **options):
    return read(make_wide_frame({"units": values}, frequency), Reading(**options)).series.values.tolist()


@pytest.mark.parametrize(
    ("frequency", "history", "zero_count"),
    [
        ("MS", STEADY, 1),
        ("MS", STEADY, 18),
        ("MS", STEADY[:4], 8),
        ("MS", [*STEADY[:3], 0, *STEADY], 2),
        ("QS", STEADY, 2),
        ("W", STEADY, 20),
        ("D", STEADY, 10),
        ("D", [*STEADY[:6], 0] * 20 + [99], 225),
    ],
)
def test_trailing_zeros_are_ambiguous(frequency, history, zero_count):
    values = history + [0] * zero_count
    with pytest.raises(AmbiguousInputError, match="is zero") as error:
        read_list(values, frequency)
    assert [read_list(values, frequency, **answer.changes) for answer in error.value.answers] == [history, values]


@pytest.mark.parametrize(
    ("frequency", "values"),
    [
        ("MS", SEASON + SEASON[:11]),
        ("D", STEADY * 10 + [0] * 65 + STEADY * 10 + [0] * 20),
        ("MS", [2, 0, 1, 0, 3, 1, 0, 1, 2, 0, 0, 0]),
        ("MS", [*STEADY, 50, 9, 4, 1, 0, 0]),
        ("MS", STEADY + [0] * 15),
        ("D", [*STEADY, 0]),
        ("D", STEADY + [0] * 80),
        ("D", ([100] * 20 + [0] * 8) * 3),
        ("h", ([0] * 8 + [50] * 8 + [0] * 8) * 5),
    ],
    ids=["seasonal", "second season", "sparse", "faded", "ended", "holiday", "ended daily", "recurring", "night"],
)
def test_explained_zeros_are_kept(frequency, values):
    assert read_list(values, frequency) == values


def test_zeros_before_blank_future_rows_are_kept():
    assert read_list([*STEADY, 0, 0, None]) == [*STEADY, 0, 0]


@pytest.mark.parametrize(("make_frame", "by"), [(make_long_frame, ("item",)), (make_wide_frame, ("*",))])
def test_zeros_are_ambiguous_only_across_the_whole_panel(make_frame, by):
    ended = [*STEADY[:-2], 0, 0]
    assert read_values(make_frame({"a": ended, "b": STEADY}, "MS"), by)["a"] == ended
    frame = make_frame({"a": [*ended, 0], "b": [*STEADY, 0]}, "MS")
    with pytest.raises(AmbiguousInputError, match="is zero in"):
        read_frame_panel(frame, by)
    assert read_values(frame, by, trailing_zeros="drop") == {"a": ended, "b": STEADY}


def test_budget_does_not_hide_zeros_in_the_actuals():
    with pytest.raises(AmbiguousInputError, match="is zero"):
        read_frame_panel(make_long_frame({"Actual": [*STEADY, 0], "Budget": [*STEADY, 100]}, "MS"))


def test_dropped_zeros_keep_their_exogenous_values():
    frame = make_wide_frame({"units": [*STEADY, 0, 0], "promotion": [0] * 31 + [1]})
    assert read(frame, Reading(trailing_zeros="drop")).series.exog["promotion"].tolist()[-3:] == [0, 0, 1]


def test_choice_of_series_is_asked_before_zeros():
    with pytest.raises(AmbiguousInputError, match="holds 2 series"):
        read(make_long_frame({"a": [*STEADY, 0], "b": [*STEADY[::-1], 0]}, "MS"))


@pytest.mark.parametrize("frequency", ["D", "W", "MS", "QS", "YS"])
def test_partial_last_period_is_ambiguous(frequency):
    frame = make_long_frame({"a": [*STEADY * 2, 35], "b": [*STEADY[::-1] * 2, 40]}, frequency, "1960-02-01")
    with pytest.raises(AmbiguousInputError, match="partial") as error:
        read_frame_panel(frame)
    assert [read_values(frame, **answer.changes)["a"][-1] for answer in error.value.answers] == [103, 35]


def test_partial_period_before_zeros_is_asked_next():
    with pytest.raises(AmbiguousInputError, match="Jul 2022, the last period"):
        read_list([*STEADY, 30, 0, 0], trailing_zeros="drop")
    assert read_list([*STEADY, 30, 0, 0], trailing_zeros="drop", drop_partial=True) == STEADY


@pytest.mark.parametrize(
    "values_by_item",
    [
        {"large": [1000] * 29, "small": [*STEADY[:-1], 80]},
        {"large": [1000] * 29 + [0], "a": STEADY, "b": STEADY[::-1]},
        {"a": ([100] * 7 + [30] + [100] * 4) * 2 + [100] * 7 + [30]},
        {"a": [100, 30, 250, 60, 140, 20, 300, 90, 45, 170, 110, 25]},
    ],
    ids=["late", "ended", "seasonal", "erratic"],
)
def test_explained_low_period_is_kept(values_by_item):
    assert read_values(make_long_frame(values_by_item, "MS")) == values_by_item


def test_fall_in_a_price_is_not_a_partial_period():
    assert read(make_wide_frame({"price": [*STEADY, 30]})).series.values[-1] == 30


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("last_value", [0, 30])
def test_released_recipes_and_links_are_not_asked(version, last_value):
    frame = make_wide_frame({"Units": np.arange(31) % 3, "Price": [*STEADY, 0], "Fee": [*STEADY, last_value]})
    for recipe in (parse_recipe(f'{{"version": {version}}}'), from_query({"v": str(version)})):
        reading = from_query(to_query(recipe)).reading
        assert read(frame, reading).target == "Price"
        assert read(frame, reading.model_copy(update={"target": "Fee"})).series.values[-1] == last_value
