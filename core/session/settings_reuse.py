"""Decide which settings of an earlier file apply to a newly opened one, and which are only offered."""

from contextlib import suppress
from typing import Any, Literal

from ..io import AmbiguousInputError, Reading
from ..io.options import EACH_COLUMN
from ..utils.errors import Refusal, catch_refusal
from .data_source import SessionSource
from .file_settings import EarlierSettings, FileSettings, get_file_settings, replace_file_settings
from .history import DataBinding, HistoryEntry, SessionHistory
from .recipe_transfer import TARGET_SETTINGS, describe_settings
from .table_similarity import is_updated_table

type _Relation = Literal["same file", "update", "same columns"]


def switch_source(source: SessionSource, history: SessionHistory) -> dict[str, Any]:
    """Return the fields of the history entry that opens `source`, with its own file settings."""
    current, entries = history.current, [*history.applied_entries, history.current]
    match = _find_related_entry(source, entries)
    suspended = [item for item in current.suspended if item.setting not in TARGET_SETTINGS]
    earlier, focus = None, None
    if match:
        earlier = _split_settings(source, *match)
        if match[1] != "same columns":
            suspended += [item for item in match[0].suspended if item.setting in TARGET_SETTINGS]
            focus = match[0].view.focus
    # An unreadable file has no settings of its own to leave behind.
    previous = next((entry for entry in reversed(entries) if entry.was_read or entry.source.data is None), current)
    is_announced = match and match[0].source == previous.source
    return {
        "source": source,
        "recipe": replace_file_settings(current.recipe, source.default_reading, earlier.applied if earlier else {}),
        "binding": _detach_binding(current.binding),
        "suspended": tuple(suspended),
        "view": current.view.model_copy(update={"focus": focus}),
        "earlier": earlier,
        "notice": "" if is_announced else _describe_retained_settings(previous),
    }


def toggle_earlier_settings(entry: HistoryEntry, is_used: bool) -> dict[str, Any]:
    """Return the fields of the history entry that applies, or removes, every setting of `entry.earlier`."""
    if not (earlier := entry.earlier):
        return {}
    default_reading, settings = entry.source.default_reading, earlier.applied | earlier.offered
    own = {name: value for name, value in _get_settings(entry).items() if settings.get(name) != value}
    applied, offered = (settings, {}) if is_used else ({}, settings)
    return {
        "recipe": replace_file_settings(entry.recipe, default_reading, own | applied),
        "binding": _detach_binding(entry.binding),
        "suspended": tuple(item for item in entry.suspended if is_used or item.setting not in TARGET_SETTINGS),
        "earlier": EarlierSettings(file_name=earlier.file_name, applied=applied, offered=offered),
    }


def _get_settings(entry: HistoryEntry) -> FileSettings:
    return get_file_settings(entry.recipe, entry.source.default_reading)


def _detach_binding(binding: DataBinding | None) -> DataBinding | None:
    """Make the next read transfer the step settings only, because the file settings were chosen for that read."""
    return binding and binding._replace(source_digest="", signature=binding.signature._replace(target=""))


def _find_related_entry(source: SessionSource, entries: list[HistoryEntry]) -> tuple[HistoryEntry, _Relation] | None:
    """Return the latest entry of the most closely related file."""
    # A missing file stops being a candidate once a later file has been read.
    last_read_index = max((index for index, entry in enumerate(entries) if entry.was_read), default=0)
    latest: dict[tuple[str, str], HistoryEntry] = {}
    for index, entry in reversed([*enumerate(entries)]):
        if entry.source.data is not None or index >= last_read_index:
            latest.setdefault((entry.source.digest, entry.source.name * (entry.source.data is None)), entry)
    if same := next((entry for entry in latest.values() if _is_same_file(source, entry)), None):
        return same, "same file"
    # Comparing parses the file in a widget callback, which can neither show progress nor be cancelled.
    if not any(map(_get_settings, latest.values())):
        return None
    similar = [entry for entry in latest.values() if _has_columns(source, entry)]
    if outdated := next((entry for entry in similar if _is_update(source, entry)), None):
        return outdated, "update"
    return next(((entry, "same columns") for entry in similar if _get_settings(entry)), None)


def _is_same_file(source: SessionSource, entry: HistoryEntry) -> bool:
    """A link's file is identified by its name, and a recipe that names no file was made for the next upload."""
    if entry.source.data is not None:
        return entry.source.digest == source.digest
    has_same_digest = entry.binding is not None and entry.binding.source_digest == source.digest
    return has_same_digest or entry.source.name == source.name or (not entry.source.name and source.is_upload)


def _has_columns(source: SessionSource, entry: HistoryEntry) -> bool:
    """Return whether `source` has the columns of the entry's file or, if that is missing, those that it names."""
    reading = entry.recipe.reading
    with suppress(Refusal):
        if entry.source.data is None:
            required = {*reading.time, *filter(None, [reading.target]), *dict(reading.where), *reading.by}
        else:
            required = {*entry.source.read_table(reading).columns}
        return required <= {*source.read_table(reading).columns, EACH_COLUMN}
    return False


def _is_update(source: SessionSource, entry: HistoryEntry) -> bool:
    reading = entry.recipe.reading
    return entry.source.data is not None and is_updated_table(
        entry.source.read_table(reading), source.read_table(reading)
    )


def _split_settings(source: SessionSource, entry: HistoryEntry, relation: _Relation) -> EarlierSettings:
    settings, file_name = _get_settings(entry), entry.source.name
    if relation == "same file":
        return EarlierSettings(file_name=file_name, applied=settings, offered={})
    # These were true of one file only: how it ends, and the version that first read it.
    stale = {"rules", "trailing_zeros", "drop_partial"} | (set() if "period" in settings else {"keep_partial"})
    if relation == "update":
        # The new rows can settle a question that the old ones left open, and contradict its answer.
        stale |= {
            name
            for name in ("date_order", "decimal")
            if name in settings
            and _is_ambiguous(entry.source, entry.recipe.reading, name)
            and not _is_ambiguous(source, entry.recipe.reading, name)
        }
    settings = {name: value for name, value in settings.items() if name not in stale}
    # An end date would cut exactly the rows that an update adds.
    offered = {name: value for name, value in settings.items() if relation != "update" or name == "end"}
    applied = {name: value for name, value in settings.items() if name not in offered}
    return EarlierSettings(file_name=file_name, applied=applied, offered=offered)


def _is_ambiguous(source: SessionSource, reading: Reading, option: str) -> bool:
    """Return whether the reader asks for `option` when `reading` leaves it unset."""
    result = catch_refusal(source.read_series, reading.model_copy(update={option: None}))
    return isinstance(result, AmbiguousInputError) and any(option in answer.changes for answer in result.answers)


def _describe_retained_settings(entry: HistoryEntry) -> str:
    names = [name for name in _get_settings(entry) if name in TARGET_SETTINGS]
    return f"Set aside with {entry.source.name or 'the recipe'}: {describe_settings(names)}." * bool(names)
