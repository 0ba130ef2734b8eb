"""Sentences and headline figures about all the series of a panel."""

from collections import Counter

from ...io.options import EACH_COLUMN
from ...metrics.scores import score
from ...models import get_model_title
from ...pipeline.result import Role
from ...utils.number_format import format_count
from ...utils.text import join_words
from ..panel_summary import PanelSummary
from ..panel_summary_row import Comparison
from .accuracy import describe_part_accuracy, describe_partial_test
from .omissions import describe_late_series, describe_possible_closures, list_omission_warnings
from .panel_adjustments import describe_panel_adjustments
from .period_totals import describe_total

_MAX_NAMED = 3
_MIN_CHANGE = 0.005


def describe_panel_total(summary: PanelSummary) -> str:
    """Return an empty string if the series cannot be added up."""
    if not (total := summary.grand_total):
        return ""
    name, count = summary.future_totals.tables[0].history.name, summary.future_totals.series_count
    is_wide = EACH_COLUMN in summary.recipe.reading.by
    subject = f"the {count:,} series together" if is_wide else f"“{name}” across {count:,} series"
    return describe_total(total, f"{subject} should {'average' if summary.is_averaged else 'total'}")


def describe_total_coverage(summary: PanelSummary) -> str:
    """Name the series that the total leaves out and its late or possibly closed ones, or say why there is none."""
    if not summary.future_totals.tables:
        not_run = f"Not run: {join_words([*summary.excluded], _MAX_NAMED)}." * bool(summary.excluded)
        return f"{summary.aggregation_error} {not_run}".strip()
    unreadable = join_words(summary.unreadable_keys, _MAX_NAMED)
    unlisted = join_words(summary.keys_without_forecasts, _MAX_NAMED)
    subject = "It also" if summary.future_totals.omitted else "The Total"
    sentences = [
        *list_omission_warnings(summary.future_totals.omitted),
        f"{subject} leaves out {unreadable}, which could not be read." * bool(unreadable),
        f"The table of forecasts has none for {unlisted}, which the Total therefore leaves out." * bool(unlisted),
        describe_late_series([series.result.config for series in summary.series.values() if series.future]),
        describe_possible_closures([row.history.key for row in summary.series.values() if row.may_have_closed]),
        describe_panel_adjustments(summary),
    ]
    return " ".join(filter(None, sentences))


def describe_series_accuracy(summary: PanelSummary) -> str:
    accuracy = summary.series_accuracy
    return describe_part_accuracy(accuracy, "Series by series") if accuracy else ""


def list_notable_series(summary: PanelSummary) -> dict[str, str]:
    """Return a few series under each heading."""
    backtests = summary.backtests
    changes = {key: total.change for key, total in summary.headline_totals.items() if abs(total.change) >= _MIN_CHANGE}
    errors = {key: score(backtest.table, Role.SELECTED, "WAPE") / 100 for key, backtest in backtests.items()}
    losses = {key: -backtest.skill for key, backtest in backtests.items() if backtest.skill < -_MIN_CHANGE}
    lists = {
        "Biggest falls on last year": _format_largest({k: v for k, v in changes.items() if v < 0}, "{:+.0%}"),
        "Biggest rises on last year": _format_largest({k: v for k, v in changes.items() if v > 0}, "{:+.0%}"),
        "Worst misses in the test": _format_largest({k: v for k, v in errors.items() if v > 0}, "{:.0%}"),
        "Lost to the baseline": _format_largest(losses, "{:.0%} more error", count_rest=True),
    }
    return {heading: text for heading, text in lists.items() if text}


def describe_partial_panel_test(summary: PanelSummary) -> str:
    """Warn if the total's backtest lacks some of its steps or series. `summary` is from `with_aligned_backtest`."""
    if not (summary.total_backtest and summary.future_totals.tables):
        return ""
    count, untested = summary.future_totals.series_count, summary.untested_keys
    series_text = f"{count - len(untested):,} of its {count:,} series (not {join_words(untested, _MAX_NAMED)})"
    backtest, future = summary.total_backtest, summary.future_totals.tables[0]
    return describe_partial_test(backtest, future, summary.recipe, summary.focus, series_text * bool(untested))


