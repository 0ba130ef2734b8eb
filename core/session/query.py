"""Convert between a session and a URL's query, so that a reload or a copied link shows the same result."""

from collections.abc import Mapping
from contextlib import suppress

from ..config.pinning import pin_defaults
from ..config.recipe import Recipe
from ..config.view import parse_view
from ..io import Reading
from ..sharing.links import describe_unknown_parameters, from_query, to_query
from ..sharing.store import SnapshotStore
from ..utils.errors import Refusal
from .data_source import SessionSource
from .history import HistoryEntry, SessionHistory
from .model_choices import uses_auto
from .session import Session

DEFAULT_SAMPLE = "temperatures"
LESSON_PARAMETERS = ("lesson", "present")
SINGLE_SERIES_NOTICE = (
    "This copy holds only one series of the original file, so Auto's numbers can differ from the report's."
)
PANEL_TOTAL_NOTICE = (
    "This is not the report's analysis. The report forecast each series and added them up, but it stores only their "
    "total, which is forecast here as one series."
)
_MAX_FILE_NAME_LENGTH = 200


def session_from_query(query: Mapping[str, str]) -> Session:
    """For an invalid `query`, return the default session with `link_error` set."""
    try:
        return _parse_query(query)
    except Refusal as refusal:
        session = _parse_query({})
        session.link_error = f"This link cannot be opened. {refusal}"
        return session


def session_to_query(session: Session) -> dict[str, str]:
    source, recipe = session.source, session.recipe
    with suppress(Refusal):
        study = session.get_study()
        recipe = pin_defaults(study.recipe, study.panel, study.index)
    stored_data = {"sample": source.sample, "snapshot": source.snapshot}
    data = {kind: name for kind, name in stored_data.items() if name} or {"file": source.name}
    return data | session.view.model_dump(exclude_none=True) | to_query(recipe)


def is_default_session(session: Session) -> bool:
    return session.source.sample == DEFAULT_SAMPLE and session.recipe == Recipe()


def is_lesson_query(query: Mapping[str, str]) -> bool:
    """Return whether `query` names a lesson, and no data or settings."""
    return "lesson" in query and set(query) <= set(LESSON_PARAMETERS)


def _parse_query(query: Mapping[str, str]) -> Session:
    recipe, view, notices = from_query(query), parse_view(query), [describe_unknown_parameters(query)]
    if "snapshot" in query:
        source = SessionSource.from_snapshot(query["snapshot"])
        if "v" not in query:
            snapshot = SnapshotStore.from_environment().load_snapshot(source.snapshot)
            recipe, view = snapshot.recipe, snapshot.view
            notices += [PANEL_TOTAL_NOTICE] * snapshot.is_panel_total
        if (recipe.reading.by or recipe.reading.where) and uses_auto(recipe) and not recipe.no_pooling:
            notices.append(SINGLE_SERIES_NOTICE)
    elif "file" in query:
        source = SessionSource(query["file"][:_MAX_FILE_NAME_LENGTH], None)
    else:
        source = SessionSource.from_sample(query.get("sample", DEFAULT_SAMPLE))
    if recipe.reading == Reading(rules=recipe.reading.rules):
        recipe = recipe.model_copy(update={"reading": source.default_reading})
    return Session(SessionHistory([HistoryEntry(source, recipe, notice=" ".join(filter(None, notices)), view=view)]))
