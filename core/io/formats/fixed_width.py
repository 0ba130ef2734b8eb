"""Convert space-aligned text to tab-separated text."""

import re
from collections import Counter
from itertools import pairwise

from ...utils.cancellation import check_cancelled
from ..cells.predicates import is_comment_row, is_date, is_missing, is_value

# A date and its time of day are one token.
WORD = re.compile(r'"[^"\t]*"|\d+[-/.]\d+[-/.]\d+ \d\d?:\d\d\S*(?: [AP]M)?|\S+')
PHRASE = re.compile(r'"[^"\t]*"|\S+(?: \S+)*')
type Span = tuple[int, int]


def to_tab_separated(text: str) -> str:
    lines = text.expandtabs().split("\n")
    data = [line for line in lines[:1000] if _is_data(line)]
    phrases = [PHRASE.findall(line) for line in data]
    # Where wider gaps set the columns apart, single spaces belong to names and dates.
    has_merged_cells = any(" " in cell and _is_data(cell) and not is_date(cell) for row in phrases for cell in row)
    pattern = WORD if has_merged_cells or all(len(row) < 2 for row in phrases) else PHRASE
    rows = [pattern.findall(line) for line in data]
    modal_width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
    # Longer rows imply that the modal row has blanks, unless they only add a comment.
    longer_widths = Counter(len(row) for row in rows if len(row) > modal_width and is_value(row[-1]))
    width = max((size for size, count in longer_widths.items() if count >= len(rows) / 10), default=modal_width)
    spans = _find_column_spans([line for line in data if len(pattern.findall(line)) == width], pattern)
    return "\n".join("\t".join(_split_cells(line, pattern, width, spans)) for line in lines)


def _is_data(line: str) -> bool:
    cells = line.split()[:30]
    values = sum(is_value(cell.strip('"')) or is_missing(cell) for cell in cells)
    return values >= max(2, len(cells) / 3) and not is_comment_row(cells)


def _find_column_spans(lines: list[str], pattern: re.Pattern[str]) -> list[Span]:
    """Return each column's character span, or [] if the columns are not aligned."""
    columns = zip(*([cell.span() for cell in pattern.finditer(line)] for line in lines), strict=True)
    spans = [(min(start for start, _ in column), max(end for _, end in column)) for column in columns]
    return spans if all(left[1] <= right[0] for left, right in pairwise(spans)) else []


def _split_cells(line: str, pattern: re.Pattern[str], width: int, spans: list[Span]) -> list[str]:
    check_cancelled()
    cells: list[str] = pattern.findall(line)
    if line.startswith("# "):
        names = pattern.findall(line[2:])
        return names if len(names) == width and not any(map(is_value, names)) else [line.replace('"', "")]
    is_indented = bool(spans) and not line[: spans[0][1]].strip()
    if len(cells) == width and not is_indented:
        return cells
    if _is_data(line) or (cells and is_value(cells[0])):
        return (_split_by_position(line, pattern, spans) if len(cells) < width else None) or cells
    # A header may leave a column of row labels without a name.
    strategies = [(other, missing) for missing in (0, 1) for other in (PHRASE, WORD)]
    for other, missing in strategies[2:] + strategies[:2] if is_indented else strategies:
        if len(names := other.findall(line)) == width - missing > missing:
            return [""] * missing + names
    return [line.replace('"', "")]


def _split_by_position(line: str, pattern: re.Pattern[str], spans: list[Span]) -> list[str] | None:
    """Assign the cells of a short row to the columns that they overlap, so that a blank does not shift them."""
    cells = [""] * len(spans)
    for cell in pattern.finditer(line):
        overlapping = [column for column, (start, end) in enumerate(spans) if cell.start() < end and cell.end() > start]
        if len(overlapping) != 1 or cells[overlapping[0]]:
            return None
        cells[overlapping[0]] = cell[0]
    return cells
