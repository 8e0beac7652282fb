"""Whether the operations of an apply kept to a resource graph.

The graph is one of blocks and the log one of instances, so each edge stands for the pairs of
operations that the tool is certain to order, and for no others:

- Only a direct edge counts, between two operations that are both in the log.
- `a[0].id` waits for that instance alone.
- In a module with `count` or `for_each`, both operations are of one instance of the module.
- An edge that leads only through an input which the module does not use is dropped by an apply.
- Deletes are checked in the other direction.

A DOT file or a state shows neither instance keys in references nor unused inputs. Where either
could excuse a pair, the finding is only the warning `order-uncertain`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Exit, Finding, Location, Severity, counted
from tgdag.resources.graph import Edge, ResourceGraph
from tgdag.schedule import judging
from tgdag.terraform.address import Key, Module
from tgdag.terraform.apply_log import Apply, Operation

Verdict = Literal["ok", "violation", "inconclusive"]


class Violation(NamedTuple):
    waiter: Operation
    awaited: Operation
    edge: Edge


class Order(NamedTuple):
    verdict: Verdict
    """It is inconclusive if the graph is incomplete, or is not the one that the log applied."""
    checked: int
    """How many pairs of operations were compared."""
    violations: tuple[Violation, ...]
    waits: dag.Needs
    """Operations, by their index in the apply, and those that they were seen to wait for."""
    findings: tuple[Finding, ...]


def span_of(operation: Operation) -> judging.Span:
    """In lines, which order events more exactly than any timestamp."""
    start, end = (judging.Moment(0, at.line) for at in (operation.start, operation.end))
    return judging.Span(start, end)


def node_of(operation: Operation, graph: ResourceGraph) -> str | None:
    """The graph of a saved plan has a node for each instance; any other, for each block."""
    address = operation.address
    names = [str(address), address.block]
    if operation.action == "delete" and not graph.reversible:
        names = [f"{address} (destroy)"]
    return next((name for name in names if name in graph.resources), None)


def check_order(apply: Apply, graph: ResourceGraph) -> Order:
    operations = apply.operations
    placed = _Placement(operations, graph)
    edges = {
        judging.Link(str(waiter), str(awaited)): edge for waiter, awaited, edge in placed.pairs()
    }
    needs: dict[str, list[str]] = {str(index): [] for index in range(len(operations))}
    waits: dict[str, list[str]] = {name: [] for name in needs}
    for link in edges:
        needs[link.waiter].append(link.blocker)
    judgement = judging.judge(needs, {name: _hold(operations[int(name)]) for name in needs})
    for link in judgement.respected:
        waits[link.waiter].append(link.blocker)

    violations, findings = [], []
    for link in judgement.violated:
        seen = Violation(operations[int(link.waiter)], operations[int(link.blocker)], edges[link])
        doubt = placed.doubt_about(seen)
        violations += [] if doubt else [seen]
        findings.append(_out_of_order(seen, apply.file, doubt))
    if placed.strangers:
        findings.append(_not_in_graph(placed.strangers, apply.file, graph))
    if apply.unread:
        findings.append(unread_operations(apply, "error"))
    undecided = any(
        f.exit == Exit.UNDECIDED for f in (*findings, *graph.findings) if f.severity == "error"
    )
    verdict: Verdict = "violation" if violations else "inconclusive" if undecided else "ok"
    return Order(verdict, len(edges), tuple(violations), waits, tuple(findings))


def unread_operations(apply: Apply, severity: Severity) -> Finding:
    return Finding(
        "incomplete-log",
        severity,
        f"the summary counts {counted(apply.unread, 'more change')} than the log's lines show",
        Location(apply.file),
        help="give the tool's output whole, and as plain text",
        exit=Exit.UNDECIDED,
    )


def _hold(operation: Operation) -> judging.Span:
    """The time for which it holds up its waiters: a failure does so for ever."""
    span = span_of(operation)
    return span._replace(end=judging.Moment(math.inf)) if operation.result == "errored" else span


class _Placement:
    """The operations that each node of the graph stands for."""

    def __init__(self, operations: Sequence[Operation], graph: ResourceGraph) -> None:
        self._operations = operations
        self._graph = graph
        self._members: dict[tuple[str, bool], list[int]] = {}
        self._indexes: dict[tuple[str, bool, int, bool], dict[tuple[Module, Key], int]] = {}
        self.strangers: list[Operation] = []
        for index, operation in enumerate(operations):
            if node := node_of(operation, graph):
                self._members.setdefault((node, operation.action == "delete"), []).append(index)
            elif self._is_stranger(operation):
                self.strangers.append(operation)
        if not self._members:
            self.strangers = list(operations)

    def _is_stranger(self, operation: Operation) -> bool:
        """What was deleted need not be in the graph, nor can the inside of an unread module be."""
        steps = [f"module.{step.name}" for step in operation.address.module]
        callers = (".".join(steps[: depth + 1]) for depth in range(len(steps)))
        return operation.action != "delete" and not any(c in self._graph.resources for c in callers)

    def pairs(self) -> Iterator[tuple[int, int, Edge]]:
        """For each operation and each of its edges, the awaited operation that ended last."""
        for waiter, awaited in self._graph.pairs:
            edge = self._graph.edges[waiter][awaited]
            if not edge.firm:
                continue
            if not self._graph.reversible:
                sides = ((node, node.endswith(" (destroy)")) for node in (waiter, awaited))
                yield from self._pairs(*sides, edge=edge)
            else:
                yield from self._pairs((waiter, False), (awaited, False), edge=edge)
                # Deletes go the other way, and a state records no instance keys for them.
                reverse = edge._replace(keys=None)
                yield from self._pairs((awaited, True), (waiter, True), edge=reverse)

    def _pairs(
        self, first: tuple[str, bool], second: tuple[str, bool], *, edge: Edge
    ) -> Iterator[tuple[int, int, Edge]]:
        if first not in self._members or second not in self._members:
            return
        ours, theirs = (self._operations[self._members[n][0]].address for n in (first, second))
        # Instances of one module call do not wait for each other.
        depth = _shared_depth(ours.module, theirs.module) if self._graph.reversible else 0
        last = self._last_to_end(*second, depth, edge.keys is not None)
        for index in self._members[first]:
            module = self._operations[index].address.module[:depth]
            for key in sorted(edge.keys or [None], key=repr):
                if (module, key) in last:
                    yield index, last[module, key], edge

    def _last_to_end(
        self, node: str, deletes: bool, depth: int, by_key: bool
    ) -> dict[tuple[Module, Key], int]:
        if (known := (node, deletes, depth, by_key)) not in self._indexes:
            members = self._members[node, deletes]
            last = self._indexes[known] = {}
            for index in sorted(members, key=lambda index: _hold(self._operations[index]).end):
                address = self._operations[index].address
                last[address.module[:depth], address.key if by_key else None] = index
        return self._indexes[known]

    def doubt_about(self, violation: Violation) -> str | None:
        """What would excuse it. Without the `.tf` files, not every edge is sure to bind."""
        graph, (waiter, awaited, _) = self._graph, violation
        if graph.origin == "module" or not graph.reversible or awaited.action == "delete":
            return None
        if awaited.address.key is not None and str(awaited.address) not in graph.resources:
            return "the reference names another instance"
        if node_of(waiter, graph) in self._behind_modules:
            return "the edge leads through an input that a module does not use"
        return None

    @cached_property
    def _behind_modules(self) -> set[str]:
        """The nodes that wait, directly or not, for a resource of a module that they are not in."""
        found: set[str] = set()
        resources, needs = self._graph.resources, self._graph.needs
        for node in dag.order(needs):
            around = f"{resources[node].module}."
            modules = filter(None, (resources[other].module for other in needs[node]))
            if not found.isdisjoint(needs[node]) or any(
                not around.startswith(f"{m}.") for m in modules
            ):
                found.add(node)
        return found


def _shared_depth(first: Module, second: Module) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next(
        (depth for depth, (a, b) in pairs if a.name != b.name), min(len(first), len(second))
    )


def _out_of_order(violation: Violation, file: str, doubt: str | None) -> Finding:
    waiter, awaited, edge = violation
    ended = Location(file, awaited.end.line)
    outcome = {"complete": "ended", "errored": "failed", "unfinished": "was still running"}
    message = (
        f"the {waiter.action} of {waiter.address} started before "
        f"the {awaited.action} of {awaited.address} was complete"
    )
    details = (
        f"{awaited.address} {outcome[awaited.result]} at {ended}",
        f"the edge is at {edge.location}",
    )
    place, related = Location(file, waiter.start.line), (ended, edge.location)
    if doubt is None:
        help = "if the configuration has changed since this run, give the graph that it ran with"
        return Finding("order-violation", "error", message, place, None, details, help, related)
    help = f"that is valid if {doubt}; only the module's directory can tell"
    return Finding("order-uncertain", "warning", message, place, None, details, help, related)


def _not_in_graph(strangers: list[Operation], file: str, graph: ResourceGraph) -> Finding:
    more = f", nor are {counted(len(strangers) - 1, 'other')}" if len(strangers) > 1 else ""
    return Finding(
        "not-in-graph",
        "error",
        f"{strangers[0].address} is not in the graph of {graph.name}{more}",
        Location(file, strangers[0].start.line),
        help="give the graph of the configuration that this log applied",
        exit=Exit.UNDECIDED,
    )
