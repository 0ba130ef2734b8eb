import numpy as np
import pandas as pd
import pytest

from core import Recipe, Refusal, Study, read
from core.forecasts.table import ForecastTable
from core.reporting import csv_export
from core.reporting.csv_export import to_csv
from tests.support import make_seasonal_values, make_study


def test_formulas_are_escaped_and_numbers_keep_full_precision():
    table = pd.DataFrame({"=A1": ["@SUM(1)", "-1", "+cmd|x", "shop"], "y": [-1.5, 0.1 + 0.2, 3, 4]})
    assert to_csv(table).splitlines() == [
        "'=A1,y",
        "'@SUM(1),-1.5",
        "-1,0.30000000000000004",
        "'+cmd|x,3.0",
        "shop,4.0",
    ]


def test_a_csv_is_what_pandas_would_write():
    numbers = [1, -2.5, 0.1 + 0.2, np.nan, 12345678901.25, 1e15, 1e22, -0.0, np.inf]
    texts = ["a", "b,c", 'say "hi"', None, "two\nlines", "Zürich", "", "2024-01-01", "a"]
    table = pd.DataFrame({"n": numbers, "a,b": texts, "i": np.arange(9) - 4, "c": pd.Categorical(texts)})
    assert to_csv(table) == table.to_csv(index=False, lineterminator="\n")
    assert to_csv(table[:0]) == 'n,"a,b",i,c\n'
    small_values = pd.DataFrame({"n": np.random.default_rng(0).normal(size=50) * 10.0 ** np.arange(-40, 10)})
    assert [float(line) for line in to_csv(small_values, header=False).split()] == small_values["n"].tolist()


def test_a_large_table_is_written_in_chunks_and_refused_as_a_download(monkeypatch):
    study = make_study(make_seasonal_values(300), stride=1)
    table = study.backtest("drift", intervals=["drift", study.baseline])
    expected = to_csv(csv_export.build_export_frame(table))
    monkeypatch.setattr(csv_export, "_ROWS_PER_CHUNK", 50)
    monkeypatch.setattr(csv_export, "MAX_DOWNLOAD_ROWS", 50)
    assert (
        "".join(to_csv(frame, index == 0) for index, frame in enumerate(csv_export.iter_export_frames(table)))
        == expected
    )
    with pytest.raises(Refusal, match="399 rows, and a download holds at most 50"):
        csv_export.build_export_frame(table)


def test_chunks_span_series_and_keep_each_time_format(monkeypatch):
    def last_three(times):
        return Study(read(pd.DataFrame({"t": times, "y": 1.5})).series, Recipe(test="3", horizon=3)).backtest("naive")

    days, hours = pd.date_range("2024-03-01", periods=6), pd.date_range("2024-03-01", periods=6, freq="h")
    table = ForecastTable.concatenate(
        map(last_three, (days, hours, hours.tz_localize("Asia/Tokyo"), np.arange(1, 7), days))
    )
    monkeypatch.setattr(csv_export, "_ROWS_PER_CHUNK", 4)
    assert pd.concat(csv_export.iter_export_frames(table))["ds"].tolist() == [
        *(f"2024-03-0{day}" for day in (4, 5, 6)),
        *(f"2024-03-01T0{hour}:00:00{zone}" for zone in ("", "+09:00") for hour in (3, 4, 5)),
        *"456",
        *(f"2024-03-0{day}" for day in (4, 5, 6)),
    ]
