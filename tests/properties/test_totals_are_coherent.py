"""Every total equals the sum of its parts, in panels with late, new, ended and partly ignored series."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest

from core import backtest, forecast

DAYS = pd.date_range("2024-01-01", periods=130)
KEYS = ["region", "category", "product"]
CATEGORIES = {"apples": "fruit", "pears": "fruit", "rice": "grain"}


def make_sales(seed):
    """Return the sales, and the IDs of the series of each kind. Products nest in categories and cross regions."""
    rng, parts = np.random.default_rng(seed), []
    kinds = rng.permutation(["late", "new", "ended", "gap", "ignored", "plain"])
    ids = {}
    for kind, (region, product) in zip(kinds, itertools.product("NS", CATEGORIES), strict=True):
        values = rng.uniform(50, 500) * (1 + 0.3 * np.sin(2 * np.pi * np.arange(130) / 7)) * rng.gamma(50, 0.02, 130)
        absent = {"late": slice(-rng.integers(1, 9), None), "new": slice(-rng.integers(1, 9))}
        values[(absent | {"ended": slice(60, None), "gap": slice(112, 124)}).get(kind, slice(0))] = np.nan
        keys = {"region": region, "category": CATEGORIES[product], "product": product}
        parts.append(pd.DataFrame(keys | {"day": DAYS, "sales": values}).dropna())
        ids[kind] = " / ".join(keys.values())
    return pd.concat(parts), ids


def run_command(command, seed, **settings):
    sales, ids = make_sales(seed)
    selector = ";".join(sorted(map("=".join, zip(KEYS, ids["ignored"].split(" / "), strict=True))))
    ignore = f"{DAYS[-5].date()}..{DAYS[-1].date()}@{selector}"
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("always")
        table = command(
            sales, by=KEYS, horizon=14, sum_series=True, ignore=ignore, absent="unknown", jobs=1, **settings
        )
    return table, ids


def assert_nodes_add_up(table, columns, series_ids):
    nodes = table[table["unique_id"].str.count(" / ") < len(KEYS) - 1]
    parts = table[table["unique_id"].isin(series_ids)]
    assert {"Total", "N", "S", "fruit", "fruit / apples"} <= set(nodes["unique_id"])
    for name, node in nodes.groupby("unique_id"):
        labels = set(name.split(" / ")) - {"Total"}
        members = parts[parts["unique_id"].map(lambda key, labels=labels: labels <= set(key.split(" / ")))]
        expected = members.groupby("ds")[columns].sum().loc[node["ds"]]
        np.testing.assert_allclose(node[columns], expected, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize(("seed", "sum_over"), list(enumerate([None, "horizon", "month", "week"])))
def test_future_totals_cover_every_active_series(seed, sum_over):
    table, ids = run_command(forecast, seed, models=["auto", "naive"], sum_over=sum_over)
    if sum_over in ("month", "week"):
        # A new series' first period starts at its first value.
        table["ds"] = table["ds"].dt.to_period(sum_over[0].upper())
    assert_nodes_add_up(table, ["auto", "naive"], [key for kind, key in ids.items() if kind != "ended"])
    assert (table.filter(like="auto") >= 0).all(axis=None)
    assert table.loc[table["unique_id"] == "Total", "cutoff"].unique().tolist() == [DAYS[-1]]
    (warning,) = (note for note in table.attrs["notes"] if note.startswith("The Total leaves out"))
    assert ids["ended"] in warning
    assert warning.endswith("which has ended.")


@pytest.mark.parametrize("seed", [4, 5])
def test_backtest_totals_cover_the_same_series_in_forecast_and_actual(seed):
    table, ids = run_command(backtest, seed, test=28)
    assert_nodes_add_up(table, ["y", "auto"], list(ids.values()))
    (warning,) = (note for note in table.attrs["notes"] if note.startswith("The Total leaves out"))
    assert ids["new"] in warning


def test_reconciled_totals_and_their_paths_use_nothing_after_the_origin():
    sales, _ = make_sales(0)
    changed = sales.assign(sales=sales["sales"].where(sales["day"] <= DAYS[101], 5 * sales["sales"][::-1].to_numpy()))
    settings = {"by": KEYS, "horizon": 7, "test": 42, "sum_series": True, "sum_over": "horizon", "absent": "unknown"}
    with pytest.warns(UserWarning, match="leaves out"):
        before, after = (backtest(frame, level=80, quantile=0.99, jobs=1, **settings) for frame in (sales, changed))
    is_before = before["cutoff"] <= DAYS[101]
    assert before.loc[is_before, "cutoff"].nunique() == 3
    pd.testing.assert_frame_equal(before[is_before].drop(columns="y"), after[is_before].drop(columns="y"), rtol=1e-9)
    assert not np.allclose(before.loc[~is_before, "auto"], after.loc[~is_before, "auto"])
