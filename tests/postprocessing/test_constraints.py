from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import forecast, read
from tests.support import FITTED_MODELS, make_series, make_study

NOISE = np.random.default_rng(0).normal(size=48)
DECLINING = np.maximum(np.linspace(480, 4, 48) + 5 * NOISE, 1)
PERCENTAGE = replace(make_series(np.linspace(70, 99.5, 48) + NOISE / 5), percent=True)
CUMULATIVE = np.cumsum(np.abs(NOISE) * np.linspace(50, 0, 48))
FINAL_SPIKE = [120, 131, 118, 140, 135, 129, 150, 410]


def forecast_with_bounds(values, model, **recipe):
    """Return the point forecasts stacked with their interval bounds, and the model's remarks."""
    study = make_study(values, horizon=12, **recipe)
    table = study.forecast(model, intervals=[model])
    rows = np.array([table.get_predictions(model), *table.get_intervals(model).bounds.values()])
    return rows, table.columns[model].remarks


@pytest.mark.parametrize("model", FITTED_MODELS)
def test_forecasts_and_intervals_satisfy_the_constraints(model):
    assert forecast_with_bounds(DECLINING, model)[0].min() >= 0
    assert forecast_with_bounds(PERCENTAGE, model)[0].max() <= 100
    assert (np.diff(forecast_with_bounds(CUMULATIVE, model)[0], prepend=CUMULATIVE[-1]) >= 0).all()


@pytest.mark.parametrize(
    ("values", "model", "expected_text"),
    [
        (DECLINING, "drift", "never been negative"),
        (PERCENTAGE, "drift", "percentage"),
        (CUMULATIVE, "mean", "running total"),
    ],
)
def test_active_constraint_adds_a_remark_and_can_be_disabled(values, model, expected_text):
    (bounded, remarks) = forecast_with_bounds(values, model)
    (unbounded, unbounded_remarks) = forecast_with_bounds(values, model, unbounded=True)
    assert ([expected_text in remark for remark in remarks], unbounded_remarks) == ([True], ())
    assert (bounded[0] != unbounded[0]).any()
    assert forecast_with_bounds(values, "naive")[1] == ()


def test_constraint_is_not_applied_if_the_history_violates_it():
    assert forecast_with_bounds([-1, *DECLINING], "ar:1")[0].min() < 0
    assert (
        forecast_with_bounds(replace(PERCENTAGE, values=np.append(101, PERCENTAGE.values[1:])), "naive")[0].max() > 100
    )
    assert forecast_with_bounds(replace(PERCENTAGE, percent=False), "drift")[0][0].max() > 100


def test_constraints_use_only_the_history_up_to_each_origin():
    table = make_study([9, 6, 3, 0.5, -4, -6], test="3", horizon=2, stride=1, folds=0).backtest("drift")
    assert table.get_predictions("drift").tolist() == [0, 0, 0, 0, -7.25]


def test_explosive_forecast_is_clipped_but_exponential_growth_is_not():
    study = make_study(FINAL_SPIKE, horizon=4)
    assert study.with_settings(unbounded=True).forecast("ar:1").get_predictions("ar:1").max() > 20_000
    assert study.forecast("ar:1").get_predictions("ar:1").max() < 1_500
    exponential = 1.3 ** np.arange(30) * (1 + NOISE[:30] / 5)
    assert forecast_with_bounds(exponential, "drift", log=True)[0][0, -1] == pytest.approx(
        exponential[-1] * 1.3**12, rel=0.2
    )


@pytest.mark.parametrize(("name", "sign", "percent"), [("a", "%", True), ("Share (%)", "", True), ("a", "", False)])
def test_percentage_is_detected_from_the_sign_or_the_column_name(name, sign, percent):
    frame = pd.DataFrame({"year": range(2001, 2011), name: [f"{value}{sign}" for value in range(80, 100, 2)]})
    assert read(frame).series.percent == percent


def make_frame(values, **key_columns):
    return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(values)), "sales": values, **key_columns})


@pytest.mark.parametrize(("maximum", "expected"), [(99, [100, 100]), (100, [100, 100]), (101, [103, 105])])
def test_percentage_is_capped_at_100_unless_its_history_exceeds_100(maximum, expected):
    percentages = [f"{maximum - offset}%" for offset in (14, 10, 11, 7, 8, 3, 4, 0)]
    result = forecast(make_frame(percentages), model="drift", horizon=2)
    assert result["drift"].tolist() == pytest.approx(expected)
