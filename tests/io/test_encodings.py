"""Default encodings, and the previews of the others."""

import pytest

from core.io import AmbiguousInputError, Reading, load_table, read

ROWS = "".join(f"2024-03-{day:02},{day * 7 % 11},Zürich\n" for day in range(1, 21))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("symbol", ["€", "£", "™", "é", "°C", "Año", "“x”"])
@pytest.mark.parametrize("template", ["{0},y\n2024-03-01,5\n", "date,y\n2024-03-01,5{0}\n2024-03-02,6{0}\n"])
def test_default_encodings_round_trip(encoding, symbol, template):
    text = template.format(symbol)
    table = load_table(text.encode(encoding), Reading(header_row=1))
    assert table.head(2).to_csv(index=False, lineterminator="\n") == text


def test_valid_utf8_overrides_a_declared_charset():
    page = '<meta charset="windows-1252"><table><tr><th>date<th>Côte<tr><td>2024-03-01<td>5</table>'
    assert read(page.encode()).target == "Côte"


@pytest.mark.parametrize("row_count", [1, 700_000])
def test_invalid_byte_asks_for_the_encoding(row_count):
    with pytest.raises(AmbiguousInputError) as error:
        read(b"date,caf\xe9\n" + b"2024-03-01,12345\n" * row_count + b"\x81\n")
    assert error.value.option == "--encoding"


def test_unmatched_filter_offers_other_encodings():
    data = f"date,y,city\n{ROWS}".replace("Zürich", "Москва").encode("cp1251")
    with pytest.raises(AmbiguousInputError, match="No row has") as error:
        read(data, Reading(where=[("city", "Москва")]))
    (answer,) = [answer for answer in error.value.answers if "Москва" in answer.preview]
    assert len(read(data, Reading(where=[("city", "Москва")], **answer.changes)).series) == 20


def test_unrelated_question_does_not_offer_encodings():
    with pytest.raises(AmbiguousInputError, match="2 series") as error:
        read(f"date,y,city\n{ROWS}{ROWS.replace('Zürich', 'Genève')}".encode("cp1252"))
    assert error.value.option == "--where"
