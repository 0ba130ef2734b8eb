import numpy as np
import pytest

from core.data.interpolation import interpolate_seasonally

nan = np.nan


@pytest.mark.parametrize(
    ("values", "season", "expected"),
    [
        ([1, 10, nan, 20, 3, nan, 4], 2, [1, 10, 2, 20, 3, 20, 4]),
        ([1, nan, nan, 4], 1, [1, 2, 3, 4]),
        ([2, nan, 4, 8], 12, [2, 3, 4, 8]),
    ],
)
def test_a_gap_is_filled_from_its_phase_or_else_its_neighbors(values, season, expected):
    assert interpolate_seasonally(np.array(values), season).tolist() == expected
