import numpy as np
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

from core.models.seasonality import compute_seasonal_indices
from tests.support import make_seasonal_values

VALUES = make_seasonal_values(150) * np.linspace(1, 2, 150)


@pytest.mark.parametrize("season", [4, 7])
@pytest.mark.parametrize("kind", ["additive", "multiplicative"])
def test_seasonal_indices_match_statsmodels(kind, season):
    expected = seasonal_decompose(VALUES, kind, period=season).seasonal[:season]
    np.testing.assert_allclose(compute_seasonal_indices(VALUES, season, kind == "multiplicative"), expected, atol=1e-10)
