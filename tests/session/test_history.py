from core import Recipe
from core.session.data_source import SessionSource
from core.session.history import DataBinding, HistoryEntry, SessionHistory
from core.session.recipe_transfer import DataSignature


def mark_as_read(history):
    history.amend(binding=DataBinding(history.current.source.digest, Recipe().reading, DataSignature("", "")))


def add_upload(history, name, is_readable=True):
    history.edit(source=SessionSource(f"{name}.csv", name.encode()))
    history.commit()
    if is_readable:
        mark_as_read(history)


def make_history(*horizons):
    history = SessionHistory([HistoryEntry(SessionSource("a.csv", b"a"), Recipe())])
    mark_as_read(history)
    for horizon in horizons:
        history.edit(recipe=Recipe(horizon=horizon))
        history.commit()
    return history


def list_horizons(history):
    return [entry.recipe.horizon for entry in history.entries]


def test_undo_and_redo_stop_at_the_ends():
    history, states = make_history(1, 2), []
    for action in [history.undo] * 3 + [history.redo] * 3:
        action()
        states.append((history.current.recipe.horizon, history.can_undo, history.can_redo))
    oldest, middle, newest = (None, False, True), (1, True, True), (2, True, False)
    assert states == [middle, oldest, oldest, middle, newest, newest]


def test_edits_between_commits_are_one_step():
    history = make_history()
    history.edit(recipe=Recipe(horizon=1))
    history.edit(recipe=Recipe(horizon=2))
    history.commit()
    history.commit()
    assert list_horizons(history) == [None, 2]


def test_only_an_edit_discards_the_redo_entries():
    history = make_history(1, 2)
    history.undo()
    history.commit()
    assert list_horizons(history) == [None, 1, 2]
    history.edit(recipe=Recipe(horizon=3))
    history.commit()
    assert list_horizons(history) == [None, 1, 3]


def test_amend_adds_no_step():
    history = make_history(1)
    history.amend(recipe=Recipe(horizon=2))
    history.commit()
    assert list_horizons(history) == [None, 2]


def test_entries_beyond_thirty_are_evicted():
    history = make_history(*range(1, 36))
    assert (list_horizons(history), history.index) == (list(range(6, 36)), 29)


def test_a_fourth_upload_evicts_every_entry_of_the_first():
    history = make_history(1, 2)
    for name in "bcd":
        add_upload(history, name)
    assert ([entry.source.name for entry in history.entries], history.index) == (["b.csv", "c.csv", "d.csv"], 2)


def test_unreadable_uploads_evict_only_each_other():
    history = make_history(1, 2)
    for name in "bcdefg":
        add_upload(history, name, is_readable=name in "bc")
    assert "".join(entry.source.name[0] for entry in history.entries) == "aaabcefg"
    assert history.entries[history.index].source.name == "g.csv"
    assert history.entries[history.find_last_readable()].source.name == "c.csv"


def test_edits_of_an_unreadable_upload_never_evict_the_last_readable_entry():
    history = make_history(1)
    add_upload(history, "b", is_readable=False)
    for horizon in range(2, 50):
        history.edit(recipe=Recipe(horizon=horizon))
        history.commit()
    assert list_horizons(history) == [1, *range(21, 50)]
    assert history.find_last_readable() == 0
