"""`tgdag tune`."""

from typing import Annotated, Literal

import typer

from tgdag.cli import console
from tgdag.cli.durations import DefaultDuration, DurationsOption, Seed, read_durations
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, reads_tree
from tgdag.cli.run_report import Html, report_tuning
from tgdag.render.formats.json import render_json
from tgdag.render.tuning import render_tuning, tuning_data
from tgdag.runs.tuning import tune


def register(app: typer.Typer) -> None:
    app.command("tune")(tune_command)


@reads_tree
def tune_command(
    tree: TreeOptions,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Past runs, as for --durations."),
    ] = None,
    durations: DurationsOption = None,
    default_duration: DefaultDuration = None,
    command: As = "apply",
    parallelism: Annotated[
        int | None,
        typer.Option(
            "--parallelism",
            metavar="N",
            help="Work out the savings at this parallelism. Default: the recommended one.",
        ),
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
    Example:
      tgdag tune --durations last-apply.log
    """
    check_files(tree, [*(files or ()), *(durations or ())], html, page=True)
    graph = load_graph(tree, command, for_run=True)
    sources = read_durations([*(files or ()), *(durations or ())], graph, command)
    with console.progress("Simulating") as progress:
        tuning = tune(
            graph,
            durations=sources,
            command=command,
            parallelism=parallelism,
            max_parallelism=max_parallelism,
            default_duration=default_duration,
            seed=seed,
            progress=progress,
        )
    if format == "json":
        console.emit(render_json(tuning_data(tuning)))
    else:
        console.emit(render_tuning(tuning, console.painter(), console.columns(), top))
    if html:
        report_tuning(html, graph, tuning)
    console.finish(tuning.findings)
