import numpy as np
import pandas as pd
import pytest

from core import forecast
from core.diagnostics.anomalies import describe_incomplete_last_value, find_anomalies
from tests.support import make_seasonal_values, make_series


def test_find_anomalies_flags_an_outlier_and_a_shock_but_not_a_yearly_peak():
    values = np.tile(np.where(np.arange(12) == 11, 180.0, 100), 8) + np.random.default_rng(0).normal(0, 2, 96)
    assert find_anomalies(make_series(values, "month"), 12) == []
    values[30], values[62:66] = 1_000, 20
    assert find_anomalies(make_series(values, "month"), 12) == [(30, 30), (62, 65)]
    for line in (np.arange(1.0, 73), np.arange(500.0, 428, -1), np.arange(-9.0, 63)):
        assert find_anomalies(make_series(line, "month"), 12) == []


def test_only_an_incomplete_last_value_triggers_a_warning():
    values = make_seasonal_values(48, season=12)
    assert not any(describe_incomplete_last_value(make_series(values[:end], "month"), 12) for end in range(8, 49))
    values[-1] *= 0.3
    with pytest.warns(UserWarning, match=r"Dec 2027, is only 3\d% of what is usual.*--ignore 2027-12-01"):
        forecast(pd.Series(values, pd.date_range("2024", periods=48, freq="MS"), name="sales"), keep_partial=True)


@pytest.mark.parametrize("week_count", [4, 8, 30])
@pytest.mark.parametrize("payday_value", [250, 1_000])
def test_day_between_fortnightly_paydays_is_not_incomplete(week_count, payday_value):
    values = np.random.default_rng(0).normal(100, 4, 7 * week_count)
    values[-8::-14] = payday_value
    assert describe_incomplete_last_value(make_series(values, "day"), 7) == ""
    values[-1] = 15
    assert "Is it incomplete?" in describe_incomplete_last_value(make_series(values, "day"), 7)
