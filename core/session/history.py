"""The undo history of a session."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..config.recipe import Recipe
from ..config.view import ViewState
from ..io import Reading
from .data_source import SessionSource
from .file_settings import EarlierSettings
from .recipe_transfer import DataSignature, SuspendedSetting

MAX_ENTRIES = 30
MAX_UPLOADS = 3  # of files that were read and, separately, of files that were not


class DataBinding(NamedTuple):
    """The data that a recipe was last adapted to."""

    source_digest: str
    reading: Reading
    signature: DataSignature


@dataclass(frozen=True)
class HistoryEntry:
    source: SessionSource
    recipe: Recipe
    forecast_files: tuple[SessionSource, ...] = ()  # tables of external forecasts
    binding: DataBinding | None = None  # None for a recipe from a link or a file, whose defaults are still pinned
    suspended: tuple[SuspendedSetting, ...] = ()
    notice: str = field(default="", compare=False)  # describes side effects of the edit that made this entry
    view: ViewState = field(default_factory=ViewState)
    earlier: EarlierSettings | None = field(default=None, compare=False)  # announced until the user dismisses it

    @property
    def was_read(self) -> bool:
        return self.binding is not None and self.binding[:2] == (self.source.digest, self.recipe.reading)

    @property
    def label(self) -> str:
        reading = self.recipe.reading
        filters = [f"{column} {value}" for column, value in reading.where]
        return ", ".join(filter(None, [self.source.label, *filters, reading.target]))


class SessionHistory:
    """All edits of `current` between two calls of `commit` form one undo step."""

    def __init__(self, entries: list[HistoryEntry], index: int = 0) -> None:
        self.entries, self.index, self.current = entries, index, entries[index]

    @property
    def can_undo(self) -> bool:
        return self.index > 0

    @property
    def can_redo(self) -> bool:
        return self.index + 1 < len(self.entries)

    @property
    def applied_entries(self) -> list[HistoryEntry]:
        """The entries that have not been undone, oldest first."""
        return self.entries[: self.index + 1]

    def edit(self, **fields: Any) -> None:
        fields.setdefault("notice", "")
        self.current = replace(self.current, **fields)

    def commit(self) -> None:
        if self.current != self.entries[self.index]:
            self.entries[self.index + 1 :] = [self.current]
            self.index += 1
            self._evict_entries()

    def amend(self, **fields: Any) -> None:
        """Commit, then edit that entry without adding an undo step."""
        self.commit()
        self.edit(**fields)
        self.entries[self.index] = self.current
        self._evict_entries()

    def undo(self) -> None:
        self.go_to(self.index - 1)

    def redo(self) -> None:
        self.go_to(self.index + 1)

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.entries):
            self.index, self.current = index, self.entries[index]

    def find_last_readable(self) -> int | None:
        """Return the index of the latest entry before the current one whose data could be read."""
        return max((index for index, entry in enumerate(self.entries[: self.index]) if entry.was_read), default=None)

    def prepend(self, earlier: SessionHistory) -> None:
        """Put `earlier` before these entries, and take each missing file from its upload of the same name."""
        uploads = {entry.source.name: entry.source for entry in earlier.entries if entry.source.is_upload}
        entries = [
            replace(entry, source=uploads.get(entry.source.name, entry.source)) if entry.source.data is None else entry
            for entry in self.applied_entries
        ]
        self.entries, self.current = [*earlier.applied_entries, *entries], entries[-1]
        self.index = len(self.entries) - 1
        self._evict_entries()

    def _evict_entries(self) -> None:
        """Drop the oldest entries beyond the limits. A file that could not be read never evicts one that could."""
        unread_digests = [digest for digest, was_read in self._list_uploads().items() if not was_read]
        for digest in unread_digests[:-MAX_UPLOADS]:
            for index in reversed(range(self.index)):
                if self.entries[index].source.digest == digest:
                    self._delete_entry(index)
        while self.index and sum(self._list_uploads().values()) > MAX_UPLOADS:
            self._delete_entry(0)
        while len(self.entries) > MAX_ENTRIES:
            self._delete_entry(int(self.find_last_readable() == 0))

    def _list_uploads(self) -> dict[str, bool]:
        """Return whether each upload was ever read, by digest, in order of latest use."""
        uploads: dict[str, bool] = {}
        for entry in self.entries:
            if entry.source.is_upload:
                uploads[entry.source.digest] = uploads.pop(entry.source.digest, False) or entry.was_read
        return uploads

    def _delete_entry(self, index: int) -> None:
        """`index` must precede the current entry."""
        del self.entries[index]
        self.index -= 1
