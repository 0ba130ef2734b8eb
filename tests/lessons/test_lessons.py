import re
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from core import Reading, Refusal, read
from core.lessons import LESSONS, feature_engineering, shuffled_split
from core.lessons.base import Lesson, build_lesson_csv, make_numbered_series, select_observed_values
from core.lessons.data_leakage import LEAKS
from core.samples import SAMPLES
from tests.support import get_reference_path, make_seasonal_values, make_series

SEEDS = range(1, 31)


QUESTION_LESSONS = {name: lesson for name, lesson in LESSONS.items() if isinstance(lesson, Lesson)}


def list_control_settings(lesson, all_positions):
    """Return every combination of control values. A slider gives only its endpoints unless `all_positions`."""
    options = [
        control.options
        if all_positions or isinstance(control.options, tuple)
        else (control.options[0], control.options[-1])
        for control in lesson.controls
    ]
    return [
        dict(zip([control.name for control in lesson.controls], values, strict=True)) for values in product(*options)
    ]


@pytest.mark.parametrize("name", QUESTION_LESSONS)
def test_lesson_code_prints_the_expected_variables(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lesson, executed = LESSONS[name], set()
    series = make_series(np.r_[make_seasonal_values(30, absent=5), make_seasonal_values(110)])
    user_data = [{"user_series": lesson.prepare_user_series(series)}] if lesson.prepare_user_series else []
    for settings, data in product(list_control_settings(lesson, False), [{}, *user_data]):
        result = lesson.run(**settings, **data)
        assert len([line for line in result.code.splitlines() if line and "import" not in line]) <= 11
        assert all(
            go.Figure(figure.to_dict()).data
            for figure in (result.question_figure, result.answer_figure)
            if not isinstance(figure, dict)
        )
        if (key := (result.code, result.series and result.series.digest)) not in executed:
            executed.add(key)
            if result.series:
                (tmp_path / "lesson.csv").write_text(build_lesson_csv(result.series))
            exec(result.script, variables := {})
            printed = capsys.readouterr().out
            for variable, expected in result.expected_variables.items():
                np.testing.assert_allclose(variables[variable], expected, rtol=1e-5, atol=1e-12, err_msg=variable)
                assert f"{variable} {variables[variable]}" in printed


def make_constrained_series(kind):
    """Return a series on which the pipeline's constraints would move a linear model's forecasts."""
    rng, steps = np.random.default_rng(0), np.arange(300)
    decay = np.maximum(0, 3_000 - 25 * steps + 300 * (steps % 7 >= 5) * (steps < 120)) + rng.poisson(2, 300)
    values = {
        "near zero": decay,
        "cumulative": (rng.poisson(0.4, 300) * rng.integers(1, 90, 300)).cumsum() + 1,
        "percentage": 100 - decay / 40,
    }[kind]
    return replace(make_series(values), percent=kind == "percentage")


@pytest.mark.parametrize("kind", ["near zero", "cumulative", "percentage"])
@pytest.mark.parametrize("name", [name for name, lesson in QUESTION_LESSONS.items() if lesson.prepare_user_series])
def test_lesson_code_matches_the_page_on_bounded_data(name, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lesson = LESSONS[name]
    series = lesson.prepare_user_series(make_constrained_series(kind))
    settings = list_control_settings(lesson, False)
    results = {(result := lesson.run(**item, user_series=series)).code: result for item in settings}
    for result in results.values():
        (tmp_path / "lesson.csv").write_text(build_lesson_csv(result.series))
        exec(result.code, variables := {})
        for variable, expected in result.expected_variables.items():
            np.testing.assert_allclose(variables[variable], expected, rtol=1e-4, atol=1e-9, err_msg=variable)


def is_answer_correct(name, result):
    """Return whether `result.answer` agrees with `result.expected_variables`."""
    answer, variables = result.answer, SimpleNamespace(**result.expected_variables)
    match name, answer:
        case "holding-back", "It falls, then rises":
            return variables.test_errors[0] > min(variables.test_errors) < variables.test_errors[-1]
        case "holding-back", _:
            return variables.test_errors[0 if "straight" in answer else -1] == min(variables.test_errors)
        case "time-order", _:
            low, high = {"Far too good": (0, 0.72), "About right": (0.71, 1.4), "Far too gloomy": (1.4, np.inf)}[answer]
            return low <= variables.shuffled_mae / variables.future_mae <= high
        case "horizon", "It grows":
            return variables.mae_by_step[-1] > variables.mae_by_step[0] and ("other way" in result.explanation) == (
                variables.errors[-1] < variables.errors[0]
            )
        case "cross-validation", _:
            displayed = [float(text.rpartition(" ")[2]) for text in result.answer_figure.layout.yaxis.ticktext]
            scores_differ = max(variables.scores) > 1.5 * min(variables.scores)
            return displayed == pytest.approx(variables.scores, rel=0.01) and scores_differ == (
                answer == "Quite different"
            )
        case "features", _:
            added, *dropped = map(float, re.findall(r"([+-][\d.]+)%", result.takeaway))
            costs = {"Adding": added, "Dropping": max(dropped), "Neither": 0.5}
            days = pd.to_datetime(result.series.times).to_series().diff().dt.days[1:]
            return costs[answer.split()[0]] == max(costs.values()) and (days == 1).all()
        case "walk-forward", _:
            _, once, update, refit = variables.mse
            gains = {"Fresh values": once - update, "Refitting": update - refit, "Neither": 0.02 * once}
            return gains[answer] == max(gains.values())
        case "fooled", "None of it":
            return variables.skill == 0 and ("seems to explain" in result.takeaway) == (variables.r2 > 0.5)
        case "leaks", _:
            return (variables.true_mae > 1.1 * variables.test_mae) == (answer == "Clearly worse")
        case "ranges", _:
            bounds = {"Hardly any": (0, 0.1), "About one in five": (0.1, 1 / 3), "A third or more": (1 / 3, 1)}
            low, high = bounds[answer]
            outside_count, forecast_count = map(int, re.match(r"(\d+) of the (\d+)", result.takeaway).groups())
            return low <= outside_count / forecast_count < high and variables.coverage == pytest.approx(
                1 - outside_count / forecast_count
            )
    return False


@pytest.mark.parametrize("name", QUESTION_LESSONS)
def test_answer_is_correct_for_every_setting_and_sample(name):
    lesson = LESSONS[name]
    runs = [(settings, {}) for settings in list_control_settings(lesson, all_positions=name != "features")]
    for sample in SAMPLES.values() if lesson.prepare_user_series else ():
        series = read(sample.path, Reading(where=sample.where)).series
        if name != "features" or (series.calendar.unit, series.calendar.season) == ("day", 7):
            runs += [
                (settings, {"user_series": lesson.prepare_user_series(series)})
                for settings in list_control_settings(lesson, False)
            ]
    for settings, data in runs:
        result = lesson.run(**settings, **data)
        assert result.answer in lesson.answer_options
        assert is_answer_correct(name, result), (settings, result.answer, result.explanation)
        assert "undefined" not in result.explanation
        assert result.explanation.startswith("Chance went") == (result.typical_answer not in ("", result.answer))


def test_atypical_outcomes_get_the_correct_answer():
    assert LESSONS["holding-back"].run("75/25", 8).explanation.startswith("Chance went the other way")
    declining_variance = make_series(
        np.r_[40 * np.random.default_rng(0).normal(size=200), make_seasonal_values(60) / 100]
    )
    assert shuffled_split.run_lesson(shuffled_split.NEAREST, 1, declining_variance).answer == "Far too gloomy"


def compute_answer_rate(results, answer):
    return np.mean([result.answer == answer for result in results])


def test_training_error_always_falls_and_test_error_usually_rises_again():
    results = [LESSONS["holding-back"].run("80/20", seed) for seed in SEEDS]
    assert all((np.diff(result.expected_variables["training_errors"]) < 1e-9).all() for result in results)
    assert compute_answer_rate(results, "It falls, then rises") >= 0.9


def test_shuffled_split_is_optimistic_for_nearest_neighbor_but_not_for_autoregression():
    nearest, autoregression = (
        [shuffled_split.run_lesson(model, seed) for seed in SEEDS]
        for model in (shuffled_split.NEAREST, shuffled_split.AUTOREGRESSION)
    )
    assert compute_answer_rate(nearest, "Far too good") >= 0.9
    assert compute_answer_rate(autoregression, "About right") >= 0.9
    assert np.mean(
        [
            result.expected_variables["shuffled_mae"] / result.expected_variables["future_mae"]
            for result in autoregression
        ]
    ) == pytest.approx(1, abs=0.08)
    assert np.median(
        [result.expected_variables["ordered_mae"] / result.expected_variables["future_mae"] for result in nearest]
    ) == pytest.approx(1, abs=0.35)


def test_mae_grows_with_the_step():
    assert all(
        (np.diff(LESSONS["horizon"].run("2", "3", seed).expected_variables["mae_by_step"]) > 0).all() for seed in SEEDS
    )


def test_a_single_validation_set_is_unreliable():
    assert (
        compute_answer_rate([LESSONS["cross-validation"].run("Expanding", seed) for seed in SEEDS], "Quite different")
        >= 0.9
    )
    assert "learn from 3, 6, 9, 12, 15 dots" in LESSONS["cross-validation"].run("Expanding", 1).takeaway


def test_a_useless_feature_costs_less_than_a_missing_one():
    def make_shop_series(seed):
        return make_series(make_seasonal_values(400, seed) + 6 * (np.arange(400) % 7 >= 5))

    assert (
        compute_answer_rate(
            [
                feature_engineering.run_lesson(8, feature_engineering.BASE, make_shop_series(seed), seed)
                for seed in SEEDS
            ],
            "Dropping a useful one",
        )
        >= 0.9
    )
    assert (
        compute_answer_rate(
            [feature_engineering.run_lesson(8, feature_engineering.BASE, seed=seed) for seed in SEEDS],
            "Dropping a useful one",
        )
        == 1
    )


def test_walk_forward_gain_comes_from_updating():
    results = [
        LESSONS["walk-forward"].run("The last fifth", "Update", make_series(make_seasonal_values(900, seed)))
        for seed in SEEDS
    ]
    assert compute_answer_rate(results, "Fresh values") >= 0.9


@pytest.mark.parametrize(
    ("test_size", "expected"),
    [
        ("The last seven", [3.422857, 1.501245, 1.451128, 1.452901]),
        ("The last fifth", [6.154890, 15.654510, 4.889401, 4.899532]),
    ],
)
def test_the_melbourne_file_gives_the_published_values(test_size, expected):
    series = select_observed_values(read(get_reference_path("daily-min-temperatures.csv")).series)
    assert LESSONS["walk-forward"].run(test_size, "Refit", series).expected_variables["mse"] == pytest.approx(
        expected, abs=1e-6
    )


def test_naive_forecast_of_a_random_walk_has_a_high_r2():
    assert min(LESSONS["fooled"].run("Close up", seed).expected_variables["r2"] for seed in SEEDS) > 0.9


@pytest.mark.parametrize("mistake", LEAKS)
def test_leak_lowers_the_test_error_and_a_small_effect_is_noted(mistake):
    results = [LESSONS["leaks"].run(mistake, seed) for seed in SEEDS[:12]]
    ratios = np.array(
        [result.expected_variables["true_mae"] / result.expected_variables["test_mae"] for result in results]
    )
    assert (ratios >= 1).all()
    assert ratios.mean() > 1.01
    assert ["cannot know" in result.takeaway for result in results] == (ratios <= 1.1).tolist()


def test_selection_on_the_test_set_is_optimistic_in_most_trials():
    results = [LESSONS["leaks"].run("Choosing on the test part", seed) for seed in SEEDS[:5]]
    assert all(int(re.search(r"in (\d+) of 40 tries", result.takeaway)[1]) >= 32 for result in results)
    assert compute_answer_rate(results, "Clearly worse") == 1


def test_coverage_is_80_percent_and_summed_intervals_are_sqrt_12_times_too_wide():
    months, years = (
        [LESSONS["ranges"].run(period, 100, seed) for seed in SEEDS] for period in ("One month", "A year's total")
    )
    assert np.mean([result.expected_variables["coverage"] for result in months]) == pytest.approx(0.8, abs=0.025)
    assert np.mean([result.expected_variables["yearly_coverage"] for result in years]) == pytest.approx(0.8, abs=0.04)
    widths = [float(re.search(r"([\d.]+) times as wide", result.takeaway)[1]) for result in years]
    assert np.mean(widths) == pytest.approx(12**0.5, rel=0.06)


@pytest.mark.parametrize(
    ("mistake", "ahead"), [("A window that includes today", [0]), ("Smoothing before splitting", [0, 1])]
)
def test_find_leaked_positions(mistake, ahead):
    assert (
        LEAKS[mistake].find_leaked_positions(make_numbered_series("y", make_seasonal_values(200)), 170) - 170
    ).tolist() == ahead


def test_unsuitable_data_is_rejected_with_the_reason():
    with pytest.raises(Refusal, match=r"needs 100 values.*yours has 30"):
        select_observed_values(make_series(range(30)))
    with pytest.raises(Refusal, match="yours has one every month"):
        feature_engineering.run_lesson(8, feature_engineering.BASE, make_series(range(120), "month"))
