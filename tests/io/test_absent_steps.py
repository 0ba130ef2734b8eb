"""Whether a step with no row is zero, and the calendar and range of a series within its table."""

import numpy as np
import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, read
from tests.io.support import make_long_frame, make_wide_frame, read_frame_panel, read_values

ORDERS = pd.DataFrame(
    [(1, "tea", 5), (1, "tea", 2), (2, "jam", 4), (3, "tea", 1), (4, "jam", 3), (5, "jam", 6), (5, "jam", 1)],
    columns=["day", "item", "amount"],
).pipe(lambda frame: frame.assign(date="2024-01-0" + frame.pop("day").astype(str), order_id=frame.index + 100))


def make_counts(rate, length=120, seed=0):
    return np.random.default_rng(seed).poisson(rate, length).astype(float)


def omit_zeros(values):
    return np.where(values == 0, np.nan, values)


@pytest.mark.parametrize("options", [{"period": "day"}, {"repeats": "sum"}], ids=str)
def test_orders_run_over_the_whole_file(options):
    assert read_values(ORDERS, **options) == {"tea": [7, 0, 1, 0, 0], "jam": [0, 4, 0, 3, 7]}


def test_orders_with_one_row_per_day_need_no_option():
    assert read_values(ORDERS.iloc[1:-1]) == {"tea": [2, 0, 1, 0, 0], "jam": [0, 4, 0, 3, 6]}


def test_orders_ask_for_the_panel_if_only_some_series_repeat_a_day():
    with pytest.raises(AmbiguousInputError, match="Times repeat"):
        read_frame_panel(ORDERS.iloc[1:])


def test_orders_without_ids_are_recognised_by_their_row_counts():
    days = pd.date_range("2024-01-01", periods=12)
    frame = pd.concat(
        pd.DataFrame({"date": days[: len(counts)].repeat(counts), "item": item, "sales": 2.5})
        for item, counts in {"tea": [3, 1, 2, 4] * 3, "jam": [2, 1, 3] * 3}.items()
    )
    assert read_values(frame, period="day")["jam"][-4:] == [7.5, 0, 0, 0]


def test_late_region_of_a_table_of_stores_is_not_zero():
    frame = make_long_frame({"a": [500] * 12, "b": [300] * 12, "c": [200] * 9, "d": [100] * 9})
    frame["region"] = np.where(frame["item"] < "c", "north", "south")
    assert read_values(frame, ("region",), period="day")["south"] == [300] * 9


def test_item_that_was_launched_later_starts_at_its_first_order():
    frame = make_long_frame({"old": [5] * 60, "new": [None] * 50 + [4, 4, None, 4, 4, 4, 4, 4, 4]})
    values = read_values(frame.assign(order_id=frame.index), period="day")
    assert values["new"] == [4, 4, 0, 4, 4, 4, 4, 4, 4, 0]


def test_weeks_of_orders_are_complete_or_partial_for_the_whole_file():
    frame = make_long_frame({"tea": [1] * 16, "jam": [None, None, 3, *[None] * 5, 4]})
    assert read_values(frame.assign(order_id=frame.index), period="week") == {"tea": [7, 7], "jam": [3, 4]}


def test_mistyped_year_does_not_extend_the_orders():
    frame = make_long_frame({"tea": [1] * 10, "jam": [2] * 8})
    frame.loc[9, "date"] = pd.Timestamp("2042-01-10")
    assert read_values(frame.assign(order_id=frame.index), period="day")["jam"] == [2] * 8 + [0]


@pytest.mark.parametrize(("options", "expected"), [({"absent": "unknown"}, [7, None, 1]), ({"rules": 2}, [7, 0, 1])])
def test_orders_are_not_extended_under_other_options(options, expected):
    assert read_values(ORDERS, period="day", **options)["tea"] == expected


@pytest.mark.parametrize("frequency", ["h", "D", "B", "W-WED", "MS"])
@pytest.mark.parametrize(("rate", "unit"), [(0.15, 1), (0.5, 1), (2, 1), (0.5, 12), (0.5, 9.99)])
def test_omitted_zeros_are_restored(frequency, rate, unit):
    counts = {f"part {seed}": (make_counts(rate, seed=seed) * unit).round(2) for seed in range(4)}
    counts["part 0"][[0, -1]] = unit
    frame = make_long_frame({item: omit_zeros(values) for item, values in counts.items()}, frequency)
    assert read_values(frame) == {item: values.tolist() for item, values in counts.items()}


@pytest.mark.parametrize("rate", [0.1, 0.7])
def test_omitted_zeros_of_a_single_series_are_restored(rate):
    counts = np.trim_zeros(make_counts(rate, 300))
    assert read(make_long_frame({"a": omit_zeros(counts)})).series.values.tolist() == counts.tolist()


