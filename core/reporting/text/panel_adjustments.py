"""Sentences about the ignored periods and what-ifs that change a panel's total."""

from collections import defaultdict

from ...data.ignored_periods import applies_to_series, describe_period, describe_scope, get_ignored_mask, get_scope
from ...models import uses_future_exog
from ...utils.errors import Refusal, catch_refusal
from ...utils.text import join_words
from ..panel_summary import PanelSummary

_MAX_NAMED = 3
_MAX_GROUPS = 5


def describe_panel_adjustments(summary: PanelSummary) -> str:
    """Return an empty string if the recipe ignores no value of the panel and has no what-if."""
    return " ".join([*_list_ignored_periods(summary), *_list_scenarios(summary)])


def _list_ignored_periods(summary: PanelSummary) -> list[str]:
    panel, periods_by_subject, unmatched = summary.result.panel, defaultdict(list), []
    for period in summary.recipe.ignore:
        scope = get_scope(period)
        members = list(panel) if scope is None else [series for series in panel if applies_to_series(period, series)]
        masks = (catch_refusal(get_ignored_mask, series, [period]) for series in members)
        if not members:
            # An empty scope selects the sum of the file's rows, which has no key.
            unmatched.append(f"{describe_period(period)} for {describe_scope(scope or '')}")
        elif any(not isinstance(mask, Refusal) and mask.any() for mask in masks):
            keys = join_words(sorted(series.key for series in members), _MAX_NAMED) if scope is not None else ""
            periods_by_subject[keys or "every series"].append(describe_period(period))
    sentences = [
        f"Ignored in {subject}: {join_words(periods, _MAX_NAMED)}." for subject, periods in periods_by_subject.items()
    ]
    if len(sentences) > _MAX_GROUPS:
        other_count = sum(map(len, [*periods_by_subject.values()][_MAX_GROUPS - 1 :]))
        sentences[_MAX_GROUPS - 1 :] = [f"{other_count:,} more stretches are ignored in other series."]
    return sentences + [f"Not ignored, as no series here matches: {join_words(unmatched, _MAX_NAMED)}."] * bool(
        unmatched
    )


def _list_scenarios(summary: PanelSummary) -> list[str]:
    recipe = summary.recipe
    if not (selectors := {selector for selector, *_ in (*recipe.changes, *recipe.future)}):
        return []
    keys, added_columns = [], set[str]()
    for series in summary.series.values():
        config = series.result.config
        if series.future and uses_future_exog(series.result.selection.chosen):
            added_columns.update(config.scenario_columns)
            if config.series.selector in selectors and config.scenario_series.digest != config.reference_series.digest:
                keys.append(config.series.key)
    present = {series.selector for series in summary.result.panel}
    unmatched = sorted({describe_scope(item.series) for item in recipe.changes if item.series not in present})
    columns = join_words([f"“{name}”" for name in sorted(added_columns)])
    sentences = [
        f"It includes a what-if for {join_words(sorted(keys), _MAX_NAMED)}." * bool(keys),
        f"Not applied, as no series here matches: the what-if for {join_words(unmatched, _MAX_NAMED)}."
        * bool(unmatched),
        f"Because of a what-if, every series takes {columns} as known in advance." * bool(columns),
    ]
    return list(filter(None, sentences))
