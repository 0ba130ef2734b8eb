import pandas as pd
import pytest

from core.data.hierarchy import Hierarchy, build_summing_matrix


def list_nodes(**keys):
    return [(node.name, node.members) for node in Hierarchy.from_keys(pd.DataFrame(keys)).nodes]


def test_one_key_has_only_the_total_whose_members_are_in_key_order():
    assert list_nodes(shop=["b", "c", "a"]) == [("Total", [2, 0, 1])]


@pytest.mark.parametrize("order", [["category", "product"], ["product", "category"]])
def test_nested_keys_are_found_in_either_order(order):
    keys = {"category": ["fruit", "fruit", "grain"], "product": ["apples", "pears", "rice"]}
    assert list_nodes(**{name: keys[name] for name in order})[1:] == [("fruit", [0, 1]), ("grain", [2])]


def test_crossed_keys_give_subtotals_both_ways():
    nodes = list_nodes(region=["N", "N", "S", "S"], product=["x", "y", "x", "y"])
    assert nodes[1:] == [("N", [0, 1]), ("S", [2, 3]), ("x", [0, 2]), ("y", [1, 3])]


def test_two_crossed_chains_give_the_levels_of_the_m5_competition():
    stores = [("CA", "CA_1"), ("CA", "CA_2"), ("TX", "TX_1")]
    items = [("foods", "foods_1", "a"), ("foods", "foods_1", "b"), ("foods", "foods_2", "c"), ("toys", "toys_1", "d")]
    keys = pd.DataFrame([(*store, *item) for store in stores for item in items])
    # Of its 12 levels, the last is the series themselves.
    assert len({node.keys for node in Hierarchy.from_keys(keys).nodes}) == 11


def test_a_label_that_two_keys_share_names_the_inner_column():
    nodes = list_nodes(origin=["A", "A", "B", "B"], destination=["B", "C", "A", "C"])
    assert [name for name, _ in nodes] == ["Total", "A", "B", "destination: B", "C", "destination: A"]


def test_node_names_differ_from_series_names_and_from_each_other():
    assert list_nodes(brand=["Shell", "Total"]) == [("Total (all series)", [0, 1])]
    assert list_nodes(brand=["Total", "Total (all series)"]) == [("Total (all series) (sum)", [0, 1])]
    nodes = list_nodes(brand=["Shell", "Shell", "Total", "Total"], site=[*"abcd"])
    assert [name for name, _ in nodes] == ["Total", "Shell", "brand: Total"]


def test_the_summing_matrix_has_a_row_per_group():
    assert build_summing_matrix([[0, 1, 2], [2, 0]], 4).toarray().tolist() == [[1, 1, 1, 0], [1, 0, 1, 0]]
