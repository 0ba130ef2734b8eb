import pytest

from core.diagnostics.leaderboard import build_leaderboard
from core.diagnostics.residual_analysis import list_largest_errors
from tests.support import make_study


def test_leaderboard_includes_the_baseline_and_largest_error_is_first():
    table = make_study([0, 1, 2, 3, 4, 5, 9, 10, 0], test="1", horizon=1, folds=3, season=1).cross_validate("drift")
    leaderboard = build_leaderboard(table, "naive", "MAE")
    assert leaderboard["Model"].tolist() == ["Drift", "Naive (baseline)"]
    assert leaderboard["Against the baseline"].tolist() == pytest.approx([100 * ((3.5 / 3) / 2 - 1), 0])
    largest = list_largest_errors(table, "naive").iloc[0]
    assert largest.tolist() == ["7 Jan 2024", "6 Jan 2024", 9, 5, -4]
