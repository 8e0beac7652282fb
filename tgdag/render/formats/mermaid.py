"""Any diagram as a Mermaid flowchart."""

from __future__ import annotations

import re

from tgdag.base.diagnostics import Finding
from tgdag.render.formats.diagram import Diagram, Style
from tgdag.render.formats.terminal import lines, printable

# Mermaid's `maxEdges` and `maxTextSize`. A diagram cannot raise them, and GitHub does not.
MAX_EDGES = 500
MAX_CHARACTERS = 50_000

_BRACKETS = {
    "box": ("[", "]"),
    "rounded": ("(", ")"),
    "ellipse": ("([", "])"),
    "hexagon": ("{{", "}}"),
}
_ARROWS = {"solid": "-->", "dashed": "-.->", "dotted": "-.->", "bold": "==>"}
_STROKES = {
    "dashed": "stroke-dasharray:6 3",
    "dotted": "stroke-dasharray:2 2",
    "bold": "stroke-width:3px",
}

# Even in quotes a label is read as Markdown, HTML, maths and icon names, so only what is
# harmless in all of them stays as it is.
_SPECIAL = re.compile(
    r"""
      [^\w ./-]
    | (?<![^\W_])_ | _(?![^\W_])        # emphasis
    | ^[ -] | \.(?=\ |$)                # code, lists and rules
    | (?<=www)\.                        # a link
    | (?<=direction)\                   # a statement, wherever on the line it stands
    """,
    re.VERBOSE | re.IGNORECASE,
)


def render_mermaid(diagram: Diagram) -> str:
    """Nodes get generated ids, since a name such as `end` or `a-b` cannot be one."""
    ids = {node.name: f"n{number}" for number, node in enumerate(diagram.nodes)}
    rows = _nodes(diagram, ids)
    for edge in diagram.edges:
        label = f"|{_label(edge.label)}|" if edge.label else ""
        rows.append(f"{ids[edge.source]} {_ARROWS[edge.style.stroke]}{label} {ids[edge.target]}")
    if diagram.legend:
        # Mermaid wraps long lines, so a blank one keeps the entries apart.
        legend = "<br><br>".join(_label(line)[1:-1] for line in diagram.legend)
        rows += [f'legend["{legend}"]', "style legend fill:none,stroke:none"]
    rows += [*_node_styles(diagram, ids), *_edge_styles(diagram)]
    return lines([f"flowchart {diagram.direction}", *(f"  {row}" for row in rows)])


def size_findings(diagram: Diagram, text: str, *, help: str) -> list[Finding]:
    """A warning if Mermaid would refuse to draw `text`; `help` says how to narrow the view."""
    sizes = (
        (len(diagram.edges), MAX_EDGES, "edges"),
        (len(text.encode("utf-16-le", "replace")) // 2, MAX_CHARACTERS, "characters"),
    )
    for size, most, what in sizes:
        if size > most:
            message = f"the diagram has {size:,} {what}, and Mermaid draws at most {most:,}"
            return [Finding("mermaid-too-large", "warning", message, help=help)]
    return []


def _nodes(diagram: Diagram, ids: dict[str, str]) -> list[str]:
    rows = []
    for number, (group, nodes) in enumerate(diagram.groups().items()):
        declared = []
        for node in nodes:
            opening, closing = _BRACKETS[node.style.shape]
            label = _label(node.name if node.label is None else node.label)
            declared.append(f"{ids[node.name]}{opening}{label}{closing}")
        if group is None:
            rows += declared
        else:
            rows += [f"subgraph g{number} [{_label(group)}]", *(f"  {n}" for n in declared), "end"]
    return rows


def _node_styles(diagram: Diagram, ids: dict[str, str]) -> list[str]:
    classes: dict[str, list[str]] = {}
    for node in diagram.nodes:
        if css := _css(node.style):
            classes.setdefault(css, []).append(ids[node.name])
    rows = []
    for number, (css, members) in enumerate(classes.items()):
        rows += [f"classDef c{number} {css}", f"class {','.join(members)} c{number}"]
    return rows


def _edge_styles(diagram: Diagram) -> list[str]:
    colours: dict[str, list[str]] = {}
    for number, edge in enumerate(diagram.edges):
        if edge.style.colour:
            colours.setdefault(edge.style.colour, []).append(str(number))
    return [f"linkStyle {','.join(edges)} stroke:{colour}" for colour, edges in colours.items()]


def _css(style: Style) -> str:
    parts = (
        # A dark theme's light text would vanish on a fixed fill.
        style.fill and f"fill:{style.fill},color:#000000",
        style.colour and f"stroke:{style.colour}",
        _STROKES.get(style.stroke),
    )
    return ",".join(part for part in parts if part)


def _label(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda match: f"#{ord(match[0])};", printable(text) or " ") + '"'
