"""Sensitivity of the model ranking to the train/test cutoff."""

import pandas as pd

from ..metrics.scores import get_ranking_metric, rank_models, score
from ..pipeline.study import Study
from ..splitters.cutoff import count_training_values
from ..utils.errors import Refusal

_TRAINING_FRACTIONS = (1, 0.9, 0.8, 0.7, 0.6)  # of the training set, one per cutoff


def compare_cutoffs(study: Study) -> tuple[pd.DataFrame, str]:
    """Repeat the model comparison at earlier cutoffs, and return the winners and a summary sentence."""
    series, rows = study.series, []
    training_size = count_training_values(series, study.config.cutoff)
    fixed_settings = {"features": study.config.features, "score": study.config.score}
    for size in dict.fromkeys(int(fraction * training_size) for fraction in _TRAINING_FRACTIONS):
        try:
            truncated = study.with_settings(test=len(series.observed) - size, **fixed_settings)
            table = truncated.cross_validate().require()
        except Refusal:
            break
        metric = get_ranking_metric(table, study.config.score)
        ranking = rank_models(table, study.config.score, truncated.baseline)
        scores = {table.get_title(model): score(table, model, metric) for model in ranking}
        winner = table.get_title(truncated.result.selection.winner)
        rows.append({"Cutoff": series.format_label(truncated.config.cutoff), "Winner": winner, **scores})
    if len(rows) < 2:
        raise Refusal("There is no room for these folds at an earlier cutoff. Use fewer folds or a shorter horizon.")
    winners = pd.DataFrame(rows)
    winner = winners["Winner"][0]
    win_count = int((winners["Winner"] == winners["Winner"][0]).sum())
    if win_count == len(rows):
        return winners, f"{winner} wins at all {len(rows)} cutoffs."
    return (
        winners,
        f"{winner} wins at {win_count} of {len(rows)} cutoffs, so the ranking depends on where training ends.",
    )
