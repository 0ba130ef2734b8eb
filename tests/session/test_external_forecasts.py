import numpy as np
import pytest

from core.session.external_forecasts import get_column_test_size, set_lead_time
from tests.session.support import make_upload, open_session
from tests.support import make_series


@pytest.mark.parametrize(("covered_count", "expected"), [(10, 10), (90, 60)])
def test_the_test_part_is_what_the_column_covers_but_leaves_a_third_for_training(covered_count, expected):
    budget = np.where(np.arange(90) >= 90 - covered_count, 1.0, np.nan)
    assert get_column_test_size(make_series(np.ones(90), Budget=budget), "Budget") == expected


@pytest.mark.parametrize(("is_rolling", "expected"), [(False, (3, 0)), (True, (1, 2))])
def test_a_lead_time_becomes_a_horizon_or_a_gap(is_rolling, expected):
    session = open_session(make_upload())
    set_lead_time(session, 3, is_rolling)
    assert (session.recipe.horizon, session.recipe.gap) == expected
