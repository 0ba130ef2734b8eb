"""Shuffle a file's rows or change the number of workers: no number may change, to the last digit."""

import numpy as np
import pandas as pd
import pytest

from core import Reading, Recipe, forecast
from core.reporting.text.panel import describe_panel_skill, describe_panel_total, list_notable_series
from core.utils.parallel import use_workers
from tests.support import make_seasonal_values, summarize_panel

MONTHS = pd.date_range("2018-01-01", periods=52, freq="MS")


def make_sales(seed):
    """Series of several lengths in two regions, with gaps and a known categorical column that runs four months on."""
    rng, parts = np.random.default_rng(seed), []
    for index in range(14):
        months = MONTHS[rng.choice([0, 0, 0, 9, 20]) :]
        offer = rng.choice(["none", "flyer", "coupon"], len(months))
        values = make_seasonal_values(len(months), 100 * seed + index, 12) + 9 * (offer == "coupon")
        values[[rng.integers(3, 20), -4, -3, -2, -1]] = np.nan
        keys = {"region": "NS"[index % 2], "shop": f"s{index}"}
        parts.append(pd.DataFrame(keys | {"month": months, "offer": offer, "sales": values}))
    return pd.concat(parts, ignore_index=True)


def sort_rows(frame):
    return frame.sort_values(["unique_id", "cutoff", "ds"], ignore_index=True)


@pytest.mark.parametrize(("seed", "jobs"), [(0, 1), (1, 2)])
def test_the_summary_of_all_series(seed, jobs):
    sales, reading = make_sales(seed), Reading(by=("region", "shop"), target="sales")
    recipe = Recipe(reading=reading, horizon=4, models=("auto", "linear", "theta"))
    with use_workers(1):
        expected = summarize_panel(sales, recipe)
    with use_workers(jobs):
        actual = summarize_panel(sales.sample(frac=1, random_state=seed), recipe)
    assert actual.result.panel[0].key != expected.result.panel[0].key
    assert actual.series[0].result.config.features.known == ("offer",)
    for build_frame in (lambda it: it.build_forecast_frame(), lambda it: it.build_totals_frame()):
        pd.testing.assert_frame_equal(
            sort_rows(build_frame(actual)), sort_rows(build_frame(expected)), check_exact=True
        )
    for describe in (describe_panel_total, describe_panel_skill, list_notable_series):
        assert describe(actual) == describe(expected)


def test_the_forecast_command_on_reversed_rows():
    sales, settings = make_sales(2), {"by": ["region", "shop"], "target": "sales", "horizon": 4, "sum_series": True}
    expected, actual = forecast(sales, jobs=1, **settings), forecast(sales[::-1], jobs=2, **settings)
    pd.testing.assert_frame_equal(sort_rows(actual), sort_rows(expected), check_exact=True)
