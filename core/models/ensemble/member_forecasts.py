"""The forecasting stage: for each block, every member's forecasts from every origin, and their errors."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...utils.cancellation import check_cancelled
from ...utils.errors import Failure, capture_failure
from ...utils.parallel import map_parallel
from ...utils.types import BoolArray, FloatArray
from ..base import FitProgress
from .blocks import SeriesBlock
from .combination import MemberForecasts, combine_forecasts, compute_weights, estimate_noise_ratios
from .error_record import ErrorContribution, PooledErrorRecord, PooledLogWeights, RecordSettings, record_errors
from .learners import GlobalLearners
from .members import EnsembleMembers
from .preprocessor import BlockPreprocessor, PreprocessorSettings


@dataclass(frozen=True, eq=False)
class FittedEnsemble:
    """What a worker needs, besides a block, to forecast it."""

    members: EnsembleMembers
    learners: Mapping[int, GlobalLearners | None]  # by fit
    preprocessor_settings: PreprocessorSettings
    record_settings: RecordSettings


class BlockJob(NamedTuple):
    block: SeriesBlock
    preprocessors: dict[int, BlockPreprocessor]  # by fit: those that the training stage retained


class BlockForecasts(NamedTuple):
    requested: MemberForecasts
    calibration_values: FloatArray  # by combination, series, origin and step, with NaN at the requested origins
    is_closure_explained: BoolArray  # by series and requested origin


def forecast_blocks(
    ensemble: FittedEnsemble, jobs: Sequence[BlockJob], progress: FitProgress
) -> tuple[list[BlockForecasts | Failure], PooledLogWeights]:
    """Return a result per job, and the log weights from all their errors, which are added in the order of `jobs`."""
    record = PooledErrorRecord(len(ensemble.members.names), ensemble.record_settings)
    results = list[BlockForecasts | Failure]()
    # A single job runs in this process, so it can report its own progress.
    run_job = partial(_forecast_block, ensemble, progress if len(jobs) == 1 else None)
    with closing(map_parallel(partial(capture_failure, run_job), jobs)) as outcomes:
        for job, outcome in zip(jobs, outcomes, strict=True):
            job.preprocessors.clear()
            if isinstance(outcome, Failure):
                results.append(outcome)
            else:
                results.append(outcome[0])
                record.add(outcome[1])
            progress(len(results) / len(jobs))
    return results, record.compute_log_weights()


@np.errstate(all="ignore")
def _forecast_block(
    ensemble: FittedEnsemble, progress: FitProgress | None, job: BlockJob
) -> tuple[BlockForecasts, ErrorContribution]:
    block, members, config = job.block, ensemble.members, ensemble.record_settings.config
    origins, _, requested_rows, latest_folds, _ = block.schedule
    forecasts = np.empty((len(members.names), len(block), len(origins), block.folds.steps))
    is_explained, is_shifted = np.empty((2, len(block), len(origins)), dtype=np.bool_)
    minimums = np.fmin.accumulate(block.values, axis=1)[:, origins, None]
    floors = np.where(minimums >= 0, minimums / 2, -np.inf)
    for fit_index, rows, preprocessor in _iterate_fits(job, ensemble.preprocessor_settings):
        values = preprocessor.forecast(origins[rows], ensemble.learners[fit_index])
        values[np.isinf(values)] = np.nan
        forecasts[:, :, rows] = np.maximum(values, floors[:, rows])
        is_explained[:, rows], is_shifted[:, rows] = preprocessor.get_closure_and_shift_masks(origins[rows])
        if progress:
            progress(0.9 * rows.stop / len(origins))
    log_weights, contribution = record_errors(block, forecasts, members.prior_weights[0], ensemble.record_settings)
    member_forecasts = MemberForecasts(
        forecasts, log_weights[..., latest_folds], estimate_noise_ratios(block), is_shifted
    )
    other_rows = np.delete(np.arange(len(origins)), requested_rows)
    others = member_forecasts.select_origins(other_rows)
    calibration_values = np.full((2, *forecasts.shape[1:]), np.nan)
    weights = compute_weights(others, None, members, config)
    calibration_values[:, :, other_rows] = combine_forecasts(others.values, weights, config.trim_fraction)
    requested = member_forecasts.select_origins(requested_rows)
    return BlockForecasts(requested, calibration_values, is_explained[:, requested_rows]), contribution


def _iterate_fits(job: BlockJob, settings: PreprocessorSettings) -> Iterator[tuple[int, slice, BlockPreprocessor]]:
    """Yield each fit's index, the rows of the origins that it serves, and its preprocessor."""
    schedule = job.block.schedule
    for fit_index in np.unique(schedule.fit_indices).tolist():
        check_cancelled()
        rows = slice(*np.searchsorted(schedule.fit_indices, [fit_index, fit_index + 1]).tolist())
        preprocessor = job.preprocessors.get(fit_index)
        last_origin = int(schedule.origins[rows][-1])
        yield fit_index, rows, preprocessor or BlockPreprocessor(job.block, fit_index, last_origin, settings)
