import holidays
import numpy as np
import pandas as pd
import pytest

from core import Features, Refusal, backtest, forecast, read
from core.features.public_holidays import get_holidays_in_years, get_region_name, list_countries
from core.reporting.text.series_descriptions import describe_limits
from tests.support import make_seasonal_values, make_series, make_study


def test_forecast_skips_market_holidays_and_keeps_weekday_seasonality():
    days = pd.bdate_range("2023-01-03", "2024-12-24", freq="C", holidays=list(holidays.NYSE(years=[2023, 2024])))
    result = forecast(pd.DataFrame({"ds": days, "y": 10 + days.day_of_week}), model="seasonal-naive", horizon=6)
    assert result["ds"].dt.day.tolist() == [26, 27, 30, 31, 2, 3]
    assert result["seasonal-naive"].tolist() == [13, 14, 10, 11, 13, 14]


def test_randomly_missing_days_do_not_match_a_market():
    days = pd.bdate_range("2023-01-03", "2024-12-24").delete(np.arange(7, 500, 23))
    assert forecast(pd.DataFrame({"ds": days, "y": 1}), model="naive")["ds"][0].day == 25


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Chicago", "Australia/Sydney"])
@pytest.mark.parametrize("offsets", [True, False])
def test_future_times_follow_dst_transitions(zone, offsets):
    times = pd.date_range("2023-06-01", "2024-06-01", freq="h", tz=zone)
    texts = pd.Series(times).map(pd.Timestamp.isoformat).str[: 25 if offsets else 19]
    change = np.flatnonzero(np.diff(times.hour) % 24 != 1)[1]
    data = pd.DataFrame({"ds": texts, "y": 10 + times.hour})[: change - 5].to_csv(index=False).encode()
    series = read(data).series
    assert series.format_iso(len(series) + np.arange(12)) == texts[change - 5 : change + 7].tolist()
    predictions = forecast(data, model="seasonal-naive", horizon=12)["seasonal-naive"]
    assert predictions.tolist() == list(10 + times.hour[change - 5 : change + 7])


def test_single_saturday_is_kept_in_a_five_day_calendar():
    days = pd.bdate_range("2024-01-01", periods=100).union([pd.Timestamp("2024-05-04")])
    frame = pd.DataFrame({"ds": days, "y": 10 + days.day_of_week})
    series = read(frame).series
    assert (series.calendar.season, len(series), len(series.observed)) == (5, 101, 101)
    result = backtest(frame, model="seasonal-naive", test=15, horizon=5)
    assert (result["y"] != result["seasonal-naive"]).sum() == 1


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("uk", "GB"),
        ("USA-ca", "US-CA"),
        ("DE-Bayern", "DE-BY"),
        ("de-augsburg", "DE-Augsburg"),
        ("BR-São Paulo Capital", "BR-São Paulo Capital"),
    ],
)
def test_holiday_region_aliases_are_normalized(text, code):
    assert Features(holidays=text).holidays == code
    assert len(get_holidays_in_years(code, range(2024, 2025))) > 5


def test_holiday_regions_have_names_holidays_and_supported_years():
    assert "Easter Monday" in get_holidays_in_years("GB", range(2024, 2025)).tolist()
    assert (get_region_name("GB"), list_countries()["CI"]) == ("United Kingdom (England)", "Côte d’Ivoire")
    with pytest.raises(Refusal, match="The regions of GB are: ENG, NIR, SCT, WLS"):
        make_study([1, 2]).with_settings(features={"holidays": "GB-XX"})
    study = make_study(make_series(make_seasonal_values(800), start="1989-06-01"), features=Features(holidays="DE"))
    assert "Germany are known only for 1991 to" in describe_limits(study.config)
