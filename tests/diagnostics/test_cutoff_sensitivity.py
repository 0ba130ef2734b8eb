import numpy as np

from core.diagnostics.cutoff_sensitivity import compare_cutoffs
from tests.support import make_study


def test_compare_cutoffs_reports_a_change_of_winner():
    noise = np.random.default_rng(0).normal(size=200)
    values = np.where(np.arange(200) < 130, noise, 5 * (np.arange(200) - 130) + noise)
    winners, sentence = compare_cutoffs(make_study(values, models=("mean", "drift"), season=1))
    assert winners["Winner"].tolist() == ["Drift", "Drift", "Mean", "Mean", "Mean"]
    assert "wins at 2 of 5 cutoffs" in sentence
