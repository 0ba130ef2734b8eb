import numpy as np
import pytest

from core import Features, Refusal
from tests.support import make_series


def test_build_rejects_too_many_feature_cells():
    with pytest.raises(Refusal, match="1,250,001 rows of 200 feature columns"):
        Features(lags=range(1, 201)).build(make_series(np.ones(1_250_001), "hour"), 1_250_001)
