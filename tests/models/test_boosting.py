import numpy as np
import pytest

from core import Features, score
from core.models.boosting import make_estimator
from tests.oracles import forecast_with_refit_loop
from tests.support import make_seasonal_values, make_study


@pytest.mark.parametrize("layout", [{"horizon": 4, "gap": 1}, {"horizon": 2, "window": 60, "refit": 2}], ids=str)
def test_boosting_matches_a_scikit_learn_refit_loop(layout):
    def fit(x, y):
        def subtract_level(rows):
            return rows - rows[:, [2]] * [1, 1, 0, 0]

        estimator = make_estimator(len(y)).fit(subtract_level(x)[:, [0, 1, 3, 2]], y - x[:, 2])
        return lambda rows: rows[:, 2] + estimator.predict(subtract_level(rows)[:, [0, 1, 3, 2]])

    # Multiples of 1/8 and a window of 8 make every mean exact, so both implementations break split ties identically.
    values = np.round(8 * make_seasonal_values(140, absent=3)) / 8
    features = Features(lags=(1, 7), calendar=("weekend",))
    study = make_study(values, test="8", features=features, season=8, **layout)
    expected = forecast_with_refit_loop(study.with_settings(features=features.with_settings(rolling=["mean:8"])), fit)
    np.testing.assert_allclose(study.backtest("boosting").get_predictions("boosting"), expected, rtol=1e-9)


def test_boosting_extrapolates_a_trend_beyond_the_training_range():
    table = make_study(make_seasonal_values(300) + 2 * np.arange(300), test="28", horizon=28).backtest("boosting")
    assert table.get_predictions("boosting")[-1] > table.history.values[:272].max() + 30
    assert score(table, "boosting", "MAE") < 6
