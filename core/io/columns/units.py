"""Detect a currency or unit column, and reject a series that mixes units."""

import re
from functools import lru_cache

import numpy as np

from ...utils.types import IntArray
from ..cells.keywords import split_words
from ..cells.numbers import CURRENCY, UNIT
from ..cells.predicates import compute_match_rate, is_missing
from ..notes import AmbiguousInputError, Answer, quote, quote_list
from .cached_parser import ColumnParser

_CURRENCY_WORD = "(currency|ccy|wahrung|waehrung|devise|moneda|moeda|valuta|waluta|币种|通貨|валюта)"
# The word must be the head of the name: "Currency status" is a status.
_CURRENCY = re.compile(rf"(.* )?{_CURRENCY_WORD}( (code|name|symbol|iso|key|id))*|{_CURRENCY_WORD} (of|de) .*|curr")
_MIN_UNIT_RATE = 0.8  # of the cells; the rest may be currencies or units that are not listed
_UNIT = re.compile(
    r"(units?|uo ?m|units? (of )?measure(ment)?|(measure(ment)?|base|sales) unit)( name| code| label)?|scalar factor"
    r"|(mengen|mass)?einheit|b ?un|bme|meins|unite|unidade?|单位|単位"
)
_COUNTS = frozenset({"units", "quantity", "qty", "count", "orders", "items", "menge", "anzahl", "visits"})
_CONVERTED = frozenset({"usd", "eur", "gbp", "chf", "jpy", "converted", "base", "home", "reporting"})


@lru_cache
def may_be_monetary(name: str) -> bool:
    return (_COUNTS | _CONVERTED).isdisjoint(split_words(name))


def find_unit_columns(parser: ColumnParser, include_currencies: bool) -> list[int]:
    """Return the columns that are named as units or currencies, or contain only those."""
    table = parser.table

    def is_unit_column(column: int) -> bool:
        if all(len(text) == 1 and text.isalpha() for text in table.get_sample(column)):
            return False  # W and L are wins and losses
        return any(
            name.fullmatch(" ".join(split_words(parser.names[column])))
            or compute_match_rate(table.get_sample(column), re.compile(cell).fullmatch) >= _MIN_UNIT_RATE
            for name, cell in [(_UNIT, UNIT), *[(_CURRENCY, CURRENCY)] * include_currencies]
        )

    return (
        []
        if parser.reading.one_unit
        else [column for column in parser.data_columns if not parser.is_numeric(column) and is_unit_column(column)]
    )


def require_one_unit(parser: ColumnParser, target: int, column: int, rows: IntArray) -> None:
    (codes, labels), names = parser.get_labels(column), parser.names
    unique_labels = {
        labels[code].casefold(): labels[code] for code in np.unique(codes[rows]) if not is_missing(labels[code])
    }
    if len(units := list(unique_labels.values())) > 1:
        filters = (
            Answer(f"Only {unit}", {"where": (*parser.reading.where, (names[column], unit))}) for unit in units[:30]
        )
        raise AmbiguousInputError(
            f"{quote(names[column])} says that {quote(names[target])} is in {len(units)} currencies or units: "
            f"{quote_list(units)}. Keep the rows of one, or convert them first.",
            "--where, or --one-unit",
            (*filters, Answer("They are all in one unit", {"one_unit": True})),
        )
