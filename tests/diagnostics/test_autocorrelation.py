import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.stattools import pacf

from core.diagnostics.autocorrelation import compute_autocorrelation, compute_training_autocorrelation
from tests.support import make_seasonal_values, make_study

NOISE = np.random.default_rng(0).normal(size=2_000)


def test_significant_lags_are_suggested_and_none_for_noise():
    ar5_values = lfilter([1], [1, *[0] * 4, -0.7], NOISE)
    assert compute_training_autocorrelation(make_study(ar5_values).config).suggested_lags == [5]
    assert compute_training_autocorrelation(make_study(NOISE).config).suggested_lags == []


def test_pacf_matches_statsmodels():
    values = make_seasonal_values(300)
    np.testing.assert_allclose(compute_autocorrelation(values, 20).pacf, pacf(values, 20, method="ywm")[1:], atol=1e-10)
