import numpy as np
import pandas as pd
import pytest

from core.data.seasonal_cycles import SeasonalCycle
from core.models.ensemble.combination import combine_forecasts
from core.models.ensemble.config import AutoConfig
from core.models.ensemble.pairs import Pairs
from core.models.ensemble.seasonal_index import SeasonalIndex
from core.models.ensemble.smoother import Smoother, SmootherForecasts

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def smooth_from_end(values, steps, period=None, is_multiplicative=True):
    rows, seasonal = np.array([values], dtype=float), None
    if period:
        cycle, lag_positions = SeasonalCycle("season", period, 3), np.arange(len(values) + steps) - period
        seasonal = SeasonalIndex(rows, cycle, lag_positions, np.array([is_multiplicative]), 0.9, 2.5)
    origins = np.full(steps, len(values) - 1)
    pairs = Pairs(0 * origins, origins, origins + np.arange(1, steps + 1))
    return SmootherForecasts(*Smoother(np.array([rows, rows]), seasonal, period or 5, AutoConfig()).predict(pairs))


def test_the_slowest_level_matches_pandas_ewm_with_gaps():
    values = np.random.default_rng(0).normal(10, 1, 80)
    values[[3, 40, 41]] = np.nan
    assert smooth_from_end(values, 1).slowest == pytest.approx(pd.Series(values).ewm(alpha=0.02).mean().iloc[-1])


def test_theta_adds_half_the_slope_of_a_line():
    assert np.diff(smooth_from_end(3.0 * np.arange(200), 4).theta) == pytest.approx(1.5, rel=1e-3)


@pytest.mark.parametrize(("pattern", "is_multiplicative"), [([10, 0, 30, 40], True), ([-10, 0, 30, -4], False)])
def test_an_exact_season_is_reproduced(pattern, is_multiplicative):
    assert smooth_from_end(np.tile(pattern, 30), 4, 4, is_multiplicative).long_memory == pytest.approx(pattern, abs=0.1)


def test_the_season_of_white_noise_is_shrunk_away():
    values = np.random.default_rng(0).normal(100, 10, 1_400)
    assert smooth_from_end(values, 7, 7).long_memory.std() < 1


def test_each_combination_trims_weight_from_both_tails():
    forecasts = np.array([2.0, 100, 1, np.nan]).reshape(4, 1, 1, 1)
    weights = np.array([[0.6, 0.1, 0.3, 0], [0.5, 0.5, 0, 0]]).reshape(2, 4, 1, 1)
    expected = [(0.2 * 1 + 0.6 * 2) / 0.8, (0.4 * 2 + 0.4 * 100) / 0.8]
    assert combine_forecasts(forecasts, weights, 0.1).ravel() == pytest.approx(expected)
