import numpy as np
import pytest

from core import Features, Refusal
from core.config.recipe import parse_recipe
from core.features.design_matrix import DesignMatrix
from tests.support import make_series


def build_feature_table(series, targets, **features):
    return DesignMatrix(series, Features(**features).build(series, len(series))).build_display_table(np.array(targets))


def test_holidays_are_counted_per_time_step():
    days = build_feature_table(make_series(range(9), start="2024-07-01"), range(9), holidays="us")
    assert np.flatnonzero(days["Holidays in US"]).tolist() == [3]
    months = build_feature_table(make_series(range(12), "month"), [0, 2, 10], holidays="US")
    assert months["Holidays in US"].tolist() == [2, 0, 2]


def test_unknown_country_is_rejected():
    with pytest.raises(Refusal, match="No holidays are known for 'XX'"):
        parse_recipe({"features": {"holidays": "XX"}})
