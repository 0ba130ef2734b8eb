"""A seeded random walk through the app, checked after each action against a model of what the user has done."""

import random
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from core import Recipe, Refusal, read
from core.config.flat_recipe import READING_SETTINGS, flatten_recipe
from core.config.view import ViewState
from core.data.ignored_periods import get_ignored_mask
from core.session.panel_view import PanelView
from core.utils.errors import catch_refusal
from pages.widgets.navigation import TITLES
from tests.session.support import restore_from_tab
from tests.support import make_seasonal_values

PAGES = [title for name, title in TITLES.items() if name != "report"]
FILE_SETTINGS = {*READING_SETTINGS, "ignore", "changes", "future", "average"}
IMPOSSIBLE_PERIODS = ["2020-02-30", "2020-13", "2020-02..2020-01", "soon"]
REJECTION_PATTERN = "no such date|ends before it starts|not a time or a stretch"


def make_frame(row_count, frequency="D", seed=0):
    sales, price = (make_seasonal_values(200, seed + offset)[:row_count].round(1) for offset in (0, 50))
    times = pd.date_range("2020-01-01", periods=row_count, freq=frequency)
    return pd.DataFrame({"when": times, "sales": sales, "price": price})


FRAMES = {
    "daily.csv": make_frame(180),
    "daily-updated.csv": make_frame(200),
    "short.csv": make_frame(45, seed=1),
    "monthly.csv": make_frame(48, "MS", seed=2),
    "stores.csv": pd.concat(make_frame(70, seed=seed).assign(store=store) for seed, store in enumerate("AB", 3)),
}
READABLE = {name: frame.to_csv(index=False).encode() for name, frame in FRAMES.items()}
UNREADABLE = {
    "empty.csv": b"\n",
    "words.csv": b"day,name\n2024-01-01,a\n2024-01-02,b\n",
    "scan.pdf": b"%PDF-1.7",
    "damaged.xlsx": b"PK\x03\x04 truncated",
}


class State(NamedTuple):
    file_name: str
    recipe: Recipe
    view: ViewState


def get_file_settings(recipe):
    return {name: value for name, value in flatten_recipe(recipe).items() if name in FILE_SETTINGS}


def get_general_settings(recipe):
    return {name: value for name, value in flatten_recipe(recipe).items() if name not in FILE_SETTINGS}


