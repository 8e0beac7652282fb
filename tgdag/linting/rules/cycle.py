"""Units that wait for each other."""

from __future__ import annotations

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, counted
from tgdag.linting.cycle_breaking import Link, edges_to_remove
from tgdag.linting.project import Project
from tgdag.linting.rule import Outcomes, Rule

_LONGEST_CHAIN = 20
_MOST_NAMED = 10
_MARK = "  <- remove"


def check(project: Project) -> Outcomes:
    needs = project.needs
    linted = {unit.path for unit in project.units}
    heeded = {unit.path for unit in project.all_units}
    for knot in dag.knots(needs):
        # The finding stands at the first unit's edge, and would be lost in an ignored path.
        knot.sort(key=lambda node: node not in heeded)
        members = set(knot)
        if involved := [node for node in knot if node in linted]:
            inside = {node: [other for other in needs[node] if other in members] for node in knot}
            yield _finding(project, inside, involved[0])


def _finding(project: Project, knot: dag.Needs, unit: str) -> Finding:
    """Every edge inside a knot lies on a cycle, and every cycle lies inside one knot."""
    shortest = dag.cycles(knot)[0]
    nodes = dict.fromkeys([*shortest, *knot])
    edges = {(node, to): project.whole.edge(node, to) for node in nodes for to in knot[node]}
    removed = edges_to_remove(knot, {link for link, edge in edges.items() if edge.order_only})
    places = {
        link: [declaration.location for declaration in edge.declarations]
        for link, edge in edges.items()
    }
    chain = shortest if len(shortest) <= _LONGEST_CHAIN else [*shortest[:2], "...", shortest[-1]]
    message = f"dependency cycle: {' -> '.join([*chain, chain[0]])}"
    if len(edges) > len(shortest):
        message += f", and others in a knot of {counted(len(knot), 'unit')}"
        message += f" and {counted(len(edges), 'edge')}"
    first, *related = (place for found in places.values() for place in found)
    marked = set(removed)
    named = [_arrow(link) for link in removed[:_MOST_NAMED]]
    named += ["and the others that are marked"] if len(removed) > _MOST_NAMED else []
    return RULE.finding(
        message,
        first,
        unit,
        details=tuple(
            f"{_arrow(link)} ({', '.join(map(str, found))}){_MARK if link in marked else ''}"
            for link, found in places.items()
        ),
        help=f"remove {counted(len(removed), 'edge')}: {', '.join(named)}",
        related=tuple(related),
    )


def _arrow(link: Link) -> str:
    return " -> ".join(link)


RULE = Rule(
    "cycle",
    "error",
    summary="Units wait for each other.",
    why="run --all refuses the whole run. Terragrunt's listings leave out the units on the cycle "
    "and all their dependents, and name none of them.",
    fix="Remove the edges that the finding names. Where both units need something of the other, "
    "move that into a third unit.",
    check=check,
)
