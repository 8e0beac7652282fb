"""`tgdag tf graph`."""

from typing import Annotated, Literal

import typer

from tgdag.cli import console
from tgdag.cli.options import As, TreeOptions, reads_unit
from tgdag.cli.tf.graph_source import load_resource_graph
from tgdag.config.command import Command
from tgdag.render.formats.dot import render_dot
from tgdag.render.formats.json import render_json
from tgdag.render.formats.mermaid import render_mermaid, size_findings
from tgdag.render.resource_graph import render_resource_graph, resource_diagram, resource_graph_data


def register(app: typer.Typer) -> None:
    app.command("graph")(graph)


@reads_unit
def graph(
    tree: TreeOptions,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A module's directory, a unit, a DOT file of `tofu graph`, a state, or -.",
        ),
    ],
    command: As = "apply",
    format: Annotated[
        Literal["text", "json", "dot", "mermaid"],
        typer.Option("--format", help="The output format."),
    ] = "text",
) -> None:
    """Show which resources wait for which.

    A module or unit is read from its .tf files, with no init.

    \b
    Example:
      tgdag tf graph modules/vpc --format dot | dot -Tsvg > vpc.svg
    """
    found = load_resource_graph(source, tree)
    if Command.parse(command).destroys:
        found = found.for_destroy()
    findings = list(found.findings)
    if format == "text":
        text = render_resource_graph(found, console.painter())
    elif format == "json":
        text = render_json(resource_graph_data(found))
    elif format == "dot":
        text = render_dot(resource_diagram(found))
    else:
        diagram = resource_diagram(found)
        text = render_mermaid(diagram)
        findings += size_findings(diagram, text, help="draw one inner module, or use --format dot")
    console.emit(text)
    console.finish(findings)
