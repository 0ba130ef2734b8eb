import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel

from core import read
from core.models.theta import Theta
from tests.support import get_reference_path, make_seasonal_values, make_study

VALUES = make_seasonal_values(150) * np.linspace(1, 2, 150)


@pytest.mark.parametrize(("season", "window"), [(7, None), (1, None), (7, 60)])
def test_theta_matches_a_statsmodels_refit_loop(season, window):
    table = make_study(VALUES, test="20", horizon=5, season=season, window=window).backtest("theta")
    trainings = [
        VALUES[start : origin + 1] for start, origin in zip(table.folds.starts, table.folds.origins, strict=True)
    ]
    expected = np.ravel(
        [ThetaModel(training, period=7, deseasonalize=season > 1).fit().forecast(5) for training in trainings]
    )
    assert np.abs(table.get_predictions("theta") - expected).max() < 0.02 * np.std(expected - table.actual)


def test_theta_detects_airline_seasonality_at_every_training_length():
    study = make_study(read(get_reference_path("airline-passengers.csv")).series, horizon=3)
    forms = {Theta(12).select_and_fit(study.series.values[:length]).form.season for length in range(48, 144)}
    assert forms == {12}
