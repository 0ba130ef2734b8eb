import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core import Features, backtest, forecast
from core.config.pinning import pin_defaults
from core.diagnostics.leakage_audit import audit_leakage
from core.models.pretrained import chronos, inference, weights
from core.reporting.series_report import build_report
from tests.browser.driver import find_free_port
from tests.support import ROOT, make_seasonal_values, make_series, make_study

requires_weights = pytest.mark.skipif(
    "HINDCAST_TEST_PRETRAINED" not in os.environ, reason="needs torch and 478 MB of weights: run.py test --pretrained"
)
OFFER = np.random.default_rng(0).integers(2, size=207).astype(float)
SHOP = make_series(make_seasonal_values(200, absent=5) + 30 * OFFER[:200], offer=OFFER)


def run_cli(*arguments, **environment):
    argv = [sys.executable, "-m", "core", "forecast", "data/co2.csv", *arguments]
    return subprocess.run(argv, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)


@requires_weights
@pytest.mark.real_network
def test_forecasts_match_a_direct_call_of_the_chronos_pipeline():
    from chronos import Chronos2Pipeline

    frame = pd.DataFrame(
        {"ds": pd.date_range("2024-01-01", periods=207), "y": [*SHOP.values, *[np.nan] * 7], "offer": OFFER}
    )
    actual = forecast(frame, target="y", horizon=7, model="chronos", known="offer", point="median")
    frame["item_id"] = "a"
    expected = Chronos2Pipeline.from_pretrained(weights.REPOSITORY).predict_df(
        frame[:200],
        frame[200:].drop(columns="y"),
        timestamp_column="ds",
        target="y",
        prediction_length=7,
        quantile_levels=[0.1, 0.5, 0.9],
    )
    np.testing.assert_allclose(
        actual[["chronos-lo-80", "chronos", "chronos-hi-80"]], expected[["0.1", "0.5", "0.9"]], rtol=1e-4
    )
    assert np.corrcoef(actual["chronos"], OFFER[200:])[0, 1] > 0.8

    study = make_study(SHOP, models=("chronos",), test="14", folds=2)
    assert pin_defaults(study.recipe, study.panel, study.index).revision == weights.find_weights().revision
    assert audit_leakage(study).leaky_models == ()
    from_directory = run_cli(
        "--model", "chronos", HINDCAST_CHRONOS=str(weights.find_weights().directory), HF_HUB_OFFLINE="1"
    )
    assert from_directory.stdout == run_cli("--model", "chronos").stdout != ""


@requires_weights
def test_a_failed_download_is_reported_and_other_models_continue(tmp_path):
    offline_environment = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{find_free_port()}"}
    process = run_cli("--model", "chronos", "--model", "naive", **offline_environment)
    assert "could not be downloaded" in process.stderr
    assert (process.returncode, process.stdout.splitlines()[1].split(",")[3:5]) == (0, ["", "371.02"])


def test_heavy_packages_are_imported_lazily():
    code = "import sys, app; print({'torch', 'huggingface_hub', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def test_without_chronos_the_failure_has_install_instructions_and_auto_continues(monkeypatch):
    monkeypatch.setattr(chronos, "find_weights", lambda revision: None)
    table = make_study(SHOP).forecast("chronos", "auto:chronos", "auto")
    assert table.describe_failures() == [f"Chronos-2 could not be fitted. {weights.INSTALL_INSTRUCTIONS}"]
    assert table.get_predictions("auto:chronos").tolist() == table.get_predictions("auto").tolist()
    assert table.columns["auto:chronos"].remarks == (f"Auto ran without Chronos-2. {weights.INSTALL_INSTRUCTIONS}",)


def test_inputs_are_batched_with_missing_values_known_columns_and_holidays(monkeypatch):
    calls, predict_quantiles = [], inference.predict_quantiles
    monkeypatch.setattr(
        inference, "predict_quantiles", lambda *arguments: calls.append(arguments[1]) or predict_quantiles(*arguments)
    )
    study = make_study(SHOP, test="after 2024-06-30", horizon=7, features=Features(known=("offer",), holidays="US"))
    study.predict("test", ["chronos"])
    ((first_input, *later_inputs),) = calls
    assert len(later_inputs) == 2
    np.testing.assert_array_equal(first_input["target"], SHOP.values[:182])
    assert first_input["future_covariates"]["known 0"].tolist() == OFFER[182:189].tolist()
    assert first_input["future_covariates"]["holiday"].tolist() == [0, 0, 0, 1, 0, 0, 0]


def test_intervals_are_native_quantiles_and_the_report_names_the_revision():
    study = make_study([2, 4, 2, 4, 2, 4], horizon=1)
    intervals = study.forecast("chronos", intervals=["chronos"]).get_intervals("chronos")
    assert [bound[0] for bound in intervals.bounds.values()] == pytest.approx([3.425, 3.5, 4.3, 4.375])
    assert any("555555555555) may have seen" in line for line in build_report(study, "chronos").text.method)


@pytest.mark.parametrize("is_accurate", [True, False])
def test_the_chronos_weight_follows_its_past_errors(is_accurate, monkeypatch):
    values = np.random.default_rng(0).normal(50, 5, 300)

    def predict_from_actuals(directory, inputs, steps, levels):
        actuals = [values[len(model_input["target"]) :][:steps] + (0 if is_accurate else 30) for model_input in inputs]
        return np.array(actuals)[:, :, None] + np.zeros(len(levels))

    monkeypatch.setattr(inference, "predict_quantiles", predict_from_actuals)
    table = backtest(pd.Series(values), test=100, horizon=5, models=["auto", "chronos", "auto:chronos"]).tail(20)
    chronos_weights = (table["auto:chronos"] - table["auto"]) / (table["chronos"] - table["auto"])
    assert chronos_weights.tolist() == pytest.approx([0.85 if is_accurate else 0.15] * 20)


def test_the_mean_is_that_of_the_quantile_function(monkeypatch):
    def predict_lognormal_quantiles(directory, inputs, steps, levels):
        return np.tile(stats.lognorm.ppf(levels, 0.5, scale=100), (len(inputs), steps, 1))

    monkeypatch.setattr(inference, "predict_quantiles", predict_lognormal_quantiles)
    mean, median = (
        make_study(make_seasonal_values(60), horizon=1, point=point, unbounded=True).forecast("chronos")
        for point in ("mean", "median")
    )
    assert median.get_predictions("chronos") == pytest.approx([100])
    assert mean.get_predictions("chronos") == pytest.approx([stats.lognorm.mean(0.5, scale=100)], rel=0.03)
