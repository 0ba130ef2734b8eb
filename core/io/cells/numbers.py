"""Parse a column of numbers, with one decimal mark for the whole column."""

import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ...utils.types import BoolArray, FloatArray
from ..notes import Note, quote_list
from ..options import DecimalMark
from .grid import (
    Cells,
    contains_character,
    factorize,
    has_numeric_type,
    has_temporal_type,
    is_blank,
    match_regex,
    sample_cells,
    to_bools,
    to_cells,
    to_text,
)
from .keywords import FOOTNOTE, MISSING_TOKENS

_CURRENCY_CODES = """USD EUR GBP JPY CHF CAD AUD NZD INR CNY RMB HKD TWD SGD KRW THB MYR IDR PHP VND PKR BDT SEK NOK DKK
    ISK PLN CZK HUF RON BGN RSD UAH RUB TRY ILS AED SAR QAR EGP MAD ZAR NGN KES BRL MXN ARS CLP COP PEN"""
CURRENCY = rf"(?:[A-Z]{{0,2}}[$€£¥₹₩₽₺₪฿₫₱₦]|{'|'.join(_CURRENCY_CODES.split())}|[Kk]r\.?|zł|Kč|Ft|Rs\.?|[元円원])"
_CURRENCY_SYMBOLS = {"€": "EUR", "£": "GBP", "$": "USD", "US$": "USD", "₹": "INR", "zł": "PLN"}
UNIT = (
    r"(?:[kMG]?Wh?|[mk]?g|[kcm]m|m[²³]|m/s|km/h|mph|lbs?|oz|gal|[KMGT]B|t|tonnes?|tons?|m?[lL]|hPa|ppm|ms|pcs|units?)"
)
NUMBER = re.compile(
    rf"(?P<bound>[<>≤≥~]=?)? ?(?P<before>[-+(]?) ?(?P<currency>{CURRENCY})? ?(?P<sign>[-+(]?) ?"
    r"(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:,[0-9]+|\.[0-9]{3})*(?:\.[0-9]*)?|[.,][0-9]+)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})? ?(?P<scale>[KkMBT](?![gmW])|bn|mn|Mio\.?|Mrd\.?)? ?(?P<closing>\))? ?"
    rf"(?P<unit>{CURRENCY}|[%‰]|° ?[CF]?|{UNIT})?"
    rf" ?(?P<after>[-)]|CR|DR|Cr|Dr)?(?P<flag>[*#†‡]+| [b-fprsu]{{1,3}}| ?{FOOTNOTE}|[pre]| [EPR])?"
)
DECIMAL_POINT = r"^(?:[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+|\d*)(?:\.\d*)?$"
DECIMAL_COMMA = r"^(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d+)?$"
SCALES = {"k": 3, "m": 6, "mn": 6, "mio": 6, "b": 9, "bn": 9, "mrd": 9, "t": 12}
PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_PROVES_DECIMAL_POINT = re.compile(r"[-+]?\d*\.(\d{1,2}|\d{4,})", re.ASCII)  # cannot be a thousands separator
_PLAIN_LINES = re.compile(r"(?:-?\d{1,30}+(?:\.\d{1,30}+)?+\n)++", re.ASCII)
_MISSING = pa.array(MISSING_TOKENS)
_SPREADSHEET_ERROR = "^#.*!$"
_TO_ASCII = str.maketrans("−–‐‑－\u00a0\u202f\u2009’．，０１２３４５６７８９", "-----   '.,0123456789")

# Returns the decimal mark of a column whose cells are all ambiguous, given one of them.
type TieBreaker = Callable[[str], DecimalMark]


@dataclass(frozen=True, eq=False)
class ParsedNumbers:
    values: FloatArray
    unreadable: BoolArray  # neither a number nor a known missing-value token
    errors: BoolArray  # spreadsheet errors, such as #DIV/0!
    notes: tuple[Note, ...] = ()
    percent: bool = False
    is_masked: BoolArray | bool = False  # marked as invalid by a status column


def normalize_number(text: str) -> str:
    text = text if text.isascii() else text.translate(_TO_ASCII)
    return text.strip("'=\"")  # spreadsheets write '12 or ="12" to keep a number as text


