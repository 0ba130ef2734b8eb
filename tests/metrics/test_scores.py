import numpy as np
import pytest
from sklearn import metrics

from core import score, score_table
from core.forecasts.table import ForecastTable
from core.forecasts.table_components import ForecastIndex, ModelColumn
from core.metrics.scores import METRICS, format_score, rank_models, score_folds
from core.reporting.text.series_descriptions import describe_skill
from tests.support import make_seasonal_values, make_study


def make_table(actual, training=(1, 2), **predicted):
    study = make_study([*training, *actual], test=str(len(actual)), horizon=len(actual))
    columns = {name: ModelColumn(np.array(values, dtype=float), name, name) for name, values in predicted.items()}
    return ForecastTable.from_series(ForecastIndex(study.series, study.config.test_folds, 1), columns)


def test_mape_is_undefined_for_a_zero_actual_and_falls_back_to_mae():
    table = make_table([0, 2, 0, 8], mean=[0, 1.8, 0.5, 7], naive=[2, 2, 2, 2])
    assert score(table, "mean", "MAE") == pytest.approx(0.425)
    assert np.isnan(score(table, "mean", "MAPE"))
    assert rank_models(table, "MAPE") == ["mean", "naive"]
    assert describe_skill(table, "mean", "naive", "MAPE", "Here") == (
        "Here, mean missed by 0.425 on average, 83% less than the naive baseline (2.50). "
        "MAPE is undefined because an actual value is zero, so MAE stands in for it."
    )


def test_all_metrics_for_a_single_error():
    scores = score_table(make_table([100], training=[10, 30, 20], low=[50])).loc["low"]
    expected = {
        "MAE": 50,
        "MSE": 2500,
        "RMSE": 50,
        "MAPE": 50,
        "sMAPE": 200 / 3,
        "WAPE": 50,
        "MASE": 50 / 15,
        "bias": -50,
    }
    assert scores.to_dict() == pytest.approx(expected)


def test_scaled_scores_are_undefined_for_a_series_of_zeros():
    scores = score_table(make_table([0, 0], training=[0, 0], model=[0, 1])).loc["model"]
    assert scores.index[scores.isna()].tolist() == ["MAPE", "WAPE", "MASE"]


def test_metrics_match_scikit_learn():
    table = make_study(make_seasonal_values(200, absent=5)).backtest("drift")
    pair = table.actual, table.get_predictions("drift")
    assert score(table, "drift", "RMSE") == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert score(table, "drift", "MAPE") == pytest.approx(100 * metrics.mean_absolute_percentage_error(*pair))


def test_mase_scales_each_fold_by_its_training_data():
    table = make_study([0, 1, 4, 10], test="2", horizon=1, season=1).backtest("naive")
    assert score_folds(table, "naive", "MASE").tolist() == [3 / 1, 6 / 2]


@pytest.mark.parametrize("name", METRICS)
def test_last_running_score_equals_the_overall_score(name):
    table = make_study(make_seasonal_values(200, absent=5)).backtest("drift")
    assert score_folds(table, "drift", name, running=True)[-1] == pytest.approx(score(table, "drift", name))


def test_rounding_error_is_zeroed_but_a_small_error_near_1e9_is_kept():
    assert score(make_table([0.3, 5], model=[0.1 + 0.2, 5]), "model", "MAE") == 0
    assert score(make_table([1e9, 1e9 + 1], model=[1e9 + 0.002, 1e9 + 1]), "model", "MAE") == pytest.approx(
        0.001, rel=1e-3
    )


def test_mase_with_a_sliding_window_scales_by_the_window():
    table = make_study([0, 100, 101, 104, 110], test="1", horizon=1, season=1, window=3).backtest("naive")
    assert score(table, "naive", "MASE") == 6 / 2


def test_rank_models_uses_the_given_metric_except_bias():
    table = make_table([10, 10], even=[13, 7], spiky=[10, 15], low=[6, 10])
    assert [rank_models(table, name)[0] for name in ("MAE", "MSE", "bias")] == ["low", "low", "low"]
    assert [rank_models(table, name)[1] for name in ("MAE", "MSE", "bias")] == ["spiky", "even", "spiky"]


def test_score_folds_scores_each_fold_and_format_score_appends_the_unit():
    table = make_study([0, 1, 4, 10], test="2", horizon=1).backtest("naive")
    assert score_folds(table, "naive", "MAE").tolist() == [3, 6]
    assert [format_score("MAPE", value) for value in (12.5, np.nan)] == ["12.5%", "undefined"]
