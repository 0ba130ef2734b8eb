import numpy as np
import pandas as pd
import pytest

from core import Features, Refusal
from core.data.calendars import Calendar
from core.data.series import Series
from core.features.design_matrix import DesignMatrix
from tests.oracles import compute_features_with_pandas
from tests.support import ALL_FEATURES, make_seasonal_values, make_series


def build_design(series, features):
    return DesignMatrix(series, features.build(series, len(series)))


def test_rolling_window_ends_one_step_before_the_target():
    design = build_design(make_series(range(1, 13)), Features(rolling=("mean:7",)))
    assert design.build_rows(np.array([9])).tolist() == [[6, 10]]
    assert [design.series.times[position].day for position in design.features[0].get_source_positions(9)] == [
        3,
        4,
        5,
        6,
        7,
        8,
        9,
    ]


def test_expanding_maximum_excludes_the_target():
    series = make_series([1195, *[900] * 9, 1376, 800, 700])
    rows = build_design(series, Features(expanding=("max",))).build_rows(np.array([10, 11, 12]))
    assert rows[:, 0].tolist() == [1195, 1376, 1376]


def test_missing_value_is_forward_filled_and_excluded_from_targets():
    design = build_design(make_series([1, 2, np.nan, 4]), Features(lags=(1,)))
    assert design.build_rows(design.get_target_positions(3)).tolist() == [[1, 2], [2, 4]]


@pytest.mark.parametrize("unit", ["day", "hour"])
def test_features_match_pandas(unit):
    series = make_series(make_seasonal_values(400, absent=10), unit)
    design = build_design(series, ALL_FEATURES)
    targets = design.get_target_positions(399)
    expected = compute_features_with_pandas(pd.Series(series.values, series.times), ALL_FEATURES).iloc[targets]
    np.testing.assert_allclose(design.build_rows(targets)[:, :-1], expected, rtol=1e-9)


def test_standard_deviations_are_invariant_to_an_offset_of_1e9():
    features, values = Features(rolling=("std:5",), expanding=("std",)), make_seasonal_values(300)
    small, large = (
        build_design(make_series(values + shift), features).build_rows(np.arange(5, 300)) for shift in (0, 1e9)
    )
    np.testing.assert_allclose(large[:, :2], small[:, :2], rtol=1e-5)


def test_source_positions_are_exactly_the_values_that_affect_the_feature():
    features = Features(lags=(3,), rolling=("sum:4",), expanding=("mean",))
    values = make_seasonal_values(20)
    target = 12
    design = build_design(make_series(values), features)
    perturbed_designs = [
        build_design(make_series(values + (np.arange(20) == position)), features) for position in range(20)
    ]
    is_changed = ~np.isclose(
        [perturbed.build_rows(np.array([target]))[0] for perturbed in perturbed_designs],
        design.build_rows(np.array([target])),
    )
    for column, feature in enumerate(design.features):
        assert np.flatnonzero(is_changed[:, column]).tolist() == list(feature.get_source_positions(target))


def test_display_table_decodes_one_hot_columns():
    table = build_design(make_series(range(9)), Features(lags=(1,), calendar=("weekday",))).build_display_table(
        np.array([5])
    )
    assert table.to_dict("records") == [{"1 day ago": 4, "Weekday": "Sat"}]


def test_calendar_feature_rejects_an_undated_series():
    with pytest.raises(Refusal, match="'Weekday' needs dates"):
        Features(calendar=("weekday",)).build(Series("y", np.ones(5), pd.RangeIndex(5), Calendar()), 5)
