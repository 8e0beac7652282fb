"""`tgdag check`."""

from typing import Annotated

import typer

from tgdag.api.runs import check
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import TreeOptions, takes_run
from tgdag.cli.run_report import Html, write_report
from tgdag.render.check import Format, render_check


def register(app: typer.Typer) -> None:
    app.command("check")(check_command)


@takes_run(
    command="The run's command, such as 'plan -destroy'. Default: what the log shows.",
    parallelism="The run's parallelism: more units at once is an error.",
    fail_fast="",
    ignore_errors="",
    ignore_order="",
)
def check_command(
    tree: TreeOptions,
    logs: Annotated[
        list[str],
        typer.Argument(metavar="LOG...", help="Logs or reports of run --all; - for stdin."),
    ],
    one_run: Annotated[
        bool, typer.Option("--one-run", help="Judge the logs of separate CI jobs as one run.")
    ] = False,
    run: Annotated[
        int | None, typer.Option("--run", metavar="N", help="Judge only the Nth of several runs.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on warnings about the run too.")
    ] = False,
    format: Annotated[Format, typer.Option("--format", help="The output format.")] = "text",
    html: Html = None,
) -> None:
    """Check that a captured run respected the graph.

    It also replays the run's durations through the scheduler. Exit codes: 0 no violation is
    visible, 1 a violation, 2 unusable input, 3 the log shows no order.

    \b
    Example:
      terragrunt run --all -- apply 2>&1 | tee run.log
      tgdag check run.log
      tgdag check run.log -- terragrunt run --all --parallelism 4 -- plan -destroy
    """
    check_files(tree, logs, html, page=True)
    graph = load_graph(tree)
    with console.progress("Reading the log") as progress:
        result = check(graph, logs, one_run=one_run, run=run, strict=strict, progress=progress)
    output = render_check(result, format, graph.tree, console.painter())
    console.emit(output, annotations=format == "github")
    if html:
        write_report(html, graph, result)
    console.finish(result.findings)
