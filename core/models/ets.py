"""The exponential smoothing (ETS) model, with selection of its components by AICc."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..data.series import Series
from ..splitters.folds import Folds
from ..utils.errors import Refusal, catch_refusal
from ..utils.types import FloatArray
from .base import FitProgress, ModelContext, ModelSpec, Predictions
from .ets_estimation import EtsEstimator, EtsFit, EtsForm
from .information_criteria import compute_aicc
from .refitting import refit_with_warm_start, require_min_length

_MAX_SELECTION_LENGTH = 3_000
# Discard a candidate that would not reach the best AICc in this many iterations at its last rate of improvement.
_MAX_PROJECTED_ITERATIONS = 20


@dataclass(frozen=True)
class ExponentialSmoothing:
    form: EtsForm | None
    season: int

    def forecast(self, series: Series, folds: Folds, progress: FitProgress) -> Predictions:
        return refit_with_warm_start(series, folds, progress, self.season, self.form or self.select_and_fit)

    def select_and_fit(self, values: FloatArray) -> EtsFit:
        """Select the error and seasonal components with a damped trend, then the trend, by AICc; return the fit."""
        require_min_length(values, 3)
        recent = values[-max(_MAX_SELECTION_LENGTH, 3 * self.season) :]

        def create_estimator(error: str, trend: str, seasonal: str) -> EtsEstimator | Refusal:
            return catch_refusal(EtsEstimator, EtsForm(error, trend, seasonal, self.season, auto_selected=True), recent)

        components = [("A", "N"), ("A", "A")]  # (error, seasonal)
        if recent.min() > 0:
            components += [("M", "N"), ("M", "A"), ("M", "M")]
        candidates = [create_estimator(error, "Ad", seasonal) for error, seasonal in components]
        damped = _select_lowest_aicc(candidates, len(recent))
        error, seasonal = (damped.form.error, damped.form.seasonal) if damped else components[0]
        best = _select_lowest_aicc(
            [create_estimator(error, "N", seasonal), damped, create_estimator(error, "A", seasonal)], len(recent)
        )
        if best and len(recent) == len(values):
            return best.fit()
        return (best.form if best else EtsForm(error, "N", seasonal, self.season, auto_selected=True)).fit(values)


def _select_lowest_aicc(candidates: Iterable[EtsEstimator | Refusal | None], sample_size: int) -> EtsEstimator | None:
    """Iterate the candidates' optimizers in lockstep until only one can have the lowest AICc, and return it."""

    def compute_score(estimator: EtsEstimator) -> float:
        parameter_count = len(estimator.form.free_indices) + estimator.form.period - 1
        return compute_aicc(estimator.optimizer.sse, sample_size, parameter_count)

    scores = {
        estimator: compute_score(estimator)
        for estimator in candidates
        if isinstance(estimator, EtsEstimator) and compute_score(estimator) < float("inf")
    }
    while scores:
        best = min(scores, key=scores.__getitem__)
        contenders = [
            estimator
            for estimator in scores
            if not estimator.optimizer.converged
            and scores[estimator] - _MAX_PROJECTED_ITERATIONS * estimator.optimizer.last_improvement < scores[best]
        ]
        if contenders in ([], [best]):
            return best
        for estimator in contenders:
            estimator.optimizer.step()
            scores[estimator] = compute_score(estimator)
    return None


def _build_ets(text: str, context: ModelContext) -> ExponentialSmoothing:
    match = re.fullmatch("([AM])(N|A|AD)([NAM])", text.upper().replace(",", ""))
    if text and not match:
        raise Refusal("give the error (A or M), the trend (N, A or Ad) and the season (N, A or M)")
    form = EtsForm(match[1], match[2].capitalize(), match[3], context.season) if match else None
    return ExponentialSmoothing(form, context.season)


ETS = ModelSpec(
    "Exponential smoothing",
    "Follows a level, a trend and a season, trusting recent values most. Its form is three letters, for the error, "
    "trend and season: A adds, M multiplies, N is none, and Ad is a trend that fades.",
    _build_ets,
    example="MAM",
    argument_label="Form",
    seasonal=True,
)
