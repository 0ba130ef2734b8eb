from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from core import Features
from core.diagnostics.leakage_audit import audit_leakage
from core.models import MODEL_SPECS
from core.models.base import ModelSpec, Predictions
from tests.support import make_seasonal_values, make_series, make_study

RNG = np.random.default_rng(0)
SHOP = make_series(
    make_seasonal_values(200), price=RNG.normal(size=200), sky=pd.Categorical(RNG.choice(["sun", "rain"], 200))
)


@dataclass(frozen=True)
class LeakyForecaster:
    source: str

    def forecast(self, series, folds, progress):
        columns = {"y": series.values, "price": series.exog["price"], "sky": series.exog["sky"] == "sun"}
        return Predictions(
            series.filled[folds.origins, None] + np.full(folds.steps, np.mean(columns[self.source]) / 100)
        )


@pytest.mark.parametrize("source", ["y", "price", "sky"])
def test_audit_detects_a_model_that_averages_future_values(source, monkeypatch):
    monkeypatch.setitem(MODEL_SPECS, "leaky", ModelSpec("Leaky", "", lambda text, context: LeakyForecaster(source)))
    audit = audit_leakage(make_study(SHOP, models=("drift", "leaky")))
    assert audit.leaky_models == ("leaky",)
    assert audit.sentence == "A leak: changing the future moved the forecasts of leaky."


def test_audit_passes_causal_models_and_lists_the_known_columns():
    features = Features(lags=(1, 7), columns=("sky",), known=("price",))
    audit = audit_leakage(make_study(SHOP, models=("linear", "ets", "arima"), features=features, gap=1))
    assert not audit.leaky_models
    assert audit.sentence.endswith("you marked as known: price.")
