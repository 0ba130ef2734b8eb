"""The pipeline's unit of work and of caching: one forecaster and the series that it must see together."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from ..models.base import Forecaster, ForecastTask
from ..splitters.folds import FoldLayout


@dataclass(frozen=True, eq=False)
class Batch:
    """A local model has a batch per series. A global model has one for all the series that share its settings."""

    model: str
    forecaster: Forecaster
    tasks: tuple[ForecastTask, ...]
    indices: tuple[int, ...]  # of each task's series in the panel
    layout: FoldLayout
    season: int
    unbounded: bool

    @property
    def nbytes(self) -> int:
        """Excludes the series, which belong to the panel."""
        return 1_000 * len(self.tasks)

    @cached_property
    def prediction_key(self) -> Hashable:
        """Everything that the point forecasts depend on, and nothing else."""
        return self.forecaster, self.unbounded, "".join(task.series.digest + task.folds.digest for task in self.tasks)

    @property
    def interval_key(self) -> Hashable:
        return "intervals", self.prediction_key, self.layout, self.season
