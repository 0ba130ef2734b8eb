"""`Report`: its text, which is fixed when it is built, and the forecasts that its charts are drawn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from pydantic import Field

from ..forecasts.table import ForecastTable
from ..metrics.scores import MetricName
from ..utils.number_format import format_with_common_precision
from ..utils.types import FrozenModel, cached_readonly
from .charts.forecast import build_forecast_chart_data, build_forecast_rows
from .charts.player import build_player_data
from .text.period_totals import PeriodTotal

MAX_TITLE, MAX_NOTE = 200, 4_000
MAX_ROWS = 36
RANKED_ON_FOLDS = "Tried in earlier tests, before the held-back stretch"
RANKED_ON_TEST = "Compared over the same stretch"


class ReportText(FrozenModel):
    """Stored in snapshots: a change here is a change of format."""

    title: str = Field(max_length=MAX_TITLE)
    note: str = Field(max_length=MAX_NOTE)
    made: date
    finding: str
    misses: tuple[tuple[str, str, str], ...]  # role, label and formatted error
    ahead: str  # details of the future forecast, or why there is none
    method: tuple[str, ...]
    ranking: tuple[tuple[str, str], ...]
    caveats: tuple[str, ...]
    answer: str = ""  # the headline total; if empty, the finding leads
    omissions: str = ""  # the series that the headline total leaves out, or includes although they are late
    total_finding: str = ""  # the backtest of the headline total
    partial_test: str = ""  # a warning that this backtest covers only a part of the headline total
    totals: tuple[tuple[str, ...], ...] = ()  # a table, whose first row holds the headings
    totals_csv: str = ""  # the unrounded values of `answer` and `totals`
    external_findings: tuple[str, ...] = ()  # on a panel's external forecasts, which the other figures are not about
    to_look_at: tuple[tuple[str, str], ...] = ()
    ranked_on: str = RANKED_ON_FOLDS
    score: MetricName = "MAE"  # of the finding, the errors and the animation
    ranked_by: MetricName = "MAE"


class ReportTables(NamedTuple):
    test: ForecastTable  # the report's model first, and the baseline last
    ahead: ForecastTable | None


class ReportCharts(NamedTuple):
    player: dict[str, Any]
    outlook: dict[str, Any] | None
    outlook_rows: list[tuple[str, ...]]  # the first holds the headings


@dataclass(frozen=True, eq=False)
class Report:
    text: ReportText
    content: ReportTables | ReportCharts  # a snapshot of version 1 stores only its charts

    @cached_readonly
    def charts(self) -> ReportCharts:
        if isinstance(self.content, ReportCharts):
            return self.content
        test, ahead = self.content
        player = build_player_data(test, test.models[0], test.models[-1], self.text.score)
        if not ahead:
            return ReportCharts(player, None, [])
        table = build_forecast_rows(ahead, model := ahead.models[0], MAX_ROWS)
        rows: list[tuple[str, ...]] = [("When", "Forecast", "Probably between" if "80% low" in table else "")]
        for row in table.to_dict("records"):
            bounds = [row[end] for end in ("80% low", "80% high") if math.isfinite(row.get(end, math.nan))]
            value, *bounds = format_with_common_precision(row["Forecast"], *bounds)
            rows.append((row["When"], value, " and ".join(bounds)))
        return ReportCharts(player, build_forecast_chart_data(ahead, model), rows)


def format_total_rows(
    heading: str, totals: Sequence[tuple[str, PeriodTotal]], average: bool
) -> tuple[tuple[str, ...], ...]:
    """Return a table of labelled totals, whose first row holds the headings."""
    rows: list[tuple[str, ...]] = [(heading, "Average" if average else "Total", "Probably between", "On a year before")]
    for label, total in totals:
        value, *bounds = format_with_common_precision(total.value, total.lower, total.upper)
        change = "" if math.isnan(total.change) else f"{total.change:+z.0%}"
        rows.append((label, value, "" if math.isnan(total.lower) else " and ".join(bounds), change))
    return tuple(rows)
