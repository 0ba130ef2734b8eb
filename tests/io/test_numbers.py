import pytest

from core.io import AmbiguousInputError, Reading, read
from core.utils.errors import Refusal


def make_csv(cells, separator=";") -> bytes:
    rows = (f'2024-03-{day:02}{separator}"{cell}"\n' for day, cell in enumerate(cells, 1))
    return f"date{separator}sales\n{''.join(rows)}".encode()


def read_values(data, **options):
    series = read(data, Reading(**options)).series
    return series.values[series.observed].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2,25"], [1.5, 2.25]),
        (["1.5#", "2†", "3 [note 1]"], [1.5, 2, 3]),
        (["9.565", "9.720,75"], [9565, 9720.75]),
        (["9,565", "9,720.75"], [9565, 9720.75]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.200", "640"], [1200, 640]),
        (["1,200", "640"], [1200, 640]),
        (["１２", "3"], [12, 3]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["1\u00a0234,5", "1\u202f000", "2 000"], [1234.5, 1000, 2000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["$1,200.50 ", "-$3", "$-4", "($5.00)", "$ (6)"], [1200.5, -3, -4, -5, -6]),
        (["12,50 €", "-3 €"], [12.5, -3]),
        (["5%", "-0.5 %"], [5, -0.5]),
        (["−3", "4-", "+5", "6 DR", "7 CR"], [-3, -4, 5, -6, 7]),
        (["1.1K", "2M", "3.5B", "900"], [1100, 2e6, 3.5e9, 900]),
        (["1e3", "1.5E-2"], [1000, 0.015]),
        (["<1", "2"], [0.5, 2]),
        (["1.5 p", ": c", "2.5 b", "3*"], [1.5, 2.5, 3]),
        (["1", "NA", ".", "#N/A", "-", "null", "", "...", "2"], [1, 2]),
        (["1", "inf", "2"], [1, 2]),
    ],
)
def test_parses_number_formats(cells, expected):
    assert read_values(make_csv(cells)) == expected


def test_comma_separator_implies_decimal_point():
    assert read_values(make_csv(["1,234", "2,345"], ",")) == [1234, 2345]
    assert read_values(make_csv(["1.234", "2.345"], ",")) == [1.234, 2.345]


@pytest.mark.parametrize(("cell", "expected"), [("1.234", [1.234, 1234]), ("1,234", [1234, 1.234])])
def test_ambiguous_decimal_mark_offers_both_values(cell, expected):
    with pytest.raises(AmbiguousInputError, match=r"mean 1\.234 or 1234") as error:
        read_values(make_csv([cell, cell]))
    assert [read_values(make_csv([cell, cell]), **answer.changes)[0] for answer in error.value.answers] == expected


def test_infers_decimal_mark_from_other_column():
    assert read_values(b"date;sales;rate\n2024-03-01;1.234;0,5\n2024-03-02;2.345;0,7\n") == [1234, 2345]


def test_single_column_keeps_decimal_commas():
    assert read_values(b"sales\n1,5\n2,5\n3\n") == [1.5, 2.5, 3]


def test_unparseable_cell_is_missing_with_note():
    note = read(make_csv(["1", "?0.2", "3"])).notes[1]
    assert (note.text[-7:], note.rows) == ("“?0.2”.", ("line 3: 2024-03-02 | ?0.2",))
    assert read_values(make_csv(["1", "?0.2", "3"])) == [1, 3]


def test_many_unparseable_cells_are_ambiguous():
    data = make_csv(["1", "shut", "2"] * 4)
    with pytest.raises(AmbiguousInputError, match="4 of 12 cells") as error:
        read_values(data)
    assert read_values(data, **error.value.answers[0].changes) == [1, 2] * 4


def test_rejects_mixed_currencies():
    with pytest.raises(Refusal, match="mixes the units"):
        read_values(make_csv(["$5", "€6"]))


@pytest.mark.parametrize("sentinel", ["-999", "-9999.0", "-99.99", "-9900", "9999", "999.9"])
def test_common_sentinel_is_ambiguous(sentinel):
    data = make_csv(["10", sentinel, "12", sentinel, "11"])
    with pytest.raises(AmbiguousInputError, match="in 2 rows, first on line 3") as error:
        read_values(data)
    missing, real = error.value.answers
    assert read_values(data, **missing.changes) == read_values(data, missing=[sentinel]) == [10, 12, 11]
    assert read_values(data, **real.changes)[1] == float(sentinel)


def test_repeated_negative_outlier_is_ambiguous():
    with pytest.raises(AmbiguousInputError, match="holds -200 in 3 rows"):
        read_values(make_csv([*range(10, 22), -200, -200, -200]))


def test_repeated_negative_near_range_is_kept():
    assert read_values(make_csv([*range(12, -1, -1), -1, -1, -1, 0, 1, 2, 3, 4]))[13] == -1


def test_nines_within_range_are_kept():
    assert read_values(make_csv(["400", "999", "850", "999"])) == [400, 999, 850, 999]


def test_exog_sentinel_is_missing_with_note():
    loaded = read(b"date,sales,rain\n2024-03-01,5,1\n2024-03-02,7,-999\n2024-03-03,6,2\n")
    assert loaded.series.exog["rain"].isna().tolist() == [False, True, False]
    assert "Read -999 in “rain” as missing." in [note.text for note in loaded.notes]


@pytest.mark.parametrize("template", ["{}", "${}", "{} kg"])
def test_number_with_unknown_word_is_one_unreadable_cell(template):
    loaded = read(make_csv([template.format(5), "100 est", template.format(7), template.format(6)]))
    assert loaded.series.values[loaded.series.observed].tolist() == [5, 7, 6]
    assert "Treated 1 cell that could not be read as missing: “100 est”." in [note.text for note in loaded.notes]


def make_labelled_csv(name, labels):
    rows = (f"2024-03-{day:02},{day + 10},{labels[day % len(labels)]}\n" for day in range(1, 21))
    return f"date,sales,{name}\n{''.join(rows)}".encode()


@pytest.mark.parametrize("name", ["Curr Status", "curr_stage", "Currency status", "Status curr"])
def test_column_that_only_mentions_currency_is_not_a_unit(name):
    assert len(read_values(make_labelled_csv(name, ["OPN", "Closed"]))) == 20


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("Curr", ["Dollar", "Euro"]),
        ("Billing currency code", ["XOF", "GHS"]),
        ("Curr Status", ["USD", "EUR"]),
        ("paid in", ["USD", "EUR", "GBP", "JPY", "CHF", "GHS"]),
    ],
)
def test_currency_column_is_found_by_name_or_values(name, labels):
    with pytest.raises(AmbiguousInputError, match="currencies or units"):
        read(make_labelled_csv(name, labels))