class Walk:
    """Each public method is an action that asserts its own outcome. `states` is the expected undo stack."""

    def __init__(self, app, seed):
        self.app, self.rng, self.page = app, random.Random(seed), "Data"
        # The default score depends on the data, so the link sets one that every upload has to preserve.
        app.open_path("?models=linear&score=MASE&v=3")
        self.states = [self._get_state()]
        self.upload_readable()

    def navigate(self):
        self._go_to_page(self.rng.choice([*PAGES, "All series"]))

    def upload_readable(self):
        name, before = self.rng.choice(list(READABLE)), self.states[-1]
        retained_files = {entry.source.name for entry in self.app.session.history.applied_entries}
        own_state = next((state for state in self.states[::-1] if state.file_name == name), None)
        self._upload(name, READABLE[name])
        text, recipe = self.app.page_text, self.app.session.recipe
        has_settings = get_file_settings(recipe) != get_file_settings(Recipe())
        assert has_settings == ("Read with your earlier choices" in text) or name == before.file_name
        if name in retained_files:
            assert get_file_settings(recipe) == get_file_settings(own_state.recipe)
        elif not name.startswith("daily"):
            assert not has_settings
        if not isinstance(fresh := catch_refusal(read, READABLE[name]), Refusal) and not has_settings:
            np.testing.assert_array_equal(self.app.session.get_study().series.values, fresh.series.values)
        if get_general_settings(recipe) != get_general_settings(before.recipe):
            assert re.search("Set aside until|Back as you had set", text)
        if name == "short.csv" != before.file_name:
            assert "only feed its features" not in str(self._list_linear_failures())
        if "Choose one, or add them up" in text and self.rng.random() < 0.7:
            self.app.click_button(self.rng.choice(["A", "The sum of them all"]))
            self._record_state()

    def upload_unreadable(self):
        self._go_to_page("Data")
        if not self.app.session.is_readable():
            return
        entries, is_repeated = self.app.session.history.applied_entries, self.rng.random() < 0.6
        # A file whose question was never answered counts as unreadable, and so may be evicted.
        if {entry.source for entry in entries} != {entry.source for entry in entries if entry.was_read}:
            is_repeated = False
        expected_states, expected_index = list(self.states), self.app.session.history.index
        for name in self.rng.sample(list(UNREADABLE), len(UNREADABLE) if is_repeated else 1):
            self._upload(name, UNREADABLE[name])
        self._go_to_page(self.rng.choice(["Data", "Folds", "All series"]))
        self.app.click_button(f"Go back to {expected_states[-1].file_name}")
        self.states = expected_states
        assert self.app.session.history.index == expected_index

    def answer_announcement(self):
        self._go_to_page("Data")
        labels = [button.label for button in self.app.list_elements("button")]
        if choices := [label for label in labels if label.startswith(("Use them", "Read it without", "Dismiss"))]:
            self.app.click_button(label := self.rng.choice(choices))
            assert (self._get_state() == self.states[-1]) == (label == "Dismiss")
            self._record_state()

    def change_number(self):
        self._go_to_page(self.rng.choice(["Split", "Folds", "Walk-forward", "Forecast", "All series"]))
        if inputs := self.app.list_elements("number_input"):
            field = self.rng.choice(inputs)
            field.set_value(int(np.clip(self.rng.choice([1, 3, 12, 35]), field.min, field.max)))
            self.app.rerun()
            self._record_state()

    def change_reading(self):
        if self._go_to_readable_page("Data"):
            self.app.expand_section("Dates and season")
            label, values = self.rng.choice([("From", ["2020-01-10", ""]), ("To", ["2020-02-20", "2023-06"])])
            self.app.fill_input(label, self.rng.choice(values))
            self._record_state()

    def show_model(self):
        if self._go_to_readable_page("Folds"):
            self.app.select_option("Model", self.rng.choice(["drift", "ridge", "linear"]))
            self._record_state()

    def add_longest_lag(self):
        """Add a lag that fits the current data, and no shorter data."""
        if self._go_to_readable_page("Folds"):
            config = self.app.session.get_study().config
            lag = max(int(config.training_folds.origins[0]) - 30, 1)
            self.app.session.change_features(lags=[*config.features.lags, lag])
            self.app.rerun()
            self._record_state()

    def ignore_in_one_series(self):
        if not self._go_to_readable_page("Data"):
            return
        series, earlier = self.app.session.load_series().series, self.app.session.recipe.ignore
        self.app.find_element("Mark a stretch to ignore", "toggle").set_value(True)
        self.app.rerun()
        time = series.format_iso(np.array([len(series) // 2]))[0]
        self.app.fill_input("Or type it", time)
        self._record_state()
        added = [period for period in self.app.session.recipe.ignore if period not in earlier]
        if self.app.session.source.is_upload and added:
            self._go_to_page("All series")
            if "Run each of its" in self.app.page_text:
                self.app.click_button("Run each of its")
                self._record_state()
            if (view := PanelView.from_session(self.app.session)).reading.by:
                affected = [item for item in view.load_panel().panel if get_ignored_mask(item, added).any()]
                # The sum of the stores has no key, so its period applies to each of them.
                assert all(item.name == series.name and {*series.where} <= {*item.where} for item in affected)
                assert re.search(f"Ignored in [^.]*{affected[0].key}[^.]*: [^.]*({time}|more)", self.app.page_text)

    def ignore_in_every_series(self):
        self._go_to_page("All series")
        if any(field.label == "Ignore" for field in self.app.list_elements("text_input")):
            self.app.fill_input(
                "Ignore", text := self.rng.choice([*IMPOSSIBLE_PERIODS, "2020-02-01", "2020-02-01", ""])
            )
            assert (text in IMPOSSIBLE_PERIODS) == bool(re.search(REJECTION_PATTERN, self.app.page_text))
            if text not in IMPOSSIBLE_PERIODS:
                self._record_state()
            self.app.find_element("Ignore", "text_input")

    def try_what_if(self):
        if not (self._go_to_readable_page("Forecast") and "What if" in self.app.page_text):
            return
        self.app.expand_section("What if")
        if "price" in (selector := self.app.find_element("This column", "selectbox")).options and not selector.value:
            before = self.states[-1]
            self.app.select_option("This column", "price")
            self._record_state()
            if self.rng.random() < 0.6:
                self.app.select_option("This column", "")
                assert self._get_state() == before
                self._record_state()

    def take_lesson(self):
        self._go_to_page("Learn")
        self.app.select_option("Lesson", self.rng.choice(["time-order", "cross-validation", "features"]))
        for toggle in self.app.list_elements("toggle"):
            toggle.set_value(not toggle.value)
        self.app.rerun()
        if "Just show me" in self.app.page_text:
            self.app.click_button("Just show me")

    def undo(self):
        self._go_to_page(self.rng.choice(["Data", "All series"]))
        if self.app.session.history.can_undo:
            self.app.click_button("Undo")
            self.states.pop()
            self._accept_adaptation()

    def reload(self):
        self.app.replace_session(restore_from_tab(self.app.session))

    def check_invariants(self):
        assert self._get_state() == self.states[-1]
        text, history = self.app.page_text, self.app.session.history
        assert "again to carry on" not in text
        retained = [entry.source.name for entry in history.applied_entries if entry.source.name not in UNREADABLE]
        expected = [state.file_name for state in self.states if state.file_name not in UNREADABLE]
        assert retained == expected[-len(retained) :]
        if self.app.list_elements("error") and self.page != "Learn":
            assert re.search("Reset|Go back", text), text
        if self.page == "All series" and PanelView.from_session(self.app.session).reading.by:
            assert "Choose one, or add them up" not in text

    def _list_linear_failures(self):
        return self.app.session.get_study().backtest("linear").describe_failures()

    def _get_state(self):
        return State(self.app.session.source.name, self.app.session.recipe, self.app.session.view)

    def _record_state(self):
        if self._get_state() != self.states[-1]:
            self.states.append(self._get_state())

    def _accept_adaptation(self):
        """All series can be the first page to read a file, and then adapts the recipe with a notice."""
        if self.page == "All series" and re.search("Set aside until|Back as you had set", self.app.page_text):
            self.states[-1] = self._get_state()

    def _go_to_page(self, title):
        if title != self.page:
            self.app.go_to_page(title)
            self.page = title
            self._accept_adaptation()
            self.check_invariants()

    def _go_to_readable_page(self, title):
        self._go_to_page(title)
        return self.app.session.is_readable() and not self.app.list_elements("error")

    def _upload(self, name, content):
        self._go_to_page("Data")
        self.app.upload_file(name, content)
        assert self.app.session.view.showing == self.states[-1].view.showing
        assert self.app.session.recipe.score == "MASE"
        self._record_state()


ACTIONS = [name for name in vars(Walk) if not name.startswith("_") and name != "check_invariants"]


@pytest.mark.parametrize("seed", range(4))
def test_random_actions_keep_every_setting_with_what_it_was_made_for(app, seed):
    walk = Walk(app, seed)
    actions = [*ACTIONS, *ACTIONS, "upload_readable", "upload_readable", "undo"]
    walk.rng.shuffle(actions)
    for action in actions:
        getattr(walk, action)()
        walk.check_invariants()
