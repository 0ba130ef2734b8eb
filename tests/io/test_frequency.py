"""Frequency inference: closed periods, gaps, daylight saving, duplicates and aggregation."""

import numpy as np
import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, read
from core.utils.errors import Refusal


def make_csv(times, values=None) -> bytes:
    values = range(1, len(times) + 1) if values is None else values
    return "".join(["time,sales\n", *(f"{time},{value}\n" for time, value in zip(times, values, strict=True))]).encode()


def make_times(frequency, count, start="2024-01-01", **options):
    return pd.date_range(start, periods=count, freq=frequency, **options)


HOURS = make_times("h", 24 * 21)
DAYS = make_times("D", 60)


@pytest.mark.parametrize(
    ("times", "description", "season"),
    [
        (make_times("10s", 30), "every 10 seconds", 6),
        (make_times("15min", 30), "every 15 minutes", 96),
        (HOURS, "every hour", 24),
        (HOURS[(HOURS.hour >= 9) & (HOURS.hour <= 17)], "every hour from 09:00 to 17:00", 9),
        (HOURS[(HOURS.hour // 4 == 2) & (HOURS.day_of_week < 5)], "every hour from 08:00 to 11:00 on weekdays", 4),
        (DAYS, "every day", 7),
        (make_times("B", 30), "every weekday", 5),
        (DAYS[DAYS.day_of_week < 6], "every day except Sunday", 6),
        (DAYS[~DAYS.day_of_week.isin([4, 5])], "every day except Friday and Saturday", 5),
        (DAYS[DAYS.day_of_week.isin([0, 2, 4])], "every Monday, Wednesday, Friday", 3),
        (DAYS[DAYS.day_of_week.isin([2, 5])], "every Wednesday, Saturday", 2),
        (make_times("W-WED", 30), "every week on Wednesday", 52),
        (make_times("2W-FRI", 30), "every 2 weeks on Friday", 26),
        (make_times("4W-FRI", 30), "every 4 weeks on Friday", 13),
        (make_times("MS", 30), "every month", 12),
        (make_times("MS", 30) + pd.Timedelta(days=14), "every month", 12),
        (make_times("ME", 30), "every month, on its last day", 12),
        (make_times("BME", 30), "every month, on its last working day", 12),
        (make_times("BMS", 30), "every month", 12),
        (make_times("QE-JAN", 30), "every quarter, on its last day", 4),
        (make_times("6MS", 30), "every 6 months", 2),
        (make_times("YE-JUN", 30), "every year, on its last day", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_infers_calendar_with_gap_and_extends_it(times, description, season):
    series = read(make_csv(times[:-4].delete(7))).series
    assert (series.calendar.description, series.calendar.season) == (description, season)
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [7]
    assert series.get_times(np.arange(len(times))).tolist() == times.tolist()


def test_holiday_shifted_week_keeps_its_date():
    series = read(make_csv(["2024-03-08", "2024-03-15", "2024-03-22", "2024-03-28"])).series
    assert series.format_iso(np.array([3, 4])) == ["2024-03-28", "2024-04-05"]


def test_jittered_timestamps_are_regular():
    series = read(make_csv(make_times("5min", 40) + pd.to_timedelta(np.arange(40) * 7 % 5, "s"))).series
    assert (series.calendar.description, len(series)) == ("every 5 minutes", 40)


def test_local_midnights_in_utc_are_daily():
    series = read(make_csv(make_times("D", 9, "2024-03-27", tz="Europe/London").tz_convert(None))).series
    assert (series.calendar.description, len(series)) == ("every day", 9)


def test_irregular_times_have_one_step_per_row():
    loaded = read(make_csv(["2024-01-01 03:10", "2024-01-01 09:47", "2024-01-04 22:00", "2024-01-05 01:31"]))
    assert (loaded.series.calendar.unit, len(loaded.series), loaded.series.format_label(1)) == (
        "step",
        4,
        "1 Jan 2024 09:47",
    )
    assert "no regular rhythm" in loaded.notes[-1].text


def test_usual_spacing_drops_off_grid_saturday():
    data = make_csv(make_times("B", 100).union([pd.Timestamp("2024-01-13")]))
    loaded = read(data)
    assert len(loaded.series.observed) == 101
    usual = read(data, Reading(**loaded.notes[-1].overrides[0].changes)).series
    assert (usual.calendar.description, len(usual)) == ("every weekday", 100)


def test_consecutive_option_keeps_dates_and_season():
    series = read(make_csv(DAYS[:6].delete(2)), Reading(consecutive=True)).series
    assert (series.values.tolist(), series.format_label(2), series.calendar.season) == (
        [1, 2, 3, 4, 5],
        "4 Jan 2024",
        7,
    )


@pytest.mark.parametrize("offsets", [True, False])
@pytest.mark.parametrize("backwards", [True, False])
@pytest.mark.parametrize(
    ("zone", "start"),
    [("Europe/Berlin", "2023-10-28"), ("Europe/London", "2023-03-25"), ("America/Chicago", "2023-11-04")],
)
def test_hourly_series_is_contiguous_across_dst(zone, start, backwards, offsets):
    times = make_times("h", 60, start, tz=zone)
    times = times if offsets else times.tz_localize(None)
    order = slice(None, None, -1 if backwards else 1)
    series = read(make_csv(times[order], range(60)[order])).series
    assert series.values.tolist() == list(range(60))
    assert series.format_iso(series.observed) == [time.isoformat() for time in times]


def test_opening_hours_use_local_time():
    times = make_times("h", 24 * 8, "2024-03-06", tz="America/New_York")
    series = read(make_csv(times[times.hour // 4 == 3])).series
    assert (len(series), series.format_iso(np.array([32]))) == (32, ["2024-03-14T12:00:00-04:00"])


DUPLICATED_DATES = ["2024-03-01", "2024-03-02", "2024-03-02", "2024-03-02", "2024-03-03"]


def test_equal_duplicates_are_dropped_with_note():
    loaded = read(make_csv(DUPLICATED_DATES, [1, 2, 2, 2, 3]))
    assert (loaded.series.values.tolist(), loaded.notes[0].text[:19]) == ([1, 2, 3], "Counted once 2 rows")


def test_conflicting_duplicates_offer_aggregations():
    data = make_csv(DUPLICATED_DATES, [1, 2, 2, 5, 3])
    with pytest.raises(AmbiguousInputError, match="“2024-03-02” on lines 3 and 4") as error:
        read(data)
    assert [read(data, Reading(**answer.changes)).series.values[1] for answer in error.value.answers[:3]] == [
        9,
        3,
        5,
    ]


def test_period_without_transactions_is_zero():
    data = make_csv(["2024-03-01 09:12", "2024-03-01 17:40", "2024-03-03 11:05"], [5, 5, 2])
    assert read(data, Reading(period="day")).series.values.tolist() == [10, 0, 2]


def test_drops_partial_first_and_last_periods():
    data = make_csv(make_times("D", 20, "2024-01-03"), [1] * 20)
    loaded = read(data, Reading(period="week"))
    assert (loaded.series.values.tolist(), loaded.series.format_label(0)) == ([7, 7], "8 Jan 2024")
    assert "first and the last week" in loaded.notes[-1].text
    assert read(data, Reading(period="week", keep_partial=True)).series.values.tolist() == [5, 7, 7, 1]


def test_aggregates_months_to_quarters():
    assert read(make_csv(make_times("MS", 6)), Reading(period="quarter", repeats="mean")).series.values.tolist() == [
        2,
        5,
    ]


def test_rejects_period_finer_than_frequency():
    with pytest.raises(Refusal, match="too few to total by day"):
        read(make_csv(make_times("MS", 6)), Reading(period="day"))


def test_irregular_duplicates_offer_daily_totals_first():
    minutes = np.random.default_rng(0).integers(0, 30 * 1440, 200)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta([*minutes, minutes[0]], unit="min")
    with pytest.raises(AmbiguousInputError, match="If each row is a transaction") as error:
        read(pd.DataFrame({"time": times, "total": np.arange(201) + 0.5}).to_csv(index=False).encode())
    assert error.value.answers[0].changes == {"period": "day"}


@pytest.mark.parametrize(
    ("gap", "description"), [("23h", "every 23 hours"), ("2D", "every 2 days"), ("7D", "every week on Friday")]
)
def test_uniform_gaps_give_same_frequency_at_any_length(gap, description):
    for count in (12, 2_000):
        series = read(
            pd.DataFrame({"time": pd.date_range("2021-01-01 23:00", periods=count, freq=gap), "y": 1.5})
        ).series
        assert (series.calendar.description, len(series)) == (description, count)


def test_36_hour_gaps_are_daily_with_missing_steps():
    series = read(pd.DataFrame({"time": pd.date_range("2021-01-01", periods=21, freq="36h"), "y": 1.5})).series
    assert (series.calendar.description, len(series)) == ("every day", 31)
