from tests.features.support import record_feature_values
from tests.support import make_series


def test_ewma_is_updated_with_recursive_forecasts():
    assert record_feature_values(make_series([0, 8, 4, 99, 99]), 2, 2, 10, ewm=(3,)) == [4, 7]
