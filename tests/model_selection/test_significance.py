import numpy as np
import pytest
from scipy import stats

from core.model_selection.significance import compute_diebold_mariano_p_value, verdict
from tests.support import make_error_table, make_seasonal_values, make_study

SEVERAL_MODELS = ("drift", "mean", "moving-average:3", "ar:2", "linear")


def compute_verdict(values, **recipe):
    study = make_study(values, **recipe)
    return verdict(study.cross_validate(), study.baseline, study.config.score)


def test_p_value_without_overlap_equals_the_paired_t_test():
    losses, baseline_losses = np.random.default_rng(0).uniform(1, 2, (2, 12))
    assert compute_diebold_mariano_p_value(losses, baseline_losses, 1) == pytest.approx(
        stats.ttest_rel(losses, baseline_losses, alternative="less").pvalue
    )


@pytest.mark.parametrize("models", [("drift",), SEVERAL_MODELS], ids=["one", "several"])
@pytest.mark.parametrize("layout", [{"horizon": 1}, {"horizon": 12}, {"horizon": 7, "stride": 1}], ids=str)
def test_false_positive_rate_on_random_walks_is_at_most_about_5_percent(layout, models):
    walks = np.random.default_rng(0).normal(size=(200, 250)).cumsum(axis=1)
    assert np.mean([compute_verdict(walk, models=models, **layout).outcome == "beats" for walk in walks]) <= 0.055


def test_power_on_seasonal_series_is_at_least_80_percent():
    results = [compute_verdict(make_seasonal_values(500, seed), models=("drift", "linear")) for seed in range(20)]
    assert np.mean([result.sentence.startswith("Linear regression beats") for result in results]) >= 0.8


def test_p_value_has_a_bonferroni_correction():
    one, three = (
        compute_verdict(make_seasonal_values(300), models=models)
        for models in [("linear",), ("linear", "mean", "drift")]
    )
    assert three.p_value == pytest.approx(3 * one.p_value)


def test_two_folds_give_the_too_few_folds_outcome():
    result = compute_verdict(make_seasonal_values(300) + np.arange(300), models=("linear",), folds=2)
    assert result.outcome == "too few folds"
    assert "only over 2 folds" in result.sentence


@pytest.mark.parametrize("values", [np.arange(100), np.ones(100)], ids=["worse", "identical"])
def test_model_without_a_lower_error_does_not_beat_the_baseline(values):
    result = compute_verdict(values, models=("mean",))
    assert (result.outcome, make_study(values, models=("mean",)).result.selection.winner) == ("does not beat", "naive")


@pytest.mark.parametrize(
    ("horizon", "stride", "count"), [(2, 1, 8), (7, 1, 33), (7, 1, 210), (12, 4, 30), (24, 1, 240)]
)
@pytest.mark.parametrize("error_type", ["cumulative", "per target"])
def test_false_positive_rate_with_overlapping_folds_is_5_percent(horizon, stride, count, error_type):
    shocks = np.random.default_rng(count).normal(size=(2, 1_500, count * stride + horizon))
    errors = np.lib.stride_tricks.sliding_window_view(shocks, horizon, axis=2)[:, :, : count * stride : stride]
    losses = np.abs(errors.cumsum(axis=3) if error_type == "cumulative" else errors).sum(axis=3)
    p_values = np.array(
        [compute_diebold_mariano_p_value(*pair, -(-horizon // stride)) for pair in zip(*losses, strict=True)]
    )
    # Count both tails. The bounds are 2.5 standard errors from 5%.
    assert 0.04 <= np.mean((p_values < 0.05) | (p_values > 0.95)) / 2 <= 0.06


def test_constant_loss_difference_gives_a_p_value_of_0_or_1():
    losses = np.arange(1.0, 9)
    assert [compute_diebold_mariano_p_value(losses + offset, losses, 1) for offset in (-0.5, 0, 0.5)] == [0, 1, 1]


LOW_VARIANCE_ERRORS, HIGH_VARIANCE_ERRORS = np.tile([1.0, 2], 20), np.tile([0.0, 3.8], 20)


@pytest.mark.parametrize(
    ("errors", "layout", "outcome", "expected_text"),
    [
        (
            LOW_VARIANCE_ERRORS,
            {},
            "beats",
            "Ours beats the naive baseline: its average miss is 25% lower over 40 folds, too steadily",
        ),
        (
            HIGH_VARIANCE_ERRORS,
            {},
            "does not beat",
            "the average miss of ours is 5% lower over 40 folds, which could be luck",
        ),
        (np.full(40, 1.99), {}, "beats", "its average miss is under 1% lower"),
        (
            LOW_VARIANCE_ERRORS + 1,
            {},
            "does not beat",
            "No model beats the naive baseline over 40 folds. The closest is ours.",
        ),
        (LOW_VARIANCE_ERRORS[:20], {}, "beats", "over 20 folds"),
        (LOW_VARIANCE_ERRORS[:19], {}, "too few folds", "but only over 19 folds."),
        (HIGH_VARIANCE_ERRORS, {"horizon": 5}, "too few folds", "but only over 8 folds."),
        (LOW_VARIANCE_ERRORS[:24], {"horizon": 3, "stride": 2}, "beats", "over 8 folds"),
        (LOW_VARIANCE_ERRORS[:21], {"horizon": 3, "stride": 2}, "too few folds", "over 7 folds that overlap."),
    ],
)
def test_verdict_outcome_and_sentence(errors, layout, outcome, expected_text):
    result = verdict(make_error_table(layout, ours=errors, naive=np.full(len(errors), 2.0)), "naive", "MAE")
    assert (result.outcome, expected_text in result.sentence) == (outcome, True), result.sentence


def test_verdict_accepts_a_tested_model_and_handles_no_candidates():
    table = make_error_table(best=LOW_VARIANCE_ERRORS, other=LOW_VARIANCE_ERRORS + 1, naive=np.full(40, 2.0))
    assert verdict(table, "naive", "MAE", "other").outcome == "does not beat"
    assert verdict(make_error_table(naive=LOW_VARIANCE_ERRORS), "naive", "MAE").sentence.startswith(
        "No model could be compared"
    )
