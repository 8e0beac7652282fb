"""One unit's place in the graph, and the chains between two units."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, InputError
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
    findings: list[Finding]


class Chains(NamedTuple):
    first: str
    second: str
    chains: tuple[tuple[Hop, ...], ...]
    """The shortest, each from a dependent to its dependency. None means they are independent."""
    backwards: bool
    """It is the second unit that depends on the first."""
    more: bool
    findings: list[Finding]


def show(graph: UnitGraph, name: str) -> Relations:
    graph = graph.closed
    unit, needs = graph.unit(name), graph.needs()
    waiters = dag.reverse(needs)
    return Relations(
        unit,
        tuple(Hop(path, graph.edge(path, unit.path)) for path in waiters[unit.path]),
        dag.distances(needs, [unit.path]),
        dag.distances(waiters, [unit.path]),
        graph.findings_about({unit.path}) + graph.cycle_findings(),
    )


def why(graph: UnitGraph, *names: str) -> Chains:
    graph = graph.closed
    first, second = ends = [graph.unit(name).path for name in names]
    if first == second:
        raise InputError(f"both names mean {first}", help=f"try tgdag show {first}")
    needs = graph.needs()
    forwards = dag.shortest_paths(needs, first, second, _MOST_CHAINS + 1)
    found = forwards or dag.shortest_paths(needs, second, first, _MOST_CHAINS + 1)
    hops = tuple(
        tuple(Hop(start, graph.edge(start, end)) for start, end in pairwise(path))
        for path in found[:_MOST_CHAINS]
    )
    # Only an unknown edge of a unit that one of the two reaches could change the answer.
    findings = graph.narrowed([*ends, *dag.distances(needs, ends)]).findings_about(ends)
    backwards = bool(found and not forwards)
    return Chains(first, second, hops, backwards, len(found) > _MOST_CHAINS, findings)
