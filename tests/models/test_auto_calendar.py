"""`auto` on series that follow the business calendar, a known column's lag, or a level shift."""

import holidays
import numpy as np
import pandas as pd
import pytest

from core import forecast
from core.data.calendars import Calendar
from core.models.ensemble.calendar_selection import CalendarSelector
from tests.models.test_auto import WEEKLY_PROFILE, add_noise


def assert_forecast_is_near(expected, horizon, tolerance, known=None, **settings):
    frame = pd.DataFrame({"date": expected.index, "sales": add_noise(expected.to_numpy(), 0.02), **(known or {})})
    frame.loc[len(frame) - horizon :, "sales"] = np.nan
    table = forecast(frame, target="sales", horizon=horizon, known=list(known or {}), **settings)
    np.testing.assert_allclose(table["auto"], expected[-horizon:], rtol=tolerance)


def make_daily_sales(end, day_count):
    days = pd.date_range(end=end, periods=day_count)
    return pd.Series(WEEKLY_PROFILE[days.day_of_week].astype(float), days)


def list_holiday_dates(country, name):
    calendar = holidays.country_holidays(country, years=range(2010, 2026), language="en_US")
    dates = pd.DatetimeIndex(sorted(calendar.get_named(name, "istartswith"))).to_series()
    return pd.DatetimeIndex(dates[~(dates.diff().dt.days < 20)])


def mark_windows(days, dates, first, last):
    return np.isin(days, [date + pd.Timedelta(days=lag) for date in dates for lag in range(first, last + 1)])


@pytest.mark.parametrize(("day", "roll"), [(15, "backward"), (10, "forward")])
def test_a_payday_moves_off_a_weekend(day, roll):
    sales = make_daily_sales("2024-11-20" if roll == "forward" else "2024-09-20", 800)
    paydays = np.busday_offset(sales.index[sales.index.day == day].to_numpy("datetime64[D]"), 0, roll)
    sales[pd.DatetimeIndex(paydays)] *= 1.7
    assert_forecast_is_near(sales, 14, 0.08)


def test_a_month_of_fasting_before_a_lunar_holiday():
    sales = make_daily_sales("2025-04-10", 1_600)
    sales[mark_windows(sales.index, list_holiday_dates("TR", "Eid al-Fitr"), -29, -1)] *= 0.7
    assert_forecast_is_near(sales, 49, 0.1, holidays="TR")


def test_a_shutdown_moves_between_months():
    days = pd.date_range("2012-01-01", "2024-03-31")
    is_closed = mark_windows(days, list_holiday_dates("KR", "Korean New Year"), 0, 9)
    assert_forecast_is_near(pd.Series(100.0 * ~is_closed, days).resample("MS").sum(), 3, 0.07, holidays="KR")


def test_monthly_totals_follow_the_number_of_weekdays():
    days = pd.bdate_range("2016-01-01", "2024-12-31")
    assert_forecast_is_near(pd.Series(100.0, days).resample("ME").sum(), 12, 0.03)


@pytest.mark.parametrize("label", ["left", "right"])
def test_the_week_of_a_quarter_end_is_found_however_weeks_are_dated(label):
    days = pd.date_range("2020-01-06", "2025-01-12")
    weekly = pd.Series(100.0 + 900 * days.is_quarter_end, days).resample("W-SUN").sum()
    assert_forecast_is_near(weekly.shift(-6 * (label == "left"), freq="D"), 30, 0.1)


def test_the_dip_after_a_promotion():
    sales = make_daily_sales("2024-06-30", 300)
    promotion = np.append(np.random.default_rng(0).random(293) < 0.1, [0, 1, 0, 0, 1, 0, 0]).astype(float)
    sales *= (1 + promotion) * (1 - 0.3 * np.roll(promotion, 1))
    assert_forecast_is_near(sales, 7, 0.06, {"promotion": promotion})


def test_a_flagged_stock_out_is_not_a_closure():
    sales, in_stock = make_daily_sales("2024-06-30", 400), np.ones(400)
    in_stock[100:104] = in_stock[220:225] = in_stock[-27:-7] = 0
    assert_forecast_is_near(sales * in_stock, 7, 0.08, {"in_stock": in_stock})


@pytest.mark.parametrize("factor", [0.5, 1.5])
@pytest.mark.parametrize("age", [10, 20])
def test_a_recent_level_shift_lasts_through_the_horizon(age, factor):
    sales = make_daily_sales("2024-06-30", 500)
    sales.iloc[-28 - age :] *= factor
    assert_forecast_is_near(sales, 28, 0.1)


@pytest.mark.parametrize("kind", ["white noise", "random walk", "one lockdown"])
def test_no_calendar_regressor_is_selected_without_a_recurring_effect(kind):
    days = pd.date_range("2019-01-01", periods=1_500)
    dates = pd.Series(holidays.country_holidays("US", years=range(2018, 2025)))
    selector = CalendarSelector(
        days, Calendar(unit="day"), 7, dates.set_axis(pd.to_datetime(dates.index)).sort_index(), 2
    )
    for seed in range(5):
        values = np.random.default_rng(seed).normal(size=len(days))
        values = values.cumsum() if kind == "random walk" else values
        values[(days >= "2020-05-25") & (days < "2020-06-15")] -= 30 * (kind == "one lockdown")
        assert selector.select_columns(values).shape == (len(days), 0)
