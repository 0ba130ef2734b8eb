"""Table layout detection. Every layout contains the same three days."""

import pytest

from core.io import Reading, load_table, read
from core.utils.errors import Refusal

DAYS = ["2024-03-01", "2024-03-02", "2024-03-03"]
ROWS = "2024-03-01,5\n2024-03-02,7\n2024-03-03,6\n"
PLAIN = f"date,sales\n{ROWS}"

LAYOUTS = {
    "semicolons": PLAIN.replace(",", ";"),
    "pasted cells": PLAIN.replace(",", "\t").rstrip(),
    "pipes": PLAIN.replace(",", "|"),
    "single spaces": PLAIN.replace(",", " "),
    "a Markdown table": "| date | sales |\n|---|---|\n| 2024-03-01 | 5 |\n| 2024-03-02 | 7 |\n| 2024-03-03 | 6 |",
    "Windows line endings": PLAIN.replace("\n", "\r\n"),
    "bare carriage returns": PLAIN.replace("\n", "\r"),
    "a declared separator": "sep=;\n" + PLAIN.replace(",", ";"),
    "padded quotes": 'date, "sales"\n2024-03-01, "5"\n2024-03-02, "7"\n2024-03-03, "6"\n',
    "titles": f"Sales report, by day\nPrinted on,2024-04-01\n\n{PLAIN}",
    "settings above the header": f"Shop,Leeds\nTill,12\n{PLAIN}",
    "comments": f"# made by hand, 2024\n# unit: pieces\n{PLAIN}# end\n",
    "a commented header": f"# shop data\n# {PLAIN}",
    "a row of units": f"date,sales\n,pieces\n{ROWS}",
    "a header of three rows": f"Price,sales\nTicker,ABC\nDate,\n{ROWS}",
    "blank rows": PLAIN.replace("\n", "\n\n,\n"),
    "a footer": f"{PLAIN}\nSource: the shop, its tills, and its staff\n",
    "a total": f"{PLAIN}Total,18\n",
    "a total above the data": f"date,sales\nGrand total,18\n{ROWS}",
    "a subtotal": PLAIN.replace("7\n", "7\nSubtotal,12\n"),
    "a header repeated on a new page": PLAIN.replace("7\n", "7\n\ndate,sales\n"),
    "a saved index": ",date,sales\n0,2024-03-01,5\n1,2024-03-02,7\n2,2024-03-03,6\n",
    "an index that the header omits": "date,sales\n1,2024-03-01,5\n2,2024-03-02,7\n3,2024-03-03,6\n",
    "empty columns": ",date,,sales,\n,2024-03-01,,5,\n,2024-03-02,,7,\n,2024-03-03,,6,\n",
    "ragged rows": 'date,sales,note\n2024-03-01,5\n2024-03-02,7,"wet,\ncold"\n2024-03-03,6,sun, at last\n',
    "a second table": f"{PLAIN}\nBy country\ncountry,sales\nPeru,10\nChad,8\n",
    "aligned text": "Shop 12\n\ndate          sales\n----------    -----\n" + ROWS.replace(",", "        "),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_detects_table_layout(layout):
    series = read(LAYOUTS[layout].encode()).series
    assert (series.name, series.format_iso(series.observed), series.values.tolist()) == ("sales", DAYS, [5, 7, 6])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_detects_default_encodings(encoding):
    assert read(f"date,Côte €\n{ROWS}".encode(encoding)).target == "Côte €"


def test_accepts_explicit_encoding():
    assert read(f"日付,売上\n{ROWS}".encode("shift_jis"), Reading(encoding="shift_jis")).target == "売上"


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "punycode", "utf-32"])
def test_rejects_invalid_encoding(encoding):
    with pytest.raises(Refusal, match="Pick another encoding"):
        read(PLAIN.encode(), Reading(encoding=encoding))


def test_headerless_file_keeps_first_row():
    assert read(ROWS.encode(), Reading(target="2")).series.values.tolist() == [5, 7, 6]


def test_title_note_offers_header_override():
    data = f"day,units\n{PLAIN}".encode()
    note = read(data).notes[0]
    assert (note.text, note.rows) == ("Skipped 1 title row.", ("line 2: date | sales",))
    assert read(data, Reading(**note.overrides[0].changes)).target == "sales"


