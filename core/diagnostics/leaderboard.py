"""The table that ranks models by score."""

from textwrap import shorten

import numpy as np
import pandas as pd

from ..forecasts.table import ForecastTable
from ..metrics.scores import get_ranking_metric, rank_models, score


def build_leaderboard(forecasts: ForecastTable, baseline: str, score_name: str) -> pd.DataFrame:
    ranking = rank_models(forecasts, score_name, baseline)
    metric = get_ranking_metric(forecasts, score_name)
    scores = pd.Series([score(forecasts, model, metric) for model in ranking], dtype=float)
    intervals_by_model = [forecasts.get_intervals(model) for model in ranking]
    coverages = [
        100 * intervals.coverage(forecasts.actual, 80) if intervals and 80 in intervals.lower else np.nan
        for intervals in intervals_by_model
    ]
    return pd.DataFrame(
        {
            "Model": [forecasts.get_title(model) + (" (baseline)" if model == baseline else "") for model in ranking],
            metric: scores,
            score_name: [score(forecasts, model, score_name) for model in ranking],
            "Against the baseline": 100 * (scores / (score(forecasts, baseline, metric) or np.nan) - 1),
            **({"In its range": coverages} if np.isfinite(coverages).any() else {}),
            "It chose": [
                shorten(forecasts.columns[model].form.removeprefix("to rely most on "), 34, placeholder="…")
                for model in ranking
            ],
        }
    )
