"""4-4-5 accounting periods."""

import numpy as np
import pandas as pd
import pytest

from core import forecast
from core.data.calendars import Calendar
from core.io import read
from tests.io.support import read_frame_panel


def make_period_ends(week_counts, variation="nearest", month=1, first_year=2014, year_count=20):
    """Return the last day of each period, from pandas' 52-53 week years."""
    offset = pd.offsets.FY5253(weekday=5, startingMonth=month, variation=variation)
    year_ends = pd.date_range(str(first_year), periods=year_count, freq=offset)
    weeks = np.cumsum([0, *week_counts * 4])[:12]
    return pd.DatetimeIndex([end + pd.Timedelta(weeks=int(week)) for end in year_ends for week in weeks])


def make_frame(dates):
    return pd.DataFrame({"date": dates, "sales": 100.0 + np.arange(len(dates)) % 7})


@pytest.mark.parametrize("week_counts", [(4, 4, 5), (4, 5, 4), (5, 4, 4)])
@pytest.mark.parametrize("length", [7, 8, 9, 26, 100])
def test_cycle_continues_without_leap_weeks(week_counts, length):
    dates = pd.Timestamp("2019-01-06") + pd.to_timedelta(7 * np.cumsum(week_counts * 50), "D")
    series = read(make_frame(dates[:length])).series
    assert (series.calendar.description, series.calendar.season) == ("every 4-4-5 period on Sunday", 12)
    assert series.get_times(np.arange(length + 14)).tolist() == dates[: length + 14].tolist()


@pytest.mark.parametrize("week_counts", [(4, 4, 5), (4, 5, 4), (5, 4, 4)])
@pytest.mark.parametrize(("variation", "month"), [("nearest", 1), ("last", 8), ("nearest", 12)])
@pytest.mark.parametrize("shift_days", [0, 1], ids=["ends", "starts"])
def test_leap_weeks_recur(week_counts, variation, month, shift_days):
    dates = make_period_ends(week_counts, variation, month) + pd.Timedelta(days=shift_days)
    series = read(make_frame(dates[3:100].delete([20, 41]))).series
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [20, 41]
    assert series.get_times(np.arange(180)).tolist() == dates[3:183].tolist()
    assert series.last_step - series.first_step == 96
    assert Calendar.model_validate_json(series.calendar.model_dump_json()) == series.calendar


def test_series_without_a_leap_week_takes_the_calendar_of_its_file():
    dates = make_period_ends((4, 5, 4))[:100]
    frame = pd.concat([make_frame(dates).assign(item="old"), make_frame(dates[60:]).assign(item="new")])
    old, new = read_frame_panel(frame).panel
    assert (new.calendar, new.last_step) == (old.calendar, old.last_step)


def test_forecast_has_the_dates_of_the_next_periods():
    dates = make_period_ends((4, 4, 5))
    assert forecast(make_frame(dates[:80]), horizon=6)["ds"].tolist() == dates[80:86].tolist()
