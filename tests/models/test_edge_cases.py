import numpy as np
import pytest

from tests.support import FITTED_MODELS, make_seasonal_values, make_study

EDGE_CASE_SERIES = {
    "constant": np.full(80, 7.0),
    "zero": np.zeros(80),
    "very short": [3, 1, 4, 1],
    "negative": make_seasonal_values(80) - 200,
    "mostly zero": np.random.default_rng(0).poisson(0.1, 80),
    "many missing": make_seasonal_values(80, absent=45),
    "near a billion": make_seasonal_values(80) + 1e9,
    "tiny": make_seasonal_values(80) * 1e-9,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("transforms", [{}, {"log": True, "difference": 1}], ids=str)
@pytest.mark.parametrize("kind", EDGE_CASE_SERIES)
def test_edge_case_series_gives_forecasts_or_a_specific_error(kind, transforms):
    models = (*FITTED_MODELS, "arima:1,1,1", "ets:MAM")
    table = make_study(EDGE_CASE_SERIES[kind], horizon=8, **transforms).backtest(*models)
    assert "naive" in table.valid_models
    if kind != "very short":
        assert set(FITTED_MODELS) <= set(table.valid_models)
    for name, column in table.columns.items():
        failed = np.isin(table.fold, list(column.failures))
        assert np.isnan(table.get_predictions(name)).tolist() == failed.tolist()
        assert all(len(reason) > 30 and "unexpected" not in reason for reason in column.failures.values())
        if kind == "constant" and not failed.any():
            assert table.get_predictions(name) == pytest.approx(7)
