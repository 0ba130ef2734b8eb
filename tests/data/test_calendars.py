import pandas as pd
import pytest
from pydantic import ValidationError

from core.data.calendars import Calendar

WEEKDAYS = Calendar(unit="day", weekdays=(0, 1, 2, 3, 4))
OPENING_HOURS = Calendar(unit="hour", weekdays=(0, 1, 2, 3, 4), clock_times=(9 * 3600, 10 * 3600))


@pytest.mark.parametrize(
    ("calendar", "count", "text"),
    [
        (Calendar(unit="day"), 1, "1 day"),
        (Calendar(unit="hour"), 1200, "1,200 hours"),
        (Calendar(unit="minute", every=15), 4, "4 steps of 15 minutes"),
        (WEEKDAYS, 5, "5 weekdays"),
        (Calendar(every=10), 3, "3 steps"),
    ],
)
def test_format_steps_uses_the_calendar_unit(calendar, count, text):
    assert calendar.format_steps(count) == text


@pytest.mark.parametrize(
    ("calendar", "times", "expected"),
    [
        (WEEKDAYS, ["2024-03-07"], ["2024-03-08", "2024-03-11"]),
        (OPENING_HOURS, ["2024-03-08 09:00"], ["2024-03-08 10:00", "2024-03-11 09:00"]),
        (Calendar(unit="month", month_day=30), ["2024-01-30"], ["2024-02-29", "2024-03-30"]),
        (Calendar(unit="month", month_day=31, avoids_weekends=True), ["2024-02-12"], ["2024-03-29", "2024-04-30"]),
        (Calendar(), ["2024-03-01", "2024-03-03", "2024-03-05", "2024-03-20"], ["2024-03-22", "2024-03-24"]),
    ],
)
def test_get_next_times_follows_the_frequency(calendar, times, expected):
    assert calendar.get_next_times(pd.DatetimeIndex(times), 2).tolist() == pd.DatetimeIndex(expected).tolist()


def test_get_next_times_extends_an_integer_index():
    assert Calendar(every=5).get_next_times(pd.Index([5, 10]), 2).tolist() == [15, 20]


def test_calendar_round_trips_through_json():
    assert Calendar.model_validate_json(OPENING_HOURS.model_dump_json()) == OPENING_HOURS


@pytest.mark.parametrize("fields", [{"every": 0}, {"weekdays": [7]}, {"clock_times": [86_400]}, {"month_day": 32}])
def test_invalid_calendar_fields_are_rejected(fields):
    with pytest.raises(ValidationError):
        Calendar(**fields)
