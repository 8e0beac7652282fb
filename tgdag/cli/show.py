"""`show`: one unit's edges, mocks and files."""

from typing import Annotated

import typer

from tgdag.cli import console
from tgdag.cli.loading import load_graph
from tgdag.cli.options import Format, TextOrJson, TreeOptions, reads_tree
from tgdag.graph.relations import relations
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.relations import relations_data, render_relations


@reads_tree
def show(
    tree: TreeOptions,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="Its path, or a unique end of it.")],
    format: Format = TextOrJson.TEXT,
) -> None:
    """Show a unit's edges, mock outputs and the files that it reads.

    Example: tgdag show prod/app
    """
    graph = load_graph(tree).closed
    found = relations(graph, graph.unit(unit))
    findings = graph.findings_about({found.unit.path}) + graph.cycle_findings()
    if format is TextOrJson.JSON:
        console.emit(render_json({**relations_data(found), "findings": findings_data(findings)}))
    else:
        console.emit(render_relations(found, console.painter()))
    console.finish(findings)


def register(app: typer.Typer) -> None:
    app.command("show")(show)
