"""Read HTML, MHTML or Excel 2003 XML tables into a grid of cells. Portals often export these as .xls."""

import email
import email.policy
import re

import numpy as np
from lxml import etree

from ...utils.cancellation import check_cancelled
from ...utils.errors import Refusal
from ..cells.grid import Grid, to_cells
from ..limits import MAX_MARKUP_CELLS, check_shape

# The stubs' name for the element class. A type alias is never evaluated at run time.
type _Element = etree._Element


def read_markup(text: str) -> Grid:
    """Read all tables into one grid, separated by blank rows."""
    data = (_extract_html(text) if re.match(r"(?i)MIME-Version:", text) else text).encode(errors="replace")
    check_shape(sum(data.count(tag) for tag in (b"<td", b"<TD", b"<Cell")), 1, MAX_MARKUP_CELLS)
    page = etree.fromstring(data, etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True))
    if page is not None:
        _remove_hidden_elements(page)
    rows: list[list[str]] = []
    width = 0
    for table in () if page is None else page.iter("table"):
        row_spans: dict[int, tuple[int, str]] = {}  # column -> (exclusive end row, text)
        # A table that contains another is only page layout.
        for row in table.iter("tr", "row") if table.find(".//table") is None else ():
            check_cancelled()
            rows.append(_read_row(row, len(rows), row_spans))
            check_shape(len(rows), width := max(width, len(rows[-1])), MAX_MARKUP_CELLS)
        rows.append([])
    if not width:
        raise Refusal("The file is XML or a web page, and holds no table. Export the data as CSV, xlsx or Parquet.")
    columns = (to_cells([row[column] if column < len(row) else "" for row in rows]) for column in range(width))
    return Grid(tuple(columns), np.arange(1, len(rows) + 1, dtype=np.int64))


def _extract_html(archive: str) -> str:
    """Return the HTML parts of an MHTML archive, the format of SAP's spreadsheet exports."""
    parts = email.message_from_bytes(archive.encode(errors="replace"), policy=email.policy.default).walk()
    try:
        return "".join(part.get_content() for part in parts if part.get_content_type() == "text/html")
    except LookupError as error:
        raise Refusal("The file is a web archive in an unknown encoding. Save it as CSV or xlsx.") from error


def _remove_hidden_elements(page: _Element) -> None:
    """Remove footnote marks and hidden sort keys, which would be concatenated with the adjacent number."""
    for element in page.iter("span", "div"):
        if re.search(r"display: *none", element.get("style", "")) and element.find(".//table") is None:
            element.tag = "sup"
    for element in page.iter("br"):
        element.text = " "
    etree.strip_elements(page, "sup", "style", "script", with_tail=False)


def _read_row(row: _Element, row_index: int, row_spans: dict[int, tuple[int, str]]) -> list[str]:
    """Return the cells of `row`. As in a sheet, a colspan is written once; a rowspan is repeated."""
    cells: list[str] = []

    def append_row_spans() -> None:
        while (above := row_spans.get(len(cells))) and row_index < above[0]:
            cells.append(above[1])

    append_row_spans()
    for cell in row.iterchildren("td", "th", "cell"):
        cells.extend([""] * (_get_int_attribute(cell, "ss:index", 0) - 1 - len(cells)))
        text = " ".join("".join(map(str, cell.itertext())).split())
        row_spans[len(cells)] = (row_index + _get_int_attribute(cell, "rowspan", 1), text)
        cells.extend(
            [text] + [""] * (_get_int_attribute(cell, "colspan", 1) - 1 + _get_int_attribute(cell, "ss:mergeacross", 0))
        )
        append_row_spans()
    return cells


def _get_int_attribute(cell: _Element, name: str, default: int) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,4}", text := cell.get(name, "")) else default
