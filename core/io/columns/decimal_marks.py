"""Resolve an ambiguous decimal mark (is 1.234 about 1, or 1234?) from the rest of the table."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..cells.numbers import count_decimal_marks
from ..notes import AmbiguousInputError, Answer, quote
from ..options import DecimalMark
from ..tables.table import Table


@dataclass(frozen=True)
class DecimalMarkResolver:
    table: Table
    time: tuple[int, ...]

    def break_tie(self, example: str) -> DecimalMark:
        """Return the decimal mark that the other columns imply, or else the one that the separator implies."""
        separator = self.table.separator
        if separator in ("", ",") and "." in example:
            return "point"
        if self._table_votes and (separator != "," or len(self._table_votes) == 1):
            return max(self._table_votes, key=self._table_votes.__getitem__)
        day_first = any(
            re.match(r"\d\d?\.\d\d?\.\d", text) for column in self.time for text in self.table.get_sample(column)
        )
        if separator in ("", ",") or (separator != ";" and "." in example and not day_first):
            return "point"
        small, large = example.replace(",", "."), re.sub(r"[.,]", "", example)
        point, comma = (small, large) if "." in example else (large, small)
        raise AmbiguousInputError(
            f"Does {quote(example)} mean {small} or {large}? The decimal mark could be a point or a comma.",
            "--decimal point or comma",
            (
                Answer("Decimal point", {"decimal": "point"}, point),
                Answer("Decimal comma", {"decimal": "comma"}, comma),
            ),
        )

    @cached_property
    def _table_votes(self) -> Counter[DecimalMark]:
        columns = [column for column in range(min(len(self.table.columns), 200)) if column not in self.time]
        return count_decimal_marks([text for column in columns for text in self.table.get_sample(column)])
