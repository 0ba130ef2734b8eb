"""The notes and warnings that the command line and the library give about one series' table."""

from ...config.resolved import ResolvedConfig
from ...diagnostics.anomalies import describe_incomplete_last_value
from ...diagnostics.target_leakage import describe_target_leakage
from ...forecasts.table import ForecastTable
from ...metrics.scores import METRICS, score_table
from ...pipeline.result import SeriesResult
from ...utils.number_format import format_count
from .external_forecasts import describe_external_forecast, describe_scored_rows, detect_drift, list_leakage_warnings
from .series_descriptions import (
    describe_coverage,
    describe_default_score,
    describe_intervals,
    describe_limits,
    describe_scenario,
    describe_untested_steps,
    format_score_table,
)


def list_warnings(config: ResolvedConfig, table: ForecastTable) -> list[str]:
    """Return what is worth reporting even among thousands of series."""
    series, warnings = config.series, [describe_target_leakage(config)]
    warnings += [f"{name} {text}" for name in table.models if (text := table.describe_failure(name))]
    if question := describe_incomplete_last_value(series, config.season):
        warnings.append(f"{question} If so, add --ignore {series.format_iso(series.observed[-1:])[0][:19]}")
    return list(filter(None, warnings))


def list_shared_notes(config: ResolvedConfig, table: ForecastTable) -> list[str]:
    """Return notes that are worded alike for every series, so that a panel can count them."""
    notes = [f"{name}: {text}" for name, column in table.columns.items() for text in column.remarks]
    is_future = table.folds.part == "future"
    about_split = describe_scenario(config, table.valid_models) if is_future else describe_untested_steps(config)
    return list(filter(None, [*notes, describe_limits(config), about_split]))


def list_series_notes(table: ForecastTable) -> list[str]:
    describe = describe_intervals if table.folds.part == "future" else describe_coverage
    forms = [f"{name} chose {column.form}." for name, column in table.columns.items() if column.form]
    return forms + [f"{name}: {text}" for name in table.valid_models if (text := describe(table, name))]


def list_external_warnings(table: ForecastTable) -> list[str]:
    return list_leakage_warnings(table) + [
        f"The actual values ran {side.lower()} the range of {table.get_title(name)}."
        for name in table.external_models
        if (side := detect_drift(table, name))
    ]


def list_external_notes(result: SeriesResult, table: ForecastTable, is_coverage_reported: bool) -> list[str]:
    if not (names := table.external_models):
        return []
    notes = [*(describe_external_forecast(result, table, name) for name in names), describe_scored_rows(table)]
    coverage = [f"{table.get_title(name)}: {text}" for name in names if (text := describe_coverage(table, name))]
    return notes if is_coverage_reported else notes + coverage


def list_score_notes(config: ResolvedConfig, table: ForecastTable, baseline: str) -> list[str]:
    """Return every metric on the test part, as lines for a terminal."""
    scores, scored = score_table(table), format_count(int(table.scored_mask.sum()), "forecast")
    undefined = scores.columns[scores.isna().any()]
    return [
        f"Trained to {config.series.format_label(config.cutoff)}; scored {scored} from "
        f"{format_count(len(table.folds), 'origin')}. The baseline is {table.get_inline_title(baseline)}.",
        format_score_table(scores),
        *filter(None, [describe_default_score(config)]),
        *["Misses cancel out in bias, so the baseline was picked by MAE."] * (config.score == "bias"),
        *(f"{name} is undefined because {METRICS[name].undefined_when}." for name in undefined),
    ]
