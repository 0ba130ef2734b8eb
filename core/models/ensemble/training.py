"""The training stage: one set of global learners per fit, on rows that are sampled from the whole panel."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ...utils.cache import Cache
from ...utils.cancellation import check_cancelled
from ...utils.errors import Failure, capture_failure
from ...utils.parallel import map_parallel
from ..base import FitProgress
from .blocks import SeriesBlock
from .learners import MIN_TRAINING_ROWS, GlobalLearners, TrainingSet, fit_learners
from .preprocessor import BlockPreprocessor, PreprocessorSettings, get_training_positions

# Above `_BASE_PANEL_SIZE` series, the budgets grow with the square root of their number, up to `_MAX_BUDGET_FACTOR`.
_BASE_PANEL_SIZE, _MAX_BUDGET_FACTOR = 200, 3
_MAX_RETAINED_POSITIONS = 200_000  # summed over the series of all retained preprocessors


class TrainingResult(NamedTuple):
    learners: dict[int, GlobalLearners | None]  # by fit; None where there are too few training rows
    preprocessors: dict[int, dict[int, BlockPreprocessor]]  # by block and fit: those retained for forecasting


class _SamplingJob(NamedTuple):
    block_index: int
    block: SeriesBlock  # only the series that were drawn
    fit_index: int
    seeds: list[int]
    rows_per_value: float
    last_origin: int | None = None  # if given, the preprocessor is built up to it and retained


def train_learners(
    blocks: Sequence[SeriesBlock], settings: PreprocessorSettings, progress: FitProgress, cache: Cache
) -> TrainingResult:
    """Fit the learners that any of `blocks` needs, unless they are in `cache`."""
    needed = [block.schedule.fit_indices for block in blocks if len(block.folds)]
    fit_indices: list[int] = np.unique(np.concatenate(needed)).tolist()
    # Rounded up to a power of two, so that a small change of horizon needs no new fits.
    steps = 1 << (max(block.folds.steps for block in blocks) - 1).bit_length()
    preprocessors = defaultdict[int, dict[int, BlockPreprocessor]](dict)

    def fit_missing(missing: list[int]) -> Iterator[GlobalLearners | None]:
        jobs_by_fit = [_plan_sampling(blocks, fit_indices[index], steps, settings) for index in missing]
        jobs = list(_mark_retained(chain.from_iterable(jobs_by_fit), blocks))
        # Each fit consumes its results as they arrive, so that only one fit's training rows are in memory.
        with closing(map_parallel(partial(capture_failure, partial(_run_sampling, settings, steps)), jobs)) as results:
            outcomes = enumerate(zip(jobs, results, strict=True))
            for fit_jobs in jobs_by_fit:
                training_sets = dict[tuple[int, str], TrainingSet]()
                for job_index, (job, result) in islice(outcomes, len(fit_jobs)):
                    progress(job_index / len(jobs))
                    if isinstance(result, Failure):
                        continue  # the forecasting stage reports it, for these series only
                    for row, training_set in result[0].items():
                        training_sets[job.seeds[row], job.block.tasks[row].series.digest] = training_set
                    if result[1]:
                        preprocessors[job.block_index][job.fit_index] = result[1]
                # Ordered by seed, because the blocks depend on the folds, and a fit must not.
                ordered = [training_sets[key] for key in sorted(training_sets)]
                yield fit_learners(ordered, fit_jobs[0].rows_per_value, settings.config) if fit_jobs else None
            next(outcomes, None)  # a generator that is closed before it is exhausted cancels its workers

    digests = sorted(series.digest for block in blocks for series, _ in block.tasks if not series.is_total)
    digest = hashlib.sha256("".join(digests).encode()).hexdigest()
    keys = [(GlobalLearners, digest, settings, fit_index, steps) for fit_index in fit_indices]
    learners = cache.get_many(keys, fit_missing)
    return TrainingResult(dict(zip(fit_indices, learners, strict=True)), preprocessors)


def _plan_sampling(
    blocks: Sequence[SeriesBlock], fit_index: int, steps: int, settings: PreprocessorSettings
) -> list[_SamplingJob]:
    """Draw series in an order that differs for each fit, until both the series budget and the row budget are met."""
    check_cancelled()
    cutoff, config = blocks[0].timeline.fit_cutoffs[fit_index], settings.config
    candidates = sorted(
        (_hash_series_key(series.key, fit_index), index, row)
        for index, block in enumerate(blocks)
        for row, (series, _) in enumerate(block.tasks)
        if series.instants[0] <= cutoff and not series.is_total
    )
    budget_factor = min(max(math.sqrt(len(candidates) / _BASE_PANEL_SIZE), 1), _MAX_BUDGET_FACTOR)
    row_budget = budget_factor * config.row_budget
    seeds, series_count, value_count = defaultdict[int, dict[int, int]](dict), 0, 0
    for key_hash, index, row in candidates:
        if series_count >= budget_factor * config.series_budget and value_count >= row_budget:
            break
        check_cancelled()
        drawn = blocks[index].select_series([row])
        if positions := len(
            get_training_positions(drawn.values[0], drawn.get_training_end(fit_index), settings.window)
        ):
            # The forecast of a single series does not depend on its key.
            seeds[index][row] = key_hash if len(candidates) > 1 else 0
            series_count, value_count = series_count + 1, value_count + positions
    if value_count < MIN_TRAINING_ROWS:
        return []
    rows_per_value = min(steps, config.max_rows_per_value, row_budget / value_count)
    return [
        _SamplingJob(index, blocks[index].select_series(rows), fit_index, [by_row[row] for row in rows], rows_per_value)
        for index, by_row in seeds.items()
        for rows in [sorted(by_row)]
    ]


def _hash_series_key(key: str, fit_index: int) -> int:
    """Return a 64-bit hash that is the same in every process. It excludes the values, which would leak the future."""
    return int.from_bytes(hashlib.blake2b(repr((fit_index, key)).encode(), digest_size=8).digest())


def _mark_retained(jobs: Iterator[_SamplingJob], blocks: Sequence[SeriesBlock]) -> Iterator[_SamplingJob]:
    """Retain the preprocessors that forecasting would rebuild, within a memory budget. No result depends on it."""
    position_count = 0
    for job in jobs:
        block = job.block
        if block is blocks[job.block_index] and len(block.folds):
            origins = block.schedule.origins[block.schedule.fit_indices == job.fit_index]
            size = len(block) * (int(origins[-1]) + block.folds.steps) if len(origins) else math.inf
            if position_count + size <= _MAX_RETAINED_POSITIONS:
                position_count += int(size)
                yield job._replace(last_origin=int(origins[-1]))
                continue
        yield job


def _run_sampling(
    settings: PreprocessorSettings, steps: int, job: _SamplingJob
) -> tuple[dict[int, TrainingSet], BlockPreprocessor | None]:
    last_origin = job.block.get_training_end(job.fit_index) if job.last_origin is None else job.last_origin
    with np.errstate(all="ignore"):
        preprocessor = BlockPreprocessor(job.block, job.fit_index, last_origin, settings)
        training_sets = preprocessor.sample_training_sets(job.seeds, job.rows_per_value, steps)
    return training_sets, None if job.last_origin is None else preprocessor
