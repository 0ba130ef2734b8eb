"""Progress reporting for work that has several stages."""

from ...utils.cancellation import check_cancelled
from ..base import FitProgress


def scale_progress(progress: FitProgress, start: float, end: float) -> FitProgress:
    """Return a callback that checks for cancellation, and maps a stage's fraction to between `start` and `end`."""

    def report_progress(fraction: float) -> None:
        check_cancelled()
        progress(min(start + (end - start) * fraction, end))

    return report_progress
