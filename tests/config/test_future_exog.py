import numpy as np
import pandas as pd
import pytest

from core import Features, Refusal, outlook
from core.reporting.csv_export import build_export_frame
from tests.support import make_seasonal_values, make_series, make_study

PROMOTION = np.random.default_rng(0).integers(2, size=60).astype(float)


def make_promotion_study(trailing, **recipe):
    series = make_series(10 + 5 * PROMOTION, promotion=[*PROMOTION, *trailing])
    return make_study(series, horizon=3, features=Features(known=("promotion",)), **recipe)


def test_the_forecast_is_fitted_on_all_data_and_lands_on_the_next_dates():
    sheet = build_export_frame(
        outlook(make_study(range(1, 61), "month", horizon=2, unbounded=True), ["mean", "drift"]).forecasts
    )
    assert list(sheet)[:9] == [
        "unique_id",
        "cutoff",
        "ds",
        "mean",
        "drift",
        "mean-lo-95",
        "mean-lo-80",
        "mean-hi-80",
        "mean-hi-95",
    ]
    assert sheet[["cutoff", "ds", "mean", "drift"]].to_numpy().tolist() == [
        ["2028-12-01", "2029-01-01", 30.5, 61],
        ["2028-12-01", "2029-02-01", 30.5, 62],
    ]


def test_the_forecast_equals_what_a_backtest_from_the_same_origin_gives():
    values = make_seasonal_values(207)
    expected = make_study(values, test="7", horizon=7).backtest("linear").get_predictions("linear")
    np.testing.assert_allclose(
        outlook(make_study(values[:200], horizon=7), ["linear"]).forecasts.get_predictions("linear"), expected
    )


def test_known_values_come_from_trailing_rows_and_then_from_the_recipe():
    study = make_promotion_study(
        [1, 1], future=[("", "2024-03-02", "promotion", "0"), ("", "2024-03-03", "promotion", "2")]
    )
    assert outlook(study, ["linear"]).forecasts.get_predictions("linear") == pytest.approx([15, 10, 20])


def test_a_known_column_with_no_coming_values_is_refused_rather_than_guessed():
    with pytest.raises(Refusal, match="no value for 2 of the 3 steps to forecast, the first being 2 Mar 2024"):
        outlook(make_promotion_study([1]), ["linear"])
    with pytest.raises(Refusal, match="cannot be “lots”"):
        outlook(make_promotion_study([1, 1, 1], future=[("", "2024-03-02", "promotion", "lots")]), ["linear"])


def test_the_steps_of_a_gap_are_forecast_too_and_the_reach_is_limited():
    assert make_study(range(30), horizon=2, gap=1).forecast("drift").get_predictions("drift").tolist() == [30, 31, 32]
    with pytest.raises(Refusal, match="can reach 10,000 steps ahead, not 10,001"):
        make_study(range(30), horizon=10_001).forecast("drift")


def test_a_typed_label_must_be_one_that_the_column_has():
    series = make_series(10 + 5 * PROMOTION, sky=pd.Categorical(np.where(PROMOTION, "sun", "rain")))
    study = make_study(series, horizon=1, features=Features(known=("sky",)), future=[("", "2024-03-01", "sky", "sun")])
    assert study.forecast("linear").get_predictions("linear") == pytest.approx([15])
    with pytest.raises(Refusal, match="cannot be “hail”"):
        study.with_settings(future=[("", "2024-03-01", "sky", "hail")]).forecast("linear")


def test_a_model_that_ignores_known_columns_does_not_need_their_future():
    assert len(make_promotion_study([]).forecast("drift").actual) == 3


def test_future_rows_are_used_by_default_for_what_is_planned_and_not_for_another_series():
    series = make_series(
        10 + 5 * PROMOTION, deal=[*PROMOTION, 1, 0, 1], north=np.arange(63.0), price=[*range(61), np.nan, 1]
    )
    assert make_study(series, horizon=3).config.features.known == ("deal",)
    assert make_study(series, horizon=3).forecast("auto").get_predictions("auto") == pytest.approx(
        [15, 10, 15], abs=0.3
    )
    assert make_study(series, horizon=4).config.features.known == ()
    assert make_study(series, horizon=3, version=1).config.features.known == ()
