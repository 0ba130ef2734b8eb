import numpy as np

from core import Features
from tests.support import make_study


def test_fourier_terms_extrapolate_a_long_period():
    values = 3 * np.sin(2 * np.pi * np.arange(300) / 91.3 + 1)
    table = make_study(values, test="60", horizon=60, features=Features(fourier=("91.3:2",))).backtest("linear")
    np.testing.assert_allclose(table.get_predictions("linear"), values[240:], atol=1e-7)
