"""One unit's place in the graph, and the chains between two units."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from tgdag.base import dag
from tgdag.config.model import Edge
from tgdag.graph.unit_graph import UnitGraph
from tgdag.units.unit import Unit

_MOST_CHAINS = 10


class Hop(NamedTuple):
    dependent: str
    edge: Edge


class Relations(NamedTuple):
    unit: Unit
    dependents: tuple[Hop, ...]
    """The direct ones. The direct dependencies are `unit.edges`."""
    all_dependencies: dict[str, int]
    """With the fewest hops to each, nearest first."""
    all_dependents: dict[str, int]


class Chains(NamedTuple):
    first: str
    second: str
    chains: tuple[tuple[Hop, ...], ...]
    """The shortest, each from a dependent to its dependency. None means they are independent."""
    backwards: bool
    """It is the second unit that depends on the first."""
    more: bool


def relations(graph: UnitGraph, unit: Unit) -> Relations:
    needs = graph.needs()
    waiters = dag.reverse(needs)
    return Relations(
        unit,
        tuple(Hop(path, graph.edge(path, unit.path)) for path in waiters[unit.path]),
        dag.distances(needs, [unit.path]),
        dag.distances(waiters, [unit.path]),
    )


def chains(graph: UnitGraph, first: str, second: str) -> Chains:
    needs = graph.needs()
    forwards = dag.shortest_paths(needs, first, second, _MOST_CHAINS + 1)
    found = forwards or dag.shortest_paths(needs, second, first, _MOST_CHAINS + 1)
    hops = tuple(
        tuple(Hop(start, graph.edge(start, end)) for start, end in pairwise(path))
        for path in found[:_MOST_CHAINS]
    )
    return Chains(first, second, hops, bool(found and not forwards), len(found) > _MOST_CHAINS)
