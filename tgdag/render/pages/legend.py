"""What each look in a picture of the graph means, and how it is drawn in DOT and Mermaid."""

from __future__ import annotations

from typing import NamedTuple

from tgdag.render.formats.diagram import CYCLE, UNSTYLED, Style
from tgdag.render.pages.views.graph import GraphView, Link, Node


class Look(NamedTuple):
    meaning: str
    style: Style
    described: str
    """The style in words, for formats whose legend is text."""


# Where a node has several looks, the later one wins.
NODE_LOOKS = {
    "group": Look("folded directory", Style(shape="rounded"), "rounded box"),
    "unselected": Look("not selected", Style("#8c959f", "dotted"), "dotted grey box"),
    "external": Look("external", Style(shape="ellipse"), "oval"),
    "excluded": Look("excluded", Style(fill="#d0d7de"), "grey fill"),
    "affected": Look("affected", Style(fill="#ffe58a"), "yellow fill"),
    "focus": Look("focus", Style("#0b63ce", "bold"), "thick blue border"),
    "unresolved": Look("unresolved", Style("#b35c00", "dashed"), "dashed border"),
    "missing": Look("no unit there", Style("#b35c00", "dashed", shape="hexagon"), "hexagon"),
    "cycle": Look("on a cycle", CYCLE, "thick red border"),
}
LINK_LOOKS = {
    "outputs": Look("reads outputs", UNSTYLED, "plain arrow"),
    "mocks": Look("has mock outputs", Style("#8250df"), "purple arrow"),
    "order-only": Look("order only", Style(stroke="dashed"), "dashed arrow"),
    "cycle": Look("cycle", CYCLE, "thick red arrow"),
}


def node_looks(node: Node) -> list[str]:
    return [look for look in NODE_LOOKS if look in node.marks or (look == "group" and node.members)]


def link_look(link: Link) -> str:
    return "cycle" if link.cycle else link.kind


def looks_in(view: GraphView) -> tuple[list[str], list[str]]:
    """The looks of nodes and of links that the view has, which are all that its legend needs."""
    nodes = {look for node in view.nodes for look in node_looks(node)}
    links = {link_look(link) for link in view.links}
    return [k for k in NODE_LOOKS if k in nodes], [k for k in LINK_LOOKS if k in links]
