import re

import numpy as np
import pandas as pd
import pytest

from core import Features, Recipe, Study, read
from core.reporting.series_report import build_report
from core.reporting.text.period_totals import (
    describe_headline_total,
    describe_peak,
    describe_scenario_effect,
    get_calendar_horizons,
)
from tests.support import make_series, make_study


def test_headline_states_the_total_yearly_change_and_peak():
    study = make_study([*[10] * 12, *[11] * 11, 22], "month", horizon=12, unbounded=True)
    forecasts = study.forecast("seasonal-naive")
    assert describe_headline_total(forecasts, "seasonal-naive", study.recipe) == (
        "For Jan 2026 to Dec 2026, “y” should total 143. That is about the same as a year before."
    )
    assert describe_peak(forecasts, "seasonal-naive", study.recipe) == "The peak is 22.0, for Dec 2026."
    recipe = Recipe(sum_over="quarter")
    assert describe_headline_total(study.forecast("naive"), "naive", recipe, "2026-04-01") == (
        "For Apr 2026 to Jun 2026, “y” should total 66.0. That is 100% more than a year before."
    )


def test_calendar_horizons_are_named_by_period():
    assert get_calendar_horizons(make_series(np.ones(200))) == {"week": 7, "month": 30, "quarter": 91}
    assert get_calendar_horizons(make_series(np.ones(36), "month")) == {"quarter": 3, "year": 12}


def test_peak_of_a_period_that_has_begun_can_be_an_actual_value():
    study = make_study([*[10] * 12, 11, 50, 12], "month", horizon=12, sum_over="year")
    forecasts = study.forecast("drift")
    assert describe_peak(forecasts, "drift", study.recipe, "2025-01-01") == (
        "The peak is 50.0, the actual value for Feb 2025."
    )
    assert describe_peak(forecasts, "drift", study.recipe).endswith("for Mar 2026.")


def make_scenario_study(**settings):
    """The values are 100 + 2 x heat, and heat rises by 1 a day from 0. The what-if adds 5 to it."""
    heat = np.arange(84.0)
    series = make_series(100 + 2 * heat[:70], heat=heat)
    return make_study(series, horizon=14, features=Features(known=("heat",)), changes=[("", "heat", 1, 5)], **settings)


def test_sentences_about_one_period_give_the_same_peak():
    details = build_report(make_scenario_study(sum_over="week"), "linear", focus="2024-03-11").text.ahead
    assert [float(text) for text in re.findall(r"peak (?:is )?([\d.]+)", details)] == [262, 262]
    assert "rather than 252." in details


def test_report_does_not_suppose_a_what_if_that_its_model_ignores():
    study = make_scenario_study()
    assert "It supposes that “heat” is 5 higher" in build_report(study, "linear").text.ahead
    details = build_report(study, "drift").text.ahead
    assert details.endswith("The what-if is not applied by drift, which does not use “heat”.")
    assert "supposes" not in details
    assert "outside" not in details


def test_what_if_without_an_effect_is_not_called_higher():
    study = make_scenario_study()
    forecasts = study.forecast("linear")
    assert describe_scenario_effect(forecasts, forecasts, "linear", study.recipe) == "That does not change the total."


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [
        (1, "the week dated 2 Dec 2024"),
        (4, "the 4 weeks dated 2 Dec to 23 Dec 2024"),
        (6, "the 6 weeks dated 2 Dec 2024 to 6 Jan 2025"),
    ],
)
def test_headline_counts_weeks_because_their_dates_do_not_bound_the_period(horizon, expected):
    weeks = pd.date_range(end="2024-11-25", periods=30, freq="7D")
    study = Study(read(pd.DataFrame({"week": weeks, "y": 10.5})).series, Recipe(horizon=horizon))
    assert describe_headline_total(study.forecast("naive"), "naive", study.recipe).startswith(f"For {expected}, ")
