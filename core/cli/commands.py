"""The subcommands."""

import math
import sys
import time
from argparse import Namespace
from itertools import batched
from typing import Literal

from ..command_runner import Listener, Runner, report_reading
from ..config.quantile_options import parse_quantile_options
from ..config.recipe import Recipe
from ..forecasts.table import ForecastTable
from ..io import AmbiguousInputError, open_table, read_panel
from ..reporting.csv_export import build_series_frame, iter_export_frames, to_csv
from ..reporting.text.run_notes import list_score_notes
from ..utils.cache import Cache
from ..utils.errors import Refusal
from ..utils.parallel import use_workers
lazy from ..reporting.html_report import render_report_file
lazy from ..reporting.panel_report import build_panel_report
lazy from ..reporting.panel_summary import PanelSummary
lazy from ..reporting.series_report import build_report, get_report_model

_PROGRESS_INTERVAL_SECONDS = 5
_SERIES_PER_WRITE = 500
_MAX_ANSWERS = 16


def read(options: Namespace, recipe: Recipe) -> None:
    """Write the observed series, as ds,y."""
    loaded = read_panel(open_table(options.file, recipe.reading), recipe.reading)
    report_reading(loaded, _make_listener())
    for position, chunk in enumerate(batched(loaded.panel, _SERIES_PER_WRITE, strict=False)):
        sys.stdout.write(to_csv(build_series_frame(chunk, bool(recipe.reading.by)), header=position == 0))


def backtest(options: Namespace, recipe: Recipe) -> None:
    """Write the test part's forecasts, as unique_id,cutoff,ds,y and a column per model."""
    _run_command(options, recipe, "test", options.intervals)


def forecast(options: Namespace, recipe: Recipe) -> None:
    """Fit on all the data and write forecasts beyond its end, with 80 and 95 per cent ranges."""
    _run_command(options, recipe, "future", True)


def print_message(text: str) -> None:
    # Text from a file must not send control sequences to the terminal.
    print("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text), file=sys.stderr)


def format_refusal(refusal: Refusal) -> str:
    answers = refusal.answers if isinstance(refusal, AmbiguousInputError) else ()
    lines = [f"  {answer.label}{': ' if answer.preview else ''}{answer.preview}" for answer in answers[:_MAX_ANSWERS]]
    return "\n".join([str(refusal), *lines, *([f"Settle it with {refusal.option}"] if refusal.option else [])])


def _run_command(options: Namespace, recipe: Recipe, split: Literal["test", "future"], with_intervals: bool) -> None:
    if options.scheduler and not recipe.reading.by:
        raise Refusal("A cluster shares out the series of a file, so say which column tells them apart.", "--by")
    quantiles = parse_quantile_options(options.level, options.quantile)
    inputs = filter(None, (options.file, options.recipe, *options.forecasts))
    if options.report and options.report.exists() and any(map(options.report.samefile, inputs)):
        raise Refusal(f"The report would overwrite {options.report}. Give it another name.", "--report")
    # The report reuses the command's forecasts, so none may be evicted.
    cache = Cache(math.inf) if options.report else Cache()
    runner = Runner(options.file, options.forecasts, recipe, _make_listener(), cache)
    with use_workers(options.jobs, options.scheduler):
        scores = []
        if split == "test" and not runner.is_panel:
            # First, so that this table is freed before the output's is built.
            study = runner.study
            scores = list_score_notes(study.config, study.backtest(), study.baseline)
        tables = runner.compute_tables(split, with_intervals, quantiles)
        for line in scores:
            print_message(line)
        if options.report:
            options.report.write_text(_render_report(runner, options.focus), encoding="utf-8")
    for position, frame in enumerate(iter_export_frames(ForecastTable.concatenate(tables))):
        sys.stdout.write(to_csv(frame, header=position == 0))


def _render_report(runner: Runner, focus: str | None) -> str:
    if runner.is_panel:
        summary = PanelSummary.from_result(runner.run(), runner.loaded, focus)
        return render_report_file(
            build_panel_report(summary.with_aligned_backtest(runner.cache, runner.listener.progress))
        )
    study = runner.study
    return render_report_file(build_report(study, get_report_model(study), focus=focus))


def _make_listener() -> Listener:
    last_printed = time.monotonic()

    def print_progress(name: str, fraction: float) -> None:
        nonlocal last_printed
        if time.monotonic() - last_printed > _PROGRESS_INTERVAL_SECONDS:
            last_printed = time.monotonic()
            print_message(f"{name}: {fraction:.0%} done")

    return Listener(print_message, print_message, print_progress)
