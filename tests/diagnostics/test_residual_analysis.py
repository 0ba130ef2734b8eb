import numpy as np

from core.diagnostics.residual_analysis import compute_residual_autocorrelation
from tests.support import make_seasonal_values, make_study


def test_residual_autocorrelation_detects_unmodeled_seasonality():
    study = make_study(make_seasonal_values(400))
    assert "a pattern that it leaves unused" in compute_residual_autocorrelation(study, "naive")[1]
    noises = np.random.default_rng(1).normal(size=(100, 400))
    sentences = [compute_residual_autocorrelation(make_study(noise), "mean")[1] for noise in noises]
    assert np.mean(["no pattern" in sentence for sentence in sentences]) > 0.9
