"""A random series in a random CSV dialect round-trips, directly or through an answer to an ambiguity error."""

import csv
import io
import random

import pandas as pd
import pytest

from core.io import AmbiguousInputError, Reading, read

DATE_FORMATS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%Y%m%d",
    "%m/%d/%y",
    "%A %d %B %Y",
]
FORMATS = {
    "15min": ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M"],
    "h": ["%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p", "%d/%m/%Y %H:%M:%S"],
    "D": DATE_FORMATS,
    "B": DATE_FORMATS,
    "W-MON": [*DATE_FORMATS, "%G-W%V"],
    "MS": [*DATE_FORMATS, "%Y-%m", "%b %Y", "%YM%m", "%b-%y"],
    "ME": DATE_FORMATS,
    "QS": DATE_FORMATS,
    "YS": ["%Y", "%Y-%m-%d"],
}


def make_random_csv(rng: random.Random) -> tuple[bytes, list[pd.Timestamp], list[float]]:
    frequency = rng.choice(list(FORMATS))
    start = pd.Timestamp("1985") + pd.Timedelta(days=rng.randrange(12_000))
    times = list(pd.date_range(start, periods=rng.randint(8, 60), freq=frequency))
    for _ in range(rng.randrange(3)):
        del times[rng.randrange(1, len(times) - 1)]
    decimals, size = rng.randrange(4), 10 ** rng.randint(1, 7)
    values = [round(rng.uniform(rng.choice([0, -size]), size), decimals) for _ in times]
    thousands, point = rng.choice([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")])
    separator = rng.choice(";\t|," if point == "." else ";")
    template, marks = rng.choice(["{}", "{}", "${}", "{} €", " {} "]), str.maketrans({",": thousands, ".": point})
    time_format = rng.choice(FORMATS[frequency])
    rows = [
        [time.strftime(time_format), template.format(f"{value:,.{decimals}f}".translate(marks))]
        for time, value in zip(times, values, strict=True)
    ]
    rng.choice([list.reverse, rng.shuffle, len, len])(rows)
    header = [["Date", "Café sales"]]
    if rng.random() < 0.2:
        header, rows = [["", *header[0]]], [[str(number), *row] for number, row in enumerate(rows)]
    elif rng.random() < 0.2:
        header = []
    titles = rng.choice([[], [["Report 2024"], []], [["# exported 1 May 2024"]]])
    footer = rng.choice([[], [[], ["Source: the tills"]], [["Total", *["1"] * (len(rows[0]) - 1)]]])
    text = io.StringIO()
    quoting, line_terminator = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_terminator).writerows(
        titles + header + rows + footer
    )
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), times, values


def read_all_interpretations(data: bytes, options: dict) -> list[tuple[list[pd.Timestamp], list[float]]]:
    try:
        series = read(data, Reading(**options)).series
    except AmbiguousInputError as error:
        untried = [answer.changes for answer in error.answers if options.keys().isdisjoint(answer.changes)]
        return [result for changes in untried for result in read_all_interpretations(data, options | changes)]
    return [(series.times[series.observed].tolist(), series.values[series.observed].tolist())]


@pytest.mark.parametrize("seed", range(300))
def test_series_round_trips_through_random_dialect(seed):
    data, times, values = make_random_csv(random.Random(seed))
    assert (times, values) in read_all_interpretations(data, {})
