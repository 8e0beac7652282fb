"""One unit's place in the graph, and the chains between two units."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, InputError, Location, suggest
from tgdag.config.model import Edge
from tgdag.config.stacks import generated_by
from tgdag.graph.unit_graph import UnitGraph
from tgdag.hcl.values import Value
from tgdag.units.inventory import MaskedInputs
from tgdag.units.output_reads import OutputUse
from tgdag.units.parallel import sifted
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

_MOST_CHAINS = 10


class Hop(NamedTuple):
    dependent: str
    edge: Edge
    outputs: tuple[str, ...]
    """Those that it carries; `*` for any."""
    missing: bool
    """It leads to a directory with no unit."""


class Tally(NamedTuple):
    """The units that lie one way from a unit. On a cycle, it is one of them itself."""

    direct: Collection[str]
    in_all: int
    missing: int
    """The directories with no unit that its own edges lead to. They count nowhere else."""


class Reader(NamedTuple):
    unit: str
    location: Location
    whole: bool
    """It takes all the outputs, or picks one by a computed key."""


class Output(NamedTuple):
    name: str
    declared: bool | None
    """None if the module is not known in full."""
    readers: tuple[Reader, ...]


class Relations(NamedTuple):
    unit: Unit
    dependents: tuple[Hop, ...]
    """The direct ones."""
    all_dependencies: dict[str, int]
    """With the fewest hops to each, nearest first."""
    all_dependents: dict[str, int]
    findings: list[Finding]
    outputs: tuple[Output, ...]
    members: tuple[str, ...] = ()
    """The units of a stack. Its edges are then those that cross its border."""
    dependencies: tuple[Hop, ...] = ()
    only: str | None = None
    """The one output that was asked about."""
    inputs: Mapping[str, Value] | None = None
    """With secrets masked. None unless they were asked for."""

    @property
    def tallies(self) -> tuple[Tally, Tally]:
        """Of the dependencies, and of the dependents."""

        def tally(distances: dict[str, int], edges: Iterable[Hop]) -> Tally:
            direct = [path for path, hops in distances.items() if hops == 1]
            return Tally(direct, len(distances), len({x.edge.target for x in edges if x.missing}))

        return tally(self.all_dependencies, self.dependencies), tally(self.all_dependents, ())


class Chains(NamedTuple):
    first: str
    second: str
    chains: tuple[tuple[Hop, ...], ...]
    """The shortest, each from a dependent to its dependency. None means they are independent."""
    backwards: bool
    """It is the second unit that depends on the first."""
    more: bool
    findings: list[Finding]


class Inventory(NamedTuple):
    units: tuple[Unit, ...]
    """The selected ones, in path order."""
    relations: Callable[[Unit], Relations]
    findings: list[Finding]
    has_values: bool


def show(
    graph: UnitGraph, name: str, output: str | None = None, values: MaskedInputs | None = None
) -> Relations:
    graph = graph.closed
    unit, everyone = graph.unit_or_stack(name), list(graph.whole.units.values())
    reads = sifted(everyone, lambda each: bool(each.outputs_from(unit.path)))
    return _Web(graph, values, [x for x in everyone if reads.get(x, True)]).around(unit, output)


def inventory(graph: UnitGraph, values: MaskedInputs | None = None) -> Inventory:
    web = _Web(graph.closed, values, graph.whole.units.values())
    return Inventory(tuple(graph.units.values()), web.around, graph.findings, values is not None)


class _Web:
    """What all units share is worked out once. A dependent counts whether or not it is selected."""

    def __init__(
        self, graph: UnitGraph, values: MaskedInputs | None, readers: Iterable[Unit]
    ) -> None:
        """Only the `readers` are asked which outputs they read."""
        self._near, self._graph, self._values = graph, graph.whole, values
        self._readers = readers
        self._needs = _between_units(self._graph)
        self._waiters = dag.reverse(self._needs)
        self._cycles = graph.cycle_findings()

    def around(self, unit: Unit, output: str | None = None) -> Relations:
        graph, stack = self._graph, unit.kind == "stack"
        if stack and output is not None:
            raise InputError(f"{unit.path} is a stack", help="name one of its units with --output")
        members = tuple(x.path for x in graph.units.values() if _belongs(x, unit)) if stack else ()
        inside = members if stack else (unit.path,)
        outward = (_hop(graph.units[x], edge) for x in inside for edge in graph.units[x].edges)
        inward = (
            _hop(graph.units[other], graph.edge(other, path))
            for path in inside
            for other in self._waiters[path]
        )
        return Relations(
            unit,
            tuple(hop for hop in inward if hop.dependent not in members),
            _beyond(dag.distances(self._needs, inside), members),
            _beyond(dag.distances(self._waiters, inside), members),
            self._near.findings_about(inside) + self._cycles,
            () if stack else _outputs(unit, self._uses.get(unit.path, ()), output),
            members,
            tuple(hop for hop in outward if hop.edge.target not in members),
            output,
            self._values.of(unit) if self._values and not stack else None,
        )

    @cached_property
    def _uses(self) -> dict[str, list[tuple[str, OutputUse]]]:
        """By supplier. A file that is read can fetch outputs with no edge, so any unit may be a
        reader."""
        found: dict[str, list[tuple[str, OutputUse]]] = {}
        for unit in self._readers:
            for use in (each for each in unit.output_uses if each.block.fetches):
                found.setdefault(use.supplier, []).append((unit.path, use))
        return found


def tallies(graph: UnitGraph) -> dict[str, tuple[Tally, Tally]]:
    """What `show` counts, for every unit at once."""
    graph = graph.whole
    needs = _between_units(graph)
    waiters = dag.reverse(needs)
    below, above = dag.reach_counts(needs), dag.reach_counts(waiters)
    return {
        path: (
            Tally(needs[path], below[path], len(unit.edges) - len(needs[path])),
            Tally(waiters[path], above[path], 0),
        )
        for path, unit in graph.units.items()
        if unit.kind == "unit"
    }


def _between_units(graph: UnitGraph) -> dag.Needs:
    return {
        path: [target for target in targets if is_unit(graph.tree, target)]
        for path, targets in graph.needs().items()
    }


def is_unit(tree: Tree, path: str) -> bool:
    """An edge may also lead to an empty place, or before Terragrunt 1.1 to a stack."""
    found = tree.unit_at(path)
    return found is not None and found.kind == "unit"


def _belongs(unit: Unit, to: Unit) -> bool:
    members = generated_by(unit.tree.context, unit.directory)
    return unit is to or any(each.file.config.directory == to.directory for each in members)


def _beyond(distances: dict[str, int], inside: Collection[str]) -> dict[str, int]:
    return {path: hops for path, hops in distances.items() if path not in inside}


def _hop(unit: Unit, edge: Edge) -> Hop:
    return Hop(unit.path, edge, unit.outputs_from(edge.target), not is_unit(unit.tree, edge.target))


def _outputs(
    unit: Unit, uses: Sequence[tuple[str, OutputUse]], only: str | None
) -> tuple[Output, ...]:
    declared = {name for each in unit.variants for name in each.module.module.outputs}
    known = not any(each.module.doubt for each in unit.variants)
    names = sorted(declared | {use.name for _, use in uses if use.name})
    if only is not None and only not in names and known:
        raise InputError(f"{unit.path} has no output {only}", help=suggest(only, names))
    if not declared and any(use.name is None for _, use in uses):
        names.append("*")
    return tuple(
        Output(
            name,
            name in declared or (False if known else None),
            tuple(
                dict.fromkeys(
                    Reader(path, x.use.location.bare, x.name is None)
                    for path, x in uses
                    if x.name in (name, None)
                )
            ),
        )
        for name in (names if only is None else [only])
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
        tuple(_hop(graph.units[start], graph.edge(start, end)) for start, end in pairwise(path))
        for path in found[:_MOST_CHAINS]
    )
    # Only an unknown edge of a unit that one of the two reaches could change the answer.
    findings = graph.narrowed([*ends, *dag.distances(needs, ends)]).findings_about(ends)
    backwards = bool(found and not forwards)
    return Chains(first, second, hops, backwards, len(found) > _MOST_CHAINS, findings)
