import json
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from core import score
from core.data.calendars import Calendar
from core.metrics.scores import format_score
from core.reporting.charts.client_serialization import pack_values
from core.reporting.charts.cutoff import build_cutoff_chart_data
from core.reporting.charts.downsampling import downsample_minmax
from core.reporting.charts.features import plot_feature_sources
from core.reporting.charts.folds import build_folds_chart_data, build_folds_table
from core.reporting.charts.overlay import plot_refit_strategy
from core.reporting.charts.player import build_player_data
from core.reporting.charts.series import plot_series
from tests.support import make_seasonal_values, make_series, make_study


def test_downsampling_preserves_extrema_and_endpoints():
    values = np.zeros(100_001)
    values[[777, 55_555]] = 9, -9
    indices = downsample_minmax(values, 200)
    assert len(indices) <= 202
    assert {0, 777, 55_555, 100_000} <= set(indices)


def test_packed_values_preserve_precision_near_1e9():
    values = 1e9 + np.array([0.25, 1.5, np.nan, -2.125])
    packed = pack_values(values)
    restored = packed["base"] + packed["unit"] * np.array(packed["multiples"], dtype=float)
    np.testing.assert_allclose(restored - 1e9, values - 1e9, atol=1e-3)


@pytest.mark.parametrize("folds", [1, 3, 300])
def test_figures_pass_plotly_validation(folds):
    study = make_study(make_seasonal_values(900, absent=9), folds=folds, horizon=2, gap=1, window=50)
    table, series = study.cross_validate("drift"), study.series
    figures = [
        plot_series(series),
        plot_feature_sources(series, study.config.features.build(series, 1)[0], 40, study.config.cutoff),
        plot_refit_strategy(table, "drift"),
    ]
    assert all(go.Figure(figure.to_dict()).data for figure in figures)
    assert len(build_folds_table(table, "MAE")) == folds


def test_fold_frames_contain_boundaries_and_per_fold_scores():
    study = make_study(np.arange(20) ** 2, test="5", folds=2, horizon=3, gap=2, window=4)
    frames = build_folds_chart_data(study.cross_validate("naive"), "naive", "naive", "MAE", study.config.cutoff)[
        "frames"
    ]
    start = study.series.times[0].timestamp() * 1000
    days = {
        key: [
            (frames[key]["base"] + frames[key]["unit"] * multiple - start) / 864e5
            for multiple in frames[key]["multiples"]
        ]
        for key in ("start", "origin", "first", "last")
    }
    assert days == {"start": [1, 4], "origin": [4, 7], "first": [7, 10], "last": [9, 12]}
    # (49 + 64 + 81) / 3 - 16, and (100 + 121 + 144) / 3 - 49
    assert (frames["learned"], frames["scores"]["forecast"]) == ([4, 4], ["48.7", "72.7"])


def test_folds_chart_has_a_frame_for_each_of_5000_folds():
    study = make_study(make_series(make_seasonal_values(20_000), "hour"), folds=5_000, horizon=1)
    data = build_folds_chart_data(study.cross_validate("naive"), "naive", "naive", "MAE", study.config.cutoff)
    assert data["frames"]["fold"] == list(range(1, 5_001))


def test_closed_days_and_hours_become_rangebreaks():
    hours = Calendar(unit="hour", weekdays=(0, 1, 2, 3, 4), clock_times=[3600 * hour for hour in (9, 10, 11, 14, 15)])
    breaks = plot_series(replace(make_series(range(9), "hour"), calendar=hours)).layout.xaxis.rangebreaks
    assert [(rangebreak.pattern, *rangebreak.bounds) for rangebreak in breaks] == [
        ("day of week", 6, 0),
        ("day of week", 0, 1),
        ("hour", 12, 14),
        ("hour", 16, 9),
    ]


@pytest.mark.parametrize(("horizon", "stride"), [(1, 1), (24, 24), (24, 1), (5_000, 5_000), (10, 900)])
def test_player_data_is_under_one_megabyte_and_scores_use_every_fold(horizon, stride):
    study = make_study(
        make_series(1e9 + make_seasonal_values(200_000), "hour"), horizon=horizon, stride=stride, folds=0
    )
    table = study.backtest("drift")
    data = build_player_data(table, "drift", "naive", "MAE")
    assert len(json.dumps(data, separators=(",", ":"))) < 1e6
    assert data["frames"]["fold"][-1] == len(table.folds)
    assert data["frames"]["scores"]["forecast"][-1] == format_score("MAE", score(table, "drift", "MAE"))


def test_cutoff_is_selectable_after_every_observed_value_except_the_last():
    data = build_cutoff_chart_data(make_series([1, 2, np.nan, 4, 5]), 3)
    assert (data["counts"], data["at"], data["total"]) == ([1, 2, 3], 2, 4)
