import numpy as np
import plotly.graph_objects as go
import pytest

from core import Refusal, read
from core.diagnostics.autocorrelation import compute_autocorrelation
from core.diagnostics.seasonal_decomposition import decompose_series, describe_decomposition
from core.reporting.charts.seasonal_diagnostics import plot_autocorrelation, plot_decomposition, plot_seasonality
from core.samples import sample
from tests.support import make_seasonal_values, make_series, make_study

NOISE = np.random.default_rng(0).normal(size=2_000)


def test_decomposition_recovers_trend_and_season_from_the_training_set_only():
    week = np.array([-3, -2, -1, 0, 1, 2, 3])
    study = make_study([*(np.arange(70) + np.tile(week, 10)), *1e6 * NOISE[:10]], test="10")
    decomposition = decompose_series(study.config)
    assert decomposition.seasonal[:7] == pytest.approx(week)
    assert decomposition.trend[3:-3] == pytest.approx(np.arange(3, 67))
    assert "repeats every 7 days is strong" in describe_decomposition(decomposition, study.config)
    figures = [plot_seasonality(study.series, decomposition, 7), plot_decomposition(study.series, decomposition)]
    assert all(
        go.Figure(figure.to_dict()).data
        for figure in [*figures, plot_autocorrelation(compute_autocorrelation(NOISE, 9), "days")]
    )


def test_error_for_fewer_than_two_seasons_states_the_lengths():
    with pytest.raises(Refusal, match="season of 7 days takes two of them, and the training part has 8 days"):
        decompose_series(make_study(NOISE[:10]).config)


@pytest.mark.parametrize(
    ("series", "expected_text"),
    [
        (read(sample("temperatures").path).series, "the level swings up and down, with no steady trend."),
        (make_series(make_seasonal_values(200) + np.arange(200)), "the trend is strong and upward."),
        (make_series(make_seasonal_values(200) - np.arange(200)), "the trend is strong and downward."),
        (make_series(np.random.default_rng(0).normal(size=200)), "the trend is weak."),
    ],
)
def test_longer_seasonality_is_not_described_as_a_trend(series, expected_text):
    study = make_study(series)
    assert describe_decomposition(decompose_series(study.config), study.config).endswith(expected_text)