def test_duplicate_names_use_second_header_row():
    data = b",North,,South,\ndate,sales,cost,sales,cost\n2024-03-01,1,2,3,4\n2024-03-02,5,6,7,8\n"
    assert load_table(data, Reading()).columns == ("date", "North sales", "North cost", "South sales", "South cost")


def test_fixed_width_blank_does_not_shift_columns():
    data = b"year  rain  sun\n2001    10  200\n2002        210\n2003    12  220\n"
    assert read(data, Reading(target="sun")).series.values.tolist() == [200, 210, 220]


def test_fixed_width_keeps_date_and_time_together():
    series = read(b"time load\n2024-03-01 10:00 5\n2024-03-01 11:00 7\n").series
    assert (series.name, series.format_label(1)) == ("load", "1 Mar 2024 11:00")


def test_selects_second_stacked_table():
    data = f"Shop\n{PLAIN}\nWeb\n{PLAIN.replace(',7', ',70')}".encode()
    other = read(data).notes[0].overrides[0]
    assert read(data, Reading(**other.changes)).series.values.tolist() == [5, 70, 6]


@pytest.mark.parametrize(
    ("header", "last"),
    [
        ("2019,2020,2021", "2021"),
        ("2019 [YR2019],2020 [YR2020],2021 [YR2021]", "2021"),
        ("1/22/20,1/23/20,1/24/20", "24 Jan 2020"),
        ("2020-Q1,2020-Q2,2020-Q3", "2020 Q3"),
    ],
)
def test_unpivots_date_headers(header, last):
    series = read(f"land,{header}\nPeru,1,2,3\nChad,4,5,6\n".encode(), Reading(where=[("land", "Chad")])).series
    assert (series.values.tolist(), series.format_label(2)) == ([4, 5, 6], last)


def test_unpivots_month_headers():
    months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
    data = f"Index\nYear {months} Annual\n2020 1 2 3 4 5 6 7 8 9 10 11 12 78\n2021 13 14 {'*** ' * 11}\n"
    series = read(data.encode()).series
    assert (series.values.tolist(), series.format_label(13)) == (list(range(1, 15)), "Feb 2021")


def test_unpivots_time_of_day_headers():
    series = read(b"date,00:00,08:00,16:00\n2024-03-01,1,2,3\n2024-03-02,4,5,6\n").series
    assert (series.values.tolist(), series.format_label(4)) == ([1, 2, 3, 4, 5, 6], "2 Mar 2024 08:00")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"date,sales\n", "no rows of data"),
        (b"date,mood\n2024-03-01,glad\n2024-03-02,sad\n", "no column of numbers"),
        (b'{"date": "2024-03-01", "sales": 5}', "JSON"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(256)), "Save it as|save it as"),
        (PLAIN.replace(",7", ",7,500").encode(), "Line 3 has 3 cells but the header has 2"),
        (PLAIN.replace(",5", ',"5').encode(), "quotation mark"),
    ],
)
def test_rejects_non_table_with_reason(data, message):
    with pytest.raises(Refusal, match=message):
        read(data)


def test_column_name_matches_full_width_characters():
    assert read(f"date,Sales （USD）\n{ROWS}".encode(), Reading(target="sales (USD)")).target == "Sales （USD）"


def test_unknown_column_error_lists_names():
    with pytest.raises(Refusal, match=r"no column “cost”\. The file has “date”, “sales”") as refusal:
        read(PLAIN.encode(), Reading(target="cost"))
    assert refusal.value.option == "--target"


def test_for_table_keeps_only_table_options():
    assert Reading(target="a", sheet="b", header_row=2).for_table() == Reading(sheet="b", header_row=2)


def test_head_returns_raw_text():
    assert load_table(PLAIN.encode(), Reading()).head(1).to_dict("records") == [{"date": "2024-03-01", "sales": "5"}]


def test_rows_of_attributes_do_not_name_the_columns():
    data = b",North,South\nFrequency,Day,Day\n2024-03-01,1,2\n2024-03-02,5,6\n"
    assert load_table(data, Reading()).columns[1:] == ("North", "South")
    assert load_table(data, Reading(rules=2)).columns[1:] == ("North Day", "South Day")
