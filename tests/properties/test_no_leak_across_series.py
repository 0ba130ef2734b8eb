"""Change every series after a time: no forecast or range made by then may move, for any of them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Features, Recipe, Study
from core.data.panel import Panel
from core.models import is_global_model
from core.pipeline.run import run_pipeline
from core.utils.cache import Cache
from tests.support import ALL_MODELS, make_seasonal_values, make_series

# Where each starts and how long it lasts: they end on different dates, and one is launched late.
SPANS = [(0, 260), (0, 200), (30, 150), (90, 170), (190, 70)]
START = pd.Timestamp("2024-01-01")
GLOBAL_MODELS = [name for name in ALL_MODELS if is_global_model(name)]
CACHES = defaultdict(Cache)  # one for each version of the panel, so that its cases share their fits


def make_panel(changed_after=np.inf):
    def make_shop(seed, first, count):
        rng, is_changed = np.random.default_rng(seed), first + np.arange(count) > changed_after
        offer = rng.integers(2, size=count + 9).astype(float)
        values = np.where(
            is_changed,
            5 * make_seasonal_values(count, seed + 9, 3),
            make_seasonal_values(count, seed, absent=4) + 9 * offer[:count],
        )
        values[np.flatnonzero(is_changed)[5:-1:4]] = np.nan
        return replace(make_series(values, start=START + pd.Timedelta(days=first), offer=offer), key=str(seed))

    return Panel.from_series(tuple(make_shop(seed, *span) for seed, span in enumerate(SPANS)))


def forecast_until(day, study, part, model):
    result = run_pipeline(
        study.panel, study.recipe, splits=[part], models=[model], intervals=[model], cache=study.cache
    )
    table = result.get_table(part).table(ranges=True).drop(columns="y")
    return table[table["cutoff"] <= START + pd.Timedelta(days=day)].set_index(["unique_id", "cutoff", "ds"])


@pytest.mark.parametrize("settings", [{}, {"gap": 1, "refit": 2, "window": 90}], ids=str)
@pytest.mark.parametrize(("part", "day"), [("test", 172), ("test", 225), ("training", 140), ("future", 199)])
@pytest.mark.parametrize("model", GLOBAL_MODELS)
def test_no_later_value_of_any_series_moves_a_forecast(model, part, day, settings):
    features = Features(known=("offer",), holidays="GB")
    recipe = Recipe(test="8 horizons", horizon=5, folds=3, features=features, **settings)
    studies = (Study(make_panel(changed_after), recipe, CACHES[changed_after]) for changed_after in (np.inf, day))
    before, after = (forecast_until(day, study, part, model) for study in studies)
    rows = before.index.intersection(after.index)
    assert len(rows) >= 10
    assert np.isfinite(before).all(axis=None)
    np.testing.assert_allclose(after.loc[rows], before.loc[rows], rtol=1e-7)


@pytest.mark.parametrize("model", ["auto"])
def test_earlier_values_of_other_series_move_a_forecast(model):
    recipe, original = Recipe(horizon=5), make_panel()
    other = Panel.from_series((original[0], *list(make_panel(100))[1:]))
    before, after = (Study(data, recipe, index=0).forecast(model).get_predictions(model) for data in (original, other))
    assert not np.allclose(before, after)


@pytest.mark.parametrize("model", GLOBAL_MODELS)
def test_a_shared_cache_gives_a_global_model_the_same_results(model):
    shared = Study(make_panel()).cache
    requests = [
        (make_panel(), "test", 5),
        (make_panel(), "future", 5),
        (make_panel(), "test", 7),
        (make_panel(100), "future", 5),
    ]
    for data, part, horizon in requests:
        tables = [
            forecast_until(999, Study(data, Recipe(horizon=horizon), cache), part, model) for cache in (shared, None)
        ]
        pd.testing.assert_frame_equal(*tables, rtol=1e-9)
