"""The tables that summarize a `ForecastResult` over all series, for the All series page, its report and workbook."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..config.recipe import Recipe
from ..data.hierarchy import Hierarchy
from ..forecasts.table import ForecastTable
from ..io import LoadedPanel
from ..metrics.scores import MetricName
from ..models import get_model_title
from ..pipeline.result import ForecastResult, Role
from ..pipeline.run import run_pipeline
from ..pipeline.table_builder import ProgressCallback
from ..pipeline.totals import Totals, compute_totals
from ..postprocessing.series_aggregation import get_common_origin
from ..postprocessing.temporal_aggregation import AggregationPeriod, get_aggregation_periods
from ..utils.cache import Cache
from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal, catch_refusal
from .accuracy import Accuracy, TotalBacktest, backtest_total, measure_accuracy
from .panel_summary_row import BacktestSummary, ExternalSummary, SeriesSummary, require_role_table, summarize_series
from .text.period_totals import PeriodTotal, get_headline_period, get_headline_total, get_period_totals, should_average
from .totals_export import build_totals_frame

_SPARKLINE_POINTS = 40
_COLUMNS = [
    *("Series", "Shape", "Forecast", "Low", "High", "On a year before", "Winner", "Used"),
    *("Skill", "Real win", "Scaled error", "Yours", "In range", "Drifted", "Remarks"),
]
_OUTCOME_LABELS = {"beats": "Yes", "does not beat": "No", "too few folds": "Too few folds"}


class Omission(NamedTuple):
    key: str
    share: float  # see `OmittedSeries`; NaN if the series is unreadable or there is no total
    reason: str


@dataclass(frozen=True, eq=False)
class PanelSummary:
    result: ForecastResult
    series: dict[int, SeriesSummary]  # by index in the panel
    excluded: dict[str, str]  # by key, why each of the others did not run
    unreadable_keys: tuple[str, ...]  # those of them that are not in the panel
    time_columns: tuple[str, ...]
    keys_without_forecasts: tuple[str, ...]  # the series that were not run, as a table of forecasts has none for them
    focus: str | None = None
    aligned_result: ForecastResult | None = None  # see `with_aligned_backtest`

    @staticmethod
    def from_result(result: ForecastResult, loaded: LoadedPanel, focus: str | None = None) -> PanelSummary:
        series, excluded = {}, dict(loaded.unreadable)
        for index in range(len(result.panel)):
            check_cancelled()
            try:
                series[index] = summarize_series(result.get_series(index))
            except Refusal as refusal:
                excluded[result.panel[index].key] = str(refusal)
        if not series:
            key = result.panel[0].key
            raise Refusal(f"None of the {len(excluded):,} series could be run. For “{key}”: {excluded[key]}")
        unreadable_keys = tuple(loaded.unreadable)
        return PanelSummary(
            result, series, excluded, unreadable_keys, loaded.time, loaded.keys_without_forecasts, focus
        )

    @property
    def recipe(self) -> Recipe:
        return self.result.recipe

    @cached_property
    def is_averaged(self) -> bool:
        tables = self.future_totals.tables
        return should_average(tables[0].history if tables else self.result.panel.longest, self.recipe)

    @cached_property
    def score(self) -> MetricName:
        """The one score of the figures that pool all series: that of most series, and RMSE in a tie with MAE."""
        counts = Counter(series.result.config.score for series in self.series.values())
        return max(counts, key=lambda name: (counts[name], name))

    def with_aggregation(self, recipe: Recipe, focus: str | None) -> PanelSummary:
        """Return the same forecasts, totalled by the `sum_over` and `average` of `recipe`."""
        recipe = self.recipe.model_copy(update={"sum_over": recipe.sum_over, "average": recipe.average})
        return replace(self, result=replace(self.result, recipe=recipe), focus=focus)

    @cached_property
    def backtests(self) -> dict[str, BacktestSummary]:
        """By key, for the series that could be tested."""
        return {series.history.key: series.backtest for series in self.series.values() if series.backtest}

    @cached_property
    def external_backtests(self) -> dict[str, dict[str, ExternalSummary]]:
        """By external model, in the order of the table's columns, and then by series key."""
        by_model: dict[str, dict[str, ExternalSummary]] = {
            model: {} for series in self.series.values() for model in series.result.config.external_models
        }
        for key, backtest in self.backtests.items():
            for model, external in backtest.external.items():
                by_model[model][key] = external
        return {model: by_key for model, by_key in by_model.items() if by_key}

    def measure_external_accuracy(self, model: str, role: Role = Role.EXTERNAL) -> Accuracy:
        """Return the accuracy of the external `model`, or of another `role` on the same rows, over all series."""
        test = ForecastTable.concatenate(external.table for external in self.external_backtests[model].values())
        return measure_accuracy(test, role, Role.BASELINE, self.score)

    @property
    def has_external_table(self) -> bool:
        return bool(self.result.panel.longest.external_forecasts)

    @cached_property
    def has_aligned_folds(self) -> bool:
        """Whether the backtests of the active series add up to one of the total, at the horizon of its forecast."""
        active = [series for series in self.series.values() if not series.result.config.has_ended]
        origins = {get_common_origin(series.backtest.table) for series in active if series.backtest}
        return len(origins) <= 1 and not self.has_external_table

    def with_aligned_backtest(self, cache: Cache, progress: ProgressCallback | None = None) -> PanelSummary:
        """Unless `has_aligned_folds`, backtest again with one cutoff and the forecast's horizon."""
        if self.has_aligned_folds:
            return self
        # As in the first run, the aggregation settings stay out of the cache keys.
        horizon, panel = next(iter(self.series.values())).result.config.horizon, self.result.panel
        recipe = self.recipe.with_settings(horizon=horizon, sum_series=True, sum_over=None, average=None)
        run = partial(
            run_pipeline, splits=["test"], models=[Role.SELECTED, Role.BASELINE], cache=cache, progress=progress
        )
        result = catch_refusal(run, panel.without_external_forecasts if self.has_external_table else panel, recipe)
        return self if isinstance(result, Refusal) else replace(self, aligned_result=result)

    @cached_property
    def test_totals(self) -> Totals:
        """The grand total alone. Like its forecast, it leaves out the series that have ended."""
        result, tables = self.aligned_result or self.result, {}
        for index, series in result.series.items():
            if not series.config.has_ended:
                with suppress(Refusal):
                    tables[index] = require_role_table(series, "test")
        root = Hierarchy(self.result.panel.hierarchy.nodes[:1])
        return _get_totals(catch_refusal(compute_totals, result.panel, root, tables, (), self.recipe.average))

    @cached_property
    def total_backtest(self) -> TotalBacktest | None:
        """The backtest of the grand total over the period of `grand_total`."""
        if not self.test_totals.tables:
            return None
        test, futures = self.test_totals.tables[0], self.future_totals.tables if self.focus else []
        period = get_headline_period(futures[0], self.recipe, self.focus) if futures else "horizon"
        average = should_average(test.history, self.recipe)
        return backtest_total(test, Role.SELECTED, Role.BASELINE, self.score, period, average)

    @cached_property
    def untested_keys(self) -> list[str]:
        """The series that are in the total but not in its backtest, largest first."""
        not_in_total = {series.key for series in self.future_totals.omitted}
        return [series.key for series in self.test_totals.omitted if series.key not in not_in_total]

    @cached_property
    def series_accuracy(self) -> Accuracy | None:
        """The accuracy over the steps of every series' own test part, in which larger series weigh more."""
        if not self.backtests:
            return None
        test = ForecastTable.concatenate(backtest.table for backtest in self.backtests.values())
        return measure_accuracy(test, Role.SELECTED, Role.BASELINE, self.score)

    @property
    def future_totals(self) -> Totals:
        return _get_totals(self._future_aggregation)

    @property
    def aggregation_error(self) -> str:
        """Why the forecasts cannot be added up, if they cannot."""
        return str(self._future_aggregation) if isinstance(self._future_aggregation, Refusal) else ""

    @cached_property
    def _future_aggregation(self) -> Totals | Refusal:
        return catch_refusal(self.result.aggregate, self._future_tables)

    @cached_property
    def omissions(self) -> list[Omission]:
        """The series that are not in the total, largest first or, if there is no total, those that did not run."""
        reasons = {series.history.key: series.remark for series in self.series.values()} | self.excluded
        omitted = self.future_totals.omitted
        other_keys = self.unreadable_keys if self.future_totals.tables else self.excluded
        return [
            *(Omission(key, share, reasons[key] or f"It {reason}.") for key, reason, share in omitted),
            *(Omission(key, np.nan, reasons[key]) for key in other_keys),
        ]

    @cached_property
    def grand_total(self) -> PeriodTotal | None:
        tables = self.future_totals.tables
        return get_headline_total(tables[0], Role.SELECTED, self.recipe, self.focus) if tables else None

    @cached_property
    def period_totals(self) -> list[PeriodTotal]:
        """The grand total by the recipe's period, if it has one."""
        tables, period = self.future_totals.tables, self.recipe.sum_over
        if not tables or period not in get_aggregation_periods(tables[0].history):
            return []
        return get_period_totals(tables[0], Role.SELECTED, period, self.is_averaged)

    @cached_property
    def subtotal_tables(self) -> dict[str, list[ForecastTable]]:
        """By level, which is named by its key columns."""
        totals, tables = self.future_totals, defaultdict(list)
        for node, table in zip(totals.nodes[1:], totals.tables[1:], strict=True):
            tables[" / ".join(node.keys)].append(table)
        return dict(tables)

    def get_subtotals(self, level: str) -> dict[str, PeriodTotal]:
        """Return the totals by node name. Each level samples every series' paths, so it is computed on request."""
        if level not in self._subtotals:
            self._subtotals[level] = self._get_headline_totals(self.subtotal_tables[level])
        return self._subtotals[level]

    @cached_property
    def _subtotals(self) -> dict[str, dict[str, PeriodTotal]]:
        return {}

    @cached_property
    def headline_totals(self) -> dict[str, PeriodTotal]:
        """By series key."""
        return self._get_headline_totals(self._future_tables.values())

    def build_series_table(self) -> pd.DataFrame:
        rows = [self._build_row(series) for series in self.series.values()]
        table = pd.DataFrame(rows, list(self.series), _COLUMNS)
        is_redundant = {"Used": (table["Used"] == table["Winner"]).all(), "Remarks": not table["Remarks"].any()}
        return table.drop(columns=[name for name in is_redundant if is_redundant[name]]).dropna(axis=1, how="all")

    def build_omissions_table(self) -> pd.DataFrame:
        rows = [(key, 100 * share, reason) for key, share, reason in self.omissions]
        return pd.DataFrame(rows, columns=["Series", "Share", "Why"])

    def build_totals_frame(self, period: AggregationPeriod | None = None) -> pd.DataFrame:
        """Return the future of the total, the subtotals and each series, by `period` or else by the recipe's."""
        if not (tables := [*self.future_totals.tables, *self._future_tables.values()]):
            raise Refusal("No series could be forecast.")
        return build_totals_frame(ForecastTable.concatenate(tables).select_models(Role.SELECTED), self.recipe, period)

    def build_total_backtest_frame(self) -> pd.DataFrame:
        if not self.total_backtest:
            raise Refusal("These series have no total to test.")
        return self.total_backtest.build_frame()

    def build_forecast_frame(self) -> pd.DataFrame:
        """Return every test and future forecast: each listed model's, the baseline's and the selected model's."""
        tables, selections = [], []
        for series in self.series.values():
            for roles in filter(None, (series.backtest and series.backtest.table, series.future)):
                listed = series.result.get_table(roles.folds.part or "test").columns
                # Without a heading, `ForecastTable.table` keeps the rows that an external model did not forecast.
                columns = {name: replace(listed[name], heading="") for name in series.result.config.models}
                columns |= {name: replace(listed[name], intervals=None) for name in series.result.config.fitted_models}
                columns |= {role.value: roles.columns[role] for role in (Role.BASELINE, Role.SELECTED)}
                tables.append(ForecastTable.from_series(roles.rows, columns))
                selections.append(series.result.selection)
        if not tables:
            raise Refusal("No series could be tested or forecast.")
        frame = ForecastTable.concatenate(tables).table(ranges=True, iso=True)
        row_counts = [len(table.fold) for table in tables]
        winners = np.repeat([selection.winner for selection in selections], row_counts)
        frame.insert(list(frame).index(Role.SELECTED), "winner", winners)
        return frame.assign(used=np.repeat([selection.chosen for selection in selections], row_counts))

    @property
    def _future_tables(self) -> dict[int, ForecastTable]:
        return {index: series.future for index, series in self.series.items() if series.future}

    def _get_headline_totals(self, tables: Iterable[ForecastTable]) -> dict[str, PeriodTotal]:
        totals = {}
        for table in tables:
            check_cancelled()
            totals[table.history.key] = get_headline_total(table, Role.SELECTED, self.recipe, self.focus)
        return totals

    def _build_row(self, series: SeriesSummary) -> dict[str, object]:
        history, selection = series.history, series.result.selection
        positions = np.linspace(0, len(history) - 1, min(len(history), _SPARKLINE_POINTS)).round().astype(int)
        values = history.filled[positions]
        row: dict[str, object] = {
            "Series": history.key,
            "Shape": ((values - values.min()) / (np.ptp(values) or 1)).round(4),
            "Used": get_model_title(selection.chosen),
            "Remarks": series.remark,
        }
        if total := self.headline_totals.get(history.key):
            row |= {"Forecast": total.value, "Low": total.lower, "High": total.upper}
            row["On a year before"] = 100 * total.change
        if backtest := series.backtest:
            row |= {"Winner": get_model_title(selection.winner), "Skill": 100 * backtest.skill}
            row |= {"Real win": _OUTCOME_LABELS[backtest.outcome], "Scaled error": backtest.mase}
            if external := backtest.external.get(next(iter(self.external_backtests), "")):
                row["Yours"] = 100 * external.skill
                if external.interval_count:
                    row["In range"] = 100 * external.covered_count / external.interval_count
                    row["Drifted"] = external.drift
        return row


def _get_totals(totals: Totals | Refusal) -> Totals:
    """Series on different calendars have no total, and are still summarized one by one."""
    return Totals([], 0) if isinstance(totals, Refusal) or not totals.tables else totals
