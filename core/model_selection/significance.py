"""The significance test of a model against the baseline on the training folds."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy from scipy.fft import dct
lazy from scipy.special import stdtr

from ..forecasts.table import ForecastTable
from ..metrics.scores import compute_loss_terms, get_metric_label, get_ranking_metric, rank_models, score
from ..utils.number_format import format_count
from ..utils.types import FloatArray

_SIGNIFICANCE_LEVEL = 0.05
_MIN_FOLDS, _MIN_VALUES = 3, 20
_MIN_CONCLUSIVE_FOLDS = 10
_HOLDOUTS_PER_COSINE_TERM = 3


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["beats", "does not beat", "too few folds"]
    p_value: float  # Bonferroni-adjusted p-value; NaN if no test was run
    sentence: str


def compute_diebold_mariano_p_value(losses: FloatArray, baseline_losses: FloatArray, overlap: int) -> float:
    """Return the one-sided p-value for `losses` < `baseline_losses`. Up to `overlap` folds share each target."""
    differences, fold_count = baseline_losses - losses, len(losses)
    if np.ptp(differences) <= 1e-9 * np.abs(baseline_losses).max():
        return float(differences.mean() <= 1e-9 * np.abs(baseline_losses).max())
    # Equal-weighted cosine variance estimator (Lazarus et al., 2018): overlap affects low frequencies least.
    term_count = fold_count - 1 if overlap == 1 else max(2, fold_count // (_HOLDOUTS_PER_COSINE_TERM * overlap))
    mean, *coefficients = dct(differences, norm="ortho")[: term_count + 1]
    frequencies = np.arange(1, term_count + 1) / (2 * fold_count)
    attenuation = np.sinc(frequencies * overlap) / np.sinc(frequencies)
    with np.errstate(divide="ignore"):
        return float(stdtr(term_count, -mean / np.sqrt(np.mean((coefficients / attenuation) ** 2))))


def verdict(forecasts: ForecastTable, baseline: str, score_name: str, tested_model: str | None = None) -> Verdict:
    """Test `tested_model`, by default the best model other than `baseline`, against `baseline`."""
    metric = get_ranking_metric(forecasts, score_name)
    ranking = rank_models(forecasts, score_name)
    candidates = [model for model in ranking if model != baseline]
    baseline_label = f"the {forecasts.get_inline_title(baseline)} baseline"
    if not candidates:
        return Verdict("does not beat", math.nan, f"No model could be compared with {baseline_label}.")
    candidate = tested_model if tested_model in candidates else candidates[0]
    scored_folds = np.unique(forecasts.fold[forecasts.scored_mask])
    candidate_score, baseline_score = (score(forecasts, model, metric) for model in (candidate, baseline))
    fold_label = format_count(len(scored_folds), "fold")
    title = forecasts.get_title(candidate)
    inline_title = forecasts.get_inline_title(candidate)
    if not candidate_score < baseline_score * (1 - 1e-9):
        sentence = f"No model beats {baseline_label} over {fold_label}. The closest is {inline_title}."
        return Verdict("does not beat", math.nan, sentence)

    improvement = (
        f"{1 - candidate_score / baseline_score:.0%}" if candidate_score < 0.99 * baseline_score else "under 1%"
    )
    overlap = _count_overlapping_folds(forecasts)
    metric_label, p_value = get_metric_label(metric), math.nan
    # The test needs about five non-overlapping holdouts.
    if len(scored_folds) >= _MIN_FOLDS + 5 * (overlap - 1) and forecasts.scored_mask.sum() >= _MIN_VALUES:
        sums = [
            np.bincount(forecasts.fold, compute_loss_terms(forecasts, model, metric)[0])
            for model in (candidate, baseline)
        ]
        losses = np.array(sums, dtype=float)[:, scored_folds]
        # Bonferroni correction for selecting the best of several candidates.
        p_value = min(1, len(candidates) * compute_diebold_mariano_p_value(losses[0], losses[1], overlap))
    if p_value < _SIGNIFICANCE_LEVEL:
        sentence = (
            f"{title} beats {baseline_label}: its {metric_label} is {improvement} lower over {fold_label}, "
            "too steadily to be luck."
        )
        return Verdict("beats", p_value, sentence)
    if math.isnan(p_value) or len(scored_folds) < _MIN_CONCLUSIVE_FOLDS * overlap:
        sentence = (
            f"Too few folds to tell: the {metric_label} of {inline_title} is {improvement} lower than that of "
            f"{baseline_label}, but only over {fold_label}{' that overlap' if overlap > 1 else ''}."
        )
        return Verdict("too few folds", p_value, sentence)
    sentence = (
        f"No model clearly beats {baseline_label}: the {metric_label} of {inline_title} is {improvement} lower "
        f"over {fold_label}, which could be luck."
    )
    return Verdict("does not beat", p_value, sentence)


def _count_overlapping_folds(forecasts: ForecastTable) -> int:
    origins = forecasts.folds.origins
    return int(np.count_nonzero(origins < origins[0] + forecasts.folds.steps))