def test_rare_sales_are_zero_filled_beside_omitted_zeros():
    counts = {f"part {seed}": np.r_[1, make_counts(0.3, 38, seed), 1] for seed in range(6)}
    counts |= {"once": np.eye(40)[9] * 12, "even": np.isin(np.arange(40), [3, 9, 15, 21]) * 3}
    values = read_values(make_long_frame({item: omit_zeros(values) for item, values in counts.items()}, "MS"))
    assert values == {item: values.tolist() for item, values in counts.items()}


def test_amounts_that_only_small_series_lack_are_zero():
    rng = np.random.default_rng(0)
    amounts = {f"part {rate}": rng.gamma(make_counts(rate), 9.5).round(2) for rate in (0.4, 0.6, 0.9, 30, 40, 50, 60)}
    frame = make_long_frame({item: omit_zeros(values) for item, values in amounts.items()}, name="sales")
    assert read_values(frame) == {item: values.tolist() for item, values in amounts.items()}


def test_blank_cells_of_a_pivot_table_of_small_counts_are_zero():
    counts = {f"part {seed}": np.r_[1, make_counts(0.6, 40, seed), seed == 0] for seed in range(3)}
    frame = make_wide_frame({item: omit_zeros(values) for item, values in counts.items()})
    assert read_values(frame, ("*",)) == {item: values.tolist() for item, values in counts.items()}


@pytest.mark.parametrize(("is_pivot", "cell"), [(False, ""), (False, "n/a"), (True, "#DIV/0!")])
def test_missing_cell_among_omitted_zeros_stays_unobserved(is_pivot, cell):
    counts = [1, cell, *(int(count) or None for count in make_counts(0.6)), 1]
    frame = make_wide_frame({"units": counts}, "D")
    values = read((frame if is_pivot else frame.dropna()).to_csv(index=False).encode()).series.values
    assert np.flatnonzero(np.isnan(values)).tolist() == [1]


def test_large_series_stays_unobserved_beside_omitted_zeros():
    large = [900, 910, 890, None, *[905] * 110]
    values = read_values(make_long_frame({"small": omit_zeros(make_counts(0.5)), "large": large}))
    assert values["large"] == large
    assert None not in values["small"]


def test_outage_of_the_whole_table_stays_unobserved():
    counts = {f"part {seed}": omit_zeros(make_counts(0.8, seed=seed)) for seed in range(4)}
    for values in counts.values():
        values[[49, 85]], values[50:85] = 1, np.nan
    assert read_values(make_long_frame(counts))["part 1"][-71:-34] == [1, *[None] * 35, 1]


def test_closed_season_of_small_counts_is_zero():
    counts = np.trim_zeros(make_counts(1.5, 900) * (np.arange(900) % 365 < 200))
    assert read(make_long_frame({"a": omit_zeros(counts)})).series.values.tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [("units", make_counts(1)), ("units", make_counts(900)), ("rating", 1 + make_counts(0.5))],
    ids=["zeros are recorded", "large", "averaged"],
)
def test_real_gaps_stay_unobserved(name, values):
    values = np.where(np.arange(120) % 9 % 4 == 3, np.nan, values)
    np.testing.assert_array_equal(read(make_long_frame({"a": values}, name=name)).series.values, values)


def test_erratic_amounts_with_gaps_are_ambiguous():
    amounts = omit_zeros(make_counts(0.7)) * np.random.default_rng(1).uniform(5, 90, 120).round(2)
    frame = make_long_frame({"a": amounts, "b": amounts[::-1]}, name="sales")
    with pytest.raises(AmbiguousInputError, match="no row") as error:
        read_frame_panel(frame)
    assert "--absent" in error.value.option
    zeros, unknown = (read_values(frame, **answer.changes)["a"] for answer in error.value.answers)
    assert (len(zeros), None in zeros, None in unknown) == (120, False, True)
    assert len(read_frame_panel(frame, rules=2).panel) == 2


@pytest.mark.parametrize("frequency", ["h", "B", "W-WED", "ME", "QS", "YS"])
@pytest.mark.parametrize("new_values", [[7], [7, 8], [7, None, 8], [7, 8, 9]], ids=str)
def test_new_item_is_on_the_calendar_of_its_panel(frequency, new_values):
    frame = make_long_frame({"old": range(100, 140), "new": [None] * (40 - len(new_values)) + new_values}, frequency)
    old, new = read_frame_panel(frame).panel
    assert (new.calendar, new.times[-1]) == (old.calendar, old.times[-1])
    assert read_values(frame)["new"] == new_values


def test_new_column_read_alone_is_on_the_calendar_of_its_table():
    series = read(make_wide_frame({"old": [5, 6, 7], "new": [None, None, 4]}), Reading(target="new")).series
    assert (series.calendar.unit, series.values.tolist()) == ("month", [4])


def test_monthly_series_among_daily_ones_keeps_its_calendar():
    frame = pd.concat(
        [make_long_frame({"daily": range(100, 300)}), make_long_frame({"monthly": [1, 2, 1, 1, 2]}, "MS")]
    )
    for options in ({}, {"absent": "zero"}):
        assert [series.calendar.unit for series in read_frame_panel(frame, **options).panel] == ["day", "month"]
