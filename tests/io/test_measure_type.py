"""The choice between sum and mean, and between a quantity and its price."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from core.io import Reading, read
from core.io.columns.measure_names import is_averaged_name
from tests.io.support import make_long_frame, make_wide_frame, read_frame_panel

NOISE = np.random.default_rng(0).normal(size=300)
RANDOM_WALK = (60 * np.exp(0.02 * NOISE.cumsum())).round(2)


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        (True, "Oil price|Sales price|UnitPrice|Adj Close|Temp|Max temp (C)|Conversion rate|Revenue per user|EURUSD"),
        (True, "Average order value|Total population|Price [EUR/MWh]|Price of units|Margin %|Stock level|Unit cost"),
        (False, "Total Price|Template downloads|Full price sales|Stock sold|Visitors per day|Number of price changes"),
        (False, "Exchange volume|High Street sales|Open tickets|Sales (EUR/month)|Total"),
        (None, "High Street|Open Market|Store C|y|Temple Bar"),
    ],
)
def test_name_classifies_the_measure(expected, names):
    assert {name: is_averaged_name(name) for name in names.split("|")} == dict.fromkeys(names.split("|"), expected)


@pytest.mark.parametrize(
    ("names", "expected"), [(["Market Close", "Harbour"], False), (["Tea price", "Jam price"], True)]
)
def test_wide_column_names_count_only_if_they_all_agree(names, expected):
    frame = make_wide_frame(dict(zip(names, [[5, 6, 7], [1, 9, 4]], strict=True)))
    assert [series.is_averaged for series in read_frame_panel(frame, ("*",)).panel] == [expected] * 2
    assert read(frame, Reading(by=("*",), target=names[0])).series.is_averaged == expected


def test_key_labels_are_not_evidence():
    assert not read_frame_panel(make_long_frame({"Price": [1, 2], "Rate": [3, 4]}, name="y")).panel[0].is_averaged


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("DCOILWTICO", RANDOM_WALK, True),
        ("sales", RANDOM_WALK, False),
        ("y", RANDOM_WALK.round(), False),
        ("y", 60 + NOISE, False),
        ("y", 60 * 1.01 ** np.arange(300) + NOISE, False),
        ("y", ["5%", "6%", "7%"], True),
        ("y", ["5 °C", "6 °C", "7 °C"], True),
    ],
)
def test_values_decide_where_the_name_does_not(name, values, expected):
    assert read(make_wide_frame({name: values}, "D")).series.is_averaged == expected


@pytest.mark.parametrize(
    ("column", "label", "expected"),
    [("Unit", "Percent", True), ("Indicator", "Birth rate", True), ("Unit", "kg", False)],
)
def test_unit_column_decides_where_the_name_does_not(column, label, expected):
    assert read(make_wide_frame({"Value": [4, 5, 7], column: label})).series.is_averaged == expected


def make_workbook(format_id):
    rows = "".join(
        f'<row r="{row}"><c r="A{row}"><v>{2018 + row}</v></c><c r="B{row}" s="1"><v>0.{row}5</v></c></row>'
        for row in range(1, 6)
    )
    members = {
        "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="a" r:id="1"/></sheets></workbook>',
        "_rels/.rels": '<Relationships><Relationship Id="1" Target="xl/workbook.xml" Type="http://schemas.'
        'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="1" Target="worksheets/a.xml" Type="http://'
        'schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>',
        "xl/styles.xml": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%"/></numFmts>'
        f'<cellXfs><xf numFmtId="0"/><xf numFmtId="{format_id}"/></cellXfs></styleSheet>',
        "xl/worksheets/a.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(("format_id", "expected"), [(10, True), (164, True), (2, False)])
def test_workbook_percent_format_is_averaged(format_id, expected):
    series = read(make_workbook(format_id)).series
    assert (series.values[0], series.is_averaged) == (0.15, expected)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [("price", {}, 4), ("Total Price", {}, 28), ("price", {"repeats": "sum"}, 28), ("price", {"rules": 2}, 28)],
)
def test_period_aggregates_by_the_measure_type(name, options, expected):
    frame = make_wide_frame({name: range(1, 8)}, "D", "2024-01-01")
    assert read(frame, Reading(period="week", **options)).series.values.tolist() == [expected]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Units", "Price"], "Units"),
        (["Sales price", "Qty"], "Qty"),
        (["Room rate", "Nights"], "Nights"),
        (["Price", "Volume"], "Volume"),
        (["Price", "Budget units"], "Price"),
        (["Price", "High", "Low", "Volume"], "Price"),
        (["Close", "Volume"], "Close"),
        (["Temperature", "Rainfall"], "Temperature"),
    ],
)
def test_default_target_is_the_quantity_and_not_its_price(names, expected):
    assert read(make_wide_frame({name: [4, 9, 7] for name in names})).target == expected


def test_default_target_of_market_data_is_the_price():
    frame = pd.DataFrame({"price": RANDOM_WALK, "volume": 900 + 50 * NOISE})
    assert read(make_wide_frame(frame, "D")).target == "price"
