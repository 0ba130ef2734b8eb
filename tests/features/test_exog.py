import numpy as np
import pandas as pd
import pytest

from core import Features, Refusal
from core.features.design_matrix import DesignMatrix
from tests.features.support import record_feature_values
from tests.support import make_series


def build_feature_table(series, targets, **features):
    return DesignMatrix(series, Features(**features).build(series, len(series))).build_display_table(np.array(targets))


def test_past_exog_uses_the_origin_value_and_future_exog_the_target_value():
    series = make_series(range(6), price=[10, 11, 12, 13, np.nan, 15.0])
    assert record_feature_values(series, 2, 3, 0, columns=("price",)) == [12, 12, 12]
    assert record_feature_values(series, 2, 3, 0, known=("price",)) == [13, 13, 15]


def test_categorical_exog_is_lagged_unless_known():
    series = make_series(range(3), sky=pd.Categorical(["sun", "rain", "fog"]))
    table = build_feature_table(series, [1, 2], columns=("sky",), known=("sky",))
    assert table.to_dict("list") == {"sky, last seen": ["sun", "rain"], "sky, known ahead": ["rain", "fog"]}


def test_missing_column_error_lists_available_columns():
    with pytest.raises(Refusal, match=r"no other column 'cost'.*The file has: price"):
        build_feature_table(make_series(range(3), price=[1.0, 2, 3]), [1], known=("cost",))
