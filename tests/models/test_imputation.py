import numpy as np
import pytest

from core import score
from tests.support import make_study


@pytest.mark.parametrize("model", ["ets", "theta"])
def test_imputing_a_long_gap_preserves_seasonality(model):
    values = 100 + np.resize([0, 5, 30, -10, 0, 20, -45], 140) + np.random.default_rng(0).normal(size=140)
    values[85:130] = np.nan
    assert score(make_study(values, test="7", horizon=7).backtest(model), model, "MAE") < 2
