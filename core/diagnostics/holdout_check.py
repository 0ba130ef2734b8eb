"""Comparison of a model's test error with its cross-validated error and with the baseline's test error."""

from dataclasses import dataclass

from ..metrics.scores import format_score, get_metric_label, get_ranking_metric, score
from ..models import get_inline_title
from ..pipeline.study import Study
from ..utils.number_format import format_comparison

_MAX_ERROR_RATIO = 1.5


@dataclass(frozen=True)
class HoldoutCheck:
    is_degraded: bool  # the test error is much higher than the cross-validated error
    is_beaten: bool  # the baseline has a lower test error
    is_tied: bool  # the baseline has about the same test error
    sentence: str


def check_holdout(study: Study, model: str) -> HoldoutCheck:
    cv_table = study.cross_validate(model).require(model)
    test_table = study.backtest(model).require(model)
    metric = get_ranking_metric(cv_table, get_ranking_metric(test_table, study.config.score))
    cv_score, test_score = score(cv_table, model, metric), score(test_table, model, metric)
    is_degraded = test_score > _MAX_ERROR_RATIO * cv_score
    sentence = (
        f"On the test part, the {get_metric_label(metric)} of {get_inline_title(model)} was "
        f"{format_score(metric, test_score)}, {format_comparison(test_score, cv_score)} the "
        f"{format_score(metric, cv_score)} that the folds promised."
    )
    if is_degraded:
        sentence += " That is much worse: the series may have changed, or the model was lucky on the folds."
    baseline_score = score(test_table, study.baseline, metric)
    is_tied = format_comparison(test_score, baseline_score) == "about the same as"
    is_beaten = test_score > baseline_score
    if model != study.baseline:
        outcome = "did better there" if is_beaten else "did about as well there" if is_tied else "did worse there"
        baseline_title = get_inline_title(study.baseline)
        sentence += f" The {baseline_title} baseline {outcome}, with {format_score(metric, baseline_score)}."
    return HoldoutCheck(is_degraded, is_beaten, is_tied, sentence)