def parse_numbers(
    cells: Cells,
    floats: FloatArray,
    sample: list[str],
    mark: DecimalMark | None,
    break_tie: TieBreaker,
    missing: tuple[str, ...],
) -> ParsedNumbers:
    """Parse `cells`, given their `to_floats` and `sample_cells`."""
    check_cancelled()
    if has_numeric_type(cells):
        numbers = ParsedNumbers(floats, np.isnan(floats) & ~is_blank(cells), np.zeros(len(cells), dtype=np.bool_))
    else:
        cells = to_text(cells)
        if missing:
            is_listed = to_bools(pc.is_in(cells, pa.array(missing)))
            cells, floats = pc.if_else(is_listed, "", cells), np.where(is_listed, np.nan, floats)
            sample = [text for text in sample if text not in missing]
        plain_numbers = None if mark == "comma" else _parse_plain(cells, floats, sample, mark, break_tie)
        numbers = plain_numbers or _parse_formatted(cells, mark, break_tie)
    codes = [
        float(code)
        for code in (normalize_number(text).replace(",", ".") for text in missing)
        if re.match(PLAIN_NUMBER, code)
    ]
    if not codes:
        return numbers
    return replace(numbers, values=np.where(np.isin(numbers.values, codes), np.nan, numbers.values))


def count_decimal_marks(texts: list[str]) -> Counter[DecimalMark]:
    """Count the `texts` that are valid with only one decimal mark, by mark."""
    numerals = [_get_numeral(number) for text in texts if (number := NUMBER.fullmatch(normalize_number(text)))]
    return _count_votes(
        *(np.array([*map(re.compile(mark).match, numerals)], dtype=np.bool_) for mark in (DECIMAL_POINT, DECIMAL_COMMA))
    )


def are_plain_numbers(texts: list[str]) -> bool:
    """Return whether `texts` is non-empty and has only unformatted decimals, with one regex call for all of them."""
    return _PLAIN_LINES.fullmatch("\n".join(texts) + "\n") is not None


def to_floats(cells: Cells) -> FloatArray:
    """Return numeric cells, and text in plain decimal or scientific notation, as floats. Other cells become NaN."""
    if has_numeric_type(cells):
        return _cast_to_float(cells)
    if has_temporal_type(cells):
        return np.full(len(cells), np.nan)
    cells = to_text(cells)
    if all(map(re.compile(PLAIN_NUMBER).match, sample_cells(cells, 20))):
        with suppress(pa.ArrowInvalid):
            return _cast_to_float(pc.if_else(is_empty, None, cells) if (is_empty := is_blank(cells)).any() else cells)
    return _cast_to_float(pc.if_else(match_regex(cells, PLAIN_NUMBER), cells, None))


def _cast_to_float(cells: Cells) -> FloatArray:
    values = np.asarray(pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False), dtype=np.float64)
    return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values


def _parse_plain(
    cells: Cells, values: FloatArray, sample: list[str], mark: DecimalMark | None, break_tie: TieBreaker
) -> ParsedNumbers | None:
    """Parse a column of plain numbers and missing values (the fast path), or return None."""
    is_nan, errors = np.isnan(values), np.zeros(len(cells), dtype=np.bool_)
    if is_nan.any() and (is_text := is_nan & ~is_blank(cells)).any():
        if not _is_missing_token(non_numbers := cells.filter(is_text)).all():
            return None
        errors[is_text] = match_regex(non_numbers, _SPREADSHEET_ERROR)
    if mark is None and not any(map(_PROVES_DECIMAL_POINT.fullmatch, sample)) and contains_character(cells, "."):
        numerals = pc.utf8_ltrim(cells.filter(~is_nan), "+-")
        if match_regex(numerals, DECIMAL_COMMA).all() and _infer_decimal_mark(numerals, break_tie) == "comma":
            return _parse_formatted(cells, "comma", break_tie)
    return ParsedNumbers(values, np.zeros(len(values), dtype=np.bool_), errors)


def _is_missing_token(cells: Cells) -> BoolArray:
    return to_bools(pc.is_in(pc.utf8_lower(cells), _MISSING)) | match_regex(cells, r"^: ?[a-z]+$")


def _parse_formatted(cells: Cells, mark: DecimalMark | None, break_tie: TieBreaker) -> ParsedNumbers:
    codes, uniques = factorize(cells)
    # Cells of only digits and marks are vectorized. Cells with affixes are parsed one by one.
    has_no_affix = match_regex(uniques, r"^-?\d[\d.,]*$")
    stripped = _strip_affixes(uniques, ~has_no_affix)
    units = stripped.units - {""}
    if len({_CURRENCY_SYMBOLS.get(unit, unit) for unit in units}) > 1:
        raise Refusal(f"The column mixes the units {quote_list(sorted(units))}. Convert it to one unit first.")
    numerals = pc.replace_with_mask(
        pc.if_else(has_no_affix, pc.utf8_ltrim(uniques, "-"), ""), stripped.is_parsed, stripped.numerals
    )
    exponents = pc.replace_with_mask(pa.repeat("", len(uniques)), stripped.is_parsed, stripped.exponents)
    mark = mark or _infer_decimal_mark(numerals, break_tie)
    is_valid = match_regex(numerals, DECIMAL_POINT if mark == "point" else DECIMAL_COMMA) & (
        has_no_affix | stripped.is_parsed
    )
    digits = pc.replace_substring(pc.replace_substring(numerals, "," if mark == "point" else ".", ""), ",", ".")
    multipliers = np.where(to_bools(pc.starts_with(uniques, "-")) & has_no_affix, -1, stripped.multipliers)
    values = (
        _cast_to_float(pc.if_else(is_valid, pc.binary_join_element_wise(digits, exponents, ""), None)) * multipliers
    )
    reformatted = np.flatnonzero(has_no_affix & is_valid & to_bools(pc.not_equal(digits, numerals)))
    indices = [*reformatted[:1], *(index for affix, index in stripped.examples.items() if affix and is_valid[index])][
        :4
    ]
    examples_text = ", ".join(f"“{uniques[index].as_py()}” as {values[index]:.12g}" for index in indices)
    missing = _is_missing_token(uniques)
    notes = (Note(f"Read numbers such as {examples_text}."),) if examples_text else ()
    unreadable, errors = np.isnan(values) & ~missing, missing & match_regex(uniques, _SPREADSHEET_ERROR)
    return ParsedNumbers(values[codes], unreadable[codes], errors[codes], notes, "%" in units)


