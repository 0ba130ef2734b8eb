"""Keys that differ only in case or spacing."""

import pytest

from core.io import AmbiguousInputError, Reading, read
from tests.io.support import make_long_frame, read_frame_panel, read_values


def make_frame(spelling):
    return make_long_frame({spelling: [None, None, 6], "Far North": [5, 7, None, 8], "South": [1, 2, 3, 4]})


@pytest.mark.parametrize("spelling", ["FAR NORTH", "far north", "Far  north"])
def test_panel_asks_about_spellings(spelling):
    frame = make_frame(spelling)
    with pytest.raises(AmbiguousInputError, match=r"\(1 row\) and “Far North” \(3 rows\), which differ only") as error:
        read_frame_panel(frame)
    merged, kept = (read_values(frame, **answer.changes) for answer in error.value.answers)
    assert merged == {"Far North": [5, 7, 6, 8], "South": [1, 2, 3, 4]}
    assert list(kept) == list(read_values(frame, rules=2)) == [spelling, "Far North", "South"]


@pytest.mark.parametrize("spelling", ["Far  North", "Far\u00a0North"])
def test_invisible_differences_are_merged(spelling):
    assert read_values(make_frame(spelling))["Far North"] == [5, 7, 6, 8]


def test_filter_asks_only_about_its_own_label():
    frame = make_frame("FAR NORTH")
    assert len(read(frame, Reading(where=[("item", "south")])).series) == 4
    with pytest.raises(AmbiguousInputError, match="differ only in case"):
        read(frame, Reading(where=[("item", "Far North")]))
    merged = read(frame, Reading(where=[("item", "FAR NORTH")], spellings="merge"))
    assert merged.series.values.tolist() == [5, 7, 6, 8]
