"""Game in which the user draws forecasts, which are scored as an external forecast column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..config.defaults import get_default_horizon
from ..config.recipe import Recipe
from ..data.series import Series
from ..forecasts.table import ForecastTable
from ..metrics.scores import score, score_folds
from ..model_selection.selection import AUTO
from ..pipeline.study import Study
from ..reporting.charts.client_serialization import (
    get_open_intervals,
    get_time_precision,
    pack_line,
    pack_times,
    pack_values,
)
from ..splitters.cutoff import count_training_values
from ..utils.cache import Cache
from ..utils.errors import Refusal
from ..utils.number_format import format_comparison, format_count, format_number
from ..utils.text import join_words
from ..utils.types import IntArray, cached_readonly

ROUND_COUNT = 5
_USER_MODEL = "column:You"
_MIN_HORIZON, _MAX_HORIZON = 6, 24
type Drawings = Sequence[Sequence[float]]


@dataclass(frozen=True)
class GameLesson:
    title: str
    introduction: str
    samples: tuple[str, ...]


class ForecastGame:
    def __init__(self, series: Series, cache: Cache) -> None:
        self.steps = int(np.clip(get_default_horizon(series), _MIN_HORIZON, min(_MAX_HORIZON, len(series) // 15)))
        stride = max(self.steps, len(series) // (3 * ROUND_COUNT)) | 1
        # Step back from the end; each origin directly precedes an observed value.
        origins, latest = list[int](), len(series) - self.steps
        while len(origins) < ROUND_COUNT and (candidates := series.observed[series.observed <= latest])[2:].size:
            origins.append(int(candidates[-1]) - 1)
            latest = int(candidates[-1]) - stride
        if len(origins) < ROUND_COUNT:
            raise Refusal(f"Your values are too bunched up in time for {ROUND_COUNT} rounds.")
        test_size = len(series.observed) - count_training_values(series, origins[-1])
        self.study = Study(series, Recipe(test=str(test_size), horizon=self.steps, models=(AUTO,)), cache)
        self.series = series
        self.folds = self.study.config.layout.split_at(series, np.array(origins[::-1]), len(series))

    def _get_targets(self, round_index: int) -> IntArray:
        return np.arange(self.steps) + int(self.folds.origins[round_index]) + 1

    @cached_readonly
    def _model_forecasts(self) -> ForecastTable:
        return self.study.predict(self.folds, [AUTO, self.study.baseline]).require(AUTO)

    def _build_table(self, drawings: Drawings) -> ForecastTable:
        """Build the table of all players. Rounds without a drawing are NaN, so no player is scored on them."""
        column = np.full(len(self.series), np.nan)
        for round_index, values in enumerate(drawings):
            column[self._get_targets(round_index)] = values
        with_drawings = replace(self.series, exog=pd.DataFrame({"You": column}))
        user_forecasts = Study(with_drawings, self.study.recipe).predict(self.folds, [_USER_MODEL])
        columns = {**user_forecasts.columns, **self._model_forecasts.columns}
        return ForecastTable.from_series(user_forecasts.rows, columns)

    def build_score_table(self, drawings: Drawings) -> pd.DataFrame:
        """Return each player's MAE in each completed round and overall."""
        table = self._build_table(drawings)
        players = {"You": _USER_MODEL, "Baseline": self.study.baseline, "Auto": AUTO}
        mae_by_player = {
            name: [*score_folds(table, model, "MAE")[: len(drawings)], score(table, model, "MAE")]
            for name, model in players.items()
        }
        return pd.DataFrame(mae_by_player, pd.Index([*map(str, range(1, len(drawings) + 1)), "All"], name="Round"))

    def build_chart_data(self, round_index: int, drawings: Drawings) -> dict[str, Any]:
        """Return the chart data, which has no value after the origin until the round has a drawing."""
        series, targets, revealed = self.series, self._get_targets(round_index), None
        if round_index < len(drawings):
            revealed = {
                "yours": pack_values(np.array(drawings[round_index], dtype=float)),
                "actual": pack_values(series.values[targets]),
            }
            for name, model in (("auto", AUTO), ("baseline", self.study.baseline)):
                predictions = self._model_forecasts.get_predictions(model)
                revealed[name] = pack_values(self._model_forecasts.rows.to_grid(predictions)[round_index])
        return {
            "name": series.name,
            "precision": get_time_precision(series),
            "open": get_open_intervals(series),
            "history": pack_line(series, np.arange(max(targets[0] - int(2.2 * self.steps) - 6, 0), targets[0])),
            "x": pack_times(series, targets),
            "revealed": revealed,
            "action": "Show what happened"
            if not revealed
            else "Next round"
            if round_index + 1 < ROUND_COUNT
            else "Play again",
        }


def describe_game_scores(scores: pd.DataFrame) -> str:
    rounds, overall = scores.iloc[:-1], scores.iloc[-1]
    winners = [tuple(row.index[np.isclose(row, row.min())]) for _, row in rounds.iterrows()]
    best = tuple(overall.index[np.isclose(overall, overall.min())])

    def format_players(players: tuple[str, ...]) -> str:
        return join_words([{"You": "you", "Baseline": "the baseline"}.get(player, player) for player in players])

    text = f"Round {len(rounds)} goes to {format_players(winners[-1])}."
    if len(rounds) == 1:
        return f"{text} One round is one fold: would you bet on it?"
    text += (
        f" Over {len(rounds)} rounds you miss by {format_number(overall['You'])}, "
        f"{format_comparison(overall['You'], overall['Auto'])} Auto's {format_number(overall['Auto'])}."
    )
    if len(rounds) < ROUND_COUNT:
        return text
    if disagreeing_count := sum(not set(round_winners) & set(best) for round_winners in winners):
        return (
            f"{text} The best overall: {format_players(best)}. Taken alone, {format_count(disagreeing_count, 'round')} "
            f"of the {ROUND_COUNT} would have named another, which is why one fold proves nothing."
        )
    return f"{text} This time every round went to {format_players(best)}, but it took all {ROUND_COUNT} to know that."


LESSON = GameLesson(
    "Beat the model",
    f"The future is hidden. Draw your forecast, and it is scored beside a simple rule and Auto, in {ROUND_COUNT} "
    "rounds.",
    ("footfall", "temperatures", "co2", "demand", "random-walk"),
)
