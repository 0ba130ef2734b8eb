"""Convert between a session and JSON that names its files by digest. Tabs store it, so its keys are fixed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from ..config.recipe import Recipe
from ..config.view import ViewState, parse_view
from ..sharing.store import SnapshotReceipt
from ..utils.errors import Refusal, catch_refusal
from ..utils.text import join_words
from ..utils.types import FrozenModel
from .data_source import SessionSource
from .file_settings import EarlierSettings
from .game_state import GameState
from .history import MAX_ENTRIES, DataBinding, HistoryEntry, SessionHistory
from .recipe_transfer import SuspendedSetting
from .session import Session


class _SourceReference(NamedTuple):
    name: str
    sample: str
    snapshot: str
    digest: str


class _StoredEntry(FrozenModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    source: _SourceReference
    recipe: Recipe
    forecasts: tuple[_SourceReference, ...]
    binding: DataBinding | None = Field(validation_alias="fitted", serialization_alias="fitted")
    suspended: tuple[SuspendedSetting, ...] = Field(validation_alias="aside", serialization_alias="aside")
    view: ViewState | None = None  # None in version 2, which has one view for the whole session
    earlier: EarlierSettings | None = None

    @field_validator("binding")
    @classmethod
    def _migrate_binding(cls, binding: DataBinding | None, info: ValidationInfo) -> DataBinding | None:
        """Version 2 stored no `rules`. The reading must be migrated as its recipe is, to stay equal to it."""
        if binding is None or "recipe" not in info.data or "rules" in binding.reading.model_fields_set:
            return binding
        return binding._replace(reading=binding.reading.model_copy(update={"rules": info.data["recipe"].reading.rules}))


class _StoredSession(FrozenModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    steps: tuple[_StoredEntry, ...] = Field(min_length=1, max_length=MAX_ENTRIES)
    index: int = Field(ge=0, validation_alias="place", serialization_alias="place")
    showing: str | None
    share_texts: dict[str, str] = Field(validation_alias="words", serialization_alias="words")
    receipts: tuple[tuple[str, SnapshotReceipt], ...]
    games: dict[str, GameState] = Field(default_factory=dict)


def serialize_session(session: Session) -> str:
    return _StoredSession(
        id=session.id,
        steps=tuple(map(_serialize_entry, session.history.entries)),
        index=session.history.index,
        showing=session.view.showing,
        share_texts=session.share_texts,
        receipts=tuple(session.receipts),
        games=session.games,
    ).model_dump_json()


def deserialize_session(session_json: str, files: Mapping[str, bytes]) -> Session | None:
    """Return None if `session_json` is invalid. `files` holds the uploads by digest."""
    try:
        stored = _StoredSession.model_validate_json(session_json)
    except ValidationError:
        return None
    references = {reference for entry in stored.steps for reference in (entry.source, *entry.forecasts)}
    sources = {reference: _resolve_source(reference, files) for reference in references}
    index = min(stored.index, len(stored.steps) - 1)
    # A version 2 recipe holds `focus` itself, and its migration drops it.
    focus = json.loads(session_json)["steps"][index]["recipe"].get("focus")
    view = catch_refusal(parse_view, {"showing": stored.showing, "focus": focus})
    default_view = ViewState() if isinstance(view, Refusal) else view
    return Session(
        SessionHistory([_deserialize_entry(entry, sources, default_view) for entry in stored.steps], index),
        id=stored.id,
        share_texts=dict(stored.share_texts),
        receipts=list(stored.receipts),
        games=dict(stored.games),
    )


def _serialize_entry(entry: HistoryEntry) -> _StoredEntry:
    source, *forecasts = (
        _SourceReference(source.name, source.sample, source.snapshot, source.digest)
        for source in (entry.source, *entry.forecast_files)
    )
    return _StoredEntry(
        source=source,
        recipe=entry.recipe,
        forecasts=tuple(forecasts),
        binding=entry.binding,
        suspended=entry.suspended,
        view=entry.view,
        earlier=entry.earlier,
    )


def _deserialize_entry(
    entry: _StoredEntry, sources: Mapping[_SourceReference, SessionSource], default_view: ViewState
) -> HistoryEntry:
    files = [sources[reference] for reference in entry.forecasts]
    missing = join_words([file.name for file in files if file.data is None])
    notice = f"Add {missing} again to judge its forecasts: this tab no longer has it." if missing else ""
    available = tuple(file for file in files if file.data is not None)
    return HistoryEntry(
        sources[entry.source],
        entry.recipe,
        available,
        entry.binding,
        entry.suspended,
        notice,
        entry.view or default_view,
        entry.earlier,
    )


def _resolve_source(reference: _SourceReference, files: Mapping[str, bytes]) -> SessionSource:
    with suppress(Refusal):
        if reference.sample:
            return SessionSource.from_sample(reference.sample)
        if reference.snapshot:
            return SessionSource.from_snapshot(reference.snapshot)
    return SessionSource(reference.name, files.get(reference.digest), snapshot=reference.snapshot)
