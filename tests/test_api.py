import io

import numpy as np
import pandas as pd
import pytest

from core import Refusal, backtest, forecast, read
from core.cli import main
from tests.support import make_seasonal_values

DAYS = pd.date_range("2024-01-01", periods=90)
SHOPS = pd.concat(
    pd.DataFrame({"store": shop, "day": DAYS, "sales": make_seasonal_values(90, shop)}) for shop in (1, 2)
)
VALUES = [1.234, 2.345, 0.1 + 0.2, 1e-7, 123456.789]


@pytest.mark.parametrize("call", [backtest, forecast])
def test_a_frame_or_a_path_gives_the_command_lines_table(call, tmp_path, capsys):
    SHOPS.to_csv(file := tmp_path / "shops.csv", index=False)
    main(
        [
            call.__name__,
            str(file),
            *["--by", "store", "--test", "14", "--horizon", "7", "--model", "linear", "--lags", "1,7"],
        ]
    )
    expected = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"unique_id": str}, parse_dates=["cutoff", "ds"])
    for data in (SHOPS, file):
        result = call(data, by="store", test=14, horizon=7, models=["linear"], lags=[1, 7])
        pd.testing.assert_frame_equal(result, expected)


def test_where_selects_one_series_and_intervals_adds_bounds():
    result = backtest(SHOPS, where={"store": 2}, model="naive", test=3, intervals=True)
    assert result["naive"].tolist() == SHOPS["sales"].iloc[-4:-1].tolist()
    assert list(result)[-4:] == ["naive-lo-95", "naive-lo-80", "naive-hi-80", "naive-hi-95"]


@pytest.mark.parametrize(
    "data",
    [
        pd.Series(VALUES, pd.date_range("2024-01-01", periods=5, freq="MS")),
        pd.DataFrame({"y": VALUES}, pd.period_range("2024-01", periods=5, freq="M", name="month")),
        pd.DataFrame({"when": [f"2024-0{month}-01" for month in range(1, 6)], 7: VALUES}, index=[9, 3, 4, 4, 1]),
        pd.DataFrame({"when": pd.date_range("2024-01-01", periods=5, freq="MS").date, "y": pd.array(VALUES)}),
        pd.DataFrame({"ds": pd.date_range("2024", periods=5, freq="MS", tz="Asia/Tokyo"), "y": VALUES}),
    ],
    ids=["series", "periods", "text and an odd index", "dates and nullable", "zoned"],
)
def test_common_frame_layouts_are_read_exactly(data):
    series = read(data).series
    assert (series.values.tolist(), series.format_label(4), series.calendar.unit) == (VALUES, "May 2024", "month")


def test_decimals_in_a_frame_are_not_parsed_as_thousands():
    assert read(pd.Series([1.234, 2.345, 3.456], DAYS[:3])).series.values.tolist() == [1.234, 2.345, 3.456]


def test_timezone_aware_hours_round_trip():
    hours = pd.date_range("2024-10-25", "2024-10-27 06:00", freq="h", tz="Europe/Berlin")
    result = backtest(pd.Series(np.arange(len(hours)), hours), model="naive", test=8)
    assert result["ds"].tolist() == hours[-8:].tolist()


def test_excluded_series_raise_a_warning_and_repairs_are_notes():
    frame = pd.concat([SHOPS.drop(index=5), pd.DataFrame({"store": [3], "day": DAYS[:1], "sales": [1.0]})])
    with pytest.warns(UserWarning, match="3: left out") as recorded_warnings:
        result = backtest(frame, by="store", model="naive", test=1)
    assert (result["unique_id"].tolist(), recorded_warnings[0].filename) == (["1", "2"], __file__)
    assert "Ran 2 of 3 series." in result.attrs["notes"]


@pytest.mark.parametrize(
    ("data", "settings", "message_pattern"),
    [(SHOPS, {"horzon": 3}, "no setting 'horzon'"), (SHOPS, {}, "store"), (pd.DataFrame(), {}, "empty")],
)
def test_bad_input_is_refused_with_its_cause(data, settings, message_pattern):
    with pytest.raises(Refusal, match=message_pattern):
        backtest(data, **settings)


def test_an_index_of_years_is_the_time():
    assert read(pd.Series(VALUES, range(2020, 2025))).series.format_label(4) == "2024"
