"""Select the baseline and the model to forecast with, from cross-validation on the training folds."""

from collections.abc import Sequence
from typing import NamedTuple

from ..forecasts.table import ForecastTable
from ..metrics.scores import rank_models
from .significance import verdict

AUTO, DEFAULT_BASELINE = "auto", "naive"


class Selection(NamedTuple):
    winner: str  # the lowest error on the training folds, which may be the baseline's
    recommended: str  # what the rule selects, whether or not the user pinned a model
    chosen: str  # the pinned model, or else the recommended one


def select_baseline(validation: ForecastTable, metric: str) -> str:
    return rank_models(validation, metric)[0]


def select_without_validation(models: Sequence[str], pinned: str | None) -> Selection:
    """For a series that is too short to cross-validate."""
    recommended = AUTO if AUTO in models else DEFAULT_BASELINE
    return Selection(DEFAULT_BASELINE, recommended, pinned or recommended)


def select_model(validation: ForecastTable, baseline: str, metric: str, pinned: str | None = None) -> Selection:
    """Recommend `auto` unless it is absent, failed, or is significantly worse than the winner."""
    has_scores = bool(validation.scored_mask.any())
    winner = recommended = [*(rank_models(validation, metric, baseline) if has_scores else ()), baseline][0]
    if AUTO in validation.valid_models and winner != AUTO:
        is_beaten = has_scores and verdict(validation, AUTO, metric).outcome == "beats"
        recommended = winner if is_beaten else AUTO
    return Selection(winner, recommended, pinned or recommended)
