"""Nodes and edges to draw, in terms that every graph format can express."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

Shape = Literal["box", "rounded", "ellipse", "hexagon"]
Stroke = Literal["solid", "dashed", "dotted", "bold"]


class Style(NamedTuple):
    """Colours are `#rrggbb`. An edge has only a `colour` and a `stroke`."""

    colour: str | None = None
    stroke: Stroke = "solid"
    fill: str | None = None
    shape: Shape = "box"


UNSTYLED = Style()
CYCLE = Style(colour="#d7191c", stroke="bold")


class Node(NamedTuple):
    """`name`, `label` and `group` may be any text: the writers keep it text."""

    name: str
    label: str | None = None
    style: Style = UNSTYLED
    group: str | None = None
    """The title of a frame around all the nodes that share it."""


class Edge(NamedTuple):
    """An arrow between two of the diagram's nodes."""

    source: str
    target: str
    label: str | None = None
    style: Style = UNSTYLED


class Diagram(NamedTuple):
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    direction: Literal["LR", "RL", "TB", "BT"] = "RL"
    """The way the arrows run. With the default, what is awaited stands on the left."""
    legend: Sequence[str] = ()
    """Lines of text that say what the styles mean."""

    def groups(self) -> dict[str | None, list[Node]]:
        grouped: dict[str | None, list[Node]] = {}
        for node in self.nodes:
            grouped.setdefault(node.group, []).append(node)
        return grouped
