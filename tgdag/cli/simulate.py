"""`tgdag simulate`."""

from typing import Annotated, Literal

import typer

from tgdag.cli import console
from tgdag.cli.durations import DefaultDuration, DurationsOption, Seed, read_durations
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, parallelism_option, reads_tree
from tgdag.cli.run_report import Html, report_simulation
from tgdag.render.formats.json import render_json
from tgdag.render.simulation import render_simulation, render_simulation_csv, simulation_data
from tgdag.runs.simulation import simulate


def register(app: typer.Typer) -> None:
    app.command("simulate")(simulate_command)


def _switch(flag: str, help: str) -> object:
    variable = "TG_" + flag[2:].upper().replace("-", "_")
    return typer.Option(flag, help=help, envvar=variable, show_envvar=False)


@reads_tree
def simulate_command(
    tree: TreeOptions,
    parallelism: Annotated[
        int | None, parallelism_option("The most units at once. Default: no limit.")
    ] = None,
    command: As = "apply",
    durations: DurationsOption = None,
    default_duration: DefaultDuration = None,
    fail: Annotated[
        list[str] | None,
        typer.Option("--fail", metavar="UNIT", help="What if this unit fails? Repeatable."),
    ] = None,
    fail_fast: Annotated[
        bool, _switch("--fail-fast", "Stop the run at the first failure.")
    ] = False,
    ignore_errors: Annotated[
        bool, _switch("--queue-ignore-errors", "Run units whose dependencies failed.")
    ] = False,
    ignore_order: Annotated[
        bool, _switch("--queue-ignore-dag-order", "Let no unit wait for another.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Nothing is applied yet: who needs mock outputs?")
    ] = False,
    runs: Annotated[
        int | None,
        typer.Option(
            "--runs", metavar="K", help="Give p50 and p90 of K runs with varied durations."
        ),
    ] = None,
    seed: Seed = 0,
    format: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", help="The output format.")
    ] = "text",
    html: Html = None,
) -> None:
    """Predict the order and total time of run --all.

    It queues and dispatches the units as Terragrunt does, on a virtual clock, and runs nothing.

    \b
    Example:
      tgdag simulate --parallelism 4 --durations last-apply.log
    """
    check_files(tree, durations or (), html, page=True)
    graph = load_graph(tree, command, for_run=True)
    sources = read_durations(durations, graph, command)
    with console.progress("Simulating") as progress:
        simulation = simulate(
            graph,
            parallelism=parallelism,
            command=command,
            durations=sources,
            default_duration=default_duration,
            fail=fail or (),
            fail_fast=fail_fast,
            ignore_errors=ignore_errors,
            ignore_order=ignore_order,
            fresh=fresh,
            runs=runs,
            seed=seed,
            progress=progress,
        )
    if format == "json":
        console.emit(render_json(simulation_data(simulation)))
    elif format == "csv":
        console.emit(render_simulation_csv(simulation))
    else:
        console.emit(render_simulation(simulation, console.painter(), console.columns()))
    if html:
        report_simulation(html, graph, simulation)
    console.finish(simulation.findings)
