import numpy as np

from core import Features
from core.diagnostics.unadjusted_forecast import forecast_without_scenario
from core.reporting.text.period_totals import describe_scenario_effect
from core.reporting.text.series_descriptions import describe_scenario
from tests.support import make_series, make_study


def test_scenario_shifts_a_known_column_and_warns_of_extrapolation():
    heat = np.resize([10.0, 12, 20, 14, 11, 18, 16], 70)
    study = make_study(
        make_series(100 + 2 * heat, heat=heat), horizon=7, features=Features(known=("heat",)), usual_future=True
    )
    colder = study.with_settings(changes=[("", "heat", 1, -5)])
    assert forecast_without_scenario(study, "linear") is None
    assert describe_scenario_effect(
        colder.forecast("linear"), forecast_without_scenario(colder, "linear"), "linear", colder.recipe
    ).startswith("That makes the total 70.0 (7.8%) lower, and the peak 130 rather than 140.")
    assert "outside" not in describe_scenario(study.config, ["linear"])
    assert "“heat” goes outside anything seen (10.0 to 20.0)" in describe_scenario(colder.config, ["linear"])
