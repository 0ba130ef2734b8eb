"""Feature importance: the effect of each feature on the cross-validated error, and linear coefficients."""

import math
from dataclasses import dataclass

import pandas as pd

from ..features.spec import Features
from ..forecasts.table import ForecastTable
from ..metrics.scores import format_score, get_ranking_metric, score
from ..models import get_model_title
from ..pipeline.study import Study
from ..utils.errors import Refusal

_MIN_IMPORTANCE = 0.005


@dataclass(frozen=True)
class FeatureChangeEffect:
    score_name: str
    score: str
    change: str  # such as "-3.1%"; empty if the features did not change
    cause: str


def _cross_validate_features(study: Study, model: str, other_features: Features) -> ForecastTable:
    """Return one table for the current and the other features, so that both are scored on the same rows."""
    current = study.predict("training", [model])
    # An adjustment would add its column to `other_features`.
    other = study.with_settings(features=other_features, changes=()).predict("training", [model])
    return ForecastTable.from_series(current.rows, {"current": current.columns[model], "other": other.columns[model]})


def measure_feature_change(study: Study, model: str, previous_features: Features | None) -> FeatureChangeEffect:
    """Return the current score, and its relative change from the score with `previous_features`."""
    table = _cross_validate_features(study, model, previous_features or study.config.features)
    metric = get_ranking_metric(table, study.config.score)
    current_score = score(table, "current", metric)
    previous_score = score(table, "other", metric)
    if previous_features is None or previous_features == study.config.features or not previous_score > 0:
        return FeatureChangeEffect(
            metric, format_score(metric, current_score), "", "Switch a feature to see what it does"
        )
    titles = {feature.title for feature in study.config.features.build(study.series, 1)}
    previous_titles = {feature.title for feature in previous_features.build(study.series, 1)}
    causes = [f"adding “{title}”" for title in sorted(titles - previous_titles)]
    causes += [f"dropping “{title}”" for title in sorted(previous_titles - titles)]
    cause = f"from {causes[0]}" if len(causes) == 1 else "from the last change"
    change = f"{current_score / previous_score - 1:+z.1%}"
    return FeatureChangeEffect(metric, format_score(metric, current_score), change, cause)


def compute_drop_column_importance(study: Study, model: str) -> pd.Series:
    """Return the relative increase in cross-validated error when each feature is dropped, in descending order."""
    _require_features(study)
    importances = {}
    for field, entry, feature in study.config.features.iter_features(study.series, 1):
        table = _cross_validate_features(study, model, study.config.features.drop_entry(field, entry))
        metric = get_ranking_metric(table, study.config.score)
        importances[feature.title] = score(table, "other", metric) / (score(table, "current", metric) or math.nan) - 1
    return pd.Series(importances, dtype=float).dropna().sort_values(ascending=False)


def describe_importance(importances: pd.Series) -> str:
    if importances.empty:
        return "The forecasts are exact, so there is no error to compare with. Is a known column giving them away?"
    if importances.iloc[0] < _MIN_IMPORTANCE:
        return "No single feature matters much here: without any one of them, the error hardly rises."
    unimportant_count = int((importances < _MIN_IMPORTANCE).sum())
    suffix = f" {unimportant_count} of the {len(importances)} could each be left out at no real cost."
    sentence = f"“{importances.index[0]}” matters most: without it, the error is {importances.iloc[0]:.1%} higher."
    return sentence + suffix if unimportant_count else sentence


def get_coefficients_by_fold(study: Study, model: str) -> pd.DataFrame:
    """Return each coefficient times its column's standard deviation, with a row per origin."""
    _require_features(study)
    if (coefficients := study.cross_validate(model).require(model).columns[model].coefficients) is None:
        raise Refusal(f"{get_model_title(model)} has no weights. Choose linear or ridge regression to see some.")
    return pd.DataFrame(*coefficients)


def _require_features(study: Study) -> None:
    if study.config.features == Features():
        raise Refusal("No feature is switched on, so the model just forecasts the mean. Switch one on to see this.")
