"""Read a text file into a grid of cells, detecting its separator."""

import re
from dataclasses import replace
from itertools import dropwhile

from ...utils.errors import Refusal
from ..cells.grid import RawTable
from ..cells.predicates import is_number, is_value
from ..limits import check_shape
from ..notes import Answer, Note
from ..options import Reading
from .encodings import DEFAULT_ENCODINGS, decode, preview_encodings
from .fixed_width import to_tab_separated
from .tokenizer import get_first_lines, split_line, tokenize
lazy from .json_records import read_json
lazy from .markup import read_markup

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", "none": "\x1f"}
_CODE_FENCE = re.compile(r"(?s)```\w*\r?\n(.*)```\s*")
_JSON = re.compile(r'(//.*\n)*\s*(\{\s*"|\[\s*[\[{\]])')
_MARKUP = re.compile(r"(?is)\s*(MIME-Version:|<[?!]|<(html|head|meta|style|table)\b|(<.*|[^,;\t]{0,500})<table\b)")


def read_text(data: bytes, reading: Reading) -> list[RawTable]:
    text, encoding = decode(data, reading.encoding)
    alternatives = preview_encodings(data) if encoding == "cp1252" and not reading.encoding else ()
    hint = " If its letters look wrong, pick another encoding." * bool(alternatives)
    note = Note(f"Read the text as {DEFAULT_ENCODINGS.get(encoding, encoding)}.{hint}", overrides=alternatives)
    notes, text = (note,) * (encoding not in ("utf_8", "ascii")), text.lstrip("\ufeff")
    text = fenced[1] if (fenced := _CODE_FENCE.fullmatch(text)) else text
    sources = read_json(text, reading.sheet) if _JSON.match(text[:2000]) else [_parse_text(text, reading)]
    return [replace(source, notes=notes + source.notes, encodings=alternatives) for source in sources]


def _parse_text(text: str, reading: Reading) -> RawTable:
    for ending in ("\r\n", "\r\n", "\r"):  # a file converted twice ends its lines with \r\r\n
        text = text.replace(ending, "\n") if "\r" in text else text
    text = text.rstrip("\n\x1a\0") if text.endswith(("\x1a", "\0")) else text
    if "\0" in text:
        raise Refusal(
            "The file has zero bytes in it, so it is damaged, not text, or in an encoding that needs naming. "
            "Save it as CSV, xlsx or Parquet.",
            "--encoding, such as utf-16-le",
        )
    if _MARKUP.match(text[:100_000]):
        return RawTable(read_markup(text))
    lines = [line for line in get_first_lines(text) if line.strip()]
    # Below the leading comments, "#" directly before a word starts data, such as an order number.
    lines = [*dropwhile(lambda line: line.startswith("#"), lines)] or lines
    lines = [line[:20_000] for line in lines if not re.match(r"#(?!\w| \d)", line)] or lines[:1]
    name = reading.separator or _detect_separator(lines)
    notes = []
    if name not in ("comma", "none"):
        alternatives = tuple(Answer(other.capitalize(), {"separator": other}) for other in SEPARATORS if other != name)
        notes.append(Note(f"Split the cells at each {name}.", overrides=alternatives))
    if name == "space":
        check_shape(text.count("\n"), 1)
        return RawTable(replace(tokenize(to_tab_separated(text), "\t"), lengths=None), tuple(notes), " ")
    return RawTable(tokenize(text, SEPARATORS[name]), tuple(notes), SEPARATORS[name])


def _detect_separator(lines: list[str]) -> str:
    """Return the name of the separator that yields the most dates and numbers."""
    if declared := re.fullmatch(r'"?sep=(.)"?', "".join(lines[:1]).strip(" ")):
        return next((name for name, character in SEPARATORS.items() if character == declared[1]), "comma")
    if (
        lines
        and "," not in lines[0]
        and not is_value(lines[0])
        and all(is_number(line.strip('" ')) for line in lines[1:])
    ):
        return "none"  # one column, whose commas belong to its numbers
    lines = lines[:: len(lines) // 40 + 1]
    scores: dict[str, tuple[float, int]] = {}
    for name, separator in SEPARATORS.items():
        rows = [row for line in lines if len(row := split_line(line.strip(" "), separator)) > 1 or name == "none"]
        digit_count = sum(
            sum(map(str.isdigit, cell)) for row in rows for cell in row[:200] if is_value(cell.strip(' "'))
        )
        # Dates contain spaces too, so "space" and "none" must win by a margin.
        scores[name] = (digit_count * {"space": 0.8, "none": 0.1}.get(name, 1), len(rows))
    if any(digit_count and count == len(lines) for digit_count, count in list(scores.values())[:4]):
        del scores["space"]  # a true separator is on every line
    if not any(digit_count for digit_count, _ in scores.values()):
        return max(list(SEPARATORS)[:4], key=scores.__getitem__)
    return max(scores, key=lambda name: scores[name][0])
