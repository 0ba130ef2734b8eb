from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from core import Recipe, Study, intervals, outlook, read
from core.data.panel import Panel
from core.utils.levels import LEVELS
from tests.support import get_reference_path, make_seasonal_values, make_series, make_study

GENERATORS = {
    "random walk": lambda seed: np.random.default_rng(seed).normal(size=700).cumsum(),
    "heavy tails": lambda seed: lfilter([1], [1, -0.6], np.random.default_rng(seed).standard_t(3, 700)),
    "growing season": lambda seed: make_seasonal_values(700, seed) * np.exp(np.arange(700) / 400),
}


@pytest.mark.parametrize("model", ["naive", "linear", "theta", "auto"])
@pytest.mark.parametrize("kind", GENERATORS)
def test_coverage_is_within_5_points_of_nominal(kind, model):
    coverages = []
    for seed in range(12):
        study = make_study(GENERATORS[kind](seed), horizon=7, folds=0)
        table = study.backtest(model)
        coverages.append([100 * intervals(study, table, model).coverage(table.actual, level) for level in LEVELS])
    assert np.mean(coverages, axis=0) == pytest.approx(LEVELS, abs=5)


@pytest.mark.parametrize("model", ["naive", "auto"])
def test_random_walk_interval_width_grows_with_the_square_root_of_the_step(model):
    walks = 1e3 + np.random.default_rng(0).normal(size=(6, 800)).cumsum(axis=1)
    results = [outlook(make_study(walk, horizon=9, season=1), [model]).forecasts.get_intervals(model) for walk in walks]
    widths = np.mean([interval.upper[80] - interval.lower[80] for interval in results], axis=0)
    assert widths[[0, 3, 8]] == pytest.approx(2 * stats.norm.ppf(0.9) * np.array([1, 2, 3]), rel=0.2)


def test_intervals_are_skewed_like_the_residuals():
    table = outlook(make_study(np.random.default_rng(0).exponential(size=900) - 9, season=1), ["mean"]).forecasts
    predictions, interval = table.get_predictions("mean"), table.get_intervals("mean")
    assert (interval.upper[95] - predictions > 1.4 * (predictions - interval.lower[95])).all()


def test_interval_width_follows_seasonal_and_recent_volatility():
    noise = np.random.default_rng(0).normal(size=700)

    def compute_widths(values):
        interval = outlook(make_study(values), ["mean"]).forecasts.get_intervals("mean")
        return interval.upper[80] - interval.lower[80]

    by_day = compute_widths(noise * np.where(np.arange(700) % 7 == 2, 8, 1))
    assert by_day[2] > 2.5 * np.delete(by_day, 2).max()
    is_volatile = np.arange(700) >= 660
    assert (
        compute_widths(noise * (1 + 3 * is_volatile)) > 1.8 * compute_widths(noise * (1 + 3 * is_volatile[::-1]))
    ).all()


def test_short_series_interval_has_a_remark_unless_residuals_are_pooled():
    panel_series = [
        replace(make_series(make_seasonal_values(16, seed), "quarter"), key=str(seed)) for seed in range(30)
    ]
    for count, expected_remark in ((1, "The ranges are rough: they rest on few earlier misses."), (30, "")):
        study = Study(Panel.from_series(tuple(panel_series[:count])), Recipe(horizon=4), index=0)
        table = study.forecast("auto", intervals=["auto"])
        assert (table.get_intervals("auto").has_bounds.all(), table.get_intervals("auto").remark) == (
            True,
            expected_remark,
        )


def test_coverage_on_short_series_is_near_nominal():
    coverages = []
    for seed in range(60):
        study = make_study(make_seasonal_values(48, seed, 12), "month", test="12", horizon=12, folds=0)
        table = study.backtest("auto")
        coverages.append(intervals(study, table, "auto").coverage(table.actual, 80))
    assert np.mean(coverages) == pytest.approx(0.8, abs=0.07)


def test_lower_bound_for_counts_is_not_negative():
    study = make_study(np.random.default_rng(0).poisson(1, 200))
    assert intervals(study, study.backtest("naive"), "naive").lower[95].min() == 0


@pytest.mark.parametrize("model", ["linear", "ets", "arima"])
def test_airline_passengers_has_intervals_at_horizon_12(model):
    study = make_study(read(get_reference_path("airline-passengers.csv")).series, horizon=12)
    assert intervals(study, study.backtest(model), model).has_bounds.all()


def test_leading_zeros_do_not_reduce_coverage():
    coverages = []
    for sales in np.random.default_rng(0).poisson(20, (15, 200)):
        study = make_study([*np.zeros(300), *sales], test="80")
        table = study.backtest("naive")
        coverages.append(intervals(study, table, "naive").coverage(table.actual, 80))
    assert np.mean(coverages) == pytest.approx(0.8, abs=0.05)


def test_origins_in_a_long_gap_do_not_widen_later_intervals():
    values = 0.5 * np.arange(200) + make_seasonal_values(200)
    widths = []
    for gap in (slice(0), slice(120, 190)):
        values[gap] = np.nan
        interval = outlook(make_study(values.copy()), ["drift"]).forecasts.get_intervals("drift")
        widths.append((interval.upper[80] - interval.lower[80]).mean())
    assert widths[1] < 1.6 * widths[0]


def test_constant_period_does_not_collapse_the_interval():
    study = make_study([*make_seasonal_values(250), *np.full(150, 100.5)])
    interval = outlook(study, ["naive"]).forecasts.get_intervals("naive")
    assert (interval.upper[95] - interval.lower[95]).min() > 0.5
