import holidays
import numpy as np
import pandas as pd
import pytest

from core import Features
from core.diagnostics.holiday_detection import detect_holiday_calendars
from tests.support import make_seasonal_values, make_study

DAYS = pd.date_range("2024-01-01", periods=900)


@pytest.mark.parametrize("country", ["US", "DE", "JP", "BR"])
def test_country_with_a_holiday_effect_is_ranked_first(country):
    is_holiday = DAYS.isin(pd.DatetimeIndex(list(holidays.country_holidays(country, years=range(2024, 2027)))))
    study = make_study(make_seasonal_values(900) - 15 * is_holiday)
    assert detect_holiday_calendars(study.config)[0] == country
    assert detect_holiday_calendars(study.with_settings(features=Features(holidays="FR")).config) == []


def test_no_calendar_is_detected_in_noise():
    noises = np.random.default_rng(0).standard_t(4, (20, 900))
    assert [region for noise in noises for region in detect_holiday_calendars(make_study(noise).config)] == []
