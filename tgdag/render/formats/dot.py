"""Any diagram in Graphviz's DOT language."""

from __future__ import annotations

from tgdag.render.formats.diagram import Diagram, Edge, Node
from tgdag.render.formats.terminal import lines, printable


def render_dot(diagram: Diagram) -> str:
    rows = [f"rankdir = {diagram.direction};", 'node [shape = box, fontname = "sans-serif"];']
    for number, (group, nodes) in enumerate(diagram.groups().items()):
        if group is None:
            rows += map(_node, nodes)
        else:
            inside = [f"label = {_label(group)};", 'fontname = "sans-serif";', *map(_node, nodes)]
            rows += [f"subgraph cluster_{number} {{", *(f"  {row}" for row in inside), "}"]
    rows += map(_edge, diagram.edges)
    if diagram.legend:
        legend = "".join(f"{_label(line)[1:-1]}\\l" for line in diagram.legend)
        rows += [f'label = "{legend}";', "labeljust = l;", 'fontname = "sans-serif";']
    return lines(["digraph {", *(f"  {row}" for row in rows), "}"])


def _node(node: Node) -> str:
    style = node.style
    label = _label(node.name if node.label is None else node.label)
    looks = [style.stroke, "rounded" if style.shape == "rounded" else "", style.fill and "filled"]
    return _name(node.name) + _attributes(
        # A name cannot be its own label if it has escapes or entities, or Graphviz's own prefix.
        label=label if label != f'"{node.name}"' or node.name.startswith("%") else None,
        shape=_name(style.shape) if style.shape in ("ellipse", "hexagon") else None,
        style=_optional(",".join(look for look in looks if look and look != "solid")),
        color=_optional(style.colour),
        fillcolor=_optional(style.fill),
    )


def _edge(edge: Edge) -> str:
    return f"{_name(edge.source)} -> {_name(edge.target)}" + _attributes(
        label=edge.label and _label(edge.label),
        style=_name(edge.style.stroke) if edge.style.stroke != "solid" else None,
        color=_optional(edge.style.colour),
    )


def _attributes(**values: str | None) -> str:
    given = ", ".join(f"{key} = {value}" for key, value in values.items() if value)
    return f" [{given}];" if given else ";"


def _optional(text: str | None) -> str | None:
    return _name(text) if text else None


def _name(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _label(text: str) -> str:
    return _name(printable(text).replace("&", "&amp;"))
