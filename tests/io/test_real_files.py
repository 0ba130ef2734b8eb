"""Real exports that cannot be redistributed. HINDCAST_SHARED is the directory that contains them."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, read

SHARED = Path(os.environ.get("HINDCAST_SHARED", "absent"))
EXPECTED = SHARED / "files" / "expected.json"
CASES = json.loads(EXPECTED.read_text(encoding="utf-8")) if EXPECTED.exists() else []
pytestmark = pytest.mark.skipif(not CASES, reason="HINDCAST_SHARED is not set")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_real_export_matches_expected_series(case):
    options = {}
    for flag, value in zip(case["args"][::2], case["args"][1::2], strict=True):
        options[flag[2:]] = {"--where": [value.split("=")], "--time": [value]}.get(flag, value)
    if "rows" not in case:
        with pytest.raises(AmbiguousInputError, match="|".join(case["may_ask"])):
            read(SHARED / "files" / case["file"], Reading(**options))
        return
    series = read(SHARED / "files" / case["file"], Reading(**options)).series
    assert case["rows"][0] <= len(series.observed) <= case["rows"][1]
    assert case["total"][0] <= series.values[series.observed].sum() <= case["total"][1]
    for end, time in (("first", series.times[0]), ("last", series.times[-1])):
        assert abs(time - pd.Timestamp(case[end])) <= pd.Timedelta(days=case["slack_days"])


@pytest.mark.parametrize(
    ("name", "calendar", "observed", "absent"),
    [
        ("daily-min-temperatures", "every day", 3650, 2),
        ("daily-minimum-temperatures-in-me", "every day", 3647, 5),
        ("airline-passengers", "every month", 144, 0),
        ("aus_production", "every quarter", 218, 0),
        ("GOOG", "every weekday", 1259, 46),
        ("bike-day", "every day", 731, 0),
        ("bike-hour", "every hour", 17379, 165),
        ("page-views", "every day", 2905, 59),
    ],
)
def test_reference_data_loads_without_options(name, calendar, observed, absent):
    series = read(SHARED / "reference" / f"{name}.csv").series
    assert (series.calendar.description, len(series.observed), len(series)) == (calendar, observed, observed + absent)
