"""Align external forecasts with the steps of their series, and count those that cannot be scored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.external_forecasts import ExternalForecasts
from ...data.series import Series
from ...utils.errors import Refusal
from ...utils.number_format import format_count
from ...utils.text import join_words
from ...utils.types import IntArray
from ..cells.time_of_day import NAT
from ..notes import quote, quote_list
from ..options import Reading
from ..tables.table import Table
from .parsing import OPTION, ParsedForecasts, concat_forecasts, get_model_names, parse_forecasts
from .step_bounds import get_step_bounds
from .total_detection import describe_total_table

_MAX_MODELS = 12


class _SeriesMatch(NamedTuple):
    indices: IntArray  # for each row, the index of its series, or -1 if none matches
    key_names: list[str]  # the case-folded names of the columns that were matched


def attach_forecasts(series: Sequence[Series], tables: Sequence[Table], reading: Reading) -> tuple[list[Series], str]:
    """Return each series with its external forecasts, if any, and a summary of the rows used and skipped."""
    parsed = [parse_forecasts(table, reading) for table in tables]
    total_notes = [describe_total_table(item, series, _match_series(item.keys, series).indices) for item in parsed]
    if all(total_notes):
        raise Refusal(total_notes[0], OPTION)
    forecasts = concat_forecasts([item for item, note in zip(parsed, total_notes, strict=True) if not note])
    if len(models := get_model_names(forecasts.values)) > _MAX_MODELS:
        raise Refusal(
            f"The table has {len(models):,} columns of forecasts. At most {_MAX_MODELS} can be judged.", OPTION
        )
    has_value = forecasts.values[models].notna().any(axis=1).to_numpy()
    (series_indices, key_names), skip_counts, matched = _match_series(forecasts.keys, series), Counter[str](), []
    unmatched_rows = np.flatnonzero(has_value & (series_indices < 0))
    skip_counts["of another series"] = len(unmatched_rows)
    groups = pd.Series(series_indices[has_value]).groupby(series_indices[has_value]).indices
    for index, item in enumerate(series):
        rows = np.flatnonzero(has_value)[groups.get(index, [])]
        matched.append(
            replace(item, external_forecasts=_align_forecasts(forecasts, rows, item, tuple(models), skip_counts))
        )
    used_count = sum(len(item.external_forecasts.origins) for item in matched if item.external_forecasts)
    reasons = join_words([f"{count:,} {reason}" for reason, count in skip_counts.items() if count])
    if not used_count:
        if len(unmatched_rows):
            example_key = (
                quote(" / ".join(forecasts.keys.iloc[unmatched_rows[0]].dropna()))
                if forecasts.keys.shape[1]
                else "no key column"
            )
            reasons += f". It has {example_key} where the data has {quote(series[0].key or series[0].name)}"
        raise Refusal(f"None of the table's forecasts can be judged: {reasons or 'it has no values'}.", OPTION)
    labels = [name for name in forecasts.keys.columns if name.casefold() not in (*key_names, "unique_id")]
    sentences = [
        f"Using {format_count(used_count, 'row')} of forecasts.",
        f"Left out {reasons}." * bool(reasons),
        _describe_skipped_columns(forecasts.skipped | dict.fromkeys(labels, "was read as labels, not numbers")),
        *(f"Left out one table. {note}" for note in total_notes if note),
    ]
    return matched, " ".join(filter(None, sentences))


def _describe_skipped_columns(reasons: dict[str, str]) -> str:
    names_by_reason = defaultdict(list)
    for name, reason in reasons.items():
        names_by_reason[reason].append(name)
    clauses = [
        f"{quote_list(names)}, {'which' if len(names) == 1 else 'each of which'} {reason}"
        for reason, names in names_by_reason.items()
    ]
    return f"Not judged: {'; '.join(clauses)}." * bool(clauses)


def _normalize_label(label: str) -> str:
    """Strip leading zeros, which spreadsheets drop, and the apostrophe that escapes formulas in CSV exports."""
    label = label.strip().removeprefix("'")
    return label.lstrip("0") or "0" if label.isdecimal() else label


def _match_series(keys: pd.DataFrame, series: Sequence[Series]) -> _SeriesMatch:
    keys = keys.fillna("").map(_normalize_label).rename(columns=str.casefold)
    columns = [column.casefold() for column, _ in series[0].where]
    if columns and set(columns) <= set(keys):
        indices = {
            tuple(_normalize_label(value) for _, value in item.where): index for index, item in enumerate(series)
        }
        rows = keys[columns].itertuples(index=False, name=None)
        return _SeriesMatch(np.array([indices.get(labels, -1) for labels in rows]), columns)
    indices_by_name = {_normalize_label(item.key or item.name): index for index, item in enumerate(series)}
    matches = [
        _SeriesMatch(np.asarray(keys[name].map(indices_by_name).fillna(-1), np.int64), [name]) for name in keys.columns
    ]
    no_match = _SeriesMatch(np.full(len(keys), -1), [])
    best = max([no_match, *matches], key=lambda match: np.count_nonzero(match.indices >= 0))
    is_single_series = len(series) == 1 and (
        not keys.shape[1] or (not series[0].key and keys.filter(["unique_id"]).nunique().sum() <= 1)
    )
    return _SeriesMatch(np.zeros(len(keys), np.int64), []) if is_single_series and best is no_match else best


def _align_forecasts(
    forecasts: ParsedForecasts, rows: IntArray, series: Series, models: tuple[str, ...], skip_counts: Counter[str]
) -> ExternalForecasts | None:
    issued, target, is_cutoff = (forecasts.rows[name].to_numpy()[rows] for name in ("issued", "target", "is_cutoff"))
    starts, ends = get_step_bounds(series)
    targets = np.searchsorted(starts, target, side="right") - 1
    # A cutoff includes its own step. An issue date includes only the steps that ended by then.
    origins = (
        np.where(is_cutoff, np.searchsorted(starts, issued, side="right"), np.searchsorted(ends, issued, "right")) - 1
    )
    exclusions = {
        "with an unreadable date": (issued == NAT) | (target == NAT),
        "whose actual value is still to come": target >= ends[-1],
        "made before the data starts": origins < 0,
        "made after their period began": (targets <= origins) | (~is_cutoff & (issued > starts[targets])),
        "for a time with no actual value": (target >= ends[targets]) | np.isnan(series.values[targets]),
    }
    mask = np.ones(len(rows), dtype=np.bool_)
    for reason, is_excluded in exclusions.items():
        skip_counts[reason] += int((mask & is_excluded).sum())
        mask &= ~is_excluded
    if not mask.any():
        return None
    values = forecasts.values.iloc[rows[mask]].set_index([origins[mask], targets[mask]])
    if values.index.duplicated().any():
        conflicts = values[list(models)].groupby([targets[mask], issued[mask]]).nunique().max(axis=1) > 1
        for position, _ in conflicts.index[conflicts][:1]:
            raise Refusal(
                f"The table has several forecasts for {series.format_label(position)} made at one time. If they are "
                "for "
                "different series, give it the data's key column. If they are for shorter steps, total them first.",
                OPTION,
            )
    latest = values.iloc[np.argsort(issued[mask], kind="stable")].groupby(level=[0, 1]).last()
    skip_counts["replaced by a later version from the same step"] += int(
        values[models[0]].count() - latest[models[0]].count()
    )
    origins, targets = (np.asarray(latest.index.get_level_values(level), np.int64) for level in (0, 1))
    return ExternalForecasts(
        origins, targets, {name: latest[name].to_numpy(np.float64) for name in latest.columns}, models
    )