class _StrippedNumbers(NamedTuple):
    is_parsed: BoolArray  # per cell, like `multipliers`; `numerals` and `exponents` cover only parsed cells
    multipliers: FloatArray
    numerals: Cells
    exponents: Cells
    units: set[str]
    examples: dict[str, int]  # index of the first cell with each kind of affix


def _strip_affixes(cells: Cells, mask: BoolArray) -> _StrippedNumbers:
    is_parsed, multipliers = np.zeros(len(cells), dtype=np.bool_), np.ones(len(cells))
    numerals, exponents, units, unknown_units, examples = [], [], set(), set(), dict[str, int]()
    for index, text in zip(np.flatnonzero(mask).tolist(), cells.filter(mask).to_pylist(), strict=True):
        check_cancelled()
        if number := NUMBER.fullmatch(normalize_number(text)):
            is_parsed[index], multipliers[index] = True, _get_multiplier(number)
            numerals.append(_get_numeral(number))
            exponents.append(f"e{_get_exponent(number)}")
            units.add(number["currency"] or number["unit"] or "")
            examples.setdefault(_classify_affix(number), index)
        elif unknown_unit := re.fullmatch(r"[\d.,]+ ([^\W\d]{2,11}s)", text):
            unknown_units.add(unknown_unit[1])
    # If the column has a known unit, a plural after a number ("5 barrels") is also a unit, unlike a remark ("5 est").
    units |= unknown_units if any(units) else set()
    return _StrippedNumbers(is_parsed, multipliers, to_cells(numerals), to_cells(exponents), units, examples)


def _infer_decimal_mark(numerals: Cells, break_tie: TieBreaker) -> DecimalMark:
    if votes := _count_votes(match_regex(numerals, DECIMAL_POINT), match_regex(numerals, DECIMAL_COMMA)):
        return max(votes, key=votes.__getitem__)
    ambiguous = numerals.filter(match_regex(numerals, r"^\d+[.,]\d{3}$"))
    if not len(ambiguous):
        return "point"
    example: str = ambiguous[0].as_py()
    # A program that writes 1.200 with three decimals would not write 640 with none.
    if (
        match_regex(ambiguous, "0$").any()
        and match_regex(numerals, r"^[1-9]\d\d$").any()
        and not match_regex(numerals, r"^\d{4}").any()
    ):
        return "comma" if "." in example else "point"
    return break_tie(example)


def _count_votes(point: BoolArray, comma: BoolArray) -> Counter[DecimalMark]:
    votes: Counter[DecimalMark] = Counter({"point": int((point & ~comma).sum()), "comma": int((comma & ~point).sum())})
    return +votes


def _get_numeral(number: re.Match[str]) -> str:
    return number["digits"].replace(" ", "").replace("'", "")


def _get_exponent(number: re.Match[str]) -> int:
    return int((number["exponent"] or "e0")[1:]) + SCALES.get((number["scale"] or "").lower().rstrip("."), 0)


def _get_multiplier(number: re.Match[str]) -> float:
    signs = f"{number['before']}{number['sign']}{number['closing'] or ''}{number['after'] or ''}".lower()
    if signs in ("-", "()", "dr"):
        return -1
    if signs not in ("", "+", "cr"):
        return math.nan
    # "<1" is imputed as half its bound.
    return 0.5 if (number["bound"] or " ")[0] in "<≤" else 1


def _classify_affix(number: re.Match[str]) -> str:
    """Return the most unusual kind of affix in `number`, so that the note has one example of each kind."""
    for part in ("bound", "scale", "closing", "after", "flag"):
        if number[part]:
            return part
    return "unit" if number["currency"] or number["unit"] or "," in number["digits"] else ""
