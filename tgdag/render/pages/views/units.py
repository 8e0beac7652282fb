"""From a graph of units to its view."""

from __future__ import annotations

from tgdag.base import paths
from tgdag.config.command import Command
from tgdag.config.model import Edge
from tgdag.graph.unit_graph import UnitGraph
from tgdag.render.pages.views.graph import GraphView, Link, LinkKind, Mark, Node, with_cycles_marked
from tgdag.units.unit import Unit


def view_of(graph: UnitGraph, command: Command, *, outputs: bool = False) -> GraphView:
    """Every edge of every selected unit, so also the targets that are not selected.

    `command` decides which `exclude` blocks apply. To name the `outputs`, all inputs are parsed.
    """
    nodes = {path: _selected(unit, command) for path, unit in graph.units.items()}
    links = [
        Link(
            path,
            edge.target,
            _kind(edge),
            False,
            (edge,),
            unit.outputs_from(edge.target) if outputs else (),
        )
        for path, unit in graph.units.items()
        for edge in unit.edges
    ]
    for target in {link.dependency for link in links} - nodes.keys():
        nodes[target] = _unselected(target, graph.tree.unit_at(target))
    ordered = [nodes[path] for path in sorted(nodes, key=paths.byte_order)]
    return with_cycles_marked(GraphView(ordered, links))


def title_of(graph: UnitGraph) -> str:
    """Only the working directory's name: a picture is passed on, and the rest may be private."""
    return paths.name(graph.tree.root) or graph.tree.root


def _selected(unit: Unit, command: Command) -> Node:
    marks: set[Mark] = {"external"} if unit.external else set()
    notes = []
    if any(finding.severity == "error" for finding in unit.findings):
        marks.add("unresolved")
        notes.append("It may have edges that cannot be worked out.")
    if unit.exclude and unit.exclude.applies_to(command) is True:
        marks.add("excluded")
        notes.append(f"Excluded from {command} at {unit.exclude.location}.")
    return Node(unit.path, frozenset(marks), notes=tuple(notes))


def _unselected(path: str, unit: Unit | None) -> Node:
    if unit is None or unit.kind != "unit":
        return Node(path, frozenset({"missing"}))
    marks: set[Mark] = {"unselected", "external"} if unit.external else {"unselected"}
    return Node(path, frozenset(marks), notes=("Its own dependencies are not shown.",))


def _kind(edge: Edge) -> LinkKind:
    if edge.order_only:
        return "order-only"
    return "mocks" if any(block.mocks for block in edge.blocks) else "outputs"
