import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.regression.linear_model import OLS

from core import Features
from tests.oracles import forecast_with_refit_loop
from tests.support import ALL_FEATURES, make_seasonal_values, make_series, make_study

MIXED = ALL_FEATURES.with_settings(calendar=("weekend", "weekday", "trend"), expanding=("mean", "std"))
COLLINEAR = Features(lags=range(1, 8), rolling=("mean:7", "sum:7"), calendar=("hour",))
LAYOUTS = [
    {"horizon": 1},
    {"horizon": 4, "gap": 2, "refit": 2},
    {"horizon": 3, "window": 60},
    {"horizon": 5, "refit": 0},
]


def fit_statsmodels_ols(x, y):
    fitted = OLS(y, np.column_stack([np.ones(len(x)), x])).fit()
    return lambda rows: fitted.predict(np.column_stack([np.ones(len(rows)), rows]))


def run_backtest(values, model="linear", **recipe):
    return make_study(values, **recipe).backtest(model).get_predictions(model)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("features", [MIXED, COLLINEAR], ids=["mixed", "collinear and constant"])
def test_linear_matches_a_statsmodels_refit_loop(features, layout):
    study = make_study(make_seasonal_values(160, absent=6), test="14", features=features, **layout)
    np.testing.assert_allclose(
        study.backtest().get_predictions("linear"), forecast_with_refit_loop(study, fit_statsmodels_ols), rtol=1e-8
    )


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_ridge_matches_scikit_learn_on_standardized_features(layout):
    study = make_study(make_seasonal_values(160, absent=6), test="14", features=ALL_FEATURES, **layout)
    expected = forecast_with_refit_loop(study, lambda x, y: make_pipeline(StandardScaler(), Ridge(3)).fit(x, y).predict)
    np.testing.assert_allclose(study.backtest("ridge:3").get_predictions("ridge:3"), expected, rtol=1e-9)


@pytest.mark.parametrize("window", [None, 50])
@pytest.mark.parametrize("features", [MIXED, COLLINEAR])
def test_forecasts_are_invariant_to_an_offset_of_1e9(features, window):
    values = make_seasonal_values(300)
    recipe = {"horizon": 3, "features": features, "window": window}
    np.testing.assert_allclose(run_backtest(values + 1e9, **recipe) - 1e9, run_backtest(values, **recipe), atol=1e-3)


def test_outlier_outside_the_rolling_window_does_not_affect_forecasts():
    values, recipe = make_seasonal_values(300), {"test": "200", "horizon": 1, "window": 40}
    spiked = np.where(np.arange(300) == 110, 1e12, values)
    np.testing.assert_allclose(
        run_backtest(spiked, "ar:3", **recipe)[60:], run_backtest(values, "ar:3", **recipe)[60:], rtol=1e-10
    )


def test_unseen_category_is_predicted_as_the_mean_of_seen_categories():
    values = [*[10] * 31, *[20] * 29, 99, 99]
    first, second = run_backtest(values, test="2", horizon=1, features=Features(calendar=("month",)))
    assert (first, second) == pytest.approx((15, 99))


@pytest.mark.parametrize("model", ["linear", "ridge", "ar", "ar:3"])
def test_constant_series_gives_a_constant_forecast(model):
    assert run_backtest([0.1] * 100, model) == pytest.approx(0.1)


def test_intercept_only_model_predicts_the_mean():
    assert run_backtest(make_series([1, 2, 6, 0]), test="1", features=Features()) == pytest.approx([3])


def test_recursive_updates_do_not_leak_and_support_lazy_rows(monkeypatch):
    def run_linear_backtest(values):
        return make_study(values, test="5200", horizon=1, folds=0).backtest("linear").get_predictions("linear")

    values = make_seasonal_values(5_400)
    expected = run_linear_backtest(values)
    values[3_000:] *= 1e4
    assert run_linear_backtest(values)[:2_801].tolist() == expected[:2_801].tolist()
    monkeypatch.setattr("core.models.linear._MAX_EXPANDING_WINDOW_CELLS", 0)
    np.testing.assert_allclose(run_linear_backtest(make_seasonal_values(5_400)), expected, rtol=1e-12)
