"""What `tofu graph` and `terraform graph` print, in either dialect and of any `-type`."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import InputError, Location
from tgdag.terraform.address import ADDRESS, Address, parse_address
from tgdag.terraform.dot_syntax import parse_digraph

_ROOT = "[root] "
_VERTEX = re.compile(rf"({ADDRESS})(?: \((.*)\))?")
_OBJECT_PHASES = ("destroy", "orphan", "deposed", "forget")


class Vertex(NamedTuple):
    name: str
    """The same for the vertices that stand for one thing, such as the phases of a variable."""
    address: Address | None
    """None for a helper: a provider, local value, variable, output, or a module's start or end."""
    location: Location


class GraphFile(NamedTuple):
    kind: Literal["configuration", "destroy", "changes"]
    """`destroy`: its edges are the configuration's, reversed. `changes`: the graph of a saved plan
    that both creates and destroys, where the name of a vertex may end in ` (destroy)`.
    """
    vertices: dict[str, Vertex]
    """By their ids in the file."""
    edges: list[tuple[str, str, Location]]
    """The id that waits, the id that it waits for, and the line that says so."""


def parse_graph_file(text: str, name: str) -> GraphFile:
    digraph = parse_digraph(text, name)
    parts = {node: _split(node, Location(name, line)) for node, line in digraph.nodes.items()}
    phases = {phase for address, phase in parts.values() if address}
    destroys = any(phase.startswith("destroy") for phase in phases)
    # The graph of a saved plan has a vertex per instance; there, a block's is only a helper.
    instances = destroys or "" in phases
    mixed = destroys and "" in phases

    def vertex(node: str) -> Vertex:
        address, phase = parts[node]
        place = Location(name, digraph.nodes[node])
        if address is None or (instances and phase == "expand"):
            return Vertex(re.sub(r" \(expand[^()]*\)$", "", node.removeprefix(_ROOT)), None, place)
        if destroys and not mixed:  # OpenTofu gives instances here, and Terraform blocks
            return Vertex(address.block, parse_address(address.block), place)
        suffix = " (destroy)" if phase.startswith("destroy") else ""
        return Vertex(f"{address}{suffix}", address, place)

    edges = [
        (arrow.source, arrow.target, Location(name, arrow.line))
        for arrow in digraph.arrows
        # `-draw-cycles` adds red arrows that are not edges of the graph.
        if arrow.attributes.get("color") != "red" or arrow.attributes.get("penwidth") != "2.0"
    ]
    vertices = {node: vertex(node) for node in parts}
    return GraphFile(
        "changes" if mixed else "destroy" if destroys else "configuration", vertices, edges
    )


def _split(node: str, place: Location) -> tuple[Address | None, str]:
    """The resource that a vertex acts on, if any, and the phase in brackets after it."""
    match = _VERTEX.fullmatch(node.removeprefix(_ROOT))
    address = parse_address(match[1]) if match else None
    if address is None and not node.startswith(_ROOT):
        raise InputError(
            f'this is not a graph of resources: "{node[:80]}" is no resource address',
            place,
            help="give the output of `tofu graph` or `terraform graph`; `tgdag graph` draws units",
        )
    phase = (match[2] or "") if match else ""
    acts = phase in ("", "expand") or phase.startswith(_OBJECT_PHASES)
    return address if acts else None, phase
