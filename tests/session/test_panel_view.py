"""One series is a view of its panel: however it is picked, it has the numbers of its row on All series."""

import numpy as np
import pandas as pd
import pytest

from core import Recipe, Study
from core.io import AmbiguousInputError
from core.models import get_model_title
from core.pipeline import table_builder
from core.reporting.text.period_totals import get_headline_total
from core.session.data_source import SessionSource
from core.session.panel_view import PanelView
from core.session.query import session_from_query, session_to_query
from tests.session.support import change_settings, open_session, restore_from_tab
from tests.support import make_seasonal_values

# Alone, the shortest series would get a different default horizon.
LENGTHS = {"North": 96, "South": 84, "East": 72, "West": 40}
SETTINGS = {"models": ["auto", "theta"], "folds": 2}
WEST = [("Store", "West")]


def make_panel_source():
    months = pd.date_range("2015-01-01", periods=96, freq="MS")
    frames = (
        pd.DataFrame({"Store": store, "Month": months[-length:], "Sales": make_seasonal_values(length, length, 12)})
        for store, length in LENGTHS.items()
    )
    return SessionSource("stores.csv", pd.concat(frames).to_csv(index=False).encode())


def summarize_all_series(session):
    view = PanelView.from_session(session)
    return view.get_summary(view.load_panel())


def pick_by_question(session):
    with pytest.raises(AmbiguousInputError) as question:
        session.load_series()
    return change_settings(session, **next(item.changes for item in question.value.answers if "West" in item.label))


def pick_by_key(session):
    return change_settings(change_settings(session, where=[("Store", "North")]), where=WEST)


def pick_by_link(session):
    linked = session_from_query(session_to_query(pick_by_key(session)))
    linked.open_source(make_panel_source())
    return linked


def pick_by_row(session):
    view = PanelView.from_session(session)
    view.open_series(next(series for series in view.load_panel().panel if series.key == "West"))
    return session


def fail_on_cache_miss(batches, *arguments):
    pytest.fail(f"{len(batches)} batches were not in the cache")


@pytest.mark.parametrize("reload", [False, True])
@pytest.mark.parametrize("pick", [pick_by_question, pick_by_key, pick_by_link, pick_by_row])
def test_a_series_has_the_cached_numbers_of_its_row(pick, reload, monkeypatch):
    session = open_session(make_panel_source(), **SETTINGS)
    summary = summarize_all_series(session)
    row = summary.build_series_table().set_index("Series").loc["West"]
    monkeypatch.setattr(table_builder, "predict_batches", fail_on_cache_miss)
    monkeypatch.setattr(table_builder, "calibrate_batches", fail_on_cache_miss)

    session = pick(session)
    study = (restore_from_tab(session) if reload else session).get_study()
    model = study.chosen
    future = study.forecast(model, intervals=[model])
    total = get_headline_total(future, model, study.recipe)

    assert (total.value, total.lower, total.upper) == (row["Forecast"], row["Low"], row["High"])
    assert get_model_title(study.result.selection.winner) == row["Winner"]
    expected = summary.result.get_series(study.index)
    for split, table in {"future": future, "test": study.backtest(model, intervals=[model])}.items():
        np.testing.assert_array_equal(table.get_predictions(model), expected.get_table(split).get_predictions(model))


def test_pooling_is_what_makes_a_series_differ_from_itself_alone():
    session = open_session(make_panel_source(), where=WEST, horizon=4, **SETTINGS)
    alone = Study(session.load_series().series, session.recipe).forecast("auto").get_predictions("auto")
    assert not np.allclose(session.get_study().forecast("auto").get_predictions("auto"), alone)
    session.change_panel_settings(no_pooling=True)
    np.testing.assert_allclose(session.get_study().forecast("auto").get_predictions("auto"), alone)


def test_a_link_keeps_a_setting_that_is_the_default_of_only_one_series():
    session = open_session(make_panel_source(), where=WEST)
    change_settings(session, fold_stride=session.get_study().config.fold_layout.stride)
    linked = session_from_query(session_to_query(session))
    linked.open_source(make_panel_source())
    assert linked.get_study().recipe == session.recipe


def test_a_sample_of_one_series_is_replaced_by_the_sample_of_many():
    view = PanelView.from_session(session_from_query({}))
    assert (view.source.sample, view.reading.by, view.reading.where) == ("products", ("Product",), ())


def test_the_sample_of_many_gets_no_setting_of_another_sample_that_it_cannot_run():
    settings = {"folds": 35, "horizon": 12, "lags": [1, 365], "known": ["Promotion"], "ignore": ["2023-03"]}
    session = change_settings(session_from_query({"sample": "footfall"}), **settings)
    original, view = session.recipe, PanelView.from_session(session)
    expected = Recipe(horizon=12, features={"lags": [1]})
    assert (view.get_recipe(), session.recipe) == (expected, original)
    view.adopt_source()
    assert session.get_study().recipe.with_settings(reading={}) == expected
