from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from core.models.ets import ExponentialSmoothing
from core.models.ets_estimation import EtsForm
from core.models.information_criteria import compute_aicc
from tests.support import make_seasonal_values, make_study

VALUES = make_seasonal_values(150) * np.linspace(1, 2, 150)
STATSMODELS_COMPONENTS = {"A": "add", "Ad": "add", "M": "mul", "N": None}


@pytest.mark.parametrize("letters", ["A N N", "M A N", "A Ad A", "M A M", "M N A"])
def test_forecasts_and_log_likelihood_match_statsmodels(letters):
    error, trend, season = letters.split()
    fit = EtsForm(error, trend, season, 7).fit(VALUES[:130])
    alpha, beta, gamma, phi, level, slope, *seasonal = fit.full_parameters

    def build_reference_model(length):
        states = {"initial_level": level, "initial_trend": slope, "initial_seasonal": seasonal[::-1]}
        components = {
            "error": STATSMODELS_COMPONENTS[error],
            "trend": STATSMODELS_COMPONENTS[trend],
            "seasonal": STATSMODELS_COMPONENTS[season],
            "damped_trend": trend == "Ad",
        }
        return ETSModel(
            pd.Series(VALUES[:length]), seasonal_periods=7, initialization_method="known", **components, **states
        )

    parameters_by_name = {
        "smoothing_level": alpha,
        "smoothing_trend": alpha * beta,
        "smoothing_seasonal": (1 - alpha) * gamma,
    }
    parameters = np.array(
        [(parameters_by_name | {"damping_trend": phi})[name] for name in build_reference_model(130).param_names]
    )
    expected = [build_reference_model(length).smooth(parameters).forecast(9) for length in (130, 140)]
    np.testing.assert_allclose(fit.predict(VALUES, np.array([129, 139]), 9), expected, rtol=1e-9)
    assert build_reference_model(130).loglike(parameters) > build_reference_model(130).fit(disp=False).llf - 0.02


def test_seasonal_component_is_selected_only_for_seasonal_data():
    noise = np.random.default_rng(0).normal(size=200)
    assert make_study(noise).backtest("ets").columns["ets"].form == "ETS(A,N,N)"
    assert make_study(make_seasonal_values(200) - 100).backtest("ets").columns["ets"].form == "ETS(A,N,A)"


def test_multiplicative_form_rejects_negative_values():
    assert "needs values above zero" in make_study(VALUES - 150).backtest("ets:MAM").describe_failure("ets:MAM")


def test_selected_multiplicative_form_falls_back_to_additive_after_a_negative_value():
    values = np.where(np.arange(150) == 135, -5, VALUES * np.linspace(1, 9, 150))
    column = make_study(values).backtest("ets").columns["ets"]
    assert "M" in column.form
    assert not column.failures


def test_chunked_smoothing_gives_identical_forecasts(monkeypatch):
    def run_backtest():
        return make_study(make_seasonal_values(600), refit=0, horizon=9).backtest("ets:MAM").get_predictions("ets:MAM")

    expected = run_backtest()
    monkeypatch.setattr("core.models.ets_estimation._CHUNK_STATE_CELLS", 200)
    np.testing.assert_allclose(run_backtest(), expected, rtol=1e-12)


def test_early_elimination_of_candidates_rarely_increases_aicc():
    def compute_fit_aicc(fit):
        return compute_aicc(fit.sse, 84, len(fit.form.free_indices) + fit.form.period - 1)

    aicc_losses = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        seasonal_factor = 1 + rng.uniform(0, 0.3) * np.sin(np.arange(84) * np.pi / 6)
        values = (
            100
            * seasonal_factor
            * np.exp(rng.normal(rng.uniform(0, 0.01), 0.02, 84).cumsum() + rng.normal(0, 0.03, 84))
        )
        pairs = ("AN", "AA", "MN", "MA", "MM")
        damped = min((EtsForm(pair[0], "Ad", pair[1], 12).fit(values) for pair in pairs), key=compute_fit_aicc).form
        best = min(compute_fit_aicc(replace(damped, trend=trend).fit(values)) for trend in ("N", "Ad", "A"))
        selected = ExponentialSmoothing(None, 12).select_and_fit(values)
        aicc_losses.append(compute_fit_aicc(selected) - best)
        # Specifying the selected form explicitly gives an identical fit.
        assert (
            replace(selected.form, auto_selected=False).fit(values).full_parameters.tolist()
            == selected.full_parameters.tolist()
        )
    assert np.count_nonzero(np.array(aicc_losses) > 0.01) <= 1
