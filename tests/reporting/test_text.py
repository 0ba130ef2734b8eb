"""Generated sentences agree with their numbers, and all outputs agree with scores recomputed from the exports."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from core import Features, Recipe, Refusal, Study, read, verdict
from core.cli import main
from core.config.pinning import pin_defaults
from core.diagnostics.holdout_check import check_holdout
from core.diagnostics.leaderboard import build_leaderboard
from core.metrics.scores import METRICS
from core.pipeline.progressive import compare_models
from core.reporting.accuracy import measure_accuracy
from core.reporting.charts.features import describe_sources, plot_feature_sources
from core.reporting.exports import EXPORT_TABLES, build_workbook
from core.reporting.html_report import render_report_body
from core.reporting.series_report import build_report
from core.reporting.text.accuracy import describe_part_accuracy
from core.reporting.text.external_forecasts import describe_external_forecast
from core.reporting.text.series_descriptions import (
    describe_method,
    describe_scenario,
    describe_scored_period,
    describe_skill,
)
from core.sharing.python_script import build_python_script
from tests.support import make_seasonal_values, make_series, make_study

NUMBER = r"(-?[\d,]+(?:\.\d+)?)"
COMPARISON = rf"about the same as|{NUMBER}% (less|more) than|{NUMBER} times"


def recompute_score(sheet, model, name, values):
    error, actual = sheet[model] - sheet["y"], sheet["y"]
    training_sizes = (pd.to_datetime(sheet["cutoff"]) - pd.Timestamp("2024-01-01")).dt.days + 1
    scale = [np.abs(values[7:count] - values[: count - 7]).mean() for count in training_sizes]
    return {
        "MAE": error.abs().mean(),
        "MSE": (error**2).mean(),
        "RMSE": (error**2).mean() ** 0.5,
        "MAPE": 100 * (error / actual).abs().mean(skipna=False),
        "sMAPE": 200 * (error.abs() / (actual.abs() + sheet[model].abs())).fillna(0).mean(),
        "WAPE": 100 * error.abs().sum() / actual.abs().sum(),
        "MASE": (error.abs() / scale).mean(),
        "bias": error.mean(),
    }[name]


def extract_number(pattern, text):
    return pytest.approx(float(re.search(pattern.format(NUMBER), text)[1].replace(",", "")), rel=0.006)


def assert_comparison_matches(text, model_score, baseline_score):
    percentage, side, times = re.search(COMPARISON, text).groups()
    if times:
        assert model_score / baseline_score == extract_number("{}", times)
    else:
        stated_percentage = int(percentage) * (1 if side == "more" else -1) if percentage else 0
        assert 100 * (model_score / baseline_score - 1) == pytest.approx(
            stated_percentage, abs=0.5 if percentage else 1.02
        )


@pytest.mark.parametrize("score_name", METRICS)
@pytest.mark.parametrize("seed", range(4))
def test_all_outputs_report_the_same_scores(seed, score_name, tmp_path, capsys, monkeypatch):
    rng = np.random.default_rng([seed, len(score_name)])
    values = [
        make_seasonal_values(160, seed),
        np.exp(rng.normal(size=160)),
        rng.poisson(1, 160).astype(float),
        50 + np.arange(160) + rng.normal(size=160),
    ][seed].round(4)
    model, file = str(rng.choice(["linear", "mean", "drift", "ar:2"])), tmp_path / "data.csv"
    pd.DataFrame({"day": pd.date_range("2024-01-01", periods=160), "y": values}).to_csv(file, index=False)
    settings = {"horizon": int(rng.integers(1, 9)), "gap": int(rng.integers(0, 3)), "score": score_name}
    study = Study(read(file).series, Recipe(models=(model,), chosen=model, **settings))
    baseline = study.baseline
    sheets = {metric: EXPORT_TABLES[metric](study, model) for metric in ("Backtest", "Folds")}
    metric = score_name if score_name != "bias" and (score_name != "MAPE" or values.all()) else "MAE"
    (model_score, baseline_score), (cv_score, cv_baseline_score) = (
        [recompute_score(sheet, scored_model, metric, values) for scored_model in (model, baseline)]
        for sheet in sheets.values()
    )

    page = describe_skill(study.backtest(), model, baseline, score_name, "Here")
    assert (model_score, baseline_score) == (
        extract_number(r"(?:by|has \w+) {}", page),
        extract_number(r"baseline \({}", page),
    )
    assert_comparison_matches(page, model_score, baseline_score)
    assert ("MAE" in page) == (metric != score_name)
    step_accuracy = measure_accuracy(study.backtest(), model, baseline, score_name)
    assert_comparison_matches(describe_part_accuracy(step_accuracy, "Here"), model_score, baseline_score)

    folds = study.cross_validate()
    assert sorted(build_leaderboard(folds, baseline, score_name)[metric]) == pytest.approx(
        sorted([cv_score, cv_baseline_score])
    )
    assert verdict(folds, baseline, score_name).sentence.startswith("No model beats") == (cv_score >= cv_baseline_score)
    first, last = (pd.Timestamp(sheets["Folds"]["ds"].agg(end)) for end in ("min", "max"))
    assert describe_scored_period(folds).endswith(f"for {first.day} {first:%b %Y} to {last.day} {last:%b %Y}.")
    check = check_holdout(study, model)
    assert (model_score, cv_score, check.is_beaten) == (
        extract_number("was {}", check.sentence),
        extract_number("the {}%? that", check.sentence),
        model_score > baseline_score,
    )

    report = build_report(study, model)
    assert model_score == extract_number("(?:off by|of) {}", report.text.finding)
    assert_comparison_matches(report.text.finding, model_score, baseline_score)
    assert [model_score, baseline_score] == [extract_number("{}", text) for _, _, text in report.text.misses]
    assert sorted([cv_score, cv_baseline_score]) == [extract_number("{}", text) for _, text in report.text.ranking]
    assert model_score == extract_number("{}", report.charts.player["frames"]["scores"]["forecast"][-1])
    assert f"{'Typical miss' if metric == 'MAE' else metric} of this forecast" in render_report_body(report)
    assert any("MAE" in line for line in report.text.caveats) == (metric != score_name)

    workbook_scores = pd.read_excel(io.BytesIO(build_workbook(study, model)), "Scores", engine="calamine").set_index(
        ["part", "model"]
    )
    assert workbook_scores.loc[[("test", model), ("folds", model)], metric].tolist() == pytest.approx(
        [model_score, cv_score]
    )
    assert workbook_scores.loc[("folds", model), "to"] == f"{last:%Y-%m-%d}"

    main(["backtest", str(file), "--model", model, *(f"--{key}={value}" for key, value in settings.items())])
    output, stderr = capsys.readouterr()
    assert recompute_score(pd.read_csv(io.StringIO(output)), model, metric, values) == pytest.approx(model_score)
    assert f"{model_score:.7g}"[:-1] in stderr

    monkeypatch.setattr("sys.argv", ["reproduce.py"])
    exec(
        build_python_script(study, pin_defaults(study.recipe, study.panel, study.index), str(file)).replace(
            "hindcast.core", "core"
        ),
        {},
    )
    header, _, *rows = capsys.readouterr().out.partition("On the test part\n")[2].splitlines()
    printed = dict(zip(header.split(), rows[0].split()[1:], strict=True))
    assert float(printed[metric]) == pytest.approx(model_score, rel=1e-5, abs=1e-6)


def test_much_worse_external_forecast_is_reported_on_few_values():
    values = np.arange(30.0)
    study = make_study(make_series(values, plan=values + 83), models=("column:plan",), horizon=1)
    assert "it misses by 83.0 times as much" in describe_external_forecast(
        study.result, compare_models(study), "column:plan"
    )


def test_imputed_value_is_not_shown_as_observed():
    series = make_series([1, 2, 3, np.nan, 5, 6, 7, 8])
    (feature,) = Features(rolling=("mean:3",)).build(series, 8)
    assert describe_sources(series, feature, 5, "3.67").endswith(
        "1 of them is missing, so the last known value stands in."
    )
    marks = [trace.marker.symbol for trace in plot_feature_sources(series, feature, 5, 7).data[1:]]
    assert marks == ["circle", "circle-open", "diamond"]


def test_stride_longer_than_the_horizon_reports_untested_steps():
    assert "leaves 7 days untested each time" in describe_method(
        make_study(make_seasonal_values(200), horizon=3, stride=10).config
    )
    assert describe_method(make_study(make_seasonal_values(200), horizon=3, stride=3).config) == ""


def test_model_names_are_normalized_and_deduplicated():
    assert Recipe(models=("ARIMA(1,1,1)", "arima:1,1,1", "theta", "Theta", "theta:")).models == ("arima:1,1,1", "theta")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"future": [("", str(day), "price", "1") for day in range(365)]},
            "365 typed values, and the most is 300. Add",
        ),
        ({"features": {"rolling": ["mean:3000"]}}, "A rolling window can cover 2 to 2,000 steps, not 3,000."),
        ({"features": {"lags": [30_000]}}, "The setting 'lags' cannot be 30000: the most is 20,000."),
    ],
)
def test_validation_error_states_the_limit(fields, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        Recipe().with_settings(**fields)


def test_known_column_shorter_than_the_horizon_is_reported_as_unused():
    series = make_series(make_seasonal_values(100), promo=np.arange(103) % 2.0)
    assert "It does not use “promo”" in describe_scenario(make_study(series, horizon=7).config, ["linear"])
    assert describe_scenario(make_study(series, horizon=3).config, ["linear"]) == ""
