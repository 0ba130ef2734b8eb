"""Report how rows with duplicate timestamps were aggregated, or ask how to aggregate them."""

import numpy as np

from ...utils.number_format import format_count
from ...utils.types import IntArray
from ..columns.cached_parser import ColumnParser
from ..frequency.inference import infer_frequency
from ..notes import AmbiguousInputError, Answer, Note, quote
from .aggregation import AGGREGATION_ANSWERS, RowGroups

METHOD_VERBS = {"sum": "Added up", "mean": "Averaged", "last": "Kept the last of"}
METHOD_LABELS = {"sum": "Add them up", "mean": "Average them", "last": "Keep the last"}


def resolve_duplicates(parser: ColumnParser, target: int, groups: RowGroups) -> Note:
    sizes, method = groups.sizes, parser.reading.repeats
    preview = parser.format_rows(groups.rows[np.repeat(sizes > 1, sizes)])
    if method:
        alternatives = tuple(
            Answer(label, {"repeats": other}) for other, label in METHOD_LABELS.items() if other != method
        )
        times = format_count(int((sizes > 1).sum()), "time")
        return Note(f"{METHOD_VERBS[method]} the rows that share a time, at {times}.", preview, alternatives)
    values = parser.get_numbers(target).values[groups.rows]
    differing = np.minimum.reduceat(values, groups.starts) != np.maximum.reduceat(values, groups.starts)
    # Equal rows are an export error, unless the count per time varies as in a transaction log.
    if differing.any() or groups.has_varying_sizes:
        raise _make_duplicates_error(
            parser, target, groups, np.flatnonzero(differing if differing.any() else sizes > 1)
        )
    text = f"Counted once {format_count(groups.duplicate_count, 'row')} that repeated a time and its value."
    return Note(text, preview, (Answer(METHOD_LABELS["sum"], {"repeats": "sum"}),))


def _make_duplicates_error(
    parser: ColumnParser, target: int, groups: RowGroups, conflicts: IntArray
) -> AmbiguousInputError:
    rows = groups.rows[groups.starts[conflicts[0]] :][: groups.sizes[conflicts[0]]]
    timestamps = parser.timestamps
    values = parser.get_numbers(target).values[rows]
    time = quote(parser.format_time(rows[0]))
    lines = parser.table.grid.lines
    results = {"sum": values.sum(), "mean": values.mean(), "last": values[-1]}
    answers = [
        Answer(label, {"repeats": method}, f"{time} is {results[method]:.10g}")
        for method, label in METHOD_LABELS.items()
    ]
    question, option = "Take their sum, their mean or the last?", "--repeats sum, mean or last"
    if (
        timestamps.has_dates
        and infer_frequency(np.unique(timestamps.ticks[groups.rows[:10_000]]), None).calendar.unit == "step"
    ):
        answers = [*AGGREGATION_ANSWERS, *answers]
        question = (
            "If each row is a transaction, total them by day, week or month. If not, take their sum, mean or last."
        )
        option = f"--period day, week or month; or {option}"
    elif timestamps.has_dates and groups.duplicate_count > len(groups.rows) / 10:
        answers += AGGREGATION_ANSWERS
    return AmbiguousInputError(
        f"Times repeat{' with different values' * bool(np.ptp(values))} at {format_count(len(conflicts), 'time')}, "
        f"such as {time} on lines {lines[rows[0]]} and {lines[rows[1]]}. {question}",
        option,
        tuple(answers),
    )
