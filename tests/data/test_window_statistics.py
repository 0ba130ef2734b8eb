import numpy as np
import pandas as pd
import pytest

from core.data.window_statistics import compute_rolling_median


@pytest.mark.parametrize(("length", "window_size"), [(40, 1), (40, 6), (40, 7), (20, 60), (900, 7)])
def test_rolling_median_matches_pandas(length, window_size):
    rng = np.random.default_rng(length)
    values = np.where(rng.random(length) < 0.3, np.nan, rng.normal(size=length))
    np.testing.assert_array_equal(
        compute_rolling_median(values, window_size), pd.Series(values).rolling(window_size, 1).median()
    )
