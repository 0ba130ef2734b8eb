"""Change everything after an origin: the forecasts and ranges made at it must not move."""

import numpy as np
import pandas as pd
import pytest

from core import intervals
from tests.support import ALL_FEATURES, ALL_MODELS, make_seasonal_values, make_series, make_study

LAYOUTS = [
    {"horizon": 1, "stride": 7},
    {"horizon": 6, "stride": 4, "gap": 2, "refit": 3, "log": True},
    {"horizon": 7, "window": 120, "difference": 1},
    {"horizon": 4, "refit": 0, "log": True, "difference": 7},
]
FEATURES = ALL_FEATURES.with_settings(
    ewm=[5], fourier=["30.5:2"], holidays="GB", columns=["price", "sky"], known=["promotion"]
)
RNG = np.random.default_rng(0)
# Each kind is one that some model or range treats in a way of its own, and so could wrongly detect from the future.
KINDS = {
    "short": make_seasonal_values(26),
    "too short to model": make_seasonal_values(12),
    "rare sales": RNG.poisson(0.4, 120).astype(float),
    "close to zero": np.abs(RNG.normal(size=120)),
    "launched late": np.append(np.zeros(70), RNG.poisson(20, 50)),
    "running total": RNG.poisson(1, 120).cumsum().astype(float),
    "noisy at weekends": 50 + RNG.normal(size=420) * np.where(np.arange(420) % 7 < 5, 1, 9),
    "evenly noisy": 50 + RNG.normal(size=420),
}


def make_futures(count):
    """Ways to go on: far below zero with gaps, all zero, and wild on one day of the week."""
    rng = np.random.default_rng(count)
    below = np.where(np.arange(count) % 5 != 3, rng.normal(-1e4, 1e3, count), np.nan)
    below[-1] = -1e4
    return below, np.zeros(count), 50 + 1e3 * (np.arange(count) % 7 == 0) * rng.uniform(size=count)


def make_changed_series(values, future=None, origin=np.inf):
    """After the origin, the values and the columns not known in advance are all different."""
    rng, is_changed = np.random.default_rng(0), np.arange(len(values)) > origin
    price, sky = rng.normal(size=len(values)), rng.choice(["sun", "rain"], len(values))
    return make_series(
        values if future is None else np.where(is_changed, future, values),
        price=np.where(is_changed, 1e6, price),
        sky=pd.Categorical(np.where(is_changed, "hail", sky)),
        promotion=rng.integers(2, size=len(values)).astype(float),
    )


def forecast_until(origin, study, model, with_intervals):
    table = study.backtest(model)
    columns = [table.get_predictions(model)]
    if with_intervals:
        bounds = intervals(study, table, model)
        columns += [*bounds.lower.values(), *bounds.upper.values()]
    frame = pd.DataFrame(np.column_stack(columns), [table.origin, table.target])
    return frame[table.origin <= origin], table.columns[model].form


def assert_no_leak(values, model, fold, futures, with_intervals, **recipe):
    """Return the forecasts that were compared."""
    original = make_study(make_changed_series(values), **recipe)
    origin = original.config.test_folds.origins[fold]
    before, form = forecast_until(origin, original, model, with_intervals)
    for future in futures:
        after, later_form = forecast_until(
            origin, make_study(make_changed_series(values, future, origin), **recipe), model, with_intervals
        )
        rows = before.index.intersection(after.index)
        assert len(rows)
        np.testing.assert_allclose(after.loc[rows], before.loc[rows], rtol=1e-7, atol=1e-9)
        assert later_form == form
    return before


def test_every_kind_of_feature_is_covered():
    assert all(FEATURES.model_dump().values())


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("model", ALL_MODELS)
def test_no_leak_for_any_layout_and_features(model, layout):
    seed = ALL_MODELS.index(model) + LAYOUTS.index(layout)
    # Multiplying forms cannot take the negative values that differences have.
    layout = layout | ({"difference": 0} if model == "ets:MAM" else {})
    recipe = {"test": "after 2024-06-28", "features": FEATURES, "folds": 0, **layout}
    values, changed = make_seasonal_values(200, seed, absent=8), make_futures(200)[:1]
    values[180] = 100  # the first to be forecast
    assert np.isfinite(assert_no_leak(values, model, 0, changed, False, **recipe)).all(axis=None)
    assert np.isfinite(assert_no_leak(values, model, 1 + seed % 2, changed, seed % 2, **recipe)).all(axis=None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", [name for name in ALL_MODELS if ":" not in name])
def test_no_leak_for_any_kind_of_series(model, kind):
    values = KINDS[kind]
    last_trained = pd.Timestamp("2024-01-01") + pd.Timedelta(days=len(values) // 2 if len(values) < 200 else 320)
    recipe = {"test": f"after {last_trained:%Y-%m-%d}", "horizon": 3, "stride": len(values) // 8, "folds": 0}
    # Ranges are the same code for every model, so the slow models skip them here.
    with_intervals = model not in ("arima", "boosting", "ets")
    assert_no_leak(values, model, len(kind) % 2, make_futures(len(values)), with_intervals, refit=0, **recipe)


@pytest.mark.parametrize("fold", [0, 1])
@pytest.mark.parametrize("kind", ["skewed", "stocked out", "closed every winter"])
def test_no_leak_through_the_mean_or_a_closure(kind, fold):
    rng, days = np.random.default_rng(0), np.arange(520)
    is_open = {"stocked out": (days < 470) | (days > 500), "closed every winter": (days + 200) % 365 < 200}
    values = rng.lognormal(size=520) * is_open.get(kind, True)
    assert_no_leak(values, "auto", fold, make_futures(520)[1:], True, test="30", horizon=14, folds=0)
