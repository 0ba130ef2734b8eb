"""Readings that a status column marks as invalid."""

import numpy as np
import pandas as pd
import pytest

from core.io import Reading, read
from tests.io.support import make_wide_frame, read_values

VALUES = 20.5 + np.arange(30) * 7 % 11
FLAGGED = np.isin(np.arange(30), [4, 5, 17, 22])


def read_missing_rows(columns, **options):
    series = read(make_wide_frame(columns, "D").to_csv(index=False).encode(), Reading(**options)).series
    return np.flatnonzero(np.isnan(series.values)).tolist()


@pytest.mark.parametrize(
    ("name", "good", "bad", "placeholder"),
    [
        ("flow_status", "valid", "invalid", None),
        ("Check", "OK", "INVALID", None),
        ("Data quality", "Good", "Bad", None),
        ("Status", "", "missing", None),
        ("is_valid", "True", "False", None),
        ("invalid", 0, 1, None),
        ("Link state", "up", "offline", 0),
        ("Quality flag", "A", "N", 0),
    ],
)
def test_invalid_readings_are_unobserved(name, good, bad, placeholder):
    values = VALUES if placeholder is None else np.where(FLAGGED, placeholder, VALUES)
    columns = {"flow": values, name: np.where(FLAGGED, bad, good)}
    assert read_missing_rows(columns) == [4, 5, 17, 22]
    assert read_missing_rows(columns, keep=(str(bad),)) == read_missing_rows(columns, rules=2) == []


@pytest.mark.parametrize(
    ("name", "good", "bad", "placeholder"),
    [
        ("Weather", "good", "bad", None),
        ("Air quality", "good", "bad", None),
        ("Status", "passed", "failed", None),
        ("Status", "actual", "estimated", None),
        ("Status", "open", "closed", 0),
        ("Status", "open", "NULL", None),
        ("Marital status", "single", "missing", None),
        ("State", "Ohio", "missing", None),
        ("Channel", "Search", "Invalid traffic", None),
        ("Invalid clicks", 0, 1, None),
    ],
)
def test_other_labels_keep_their_values(name, good, bad, placeholder):
    values = VALUES if placeholder is None else np.where(FLAGGED, placeholder, VALUES)
    assert read_missing_rows({"air clicks": values, name: np.where(FLAGGED, bad, good)}) == []


@pytest.mark.parametrize("names", [("gas status", "water status"), ("Status", "Status ")])
def test_status_describes_only_its_own_measure(names):
    first, second = (np.where(mask, "invalid", "valid") for mask in (FLAGGED, FLAGGED[::-1]))
    columns = {"gas": VALUES, names[0]: first, "water": VALUES, names[1]: second}
    assert read_missing_rows(columns, target="gas") == [4, 5, 17, 22]
    assert read_missing_rows(columns, target="water") == [7, 12, 24, 25]


def test_counts_by_status_are_all_real():
    frame = pd.concat(make_wide_frame({"status": [label] * 30, "count": VALUES}) for label in ("valid", "invalid"))
    assert read(frame, Reading(repeats="sum")).series.values.tolist() == [*2 * VALUES]
    assert read_values(frame, ("status",)) == {"valid": [*VALUES], "invalid": [*VALUES]}


def test_status_applies_to_each_series_of_a_panel():
    frame = pd.concat(
        make_wide_frame({"meter": [meter] * 30, "kWh": VALUES, "status": np.where(mask, "invalid", "valid")})
        for meter, mask in ((7, FLAGGED), (8, FLAGGED & False))
    )
    assert {key: values.count(None) for key, values in read_values(frame, ("meter",)).items()} == {"7": 4, "8": 0}
