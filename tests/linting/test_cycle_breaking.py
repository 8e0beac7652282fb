from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from tgdag.base import dag
from tgdag.linting.cycle_breaking import edges_to_remove


def graphs(size, most_edges):
    nodes = [f"n{index}" for index in range(size)]
    links = st.sets(st.tuples(st.sampled_from(nodes), st.sampled_from(nodes)), max_size=most_edges)
    return links.map(lambda found: {a: sorted(b for x, b in found if x == a) for a in nodes})


def is_acyclic_without(needs, removed):
    kept = {node: [to for to in needs[node] if (node, to) not in removed] for node in needs}
    return len(dag.order(kept)) == len(kept)


@given(graphs(5, 12))
def test_a_small_graph_loses_the_fewest_edges_possible(needs):
    removed = edges_to_remove(needs)
    assert is_acyclic_without(needs, removed)
    links = [(node, target) for node in needs for target in needs[node]]
    smaller = combinations(links, len(removed) - 1) if removed else ()
    assert not any(is_acyclic_without(needs, choice) for choice in smaller)


@given(graphs(14, 60))
def test_a_large_graph_loses_no_edge_that_could_stay(needs):
    removed = set(edges_to_remove(needs))
    assert is_acyclic_without(needs, removed)
    assert not any(is_acyclic_without(needs, removed - {link}) for link in removed)


def test_a_ring_of_ten_thousand_loses_one_edge():
    needs = {str(index): [str((index + 1) % 10_000)] for index in range(10_000)}
    assert len(edges_to_remove(needs)) == 1
