"""The types that define a lesson, and helpers that prepare its data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..config.recipe import Recipe
from ..data.calendars import Calendar
from ..data.series import Series
from ..io import read
from ..pipeline.study import Study
from ..reporting.charts.figures import Figure
from ..reporting.csv_export import to_csv
from ..samples import sample
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray

_MIN_VALUES = 100
_MAX_VALUES = 5_000
_CODE_PREAMBLE = 'import pandas as pd\n{imports}\ny = pd.read_csv("lesson.csv")["y"]\n'


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    options: tuple[str, ...] | range  # a range is a slider
    start: int | None = None

    @property
    def default(self) -> str | int:
        return self.start or self.options[0]


SEED_CONTROL = Control("seed", "Draw another sample", range(1, 21))


@dataclass(frozen=True)
class LessonResult:
    question_figure: Figure  # shown before the answer is revealed
    answer_figure: Figure | dict[str, Any]  # a figure, or the data of the walk-forward player
    answer: str  # the correct one of `Lesson.answer_options`
    takeaway: str
    code: str  # equivalent code that uses only third-party libraries
    expected_variables: Mapping[str, Any]  # the values that `code` must compute, by variable name
    series: Series | None = None  # the contents of the lesson.csv that `code` reads
    displayed_metrics: Mapping[str, str] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    typical_answer: str = ""  # the answer for most seeds, if it depends on the seed
    question: str = ""  # overrides `Lesson.question`

    nbytes = 500_000  # an upper estimate of the figures' size, for the cache

    @property
    def explanation(self) -> str:
        if self.typical_answer in ("", self.answer):
            return self.takeaway
        return f"Chance went the other way: the usual answer is “{self.typical_answer.lower()}”. {self.takeaway}"

    @property
    def script(self) -> str:
        return f"{self.code}\nprint({', '.join(f'{name!r}, {name}' for name in self.expected_variables)})"


@dataclass(frozen=True)
class Lesson:
    title: str
    introduction: str
    question: str
    answer_options: tuple[str, ...]
    controls: tuple[Control, ...]
    run: Callable[..., LessonResult]  # takes a keyword per control and, with `prepare_user_series`, `user_series`
    prepare_user_series: Callable[[Series], Series] | None = None  # prepares the user's series
    question_control: str = ""  # the name of a control whose options each get a separate guess


def build_code(imports: str, lines: str) -> str:
    return _CODE_PREAMBLE.format(imports=imports) + lines.strip("\n")


def make_lesson_study(series: Series, **settings: Any) -> Study:
    """Return a study without the constraints on forecasts, which a lesson's code does not apply."""
    return Study(series, Recipe(unbounded=True, **settings))


def make_numbered_series(name: str, values: FloatArray) -> Series:
    return Series(name, values, pd.RangeIndex(1, len(values) + 1), Calendar())


def make_random_walk(count: int, seed: int) -> Series:
    return make_numbered_series("Value", 50 + np.random.default_rng(seed).normal(size=count).cumsum())


def split_shuffled(rows: IntArray, test_size: int, seed: int) -> tuple[IntArray, IntArray]:
    """Return the training and test rows that scikit-learn's `train_test_split` gives for `seed`."""
    test, train = np.split(np.random.RandomState(seed).permutation(rows), [test_size])
    return train, test


def load_sample_series(name: str) -> Series:
    return read(sample(name).path).series


def select_observed_values(series: Series) -> Series:
    """Return the latest observed values as consecutive rows, without the missing steps."""
    return _take_positions(series, series.observed[-_MAX_VALUES:], "values")


def select_latest_steps(series: Series) -> Series:
    """Return the latest steps, including the missing ones."""
    first = series.observed[np.searchsorted(series.observed, len(series) - _MAX_VALUES)]
    return _take_positions(series, np.arange(first, len(series)), "values")


def select_longest_run(series: Series) -> Series:
    """Return the longest run without missing values, in which a lag of n rows is a lag of n steps."""
    runs = np.split(series.observed, np.flatnonzero(np.diff(series.observed) > 1) + 1)
    return _take_positions(series, max(runs[::-1], key=len)[-_MAX_VALUES:], "values in a row, with no gap,")


def _take_positions(series: Series, positions: IntArray, requirement: str) -> Series:
    values = series.values[positions]
    if (count := np.count_nonzero(~np.isnan(values))) < _MIN_VALUES or np.nanmin(values) == np.nanmax(values):
        raise Refusal(
            f"This lesson needs {_MIN_VALUES} {requirement} that are not all the same, and yours has {count:,}."
        )
    return replace(
        series, values=values, times=series.times[positions], exog=pd.DataFrame(), offsets=None, external_forecasts=None
    )


def build_lesson_csv(series: Series) -> str:
    """Return the lesson.csv that a lesson's code reads, with a row per step."""
    return to_csv(pd.DataFrame({"ds": series.format_iso(np.arange(len(series))), "y": series.values}))
