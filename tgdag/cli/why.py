"""`why`: the chains that make one unit wait for another."""

from typing import Annotated

import typer

from tgdag.base import dag
from tgdag.base.diagnostics import InputError
from tgdag.cli import console
from tgdag.cli.loading import load_graph
from tgdag.cli.options import Format, TextOrJson, TreeOptions, reads_tree
from tgdag.graph.relations import chains
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.relations import chains_data, render_chains


@reads_tree
def why(
    tree: TreeOptions,
    first: Annotated[str, typer.Argument(metavar="A", help="The unit that waits.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The unit that it waits for.")],
    format: Format = TextOrJson.TEXT,
) -> None:
    """Show the chains of edges that make one unit wait for another.

    Example: tgdag why prod/cdn prod/vpc
    """
    graph = load_graph(tree, edges=False).closed
    ends = [graph.unit(first).path, graph.unit(second).path]
    if ends[0] == ends[1]:
        raise InputError(f"both names mean {ends[0]}", help=f"try tgdag show {ends[0]}")
    found = chains(graph, *ends)
    # Only an unknown edge of a unit that one of the two reaches could change the answer.
    findings = graph.narrowed([*ends, *dag.distances(graph.needs(), ends)]).findings_about(ends)
    if format is TextOrJson.JSON:
        console.emit(render_json({**chains_data(found), "findings": findings_data(findings)}))
    else:
        console.emit(render_chains(found, console.painter()))
    console.finish(findings)


def register(app: typer.Typer) -> None:
    app.command("why")(why)
