"""Keyword lists for column names, months, totals and missing values, and predicates that use them."""

import re
import unicodedata
from functools import cache

lazy from babel.dates import get_month_names  # imported only for dates with non-English words


def _split_keywords(text: str) -> tuple[str, ...]:
    return tuple(re.split(r"\s*\|\s*", text))


MISSING_TOKENS = frozenset(
    _split_keywords(
        r"""|na|n/a|n.a.|n.a|n/d|n.d.|nd|nan|-nan|nat|null|(null)|none|nil|\n|<na>|missing|no data|unknown|undefined
        |x|[x]|(x)|(na)|m|n/e|tbd|.|..|...|…|:|-|--|---|–|—|?|/|*|**|***|****|*****|(blank)
        |#n/a|#na|#n/a n/a|#value!|#div/0!|#ref!|#num!|#name?|#null!|#nv|#wert!
        |not available|not applicable|not reported|not recorded|not measured|not collected|not known
        |no value|no reading|no record|no report|no observation|no info|no information
        |unavailable|data not available|missing data|missing value|nodata|blank|empty|pending
        |no data available|data unavailable|not yet available|not published|not yet published|not provided
        |suppressed|withheld|confidential|redacted
        |k.a.|k. a.|keine angabe|keine daten|kein wert|fehlt|nicht verfügbar|non disponible|manquant|s/o
        |sin datos|sin dato|no disponible|s/d|sem dados|non disponibile|n.v.t.|onbekend|brak danych
        |нет данных|н/д|欠測|不明|无|暂无|缺失"""
    )
)
FOOTNOTE = r"[(\[](?:[A-Za-z]{1,2}|[Nn]ote \d+)[)\]]"
TOTAL_WORD = r"((grand|sub)[ -]?)?(totals?|totaal|totale|totalt|sum|summe|gesamt\w*|insgesamt|zwischensumme)"
TOTAL_LABEL = rf"(?i)^({TOTAL_WORD}|((grand|sub)[ -]?)?(average|mean))\b|\b(sub)?total:?$"

# Column names for each time component.
TIME_COMPONENT_NAMES = {
    "year": """year|years|yr|yy|yyyy|jahr|annee|an|ano|anio|anno|jaar|ar|rok|fiscal year|financial year|fy
        |yıl|год|年|年度|年份|年次|年別|西暦|和暦|民國年|民国年|平成年|令和年|연도|년도|년|ปี|พ.ศ.|ปี พ.ศ.""",
    "quarter": "quarter|qtr|q|quartal|trimestre|kwartaal|квартал|季度|四半期|분기|ไตรมาส",
    "month": "month|mon|mo|mm|mn|mnth|mth|monat|mois|mes|mese|maand|miesiąc|месяц|月|月份|월|เดือน",
    "week": "week|wk|weekofyear|iso week|kw|woche|semaine|semana|неделя",
    "day": "day|dd|dy|da|dom|day of month|dayofmonth|tag|jour|dia|giorno|dag|день|日|일|วัน",
    "day of year": "doy|day of year|dayofyear|yday|julian day",
    "hour": "hour|hr|hh|he|hour ending|hour of day|stunde|heure|hora|ora|uur|час|時|时|시",
    "minute": "minute|mi",
    "second": "second|sec|ss",
}
DATE_WORDS = frozenset({"date", "datum", "fecha", "timestamp", "datetime"})
TIME_WORDS = frozenset(
    _split_keywords(
        """date|dates|time|datetime|timestamp|ds|dt|ts|t|period|when|epoch|unix|step|year|quarter|month|week|day|hour
        |yyyymm|yyyymmdd|yearmonth|yearweek|datekey|日付|日期|年月|дата|datum|zeit|jahr|monat|tag|fecha|data
        |periode|periodo|annee|mois|ano|jaar"""
    )
)
IDENTIFIER_WORDS = frozenset(
    _split_keywords("id|rank|idx|rownames|rowid|row|unnamed|instant|code|key|zip|sku|flag|lat|latitude|lon|longitude")
)
# In descending order of priority.
TARGET_WORDS = _split_keywords(
    "actual|actuals|y|target|value|close|sales|total|revenue|count|cnt|demand|amount|price|quantity|valor|valeur|wert"
    "|betrag"
)
FORECAST_WORDS = frozenset(
    _split_keywords(
        """forecast|forecasts|forecasted|fcst|fc|plan|planned|budget|budgeted|predicted|prediction|projected|projection
        |expected|yhat|quota|prognose|soll|prevision|previsto|presupuesto|previsao|orcamento"""
    )
)
_ADDITIVE_WORDS = frozenset(
    _split_keywords("amount|total|sales|revenue|quantity|qty|units|value|betrag|umsatz|menge|importe|ventas|montant")
)
ACTUAL_WORDS = frozenset({"actual", "actuals", "observed", "ist"})
_TRANSACTION = re.compile(
    r"(order|invoice|transaction|receipt|ticket|booking|bestell|auftrags?|rechnungs?|beleg|pedido|factura|commande"
    r"|facture) ?(?P<id>id|no|number|nr|nummer|ref)?"
)
_PERCENTAGE = re.compile(r"%|per ?cent|(?<![a-z])pct(?![a-z])|prozent|pourcent|porcent", re.IGNORECASE)
IDENTIFIER_NAMES = re.compile(
    r"|index|no|nr|n o|s no|sr no|obs|store|item|dept|shop|station|weekday|dow|day of week|season"
)
_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_COMPONENT_SUFFIXES = frozenset({"number", "num", "no", "nr", "name", "utc"})
_CJK_DATE = re.compile("年[月季]|日期|日付")
MONTH_NAMES = "january february march april may june july august september october november december"
LANGUAGES = "de de_AT fr es it pt nl sv da nb fi pl cs hu ro tr el ru id"


