"""Normalize years of other eras, CJK quarters and accounting periods to formats that the date tokenizer accepts."""

import re

# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民國": 1911, "民国": 1911}
_ERA_INITIALS = dict(zip("RHSTM", _ERAS.values(), strict=False))
_BUDDHIST_OFFSET = 543
# An initial alone could also mark a half, a month or a quarter, as in H1.2020.
_ERA_YEAR = re.compile(
    rf"^(?:中華)?(?:({'|'.join(_ERAS)}) ?(\d{{1,3}}|元)"
    r"|([RHSTM])\.?(\d\d?|元)(?=年|([./-])\d\d?\5\d\d?\b|\.\d\d?$)"
    r"|(1[0-4]\d)(?=年|([/-])\d\d?\7\d\d?$|\.\d\d?\.\d\d?$|/\d\d$|[01]\d[0-3]\d$))"
)
_BUDDHIST_YEAR = re.compile(r"(?<![\d.,:])2(?:4[4-9]|5\d)\d(?![\d,:])(?!\.\d+$)")
_ACCOUNTING_PERIOD = re.compile(r"^(?:[A-Z]\d/)?0(\d\d)([./ -]\d{4})$|^(\d{4}[./ -]?)0(\d\d)$")
_QUARTER = re.compile(r"第?([一二三四1-4])(?:季度?|四半期|(?:/4)?\s?분기)|(?<=^\d{4}[. ])([1-4])/4$")


def to_common_era(text: str) -> str:
    """Convert the year in `text` to the common era: Japan's R6, Taiwan's 113 and Thailand's 2567 are all 2024."""
    if match := _ERA_YEAR.match(text):
        era, count = _ERAS.get(match[1]) or _ERA_INITIALS.get(match[3], _ERAS["民國"]), match[2] or match[4] or match[6]
        return f"{era + (1 if count == '元' else int(count))}{text[match.end() :]}"
    return text if text.isdigit() else _BUDDHIST_YEAR.sub(lambda year: str(int(year[0]) - _BUDDHIST_OFFSET), text)


def find_era_offset(name: str) -> int | None:
    return next((offset for era, offset in _ERAS.items() if era in name), None)


def parse_era_year(text: str, era: int | None = None) -> int | None:
    """Convert a year of another era to the common era, or return None. `era` is the offset for a bare number."""
    if era and re.fullmatch(r"[0-9]{1,3}|元", text):
        return era + (1 if text == "元" else int(text))
    year = to_common_era(f"{text}年")[:-1] if not re.fullmatch(r"\d{1,3}", text) else text
    return int(year) if year != text and year.isdecimal() else None


def normalize_date(text: str) -> str:
    text = _ACCOUNTING_PERIOD.sub(_rewrite_accounting_period, to_common_era(text))
    return _QUARTER.sub(lambda match: f" Q{match[2] or '一二三四'.find(match[1]) + 1 or match[1]} ", text)


def _rewrite_accounting_period(match: re.Match[str]) -> str:
    """Rewrite an SAP period, such as 003.2024 or 2024003, as 2024-03."""
    return f"{match[2][1:]}-{match[1]}" if match[1] else f"{match[3][:4]}-{match[4]}"
