import numpy as np
import pytest
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

from tests.support import make_seasonal_values, make_study


def run_backtest(values, model="linear", **recipe):
    return make_study(values, **recipe).backtest(model).get_predictions(model)


def test_ar_matches_a_statsmodels_refit_loop():
    values = make_seasonal_values(300)
    expected = [AutoReg(values[:end], 9).fit().forecast(5) for end in range(250, 300, 5)]
    np.testing.assert_allclose(run_backtest(values, "ar:9", test="50", horizon=5), np.concatenate(expected), rtol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_ar_order_selection_matches_statsmodels(seed):
    values = make_seasonal_values(110, seed)
    order = max(ar_select_order(values[:100], 12, ic="aic").ar_lags)
    assert make_study(values, test="10").backtest("ar").columns["ar"].form == f"AR({order})"


def test_ar_extrapolates_a_linear_trend():
    assert run_backtest(np.arange(100), "ar:5", test="10", horizon=10) == pytest.approx(np.arange(90, 100))
