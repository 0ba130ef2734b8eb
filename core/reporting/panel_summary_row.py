"""One series' row in the summary of a panel: how its selected model did, and what to say about it."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..data.series import Series
from ..diagnostics.anomalies import describe_incomplete_last_value
from ..forecasts.table import ForecastTable
from ..metrics.scores import get_ranking_metric, score
from ..model_selection.significance import verdict
from ..models.ensemble.closures import SUDDEN_RUN_REMARK
from ..pipeline.result import Role, SeriesResult
from ..splitters.folds import Split
from ..utils.errors import Refusal, catch_refusal
from .text.external_forecasts import detect_drift, list_leakage_warnings
from .text.omissions import describe_activity
from .text.series_descriptions import TOO_SHORT_TO_TEST, describe_metric_fallback

_TIE_TOLERANCE = 1e-6  # relative; a forecast that went through a spreadsheet has lost digits

type Comparison = Literal["win", "tie", "loss"]


class ExternalSummary(NamedTuple):
    table: ForecastTable  # the external forecast, the selected model and the baseline, by role, on their shared rows
    skill: float
    against_baseline: Comparison
    against_selected: Comparison
    interval_count: int  # the scored rows that have an interval
    covered_count: int  # by the narrowest one
    drift: str


class BacktestSummary(NamedTuple):
    table: ForecastTable  # the selected model and the baseline, by role
    outcome: str  # of the winner's significance test against the baseline, on the training folds
    skill: float  # the fraction of the baseline's test error that the selected model removes
    against_baseline: Comparison
    mase: float
    external: dict[str, ExternalSummary]  # by model


@dataclass(frozen=True, eq=False)
class SeriesSummary:
    result: SeriesResult
    backtest: BacktestSummary | None  # None if the selected model cannot be scored on the test part
    future: ForecastTable | None  # by role; None if the series has ended or cannot be forecast
    remark: str
    may_have_closed: bool  # whether `future` allows for trailing zeros to be a closure

    @property
    def history(self) -> Series:
        return self.result.config.series


def require_role_table(result: SeriesResult, split: Split) -> ForecastTable:
    """Raise `Refusal` unless the selected model has forecasts for `split`."""
    result.get_table(split).require(result.selection.chosen)
    return result.get_role_table(split)


def summarize_series(result: SeriesResult) -> SeriesSummary:
    """Raise `Refusal` if an active series has neither a backtest nor a forecast."""
    config, remarks, backtest = result.config, [describe_activity(result.config)], None
    test = catch_refusal(require_role_table, result, "test")
    future = None if config.has_ended else catch_refusal(require_role_table, result, "future")
    if isinstance(test, Refusal):
        if isinstance(future, Refusal):
            raise future
        remarks.append(str(test) if config.has_cutoff else TOO_SHORT_TO_TEST)
    else:
        backtest = _summarize_backtest(result, test)
        remarks += _list_backtest_remarks(result)
    if isinstance(future, Refusal):
        remarks.append(str(future))
        future = None
    remarks.append(describe_incomplete_last_value(config.series, config.season))
    may_have_closed = future is not None and SUDDEN_RUN_REMARK in future.columns[Role.SELECTED].remarks
    remarks.append(SUDDEN_RUN_REMARK * may_have_closed)
    return SeriesSummary(result, backtest, future, " ".join(filter(None, remarks)), may_have_closed)


def _compare_errors(error: float, reference: float) -> Comparison:
    return "tie" if math.isclose(error, reference, rel_tol=_TIE_TOLERANCE) else "win" if error < reference else "loss"


def _compute_skill(error: float, baseline_error: float) -> float:
    return 0 if _compare_errors(error, baseline_error) == "tie" else 1 - error / (baseline_error or np.nan)


def _summarize_backtest(result: SeriesResult, role_table: ForecastTable) -> BacktestSummary:
    config, model, test = result.config, result.selection.chosen, result.get_table("test")
    metric = get_ranking_metric(test, config.score)
    error, baseline_error = (score(test, name, metric) for name in (model, result.baseline))
    validation = result.validation if config.fold_count else None
    is_validated = validation and validation.scored_mask.any()
    return BacktestSummary(
        role_table,
        verdict(validation, result.baseline, config.score).outcome if validation and is_validated else "too few folds",
        _compute_skill(error, baseline_error),
        _compare_errors(error, baseline_error),
        score(test, model, "MASE"),
        {name: _summarize_external(result, name, metric) for name in test.external_models if test.scored_mask.any()},
    )


def _summarize_external(result: SeriesResult, model: str, metric: str) -> ExternalSummary:
    test = result.get_table("test")
    names = {Role.EXTERNAL: model, Role.SELECTED: result.selection.chosen, Role.BASELINE: result.baseline}
    columns = test.align_models(*names.values()).columns
    table = ForecastTable.from_series(test.rows, {role.value: columns[name] for role, name in names.items()})
    error, selected_error, baseline_error = (score(test, name, metric) for name in names.values())
    interval_count = covered_count = 0
    if (intervals := test.get_intervals(model)) and intervals.lower:
        interval_count = int((intervals.has_bounds & test.scored_mask).sum())
        covered_count = int((intervals.contains(test.actual, min(intervals.lower)) & test.scored_mask).sum())
    return ExternalSummary(
        table,
        _compute_skill(error, baseline_error),
        _compare_errors(error, baseline_error),
        _compare_errors(error, selected_error),
        interval_count,
        covered_count,
        detect_drift(test, model),
    )


def _list_backtest_remarks(result: SeriesResult) -> list[str]:
    config, test = result.config, result.get_table("test")
    remarks = test.describe_failures(*config.recipe.models)
    if config.score != "bias":
        remarks.append(describe_metric_fallback(test, config.score))
    return remarks + (list_leakage_warnings(test) if test.external_models else [])
