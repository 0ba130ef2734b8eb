import json

import numpy as np
import pandas as pd
import pytest

from core import Reading, read
from core.lessons.base import select_latest_steps
from core.lessons.forecast_game import ForecastGame, describe_game_scores
from core.samples import SAMPLES
from core.utils.cache import Cache
from tests.support import make_seasonal_values, make_series

SERIES = {name: read(sample.path, Reading(where=sample.where)).series for name, sample in SAMPLES.items()}
SERIES["short, with gaps"] = make_series(make_seasonal_values(125, absent=20))


@pytest.mark.parametrize("name", SERIES)
def test_drawing_is_scored_on_the_same_rows_as_the_models(name):
    game = ForecastGame(select_latest_steps(SERIES[name]), Cache())
    actual = game.series.values[game.folds.origins[:, None] + 1 + np.arange(game.steps)]
    drawings = np.nan_to_num(actual) + np.arange(1, 6)[:, None]
    assert game.build_score_table(drawings)["You"][:5].tolist() == pytest.approx([1, 2, 3, 4, 5])
    table = game.study.predict(game.folds, ["auto"])
    auto = table.rows.to_grid(table.get_predictions("auto"))
    assert game.build_score_table(drawings[:2]).loc["All", "Auto"] == pytest.approx(
        np.nanmean(np.abs(auto - actual)[:2])
    )


def test_chart_data_has_no_future_values_until_the_round_is_drawn():
    values = make_seasonal_values(300)
    game = ForecastGame(make_series(values), Cache())
    values[game.folds.origins[1] + 1 :] += 500
    other, drawings = ForecastGame(make_series(values), Cache()), [[100] * 7] * 2
    assert json.dumps(game.build_chart_data(1, drawings[:1])) == json.dumps(other.build_chart_data(1, drawings[:1]))
    revealed = game.build_chart_data(1, drawings)["revealed"]
    other_revealed = other.build_chart_data(1, drawings)["revealed"]
    assert [name for name in revealed if revealed[name] != other_revealed[name]] == ["actual"]


@pytest.mark.parametrize(
    ("user_scores", "expected_text"),
    [
        ([1], "Round 1 goes to you. One round is one fold"),
        ([1, 2], "Round 2 goes to you and Auto. Over 2 rounds you miss by 1.50, 25% less than Auto's 2.00."),
        ([1, 4, 4, 4, 1], "The best overall: Auto. Taken alone, 2 rounds of the 5 would have named another"),
        ([4, 4, 4, 4, 4], "every round went to Auto"),
    ],
)
def test_takeaway_matches_the_scores(user_scores, expected_text):
    rounds = pd.DataFrame({"You": user_scores, "Baseline": 3.0, "Auto": 2.0})
    assert expected_text in describe_game_scores(pd.concat([rounds, rounds.mean().to_frame().T]))
