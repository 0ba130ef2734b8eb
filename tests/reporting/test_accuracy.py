import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe
from core.forecasts.intervals import PredictionIntervals
from core.forecasts.table import ForecastTable
from core.forecasts.table_components import ForecastIndex, ModelColumn
from core.reporting import panel_summary
from core.reporting.accuracy import backtest_total, measure_accuracy
from core.reporting.html_report import render_report_body
from core.reporting.panel_report import build_panel_report
from core.reporting.series_report import build_report
from core.reporting.text.accuracy import describe_step_accuracy, describe_total_backtest, format_total_accuracy
from core.reporting.text.panel import describe_series_accuracy
from tests.support import make_seasonal_values, make_study, summarize_panel


def make_test_table(actual, horizon, intervals=None, **predictions):
    config = make_study([10, 10, *actual], test=str(len(actual)), horizon=horizon).config
    columns = {
        name: ModelColumn(np.array(values, dtype=float), name, name, intervals=intervals if name == "model" else None)
        for name, values in predictions.items()
    }
    return ForecastTable.from_series(ForecastIndex(config.series, config.test_folds, 1), columns)


def test_total_can_lose_to_the_baseline_while_its_steps_win():
    # The last fold has one step, so it is no total of two.
    test = make_test_table([10] * 5, 2, model=[9, 9, 9, 9, 10], baseline=[13, 8, 8, 13, 14])
    backtest = backtest_total(test, "model", "baseline", "MAE", "horizon", False)
    assert format_total_accuracy(backtest) == {
        "Typical miss of the total": "10.0%",
        "Error against the baseline": "+100%",
        "Bias": "-10.0%",
    }
    assert describe_total_backtest(backtest) == "2 forecasts of the total of 2 days, made since 2 Jan 2024"
    assert backtest.build_frame()[["y", "model", "baseline"]].to_numpy().tolist() == [[20, 18, 21], [20, 18, 21]]
    assert describe_step_accuracy(test, "model", "baseline", "MAE") == (
        "One day at a time: typical miss 8.0%, error 71% less than the baseline's."
    )


def test_values_around_zero_have_errors_in_their_own_units():
    test = make_test_table([-4, 2, 1, 3], 2, model=[-3, 3, 2, 4], baseline=[0, 4, 4, 8])
    assert format_total_accuracy(backtest_total(test, "model", "baseline", "RMSE", "horizon", True)) == {
        "Typical miss of the average": "1.00",
        "RMSE against the baseline": "-72%",
        "Bias": "+1.00",
    }


def test_coverage_counts_only_scored_rows_that_have_an_interval():
    intervals = PredictionIntervals({80: np.array([9, 11, np.nan, 9])}, {80: np.array([11, 12, np.nan, 11])})
    test = make_test_table([10] * 4, 1, intervals, model=[10] * 4, baseline=[9, 9, 9, np.nan])
    accuracy = measure_accuracy(test, "model", "baseline", "MAE")
    assert (accuracy.forecast_count, accuracy.interval_count, accuracy.covered_count) == (3, 2, 1)


@pytest.mark.parametrize(
    ("period", "expected"),
    [("week", "3 forecasts of a week's total, up to 19 days ahead"), ("month", "1 forecast of the total of 20 days")],
)
def test_only_whole_periods_are_scored(period, expected):
    # The test part is from Wednesday 3 January to Monday 22 January.
    test = make_test_table([10] * 19 + [50], 20, model=[10] * 20, baseline=[9] * 20)
    backtest = backtest_total(test, "model", "baseline", "MAE", period, False)
    assert describe_total_backtest(backtest).startswith(expected)
    assert backtest.accuracy.mae == (0 if period == "week" else 40)


def test_figures_are_recomputed_from_the_download_and_repeated_in_the_report():
    study = make_study(make_seasonal_values(300), models=("drift",))
    test = study.backtest("drift", intervals=["drift"])
    backtest = backtest_total(test, "drift", study.baseline, "MAE", "horizon", False)
    frame = backtest.build_frame()
    errors, baseline_errors = frame["drift"] - frame["y"], frame[study.baseline] - frame["y"]
    expected = [
        f"{errors.abs().sum() / frame['y'].sum():.1%}",
        f"{errors.abs().sum() / baseline_errors.abs().sum() - 1:+.0%}",
        f"{errors.sum() / frame['y'].sum():+.1%}",
        f"{frame['y'].between(frame['drift-lo-80'], frame['drift-hi-80']).sum()} of 8",
    ]
    assert list(format_total_accuracy(backtest).values()) == expected
    finding = build_report(study, "drift").text.total_finding
    assert f"the typical miss was {expected[0]} and the bias {expected[2]}" in finding
    assert finding.endswith(f"The 80% range held {expected[3]}.")


def summarize_two_series(second_start):
    """The series rise by 1 and by 2 a day, so the last value misses their total of 2 days by 3 + 6."""
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=20), "a": np.arange(20.0)})
    frame["b"] = (2 * frame["a"]).mask(frame.index < second_start)
    return summarize_panel(frame, Recipe(reading=Reading(by=("*",)), horizon=2, models=("naive",), chosen="naive"))


def test_series_of_different_lengths_are_tested_at_one_cutoff_for_their_total():
    summary = summarize_two_series(second_start=10)
    frame = summary.build_total_backtest_frame()
    assert frame[["cutoff", "y", "forecast"]].to_numpy().tolist() == [["2024-01-16", 99, 90], ["2024-01-18", 111, 102]]
    assert summary.test_totals.series_count == 2
    # Each series keeps its own test part: 4 days of the first and 2 of the second.
    assert describe_series_accuracy(summary).startswith("Series by series: typical miss 8.3%")
    text = build_panel_report(summary).text
    assert text.total_finding.startswith(
        "In 2 forecasts of the total of 2 days, made since 16 Jan 2024, the typical miss was 8.6% and the bias -8.6%."
    )
    assert [error for _, _, error in text.misses] == ["9.00", "9.00"]


def test_series_with_one_cutoff_are_not_run_twice(monkeypatch):
    monkeypatch.setattr(panel_summary, "run_pipeline", lambda *args, **kwargs: pytest.fail("a second run"))
    assert summarize_two_series(second_start=0).total_backtest.accuracy.mae == 9


@pytest.mark.parametrize(
    ("settings", "focus", "expected"),
    [
        ({"horizon": 20}, None, None),
        ({"horizon": 30}, None, "20 of its 30 days"),
        ({"horizon": 7, "gap": 3}, None, "7 of its 10 days"),
        ({"horizon": 60, "sum_over": "year"}, "2024-01-01", "20 days at a time, never a whole year"),
        ({"horizon": 60, "sum_over": "month"}, "2024-04-01", "up to 11 of the 21 days that it looks ahead"),
        ({"horizon": 60, "sum_over": "week"}, "2024-04-15", None),
        ({"horizon": 60, "sum_over": "week"}, "2024-05-06", "up to 18 of the 33 days that it looks ahead"),
    ],
)
def test_report_warns_of_a_total_that_was_tested_in_part(settings, focus, expected):
    report = build_report(make_study(make_seasonal_values(100), models=("drift",), **settings), "drift", focus=focus)
    warning = f"Only part of this total was tested: {expected}. The whole may miss by more."
    assert report.text.partial_test == (warning if expected else "")
    assert (warning in render_report_body(report)) == bool(expected)
