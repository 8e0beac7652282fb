"""The graph between a unit's resources, and what can be read from its shape."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tgdag.base import dag, limits
from tgdag.base.diagnostics import Exit, Finding, InputError, Location
from tgdag.resources.redundancy import redundant_depends_on
from tgdag.resources.wiring import EdgeKind, Origin, Resource, Wire, Wiring
from tgdag.terraform.address import Key


class Edge(NamedTuple):
    kind: EdgeKind
    """`explicit` if `depends_on` alone makes it."""
    location: Location
    """Where the waiter's side of it is written."""
    keys: frozenset[Key] | None
    """The instances that are awaited; None for all."""
    firm: bool = True
    """False if it may not bind, as when it leads through an input that a module does not use."""


@dataclass(frozen=True)
class ResourceGraph:
    name: str
    origin: Origin
    resources: Mapping[str, Resource]
    """In address order."""
    edges: Mapping[str, Mapping[str, Edge]]
    """By waiter, then by what it waits for."""
    cycles: tuple[tuple[str, ...], ...]
    """Each with the helpers, such as local values, that it passes through."""
    findings: tuple[Finding, ...]
    reversible: bool = True
    destroys: bool = False

    @cached_property
    def needs(self) -> dag.Needs:
        return {waiter: list(awaited) for waiter, awaited in self.edges.items()}

    @cached_property
    def levels(self) -> list[list[str]]:
        """What can start first, then what waits only for those, and so on."""
        level = dag.levels(self.needs)
        grouped: list[list[str]] = [[] for _ in range(max(level.values(), default=-1) + 1)]
        for address in self.resources:
            if address in level:
                grouped[level[address]].append(address)
        return grouped

    @property
    def blocked(self) -> list[str]:
        """What has no level: it is on a cycle, or waits for one."""
        placed = {address for level in self.levels for address in level}
        return [address for address in self.resources if address not in placed]

    @property
    def isolated(self) -> list[str]:
        linked = {end for pair in self.pairs for end in pair}
        return [address for address in self.resources if address not in linked]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(waiter, awaited) for waiter in self.edges for awaited in self.edges[waiter]]

    @property
    def longest_chain(self) -> list[str]:
        """In run order."""
        chain: list[str] = []
        for level in reversed(self.levels):
            chain.append(next(n for n in level if not chain or n in self.edges[chain[-1]]))
        return chain[::-1]

    def for_destroy(self) -> ResourceGraph:
        """The same edges the other way round."""
        if not self.reversible:
            raise InputError(
                "the graph of a plan that both creates and destroys cannot be reversed",
                Location(self.name),
                help="use the output of `graph` without -plan",
            )
        edges: dict[str, dict[str, Edge]] = {address: {} for address in self.resources}
        for waiter, awaited in self.pairs:
            edges[awaited][waiter] = self.edges[waiter][awaited]._replace(keys=None)
        cycles = tuple(cycle[::-1] for cycle in self.cycles)
        return replace(self, edges=edges, cycles=cycles, destroys=True)


def build_graph(wiring: Wiring, *, allow_incomplete: bool = False) -> ResourceGraph:
    needs = wiring.needs()
    # With the resources first, a cycle is told from one of them.
    cycles = dag.cycles({vertex: needs[vertex] for vertex in (*sorted(wiring.resources), *needs)})
    findings = [*wiring.findings, *(_cycle_finding(cycle, wiring) for cycle in cycles)]
    findings += redundant_depends_on(wiring, needs)
    if allow_incomplete:
        findings = [
            replace(finding, severity="warning") if finding.exit == Exit.UNDECIDED else finding
            for finding in findings
        ]
    return ResourceGraph(
        wiring.name,
        wiring.origin,
        dict(sorted(wiring.resources.items())),
        _contract(wiring, needs),
        tuple(map(tuple, cycles)),
        tuple(dict.fromkeys(findings)),
        wiring.reversible,
    )


def _contract(wiring: Wiring, needs: dag.Needs) -> dict[str, dict[str, Edge]]:
    """Join each resource to the nearest ones behind its helpers, keeping how they are joined."""
    behind: dict[str, dict[str, Edge]] = {}
    joined = 0

    def beyond(wire: Wire) -> dict[str, Edge]:
        if wire.target not in wiring.resources:
            return behind.get(wire.target, {})
        keys = None if wire.key is None else frozenset([wire.key])
        return {wire.target: Edge(wire.kind, wire.location, keys)}

    def edges_of(wires: Iterable[Wire]) -> dict[str, Edge]:
        nonlocal joined
        found: dict[str, Edge] = {}
        for wire in wires:
            reached = beyond(wire)
            joined += len(reached)
            limits.RESOURCE_EDGES.check(joined, wire.location)
            for target, far in reached.items():
                kind = "explicit" if far.kind == "explicit" else wire.kind
                edge = Edge(kind, wire.location, far.keys, wire.firm and far.firm)
                found[target] = _merge(found.get(target), edge)
        return found

    helpers = dag.restrict(needs, needs.keys() - wiring.resources.keys())
    # Helpers on a cycle have no order; the cycle is reported, and they give what they can.
    for helper in dict.fromkeys([*dag.order(helpers), *helpers]):
        behind[helper] = edges_of(wiring.wires[helper])
    return {
        address: dict(sorted(edges_of(wiring.wires[address]).items()))
        for address in sorted(wiring.resources)
    }


def _merge(first: Edge | None, second: Edge) -> Edge:
    if first is None:
        return second
    kept = second if first.kind == "explicit" and second.kind != "explicit" else first
    if first.firm != second.firm:
        return kept._replace(keys=(first if first.firm else second).keys, firm=True)
    keys = None if first.keys is None or second.keys is None else first.keys | second.keys
    return kept._replace(keys=keys)


def _cycle_finding(cycle: list[str], wiring: Wiring) -> Finding:
    steps = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    places = [
        next(wire.location for wire in wiring.wires[waiter] if wire.target == awaited)
        for waiter, awaited in steps
    ]
    details = tuple(
        f"{waiter} waits for {awaited} ({place})"
        for (waiter, awaited), place in zip(steps, places, strict=True)
    )
    finding = Finding(
        "cycle",
        "error",
        f"{cycle[0]} waits for itself",
        places[0],
        details=details,
        help="remove one of these edges",
        related=tuple(places[1:]),
    )
    resources = (wiring.resources[vertex] for vertex in cycle if vertex in wiring.resources)
    if any(resource.mode == "module" for resource in resources):
        help = "this is a cycle only if the unread module's outputs use these inputs"
        return replace(
            finding, message=f"{cycle[0]} may wait for itself", help=help, exit=Exit.UNDECIDED
        )
    return finding
