"""`tgdag tune`."""

from typing import Annotated

import typer

from tgdag.api import runs as api
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import Format, Plans, Seed, Workspace, takes_run
from tgdag.cli.outputs import Html, write_report
from tgdag.invocation.options import with_effect
from tgdag.render.formats.json import render_json
from tgdag.render.tuning import render_tuning, tuning_data


@takes_run(
    *with_effect("timing"),
    parallelism="Work out the savings at this parallelism. Default: the recommended one.",
    fail_fast="",
    ignore_errors="",
    ignore_order="",
)
def tune(
    workspace: Workspace,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Past runs, as for --durations."),
    ] = None,
    plans: Plans = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Nothing is applied yet: create everything.")
    ] = False,
    max_parallelism: Annotated[
        int | None,
        typer.Option("--max-parallelism", metavar="N", help="Try no parallelism above this."),
    ] = None,
    top: Annotated[
        int, typer.Option("--top", metavar="N", min=1, help="The most rows of each text list.")
    ] = 10,
    seed: Seed = 0,
    format: Format = "text",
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
    check_files(workspace, [*(files or ()), plans], html, page=True)
    if files:  # they take the place of those in tgdag.toml
        asked = workspace.invocation
        named = (*files, *asked.given.get("durations", ()))
        workspace = workspace.under(
            asked._replace(durations=named, given={**asked.given, "durations": named})
        )
    graph = load_graph(workspace, purpose="run")
    with console.progress("Simulating") as progress:
        tuning = api.tune(
            graph,
            plans=plans,
            fresh=fresh,
            max_parallelism=max_parallelism,
            seed=seed,
            progress=progress,
        )
    if format == "json":
        console.emit(render_json(tuning_data(tuning)))
    else:
        console.emit(render_tuning(tuning, console.painter(), console.columns(), top))
    if html:
        write_report(html, graph, tuning)
    console.finish(tuning.findings)
