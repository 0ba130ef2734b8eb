"""Lesson on data leakage: the test error with each kind of leak, against the error without it."""

from ..data.series import Series
from ..utils.number_format import format_comparison, format_number
from .base import SEED_CONTROL, Control, Lesson, LessonResult, build_code, select_observed_values
from .leaky_features import LEAKY_FEATURES, LeakyFeature
from .selection_bias import SelectionOnTestSet

_SIMILAR, _WORSE = "Hardly worse, if at all", "Clearly worse"
LEAKS: dict[str, LeakyFeature | SelectionOnTestSet] = {
    **LEAKY_FEATURES,
    "Choosing on the test part": SelectionOnTestSet("The best of 30 rules was picked by its test score."),
}


def run_lesson(mistake: str, seed: int, user_series: Series | None = None) -> LessonResult:
    leak = LEAKS[mistake]
    result = leak(user_series or leak.make_series(seed), seed)
    test_mae, true_mae = result.test_mae, result.true_mae
    is_worse = true_mae > 1.1 * test_mae
    comparison = format_comparison(true_mae, test_mae)
    conclusion = f"Unable to see ahead, the same method's miss is {comparison} what it promised."
    if not is_worse:
        conclusion += " You cannot know that without testing it honestly."
    return LessonResult(
        result.before,
        result.after,
        _WORSE if is_worse else _SIMILAR,
        " ".join(filter(None, [leak.description, result.note, conclusion])),
        build_code("import numpy as np\n", result.code),
        {"test_mae": test_mae, "true_mae": true_mae},
        result.series,
        {"Miss that it promised": format_number(test_mae), "Miss in real use": format_number(true_mae)},
        typical_answer="" if user_series else _WORSE,
    )


LESSON = Lesson(
    "The leak lab",
    "A leak lets a little of the future into a test. Switch on one classic mistake at a time.",
    "In real use, where the future is truly hidden, how will this forecast do?",
    (_SIMILAR, _WORSE),
    (Control("mistake", "Mistake", tuple(LEAKS)), SEED_CONTROL),
    run_lesson,
    prepare_user_series=select_observed_values,
    question_control="mistake",
)
