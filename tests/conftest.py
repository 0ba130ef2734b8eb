from pathlib import Path

import numpy as np
import pytest

from core.models.pretrained import chronos, inference, weights
from core.utils.parallel import use_one_thread

# As in the app and the command line. Idle BLAS threads would also spin on the other test worker's core.
use_one_thread()


def fake_predict_quantiles(directory, inputs, steps, levels):
    """Return quantiles that depend on every input value, so that the leakage tests can detect what was passed."""

    def to_floats(values):
        return np.nan_to_num(np.asarray(values).astype(float))

    def forecast_input(model_input):
        observed = model_input["target"][~np.isnan(model_input["target"])]
        median = np.full(steps, observed[-1] + 0.1 * (observed.mean() - observed[-1]) if len(observed) else 0.0)
        for name, past in model_input["past_covariates"].items():
            median += 0.01 * (to_floats(model_input["future_covariates"][name]) - to_floats(past).mean())
        return median[:, None] + (np.array(levels) - 0.5) * np.std(observed)

    return np.array([forecast_input(model_input) for model_input in inputs])


@pytest.fixture(autouse=True)
def use_fake_network(request, monkeypatch):
    if "real_network" not in request.keywords:
        monkeypatch.setattr(weights, "is_installed", lambda: False)
        monkeypatch.setattr(chronos, "find_weights", lambda revision: weights.PretrainedWeights(Path(), "5" * 40))
        monkeypatch.setattr(inference, "predict_quantiles", fake_predict_quantiles)