def describe_panel_skill(summary: PanelSummary) -> str:
    """Count the series in which the selected model beat the baseline."""
    if not (rows := summary.backtests.values()):
        return "No series could be tested, so the accuracy is unknown."
    comparisons = Counter(row.against_baseline for row in rows)
    return (
        f"The model used beat the baseline in {comparisons['win']:,} of {len(rows):,} series tested"
        f"{_describe_ties(comparisons)}."
    )


def list_panel_details(summary: PanelSummary) -> list[str]:
    """Return the sentences behind `describe_panel_skill`: the pooled accuracy, the winners and the score."""
    if not summary.backtests:
        return []
    outcomes = Counter(row.outcome for row in summary.backtests.values())
    wins = Counter(series.result.selection.winner for series in summary.series.values() if series.backtest)
    most_wins = max(wins.values())
    # Sorted, so that a tie does not depend on the order of the file's rows.
    leaders = sorted(get_model_title(model) for model, count in wins.items() if count == most_wins)
    untested = f"; {outcomes['too few folds']:,} had too few folds to tell" * bool(outcomes["too few folds"])
    sentences = [
        describe_series_accuracy(summary),
        f"{join_words(leaders)} won the folds most often, in {most_wins:,} series{' each' * (len(leaders) > 1)}.",
        f"The folds rule out luck for the winner in {outcomes['beats'] or 'no'} series{untested}.",
        _describe_panel_score(summary),
    ]
    return list(filter(None, sentences))


def _describe_panel_score(summary: PanelSummary) -> str:
    if summary.recipe.score:
        return "Misses cancel out in bias, so models are compared by MAE." * (summary.recipe.score == "bias")
    count = sum(series.result.config.score == "RMSE" for series in summary.series.values() if series.backtest)
    return f"The score is RMSE, which favours the mean, for {count:,} sparse or skewed series." * bool(count)


def _describe_ties(comparisons: Counter[Comparison]) -> str:
    return f" ({format_count(comparisons['tie'], 'tie')})" * bool(comparisons["tie"])


def _format_largest(values: dict[str, float], template: str, count_rest: bool = False) -> str:
    keys = sorted(values, key=lambda key: (-abs(values[key]), key))
    texts = [f"{key} ({template.format(values[key])})" for key in keys]
    return join_words(texts if count_rest else texts[:_MAX_NAMED], _MAX_NAMED)


def describe_external_skill(summary: PanelSummary, model: str) -> str:
    """Count the series in which the external `model` beat the baseline and the selected model."""
    rows = summary.external_backtests[model].values()
    baseline, selected = Counter(row.against_baseline for row in rows), Counter(row.against_selected for row in rows)
    return (
        f"{get_model_title(model)} beat the baseline in {baseline['win']:,} of {len(rows):,} series"
        f"{_describe_ties(baseline)}, and Hindcast's own model in {selected['win']:,}{_describe_ties(selected)}."
    )


def describe_external_coverage(summary: PanelSummary, model: str) -> str:
    """Return an empty string if the external `model` has no intervals."""
    by_key = summary.external_backtests[model]
    if not (interval_count := sum(row.interval_count for row in by_key.values())):
        return ""
    coverage = sum(row.covered_count for row in by_key.values()) / interval_count
    drifted = join_words([key for key, row in by_key.items() if row.drift], _MAX_NAMED) or "No series"
    return f"{coverage:.0%} of the actual values were in its range. {drifted} drifted out of it."


def describe_external_rows(summary: PanelSummary, model: str) -> str:
    """State what the external `model` was scored on, and how the selected model did on the same rows."""
    accuracy = summary.measure_external_accuracy(model, Role.SELECTED)._replace(interval_count=0)
    comparison = describe_part_accuracy(accuracy, "Hindcast's own model, on the same rows")
    return f"From {format_count(accuracy.forecast_count, 'forecast')} of single steps. {comparison}"


def list_other_external_findings(summary: PanelSummary) -> list[str]:
    """Return the verdict on each external forecast after the first."""
    return [
        f"{describe_external_skill(summary, model)} "
        f"{describe_part_accuracy(summary.measure_external_accuracy(model), 'Series by series')}"
        for model in list(summary.external_backtests)[1:]
    ]
