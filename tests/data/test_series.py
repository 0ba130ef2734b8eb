from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.data.calendars import Calendar
from core.data.series import Series
from tests.support import make_series


def make_short_series(start, frequency, unit, **fields) -> Series:
    return Series(
        "y", np.array([1, np.nan, 3]), pd.date_range(start, periods=3, freq=frequency), Calendar(unit=unit), **fields
    )


@pytest.mark.parametrize(
    ("frequency", "unit", "label", "iso"),
    [
        ("h", "hour", "1 Jan 1989 03:00", "1989-01-01T03:00:00"),
        ("D", "day", "4 Jan 1989", "1989-01-04"),
        ("MS", "month", "Apr 1989", "1989-04-01"),
        ("QS", "quarter", "1989 Q4", "1989-10-01"),
        ("QS-FEB", "quarter", "Nov 1989", "1989-11-01"),
        ("YS", "year", "1992", "1992-01-01"),
    ],
)
def test_future_time_is_formatted_for_the_calendar_unit(frequency, unit, label, iso):
    series = make_short_series("1989-01-01", frequency, unit)
    assert (series.format_label(3), series.format_iso(np.array([3]))) == (label, [iso])


def test_last_utc_offset_applies_to_future_times():
    series = make_short_series("2024-03-01", "h", "hour", offsets=np.array([0, 0, -210]))
    assert series.format_iso(np.array([0, 3])) == ["2024-03-01T00:00:00+00:00", "2024-03-01T03:00:00-03:30"]


def test_missing_value_is_forward_filled():
    series = make_short_series("2024-03-01", "D", "day")
    assert (series.observed.tolist(), series.filled.tolist()) == ([0, 2], [1, 1, 3])


def test_digest_depends_on_the_content():
    series = make_short_series("2024-03-01", "D", "day")
    others = [
        series.with_values(np.ones(3)),
        replace(series, exog=pd.DataFrame({"x": [1.0]})),
        replace(series, key="a"),
    ]
    assert series.digest == make_short_series("2024-03-01", "D", "day").digest
    assert len({series.digest, *(other.digest for other in others)}) == 4


def test_get_times_is_independent_of_earlier_calls():
    series = make_series([1, 2, 3], "month")
    future_times = [series.get_times(np.array([position]))[0] for position in (3, 14, 4)]
    assert future_times == [series.times[-1] + pd.DateOffset(months=count) for count in (1, 12, 2)]
