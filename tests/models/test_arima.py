from collections import Counter

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa import stattools
from statsmodels.tsa.arima.model import ARIMA

from core import read
from core.models.arima import compute_kpss_statistic
from tests.support import get_reference_path, make_seasonal_values, make_study

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
NOISE = np.random.default_rng(1).normal(size=260)
STATIONARY = 50 + lfilter([1, 0.4], [1, -0.6], NOISE)


def forecast_with_statsmodels(study, text):
    orders = [int(part) for part in text.split(",")]
    values = study.series.values
    folds = study.config.test_folds
    seasonal_order = (*orders[3:], study.config.season) if orders[3:] else (0, 0, 0, 0)
    rows = []
    for fold, origin in enumerate(folds.origins):
        if fold in folds.refits:
            start = folds.starts[fold]
            fitted = ARIMA(values[start : origin + 1], order=orders[:3], seasonal_order=seasonal_order).fit()
        rows.append(fitted.apply(values[start : origin + 1]).forecast(folds.steps))
    return np.array(rows)


def assert_matches_statsmodels(study, text):
    table = study.backtest(f"arima:{text}")
    expected = table.rows.select_rows(forecast_with_statsmodels(study, text))
    assert np.abs(table.get_predictions(f"arima:{text}") - expected).max() < 0.02 * np.std(expected - table.actual)


@pytest.mark.parametrize(
    ("values", "orders", "layout"),
    [
        (STATIONARY, "1,0,1", {"horizon": 3}),
        (STATIONARY, "0,0,2", {"horizon": 4, "gap": 1, "window": 90}),
        (STATIONARY, "3,0,0", {"horizon": 2, "refit": 0}),
        (STATIONARY.cumsum() - 50 * np.arange(260), "2,1,1", {"horizon": 4, "refit": 2}),
        (make_seasonal_values(150), "0,1,1,1,1,0", {"horizon": 9}),
    ],
)
def test_fixed_order_forecasts_match_statsmodels_refits(values, orders, layout):
    assert_matches_statsmodels(make_study(values, test="18", **layout), orders)


def test_airline_model_matches_statsmodels():
    assert_matches_statsmodels(
        make_study(read(get_reference_path("airline-passengers.csv")).series, test="24", horizon=2), "0,1,1,0,1,1"
    )


@pytest.mark.parametrize(
    ("ar", "shift", "form"),
    [
        ([1, -1], 0, "ARIMA(0,1,0)"),
        ([1, -1], 1, "ARIMA(0,1,0) with drift"),
        ([1, 0.7], 0, "ARIMA(1,0,0)"),
        ([1, 0, 0, 0, -1], 0, "ARIMA(0,0,0)(0,1,0)[4]"),
    ],
)
def test_order_selection_most_often_recovers_the_true_order(ar, shift, form):
    form_counts = Counter()
    for noise in np.random.default_rng(0).normal(shift, size=(20, 260)):
        study = make_study(lfilter([1], ar, noise), "quarter", test="4", season=4 if "[4]" in form else 1)
        form_counts[study.backtest("arima").columns["arima"].form] += 1
    assert form_counts.most_common(1)[0][0] == form


@pytest.mark.filterwarnings("ignore:The test statistic is outside")
@pytest.mark.parametrize("lags", [0, 1, 4])
def test_kpss_statistic_matches_statsmodels(lags):
    values = np.random.default_rng(lags).normal(size=200).cumsum()
    assert compute_kpss_statistic(values, lags) == pytest.approx(stattools.kpss(values, nlags=lags)[0])


@pytest.mark.parametrize("text", ["1,0,1", "0,1,1,0,1,1"])
def test_imputation_approximates_the_kalman_filter_better_than_forward_fill(text):
    values = STATIONARY.copy() if len(text) == 5 else make_seasonal_values(260)
    for start in (40, 90, 150, 228):
        values[start : start + 12] = np.nan
    study = make_study(values, test="after 2024-08-27", horizon=2, refit=0)
    table = study.backtest(f"arima:{text}")
    filled = make_study(study.series.filled, **study.recipe.model_dump())
    expected = table.rows.select_rows(forecast_with_statsmodels(study, text))
    deviations, forward_fill_deviations = (
        result.get_predictions(f"arima:{text}") - expected for result in (table, filled.backtest(f"arima:{text}"))
    )
    assert np.abs(deviations).mean() < min(
        0.15 * np.std(expected - table.actual), np.abs(forward_fill_deviations).mean() / 3
    )
