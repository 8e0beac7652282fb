"""`tgdag tune`."""

from typing import Annotated, Literal

import typer

from tgdag.api.options import TIMING
from tgdag.api.runs import tune
from tgdag.cli import console
from tgdag.cli.durations import Seed, read_durations
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import TreeOptions, takes_run
from tgdag.cli.run_report import Html, write_report
from tgdag.render.formats.json import render_json
from tgdag.render.tuning import render_tuning, tuning_data


def register(app: typer.Typer) -> None:
    app.command("tune")(tune_command)


@takes_run(
    *TIMING,
    parallelism="Work out the savings at this parallelism. Default: the recommended one.",
    fail_fast="",
    ignore_errors="",
    ignore_order="",
)
def tune_command(
    tree: TreeOptions,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Past runs, as for --durations."),
    ] = None,
    max_parallelism: Annotated[
        int | None,
        typer.Option("--max-parallelism", metavar="N", help="Try no parallelism above this."),
    ] = None,
    top: Annotated[
        int, typer.Option("--top", metavar="N", min=1, help="The most rows of each text list.")
    ] = 10,
    seed: Seed = 0,
    format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="The output format.")
    ] = "text",
    html: Html = None,
) -> None:
    """Find the best parallelism, and what holds a run back.

    From the durations of a past run it gives the total time at each parallelism, the critical
    path, and the units and edges that cost the most time.

    \b
    Examples:
      tgdag tune --durations last-apply.log
      tgdag tune last-destroy.log -- terragrunt run --all --filter './prod/**' -- destroy
    """
    check_files(tree, files or (), html, page=True)
    graph = load_graph(tree, for_run=True)
    stored = () if files and "durations" not in tree.given else tree.durations
    sources = read_durations([*(files or ()), *stored], graph, tree.run_command)
    with console.progress("Simulating") as progress:
        tuning = tune(
            graph, durations=sources, max_parallelism=max_parallelism, seed=seed, progress=progress
        )
    if format == "json":
        console.emit(render_json(tuning_data(tuning)))
    else:
        console.emit(render_tuning(tuning, console.painter(), console.columns(), top))
    if html:
        write_report(html, graph, tuning)
    console.finish(tuning.findings)
