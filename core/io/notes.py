"""Notes that report repairs, and the error that asks the user to resolve ambiguous input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..utils.errors import Refusal


@dataclass(frozen=True)
class Answer:
    """One interpretation of the input, with the options that select it."""

    label: str  # "Day first"
    changes: Mapping[str, object]  # the fields of `Reading` that choose it
    preview: str = ""  # what it would give: "1 Feb 2023, 1 Mar 2023, … every month"


@dataclass(frozen=True)
class Note:
    text: str  # "Skipped 5 title rows."
    rows: tuple[str, ...] = ()  # the first few rows concerned, as text to show
    overrides: tuple[Answer, ...] = ()


class AmbiguousInputError(Refusal):
    """The input has several interpretations, listed in `answers`."""

    def __init__(self, message: str, option: str, answers: tuple[Answer, ...]) -> None:
        super().__init__(message, option)
        self.answers = answers


def quote(text: str) -> str:
    return f"“{text if len(text) <= 80 else text[:79] + '…'}”"


def make_era_note(example: str, year: object) -> Note:
    return Note(f"Read years of another era: {quote(example)} is in {year}.")


def quote_list(texts: Sequence[str], max_count: int = 8) -> str:
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(map(quote, texts[:max_count])) + suffix
