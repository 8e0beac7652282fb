"""The graph as JSON data, which the page is drawn from too."""

from __future__ import annotations

from collections.abc import Iterable

from tgdag.base.diagnostics import Finding
from tgdag.render.formats.json import findings_data
from tgdag.render.mocks import mocks_data
from tgdag.render.pages.views.graph import GraphView, Link, Node, reduced


def graph_data(view: GraphView, findings: Iterable[Finding]) -> dict[str, object]:
    needed = {(link.dependent, link.dependency) for link in reduced(view).links}
    return {
        "nodes": [_node(node) for node in view.nodes],
        "edges": [
            _link(link, implied=(link.dependent, link.dependency) not in needed)
            for link in view.links
        ],
        "findings": findings_data(findings),
    }


def _node(node: Node) -> dict[str, object]:
    return {
        "path": node.path,
        "marks": sorted(node.marks),
        "notes": node.notes,
        "members": node.members,
    }


def _link(link: Link, *, implied: bool) -> dict[str, object]:
    return {
        "dependent": link.dependent,
        "dependency": link.dependency,
        "kind": link.kind,
        "count": len(link.edges),
        "cycle": link.cycle,
        "implied": implied,
        "declarations": [
            {"file": line.location.file, "line": line.location.line, "name": line.name}
            for edge in link.edges
            for line in edge.declarations
        ],
        "mocks": [mocks for edge in link.edges for mocks in mocks_data(edge)],
    }
