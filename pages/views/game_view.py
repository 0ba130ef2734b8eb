"""Beat the model: the drawing, and the scores of the rounds so far."""

from typing import Any

import streamlit as st

from core.lessons.base import load_sample_series, select_latest_steps
from core.lessons.forecast_game import ROUND_COUNT, ForecastGame, GameLesson, describe_game_scores
from core.samples import SAMPLES
from core.session.cache import CACHE, get_game_series
from core.session.game_state import GameState
from core.utils.number_format import choose_decimals

from ..session.state import get_session
from ..widgets import custom_components, display
from ..widgets.markdown import escape_markdown
from .lesson_view import render_user_data_toggle


def render_game(lesson: GameLesson) -> None:
    display.render_headline(lesson.introduction)
    main, side = st.columns([5, 2], gap="medium")
    with side:
        picker_slot, user_series = st.container(), render_user_data_toggle(select_latest_steps)
        titles = {name: SAMPLES[name].title for name in lesson.samples}
        name = (
            ""
            if user_series
            else picker_slot.selectbox("Series", titles, format_func=titles.__getitem__, filter_mode=None)
        )
    game = ForecastGame(
        user_series or get_game_series(name, lambda: select_latest_steps(load_sample_series(name))), CACHE
    )
    games = get_session().games
    game_state = games.get(digest := game.series.digest, GameState())
    round_index, drawings = game_state
    stage = f"{digest} {round_index} {len(drawings)}"

    def handle_submit(event: dict[str, Any]) -> None:
        if event["stage"] == stage:
            games[digest] = game_state.advance(event["values"], game.steps, ROUND_COUNT)

    with main:
        custom_components.render_sketch(game.build_chart_data(round_index, drawings) | {"stage": stage}, handle_submit)
    if not drawings:
        side.caption(f"Round 1 of {ROUND_COUNT}. The smallest average miss wins.")
        return
    scores = game.build_score_table(drawings)
    side.table(
        scores.style.format(precision=choose_decimals(scores.to_numpy()), thousands=",").highlight_min(
            axis=1, props="font-weight:800"
        ),
        border="horizontal",
    )
    if game_state.is_revealed:
        st.info(escape_markdown(describe_game_scores(scores)))
    else:
        side.caption(f"Round {round_index + 1} of {ROUND_COUNT}. These are the average misses so far.")
