"""Resolve the `sheet` option against a file's sheet names."""

from collections.abc import Sequence

from ...utils.errors import Refusal
from ..notes import quote, quote_list

SHEET_SEPARATOR = "/"  # which a workbook does not allow in a name


def select_sheets(names: Sequence[str], requested: str) -> list[str]:
    """Return the sheets that `requested` lists, by name or by position from 1."""
    lookup = {str(position): name for position, name in enumerate(names, 1)}
    lookup |= {name.strip().lower(): name for name in names}
    parts = [requested] if requested.strip().lower() in lookup else requested.split(SHEET_SEPARATOR)
    for part in parts:
        if part.strip().lower() not in lookup:
            raise Refusal(f"There is no sheet {quote(part)}. The workbook has {quote_list(names)}.", "--sheet")
    return list(dict.fromkeys(lookup[part.strip().lower()] for part in parts))
