import numpy as np
import pytest

from core import Features, read
from core.diagnostics.target_leakage import describe_target_leakage
from tests.support import get_reference_path, make_seasonal_values, make_series, make_study


def test_leakage_warning_names_summands_of_the_target_but_not_a_correlated_trend():
    rng, trend = np.random.default_rng(0), 3.0 * np.arange(200)
    a, b, weather = make_seasonal_values(200, 1) + trend, rng.normal(0, 200, 200), rng.normal(size=200)
    series = make_series(a + b, a=a, b=b, weather=weather)
    warning = describe_target_leakage(make_study(series, features=Features(known=("a", "b", "weather"))).config)
    assert warning.startswith("“a” and “b” nearly give “y” away, explaining 100%")
    assert not describe_target_leakage(
        make_study(make_series(a, year=trend // 50), features=Features(known=("year",))).config
    )


@pytest.mark.parametrize("file", ["bike-day.csv", "bike-hour.csv"])
def test_bike_counts_leak_only_when_declared_known(file):
    series = read(get_reference_path(file)).series

    def get_warning(**features):
        return describe_target_leakage(make_study(series, features=Features(**features)).config)

    assert "“casual” and “registered” nearly give “cnt” away" in get_warning(known=("casual", "registered", "temp"))
    assert "“registered” nearly gives" in get_warning(known=("registered",))
    assert not get_warning(columns=("casual", "registered"), known=("temp", "hum", "workingday"))
