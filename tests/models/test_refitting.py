import numpy as np

from core.models.ets_estimation import EtsForm
from core.reporting.text.series_descriptions import describe_method
from tests.support import make_seasonal_values, make_study

VALUES = make_seasonal_values(150) * np.linspace(1, 2, 150)


def test_warm_start_refits_match_cold_start_fits():
    table = make_study(VALUES, test="30", horizon=3).backtest("ets:MAM")
    form = EtsForm("M", "A", "M", 7)
    cold_start = [
        form.fit(VALUES[: origin + 1]).predict(VALUES, np.array([origin]), 3) for origin in table.folds.origins
    ]
    assert np.abs(table.get_predictions("ets:MAM") - np.ravel(cold_start)).max() < 0.02 * np.std(
        np.ravel(cold_start) - table.actual
    )


def test_training_data_is_truncated_to_max_training_steps_and_reported():
    study = make_study(make_seasonal_values(25_000), "hour", test="3", horizon=1)
    windowed = study.with_settings(window=20_000)
    assert (
        study.backtest("theta").get_predictions("theta").tolist()
        == windowed.backtest("theta").get_predictions("theta").tolist()
    )
    assert "learn from the latest 20,000 steps" in describe_method(study.config)