def fold_text(text: str) -> str:
    """Return `text` in lower case without accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(letter)
    )


def split_words(name: str) -> list[str]:
    if name.isascii() and name.isalnum() and (name.islower() or name.isupper()):
        return [name.lower()]
    return _WORD.findall(fold_text(_CAMEL_CASE_BOUNDARY.sub(" ", name)))


def is_time_name(name: str) -> bool:
    words = split_words(name)
    if words[1:][-1:] == ["at"]:  # "Created at"
        return True
    return not TIME_WORDS.isdisjoint(words) or _has_date_word(name, words) or _find_component(words) is not None


def is_date_name(name: str) -> bool:
    return _has_date_word(name, split_words(name))


def _has_date_word(name: str, words: list[str]) -> bool:
    return not DATE_WORDS.isdisjoint(words) or _CJK_DATE.search(name) is not None


def is_identifier_name(name: str) -> bool:
    """Return whether `name` denotes an identifier, location or time column, as opposed to a measurement."""
    name_words = split_words(name)
    return (
        bool(IDENTIFIER_NAMES.fullmatch(" ".join(name_words)))
        or not IDENTIFIER_WORDS.isdisjoint(name_words[:1] + name_words[-1:])
        or (
            TIME_WORDS.issuperset(set(name_words) - {"index", "nth"} or {""}) and name_words != ["data"] and name != "T"
        )
        or _find_component(name_words) is not None
        or bool((order := _TRANSACTION.fullmatch(" ".join(name_words))) and order["id"])
    )


def get_time_component(name: str) -> str | None:
    return _find_component(split_words(name))


def _find_component(words: list[str]) -> str | None:
    has_suffix = len(words) > 1 and words[-1] in _COMPONENT_SUFFIXES
    return _build_component_index().get(" ".join(words[:-1] if has_suffix else words))


@cache
def _build_component_index() -> dict[str, str]:
    return {
        " ".join(split_words(name)): component
        for component, names in TIME_COMPONENT_NAMES.items()
        for name in _split_keywords(names)
    }


def get_suffix_component(name: str) -> str | None:
    """Return the time component that ends `name`: "month" for "arrival month", but None for "day of week"."""
    name_words = split_words(name)
    suffixes = (
        name_words[start:] for start in range(len(name_words)) if not {"of", "per"}.intersection(name_words[:start])
    )
    return next(filter(None, (get_time_component(" ".join(suffix)) for suffix in suffixes)), None)


def parse_month_name(word: str) -> int | None:
    word = fold_text(word).rstrip(".")
    return _build_default_months().get(word) or (_build_localized_months().get(word) if len(word) >= 3 else None)


@cache
def _build_default_months() -> dict[str, int]:
    numbered = {fold_text(f"{month}{sign}"): month for month in range(1, 13) for sign in "月월"}
    return {name[:size]: month for month, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 4, None)} | numbered


@cache
def _build_localized_months() -> dict[str, int]:
    months_by_word: dict[str, set[int]] = {"mrz": {3}, "maerz": {3}}
    for language in LANGUAGES.split():
        for names in (
            get_month_names("wide", "format", language),
            get_month_names("wide", "stand-alone", language),
            get_month_names("abbreviated", "format", language),
        ):
            for month, name in names.items():
                for size in (3, 4, None):
                    months_by_word.setdefault(fold_text(name).rstrip(".")[:size], set()).add(month)
    return {word: months.pop() for word, months in months_by_word.items() if len(months) == 1}


def is_forecast_name(name: str) -> bool:
    return not FORECAST_WORDS.isdisjoint(split_words(name))


def is_actual_name(name: str) -> bool:
    return name == "y" or not ACTUAL_WORDS.isdisjoint(split_words(name))


def is_percentage_name(name: str) -> bool:
    return _PERCENTAGE.search(name) is not None


def is_transaction_name(name: str) -> bool:
    return _TRANSACTION.fullmatch(" ".join(split_words(name))) is not None


def is_additive_name(name: str) -> bool:
    """Return whether `name` denotes a flow that is zero on a day without rows, unlike a price or a balance."""
    return not _ADDITIVE_WORDS.isdisjoint(split_words(name)) and "balance" not in split_words(name)
