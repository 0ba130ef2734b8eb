"""The report on all the series of a panel: their total, and the few to look at."""

import heapq
from collections import Counter
from datetime import date
from itertools import chain

from ..data.hierarchy import TOTAL
from ..io.options import EACH_COLUMN
from ..metrics.scores import format_score, get_ranking_metric, score
from ..models import get_model_title
from ..pipeline.result import Role
from ..utils.errors import Refusal
from ..utils.text import join_words
from .panel_summary import PanelSummary
from .report import Report, ReportTables, ReportText, format_total_rows
from .text.accuracy import describe_part_accuracy, describe_total_accuracy
from .text.panel import (
    describe_external_coverage,
    describe_external_rows,
    describe_external_skill,
    describe_panel_skill,
    describe_panel_total,
    describe_partial_panel_test,
    describe_total_coverage,
    list_notable_series,
    list_other_external_findings,
    list_panel_details,
)
from .text.period_totals import PeriodTotal, describe_peak
from .text.report_sections import HISTORY_ONLY_CAVEAT
from .text.series_descriptions import describe_metric_fallback
from .totals_export import build_report_totals_csv

_MAX_SERIES, _MAX_SUBTOTALS_PER_LEVEL = 200, 50
_ROLE_LABELS = {Role.SELECTED: "this forecast", Role.BASELINE: "a simple rule for each series"}


def get_default_panel_title(summary: PanelSummary) -> str:
    return f"Forecast for {summary.future_totals.series_count or len(summary.series):,} series"


def build_panel_report(summary: PanelSummary, title: str = "", note: str = "") -> Report:
    """`summary` should come from `PanelSummary.with_aligned_backtest`."""
    recipe, futures, backtest = summary.recipe, summary.future_totals.tables, summary.total_backtest
    if not summary.backtests:
        raise Refusal("No series could be tested, so there is no report. The totals can be downloaded as CSV.")
    if not summary.test_totals.tables:
        raise Refusal("These series cannot be added up, so there is no report on them all. Pick one.", "--where")
    test, future = summary.test_totals.tables[0].require(Role.SELECTED), futures[0] if futures else None
    total_finding = describe_total_accuracy(backtest, _ROLE_LABELS[Role.BASELINE]) if backtest else ""
    finding = "" if total_finding else describe_panel_skill(summary)
    method = [
        *_list_method_lines(summary),
        describe_panel_skill(summary) * bool(total_finding),
        *list_panel_details(summary),
    ]
    scored = backtest.table if backtest and backtest.accuracy.forecast_count else test
    metric, statistic = get_ranking_metric(scored, summary.score), "average" if summary.is_averaged else "total"
    misses = tuple(
        (role.value, f"{label}, on the {statistic}", format_score(metric, score(scored, role, metric)))
        for role, label in _ROLE_LABELS.items()
    )
    caveats = [
        describe_metric_fallback(test, summary.score),
        HISTORY_ONLY_CAVEAT,
    ]
    groups, grand_total = _group_totals(summary), [(TOTAL, summary.grand_total)] if summary.grand_total else []
    text = ReportText(
        title=title.strip() or get_default_panel_title(summary),
        note=note.strip(),
        made=date.today(),
        answer=describe_panel_total(summary),
        omissions=describe_total_coverage(summary),
        total_finding=total_finding,
        partial_test=describe_partial_panel_test(summary),
        finding=finding,
        misses=misses,
        external_findings=_list_external_findings(summary),
        ahead=describe_peak(future, Role.SELECTED, recipe, summary.focus)
        if future
        else "There is no forecast beyond the data.",
        totals=_format_totals(groups, summary.is_averaged),
        totals_csv=build_report_totals_csv(chain(grand_total, *groups.values())),
        to_look_at=tuple(list_notable_series(summary).items()),
        method=tuple(filter(None, method)),
        ranking=(),
        score=metric,
        caveats=tuple(filter(None, caveats)),
    )
    return Report(text, ReportTables(test, future and future.select_models(Role.SELECTED.value)))


def _list_external_findings(summary: PanelSummary) -> tuple[str, ...]:
    if not (model := next(iter(summary.external_backtests), None)):
        return ()
    accuracy = describe_part_accuracy(summary.measure_external_accuracy(model), get_model_title(model))
    return (
        f"{describe_external_skill(summary, model)} {describe_external_coverage(summary, model)}".strip(),
        f"{accuracy} {describe_external_rows(summary, model)}",
        *list_other_external_findings(summary),
    )


def _group_totals(summary: PanelSummary) -> dict[str, list[tuple[str, PeriodTotal]]]:
    """Return the subtotals of each level and then the series, by heading. A lone, whole group has an empty one."""
    groups = [
        (f"By {level}", summary.get_subtotals(level), _MAX_SUBTOTALS_PER_LEVEL) for level in summary.subtotal_tables
    ]
    shown = {}
    for heading, totals, limit in [*groups, ("Each series", summary.headline_totals, _MAX_SERIES)]:
        if len(totals) > limit:
            largest = heapq.nlargest(limit, totals.items(), key=lambda item: abs(item[1].value))
            shown[f"{heading}: the largest {limit} of {len(totals):,}"] = largest
        elif totals:
            shown[heading if groups else ""] = list(totals.items())
    return shown


def _format_totals(groups: dict[str, list[tuple[str, PeriodTotal]]], average: bool) -> tuple[tuple[str, ...], ...]:
    """A row of one cell is the heading of its group."""
    rows = [*format_total_rows("Series", [], average)] if groups else []
    for heading, items in groups.items():
        rows += [(heading,)] * bool(heading)
        rows += format_total_rows("Series", items, average)[1:]
    return tuple(rows)


def _list_method_lines(summary: PanelSummary) -> list[str]:
    keys = join_words([name for name in summary.recipe.reading.by if name != EACH_COLUMN]) or "column"
    included = [series for series in summary.series.values() if series.future] or summary.series.values()
    used = Counter(sorted(get_model_title(series.result.selection.chosen) for series in included))
    operation, tested_count = "average" if summary.is_averaged else "sum", summary.test_totals.series_count
    return [
        f"The forecast is the {operation} of {summary.future_totals.series_count:,} series, one for each {keys}.",
        f"The test is of the {operation} of {tested_count:,} of them. Its replay is scored step by step.",
        f"The methods used: {join_words([f'{name} for {count:,}' for name, count in used.most_common()])}.",
    ]
