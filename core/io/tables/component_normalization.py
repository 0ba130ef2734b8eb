"""Normalize years, months and days that only the column name identifies: H10 or 2567 under "Year", 3月 under 月."""

import re
from collections.abc import Iterator
from functools import cache

from ..cells.date_normalization import find_era_offset, parse_era_year
from ..cells.grid import Cells, sample_cells, to_cells, to_labels
from ..cells.keywords import get_time_component, is_date_name
from ..cells.predicates import compute_match_rate, is_date
from ..notes import Note, make_era_note

_UNIT_SUFFIX = re.compile(r"(年度?|月份?|[日時时년월일시])$")
_YEAR_PREFIX = re.compile(r"(\d{2,3})\D.*|(25\d\d|1[0-4]\d|[2-9]\d)(?:0[1-9]|1[0-2])(?:[0-3]\d)?")
_YEAR_OVER_100 = re.compile(r"1[0-4]\d(0[1-9]|1[0-2])?(\D|$)")
_MAX_YEAR = "2200"


def normalize_time_component(name: str, cells: Cells) -> tuple[Cells, list[Note]]:
    component = get_time_component(name)
    if not (component or is_date_name(name)):
        return cells, []
    texts = sample_cells(cells)
    # Under a Chinese header, a year over 100 is in Taiwan's Minguo era.
    era = find_era_offset("民國" if re.search("年|日期", name) and any(map(_YEAR_OVER_100.match, texts)) else name)
    normalized = dict(zip(texts, _normalize_cells(texts, component, era), strict=True))
    changed_rate = compute_match_rate(
        texts, lambda text: normalized[text] != text and (normalized[text].isdecimal() or is_date(normalized[text]))
    )
    if changed_rate < 0.8 or (
        component == "year" and any(new.isdecimal() and new > _MAX_YEAR for new in normalized.values())
    ):
        return cells, []
    era_texts = [text for text in texts if not text.startswith(normalized[text])]
    notes = [make_era_note(text, normalized[text][:4]) for text in era_texts[:1]]
    return to_cells([*_normalize_cells(to_labels(cells).to_pylist(), component, era)]), notes


def _normalize_cells(texts: list[str], component: str | None, era: int | None) -> Iterator[str]:
    """Normalize `texts`, carrying each era forward: a table names an era only in its first year."""
    find_offset, normalize = cache(find_era_offset), cache(_normalize_cell)
    for text in texts:
        era = find_offset(text) or era
        yield normalize(text, component, era)


def _normalize_cell(text: str, component: str | None, era: int | None) -> str:
    if component:
        text = _UNIT_SUFFIX.sub("", text)
        return str(parse_era_year(text, era) or text) if component == "year" else text
    if not (match := _YEAR_PREFIX.fullmatch(text)):
        return text
    year = match[1] or match[2]
    return f"{parse_era_year(year, era) or year}{text.removeprefix(year)}"
