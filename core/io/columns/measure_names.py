"""Classify a measure by its column name: a flow is summed, and a price, rate or level is averaged."""

import re
from functools import lru_cache

from ..cells.keywords import is_percentage_name, split_words

_CURRENCY_CODE = "(usd|eur|gbp|jpy|chf|cad|aud|nzd|cny|inr|btc)"
_STATISTIC = re.compile("average|avg|mean|median|durchschnitt\\w*|moyenne?|promedio")
_TOTAL = re.compile("totals?|totale|totaal|sum|summe|gesamt|extended|ext|line")
_PRICE = re.compile(r"(unit)?prices?|(?!gesamt)\w*preis|prix|precio|preco|prezzo|prijs")
_RATE = re.compile(rf"{_PRICE.pattern}|rates?|per|(unit)?cost|average|avg")
_LEVEL = re.compile(
    r"temperatur[ae]?s?|t(min|max|avg)|(min|max|mean)temp|rates?|ratio|taux|tasa|balance|inventory|ppm|ppb|pressure"
    rf"|humidity|cpi|population|headcount|fx|\w*kurs|celsius|fahrenheit|occupancy|utili[sz]ation|{_CURRENCY_CODE}{{2}}"
)
# These are also common in the names of shops and products, so they count only as the last word.
_AMBIGUOUS_LEVEL = re.compile(r"temp|index|share|level|close|open|high|low|stock|\w*speed|score|yield|rating|latency")
_FLOW = re.compile(
    r"sales|sold|revenues?|turnover|units|quantity|qty|amount|volume|counts?|cnt|orders|demand|downloads|visits"
    r"|visitors|views|pageviews|clicks|sessions|calls|tickets|bookings|transactions|passengers|trips|shipments|spend"
    r"|costs?|expenses?|profit|income|production|consumption|usage|generation|rain|rainfall|precipitation|births"
    r"|nights|rooms|hours|litres|liters|gallons|tonnes|tons|pieces|pcs|items|customers|stuck|unidades|quantite"
    r"|deaths|cases|[kmg]wh|umsatz|absatz|menge|anzahl|betrag|gesamtpreis|ventas|importe|cantidad|ventes|montant"
)
_QUALIFIER = re.compile(rf"{_CURRENCY_CODE}|min|max|value|daily|weekly|monthly|in|\w|\d+")
_TIME_UNIT = re.compile("hour|day|week|wk|month|quarter|year|yr|annum")
_LEVEL_UNIT = re.compile(
    r"(?i)°|℃|℉|[(\[](deg ?)?[CF][)\]]|unit.?cost|\bpm ?(2.?5|10)\b"
    rf"|([$€£]|\b{_CURRENCY_CODE}) ?/ ?(?!{_TIME_UNIT.pattern})\w"
)


def is_price_name(name: str) -> bool:
    """Return whether `name` denotes a unit price or a rate, as opposed to a flow or a physical level."""
    return bool(is_averaged_name(name)) and (is_percentage_name(name) or any(map(_RATE.fullmatch, split_words(name))))


@lru_cache
def is_averaged_name(name: str) -> bool | None:
    """Return True for a price, rate or level, False for a flow, and None if `name` does not say."""
    words = split_words(name)
    if is_percentage_name(name) or _LEVEL_UNIT.search(name) or any(map(_STATISTIC.fullmatch, words)):
        return True
    if "per" in words[:-1] and not _TIME_UNIT.fullmatch(words[words.index("per") + 1]):
        return True
    if words[:2] in (["number", "of"], ["no", "of"]):
        return False
    if "of" in words[1:]:
        words = words[: words.index("of", 1)]
    words = [word for word in words if not _QUALIFIER.fullmatch(word)] or words
    has_total = any(map(_TOTAL.fullmatch, words))
    if _LEVEL.fullmatch("".join(split_words(name))) or (words and _AMBIGUOUS_LEVEL.fullmatch(words[-1])):
        return True
    # The last noun is the head: "sales price" is a price, and "full price sales" are sales.
    for word in reversed(words):
        if _PRICE.fullmatch(word):
            return not has_total
        if _LEVEL.fullmatch(word):
            return True
        if _FLOW.fullmatch(word):
            return False
    return False if has_total else None
