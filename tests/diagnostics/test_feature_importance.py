import numpy as np
import plotly.graph_objects as go
import pytest

from core import Features, score
from core.diagnostics.feature_importance import (
    compute_drop_column_importance,
    get_coefficients_by_fold,
    measure_feature_change,
)
from core.diagnostics.leakage_audit import audit_leakage
from core.reporting.charts import compare
from tests.support import make_seasonal_values, make_series, make_study


def test_feature_change_reports_the_relative_change_in_cross_validated_error():
    before, after = (make_study(make_seasonal_values(300), features=Features(lags=lags)) for lags in [(1,), (1, 7)])
    old, new = (score(study.cross_validate(), "linear", "MAE") for study in (before, after))
    effect = measure_feature_change(after, "linear", before.config.features)
    assert new < old
    assert (effect.change, effect.cause) == (f"{new / old - 1:+.1%}", "from adding “7 days ago”")


def test_informative_feature_has_high_importance_and_the_true_coefficient():
    price = np.random.default_rng(0).normal(size=200)
    series = make_series(5 * price + np.random.default_rng(1).normal(0, 0.1, 200), price=price)
    study = make_study(series, features=Features(lags=(3,), known=("price",)))
    importances = compute_drop_column_importance(study, "linear")
    coefficients = get_coefficients_by_fold(study, "linear")
    assert importances["price, known ahead"] > 10
    assert abs(importances["3 days ago"]) < 0.05
    assert coefficients["price, known ahead"].iloc[-1] == pytest.approx(
        5 * price[: coefficients.index[-1] + 1].std(), rel=0.01
    )
    table = study.cross_validate()
    figures = [
        compare.plot_feature_importance(importances),
        compare.plot_coefficients(series, coefficients),
        compare.plot_error_by_step(table, study.baseline, "MAE", "days"),
        compare.plot_error_by_fold(table, study.baseline, "MAE"),
        compare.plot_model_overlay(table, study.baseline, "MAE"),
        compare.plot_leakage_audit(audit_leakage(study).original, audit_leakage(study).perturbed, "linear"),
    ]
    assert all(go.Figure(figure.to_dict()).data for figure in figures)
