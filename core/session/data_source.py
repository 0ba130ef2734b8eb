"""A session's data (an upload, a sample or a snapshot) and its cached reads."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from ..data.series import Series
from ..io import LoadedSeries, Reading, Table, load_table, read_series
from ..io.panels import LoadedPanel, read_panel, suggest_key_columns
from ..samples import sample
from ..sharing.store import SnapshotStore
from ..utils.errors import Refusal
from .cache import get_or_raise
from .key_candidates import find_key_candidates

PASTED_SOURCE_NAME = "pasted cells"


class MissingFileError(Refusal):
    def __init__(self, source: SessionSource) -> None:
        if source.snapshot:
            message = "This was a copy of a shared report, which has been deleted or has expired. Its data is gone too."
        elif source.name:
            message = (
                f"Add {source.name} again to carry on. Your settings are kept, but this tab does not have the file."
            )
        else:
            message = "The recipe is ready. Now add the file to apply it to."
        super().__init__(message)


@dataclass(frozen=True)
class SessionSource:
    name: str
    data: bytes | None = field(repr=False)  # None for a file that this session lacks, or a deleted snapshot
    sample: str = ""
    snapshot: str = ""
    series: Series | None = field(default=None, compare=False)  # set for a snapshot, which has no file

    @staticmethod
    def from_sample(name: str) -> SessionSource:
        return SessionSource(sample(name).title, sample(name).path.read_bytes(), name)

    @staticmethod
    def from_snapshot(snapshot_id: str) -> SessionSource:
        series = SnapshotStore.from_environment().load_series(snapshot_id)
        return SessionSource(series.name, b"", snapshot=snapshot_id, series=series)

    @property
    def default_reading(self) -> Reading:
        """A sample of several series opens on one of them."""
        return Reading(where=sample(self.sample).where if self.sample else ())

    @property
    def is_upload(self) -> bool:
        return self.data is not None and not (self.sample or self.snapshot)

    @property
    def file_name(self) -> str:
        """Empty unless the data is a file on the user's computer."""
        return self.name if self.is_upload and self.name != PASTED_SOURCE_NAME else ""

    @property
    def label(self) -> str:
        kind = "Sample" if self.sample else "Your copy of a shared report" if self.snapshot else "Your file"
        return f"{kind}: {self.name}" if self.name else "No file yet"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data or self.snapshot.encode()).hexdigest()

    def read_table(self, reading: Reading) -> Table:
        data, reading = self.data, reading.for_table()
        if data is None:
            raise MissingFileError(self)
        return get_or_raise((self.digest, "table", reading), lambda: load_table(data, reading))

    def read_series(self, reading: Reading) -> LoadedSeries:
        if self.series:
            return LoadedSeries(self.series, (), (), self.series.name, (), {})
        if self.data is None:
            raise MissingFileError(self)
        return get_or_raise((self.digest, "series", reading), lambda: read_series(self.read_table(reading), reading))

    def read_panel(self, reading: Reading) -> LoadedPanel:
        if self.data is None:
            raise MissingFileError(self)
        return get_or_raise((self.digest, "panel", reading), lambda: read_panel(self.read_table(reading), reading))

    def list_key_candidates(self, reading: Reading) -> tuple[str, ...]:
        """Return the columns that could split the one series of `reading`, or () if it has a step for each row."""
        table = self.read_table(reading)
        if len(table) <= len(self.read_series(reading).series.observed):
            return ()
        return get_or_raise((self.digest, "key candidates", reading), lambda: find_key_candidates(table, reading))

    def infer_key_columns(self, reading: Reading) -> tuple[str, ...]:
        table = self.read_table(reading)
        return get_or_raise((self.digest, "keys", reading), lambda: suggest_key_columns(table, reading))
