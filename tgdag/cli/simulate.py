"""`tgdag simulate`."""

from typing import Annotated, Literal

import typer

from tgdag.api import runs as api
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import Plans, Seed, Workspace, takes_run
from tgdag.cli.outputs import Html, write_report
from tgdag.invocation.options import with_effect
from tgdag.render.formats.json import render_json
from tgdag.render.simulation import (
    render_simulation,
    render_simulation_csv,
    render_simulation_markdown,
    simulation_data,
)


@takes_run(*with_effect("timing"))
def simulate(
    workspace: Workspace,
    plans: Plans = None,
    drop_edge: Annotated[
        list[str] | None,
        typer.Option(
            "--drop-edge",
            metavar="DEPENDENT:DEPENDENCY",
            help="What if these edges were gone? Two globs. Repeatable.",
        ),
    ] = None,
    fail: Annotated[
        list[str] | None,
        typer.Option("--fail", metavar="UNIT", help="What if this unit fails? Repeatable."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Nothing is applied yet: create everything.")
    ] = False,
    runs: Annotated[
        int | None,
        typer.Option(
            "--runs", metavar="K", help="Give p50 and p90 of K runs with varied durations."
        ),
    ] = None,
    seed: Seed = 0,
    max_time: Annotated[
        str | None,
        typer.Option(
            "--max-time", metavar="DURATION", help="Fail if it takes longer; by p90 with --runs."
        ),
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(
            "--expect", metavar="FILE", help="Fail if units or order differ from this JSON."
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    format: Annotated[
        Literal["text", "json", "csv", "markdown"],
        typer.Option("--format", help="The output format."),
    ] = "text",
    html: Html = None,
) -> None:
    """Predict the order and total time of run --all.

    It queues and dispatches the units as Terragrunt does, on a virtual clock, and runs nothing.

    \b
    Examples:
      tgdag simulate --plans plans --durations .tgdag/runs
      tgdag simulate --fresh --parallelism 4
      tgdag simulate --durations .tgdag/runs --max-time 30m --format markdown
      tgdag simulate -- terragrunt run --all --parallelism 4 --filter './prod/**' -- destroy
    """
    check_files(workspace, [expect, plans], html, page=True)
    graph = load_graph(workspace, purpose="run")
    with console.progress("Simulating") as progress:
        simulation = api.simulate(
            graph,
            plans=plans,
            drop_edges=drop_edge or (),
            fail=fail or (),
            fresh=fresh,
            runs=runs,
            seed=seed,
            max_time=max_time,
            expect=expect,
            strict=strict,
            progress=progress,
        )
    if format == "json":
        console.emit(render_json(simulation_data(simulation)))
    elif format == "csv":
        console.emit(render_simulation_csv(simulation))
    elif format == "markdown":
        console.emit(render_simulation_markdown(simulation))
    else:
        console.emit(render_simulation(simulation, console.painter(), console.columns()))
    if html:
        write_report(html, graph, simulation)
    console.finish(simulation.findings)
