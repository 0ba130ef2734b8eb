"""A cache that has served any other recipe or series gives what a fresh one gives."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from core import Features, Recipe, Study
from core.data.calendars import Calendar
from core.data.external_forecasts import ExternalForecasts
from core.data.series import Series
from core.pipeline.result import Role
from core.utils.cache import Cache
from tests.support import ALL_MODELS, make_seasonal_values, make_series

RNG = np.random.default_rng(0)
COLUMNS = {"price": RNG.normal(size=130), "promotion": RNG.integers(2, size=130).astype(float)}
SERIES = make_series(np.minimum(make_seasonal_values(120, absent=3), 100), **COLUMNS)
FEATURES = Features(lags=(1, 7), calendar=("weekday",), columns=("price",), known=("promotion",))
RECIPE = Recipe(test="12", horizon=3, stride=6, folds=2, features=FEATURES)
OTHER_SETTINGS = {
    "test": "18",
    "horizon": 4,
    "stride": 3,
    "gap": 1,
    "window": 60,
    "refit": 0,
    "folds": 3,
    "season": 13,
    "features": FEATURES.with_settings(lags=(2, 7)),
    "future": [("", "2024-04-30", "promotion", "9")],
    "fold_stride": 2,
    "unbounded": True,
    "revision": "abcdef0",
    "changes": [("", "promotion", 2, 1)],
    "usual_future": True,
    "ignore": ["2024-03-01..2024-03-09"],
    "point": "median",
    "sum_over": "week",
    "sum_series": True,
    "average": True,
    "no_pooling": True,
    "log": True,
    "difference": 1,
    "score": "MSE",
}
OTHER_DATA = {
    "name": "other",
    "percent": True,
    "is_averaged": True,
    "is_total": True,
    "uses_regular_calendar": True,
    "external_forecasts": ExternalForecasts(
        np.array([100, 104]), np.array([102, 105]), {"Plan": np.ones(2)}, ("Plan",)
    ),
    "key": "North",
    "where": (("Shop", "North"),),
    "values": np.where(np.arange(120) == 100, 150, SERIES.values),
    "times": SERIES.times + pd.Timedelta(days=50),
    "calendar": Calendar(unit="day", weekdays=(0, 1, 2, 3, 4)),
    "exog": SERIES.exog.assign(price=COLUMNS["price"][::-1]),
    "offsets": np.full(120, 60),
}
PAIRS = [
    (SERIES, RECIPE),
    *((SERIES, RECIPE.with_settings(**{name: value})) for name, value in OTHER_SETTINGS.items()),
    *((replace(SERIES, **{name: value}), RECIPE) for name, value in OTHER_DATA.items()),
]


def compute_results(study, model, with_intervals=True):
    result = study.run(["training", "test", "future"], [model, Role.BASELINE], [model] * with_intervals)
    return [result.get_table(split).table(with_intervals).to_csv() for split in ("training", "test", "future")]


def test_every_setting_and_every_part_of_a_series_is_varied():
    assert set(Recipe.model_fields) - set(OTHER_SETTINGS) == {
        "version",
        "defaults",
        "reading",
        "models",
        "chosen",
        "choices",
    }
    assert {field.name for field in fields(Series)} == set(OTHER_DATA)


@pytest.mark.parametrize("model", [name for name in ALL_MODELS if ":" not in name])
def test_for_any_recipe_or_series(model):
    shared, with_intervals = Cache(), model not in ("arima", "auto", "boosting", "ets")
    for series, recipe in PAIRS:
        assert compute_results(Study(series, recipe, shared), model, with_intervals) == compute_results(
            Study(series, recipe), model, with_intervals
        )


def test_for_any_model():
    shared, recipe = Cache(), RECIPE.with_settings(refit=0)
    for model in [*ALL_MODELS, "ar:3", "ridge:500"]:
        assert compute_results(Study(SERIES, recipe, shared), model) == compute_results(Study(SERIES, recipe), model)
