"""`graph`: the graph as DOT, Mermaid, JSON, SVG or an interactive page."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from tgdag.base.diagnostics import Finding, InputError
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, reads_tree
from tgdag.config.command import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.render.formats.dot import render_dot
from tgdag.render.formats.json import render_json
from tgdag.render.formats.mermaid import render_mermaid, size_findings
from tgdag.render.pages.graph_diagram import as_diagram
from tgdag.render.pages.graph_json import graph_data
from tgdag.render.pages.graph_page import render_graph_page
from tgdag.render.pages.graph_svg import render_graph_svg
from tgdag.render.pages.views.graph import GraphView, focused, grouped, reduced
from tgdag.render.pages.views.units import title_of, view_of


class Format(StrEnum):
    DOT = "dot"
    MERMAID = "mermaid"
    JSON = "json"
    SVG = "svg"
    HTML = "html"


_EXTENSIONS = {
    **{f".{format}": format for format in Format},
    ".gv": Format.DOT,
    ".mmd": Format.MERMAID,
    ".htm": Format.HTML,
}
_NARROWING = (
    "narrow the view with --focus UNIT, --group N, --reduce or --filter; or use -o graph.html"
)


@reads_tree
def draw_graph(
    tree: TreeOptions,
    format: Annotated[
        Format | None, typer.Option(help="Default: by the extension of --output, else dot.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, not to stdout."),
    ] = None,
    focus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="UNIT", help="Only this unit, its dependencies and dependents. Repeatable."
        ),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="At most N edges away from --focus.")
    ] = None,
    reduce: Annotated[
        bool, typer.Option("--reduce", help="Drop the edges that longer chains imply.")
    ] = False,
    group: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Fold units into their first N path segments."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Highlight the units affected by changes since REF."),
    ] = None,
    run_as: As = "apply",
) -> None:
    """Draw the graph: DOT, Mermaid, JSON, SVG or an interactive page.

    Arrows point to dependencies. A cycle is drawn in red, and makes the exit code 1.

    Example: tgdag graph -o graph.html
    """
    format = format or _format_of(output)
    if depth is not None and not focus:
        raise InputError("--depth counts edges from a unit", help="name one with --focus")
    check_files(tree, (), output)
    command = Command.parse(run_as)
    graph = load_graph(tree, command)
    view = view_of(graph, command)
    findings = [*graph.findings, *graph.cycle_findings()]
    if base is not None:
        view, doubts = _with_affected(view, graph, base)
        findings += [doubt for doubt in doubts if doubt not in findings]
    if focus:
        view = focused(view, [graph.unit(name).path for name in focus], depth)
    title = title_of(graph)
    if format is Format.HTML:
        text = render_graph_page(view, findings, title, group=group, reduce=reduce)
    else:
        view = grouped(view, group) if group else view
        text, warnings = _render(reduced(view) if reduce else view, format, findings, title)
        findings += warnings
    console.emit(text, output)
    console.finish(findings)


def _format_of(output: str | None) -> Format:
    extension = os.path.splitext(output or "")[1].lower()
    if extension and extension not in _EXTENSIONS:
        raise InputError(
            f"cannot tell the format from the name {output}",
            help="end it in .dot, .mmd, .json, .svg or .html, or pass --format",
        )
    return _EXTENSIONS.get(extension, Format.DOT)


def _with_affected(view: GraphView, graph: UnitGraph, base: str) -> tuple[GraphView, list[Finding]]:
    from tgdag.changes.affected import find_affected
    from tgdag.changes.comparison import Comparison

    impact = find_affected(graph.tree, Comparison(base))
    reasons = {path: list(map(str, found)) for path, found in impact.units.items()}
    return view.marked("affected", reasons), list(impact.findings)


def _render(
    view: GraphView, format: Format, findings: list[Finding], title: str
) -> tuple[str, list[Finding]]:
    """The text, and any warning about it."""
    if format is Format.JSON:
        return render_json(graph_data(view, findings)), []
    if format is Format.SVG:
        return render_graph_svg(view, title), []
    diagram = as_diagram(view)
    if format is Format.DOT:
        return render_dot(diagram), []
    text = render_mermaid(diagram)
    return text, size_findings(diagram, text, help=_NARROWING)


def register(app: typer.Typer) -> None:
    app.command("graph")(draw_graph)
