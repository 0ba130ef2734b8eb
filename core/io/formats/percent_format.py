"""Find the numbers that an xlsx workbook formats as percentages. The workbook library does not expose formats."""

import io
import re
import zipfile
from xml.etree import ElementTree

from ...utils.cancellation import check_cancelled

_STYLES = "xl/styles.xml"
_BUILT_IN_PERCENT_FORMATS = frozenset({"9", "10"})
_MAX_STYLES_BYTES = 10_000_000


def find_percent_values(data: bytes) -> frozenset[float]:
    """Return values, not cell addresses, because the table's rows and columns are rearranged after loading."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not (styles := _find_percent_styles(archive)):
            return frozenset()
        cell = re.compile(
            rb"""<(?:\w+:)?c\s[^>]*?\bs=["'](?:%b)["'][^>]*(?<!/)>(?:<(?:\w+:)?f\b[^>]*>[^<]*(?:</[^>]*>)?)?"""
            rb"<(?:\w+:)?v>(-?\d+\.?\d*(?:[eE][-+]?\d+)?)<" % "|".join(map(str, styles)).encode()
        )
        values: set[float] = set()
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as stream:
                    while block := stream.read(4_000_000):
                        check_cancelled()
                        values.update(map(float, cell.findall(block)))
        return frozenset(values)


def _find_percent_styles(archive: zipfile.ZipFile) -> list[int]:
    if _STYLES not in archive.namelist() or archive.getinfo(_STYLES).file_size > _MAX_STYLES_BYTES:
        return []
    try:
        root = ElementTree.fromstring(archive.read(_STYLES))
    except ElementTree.ParseError:
        return []
    custom_formats = {
        item.get("numFmtId") for item in root.iterfind("{*}numFmts/{*}numFmt") if "%" in item.get("formatCode", "")
    }
    formats = _BUILT_IN_PERCENT_FORMATS | custom_formats
    return [index for index, item in enumerate(root.iterfind("{*}cellXfs/{*}xf")) if item.get("numFmtId") in formats]
