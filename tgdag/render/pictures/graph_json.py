"""The graph as JSON data, which the page is drawn from too."""

from __future__ import annotations

from collections.abc import Iterable

from tgdag.diagnostics import Finding
from tgdag.discovery.model import Mocks
from tgdag.hcl.values import Unknown, Value, first_unknown
from tgdag.render.json import findings_data
from tgdag.views.graph import GraphView, Link, Node, reduced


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
        "mocks": [
            _mocks(block.mocks) for edge in link.edges for block in edge.blocks if block.mocks
        ],
    }


def _mocks(mocks: Mocks) -> dict[str, object]:
    commands, strategy = mocks.allowed_commands, mocks.merge_strategy
    return {
        "outputs": None if isinstance(mocks.outputs, Unknown) else _plain(mocks.outputs),
        "allowed_commands": None if isinstance(commands, Unknown) else commands,
        "merge_strategy": None if isinstance(strategy, Unknown) else strategy,
    }


def _plain(value: Value) -> object:
    first_unknown(value)  # holds the limits on size and depth
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Unknown):
        return "(unknown)"
    return value if value is None or isinstance(value, str | int) else float(value)
