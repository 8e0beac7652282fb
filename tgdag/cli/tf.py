"""`tgdag tf`: the graph, state, plans and providers inside one unit."""

from functools import partial
from typing import Annotated

import typer

from tgdag.api import tf as api
from tgdag.api.tf_graph import DEFAULT_PARALLELISM, resource_graph, walk_of
from tgdag.base.diagnostics import InputError
from tgdag.cli import console
from tgdag.cli.loading import check_files
from tgdag.cli.options import Format, Parser, Workspace, takes
from tgdag.render.tf import states
from tgdag.render.tf.graph import GraphFormat, render_resource_graph
from tgdag.render.tf.moved import moves_data, moves_remark, render_moves
from tgdag.render.tf.providers import providers_data, render_providers
from tgdag.render.tf.walk import render_walk, walk_data


@takes("command", effects=["evaluation"])
def graph(
    workspace: Workspace,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A module's directory, a unit, a DOT file of `tofu graph`, a state, or -.",
        ),
    ],
    format: Annotated[GraphFormat, typer.Option("--format", help="The output format.")] = "text",
) -> None:
    """Show which resources wait for which.

    A module or unit is read from its .tf files, with no init.

    \b
    Example:
      tgdag tf graph modules/vpc --format dot | dot -Tsvg > vpc.svg
    """
    found = resource_graph(source, workspace)
    text, warnings = render_resource_graph(found, format, console.painter())
    console.emit(text)
    console.finish([*found.findings, *warnings])


@takes("command", effects=["evaluation"])
def walk(
    workspace: Workspace,
    log: Annotated[
        str | None,
        typer.Argument(metavar="LOG", help="What apply printed, as text or -json; - for stdin."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--graph", metavar="SOURCE", help="A source that `tf graph` reads."),
    ] = None,
    unit: Annotated[
        str | None, typer.Option("--unit", metavar="UNIT", help="The unit, in a Terragrunt log.")
    ] = None,
    run: Annotated[
        int | None,
        typer.Option("--run", metavar="N", min=1, help="Which of several applies. Default: last."),
    ] = None,
    parallelism: Annotated[
        int | None,
        typer.Option(
            "--parallelism",
            metavar="N",
            min=1,
            help=f"Predict the walk at this -parallelism. Without a log: {DEFAULT_PARALLELISM}.",
        ),
    ] = None,
    format: Format = "text",
) -> None:
    """Time an apply and check its order, or predict one.

    With a log: each operation's time, the peak concurrency and the slowest chain. With --graph
    too: whether the order kept to the graph. With only --graph: a prediction.

    \b
    Example:
      tgdag tf walk apply.log --graph modules/vpc
    """
    check_files(workspace, [log])
    report = walk_of(log, source, workspace, unit, run, parallelism)
    console.answer(report, format, walk_data, render_walk)
    console.finish(report.findings)


def moved(
    plan: Annotated[
        str, typer.Argument(metavar="PLAN", help="`show -json` of a saved plan, or - for stdin.")
    ],
    format: Format = "text",
) -> None:
    """Print the moved blocks that a refactoring needs.

    Objects that the plan destroys are paired, by their values, with those that it creates.
    What is ambiguous is listed on stderr, not guessed.

    \b
    Example:
      tofu show -json tfplan | tgdag tf moved - >> moved.tf
    """
    repair = api.moved(plan)
    console.answer(repair, format, moves_data, lambda repair, _: render_moves(repair))
    if format != "json":
        console.say(moves_remark(repair))
    console.finish(repair.findings)


def state(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A state, or its `show -json`; - for stdin.")
    ],
    newer: Annotated[
        str | None, typer.Argument(metavar="NEWER", help="A second state, to compare with.")
    ] = None,
    show_values: Annotated[
        bool, typer.Option("--show-values", help="Print the values that differ, secrets included.")
    ] = False,
    format: Format = "text",
) -> None:
    """Describe a state, or compare two.

    \b
    Example:
      tgdag tf state terraform.tfstate.backup terraform.tfstate
    """
    if show_values and newer is None:
        raise InputError("--show-values is for comparing two states", help="give a second file")
    report = api.state(file, newer)
    data = partial(states.state_data, values=show_values)
    console.answer(report, format, data, partial(states.render_state, values=show_values))
    console.finish(report.findings)


def push_check(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The state to push.")],
    destination: Annotated[
        str,
        typer.Argument(
            metavar="DESTINATION",
            help="The current state; - for stdin. A file that does not exist is an empty state.",
        ),
    ],
    force: Annotated[bool, typer.Option("--force", help="Judge `state push -force`.")] = False,
    format: Format = "text",
) -> None:
    """Predict whether `state push` would be accepted.

    Exits 0 if it would be, 1 if not, and 3 if stdin is empty. Nothing is pushed.

    \b
    Example:
      tofu state pull | tgdag tf push-check errored.tfstate -
    """
    verdict = api.push_check(source, destination, force)
    console.answer(verdict, format, states.push_data, states.render_push)
    console.finish(verdict.findings)


def saved_plan(
    file: Annotated[str, typer.Argument(metavar="ZIP", help="The file that `plan -out` wrote.")],
    state: Annotated[
        str | None,
        typer.Option(
            "--state", metavar="FILE", help="The current state; - for stdin. Exit 1 if stale."
        ),
    ] = None,
    format: Format = "text",
) -> None:
    """Describe a saved plan, and tell whether it is stale.

    \b
    Example:
      tofu state pull | tgdag tf saved-plan tfplan --state -
    """
    report = api.saved_plan(file, state)
    console.answer(report, format, states.saved_plan_data, states.render_saved_plan)
    console.finish(report.staleness.findings if report.staleness else ())


def providers(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A TF_LOG trace, or - for stdin.")],
    format: Format = "text",
) -> None:
    """List the provider plugins in a trace, and their crashes.

    Exits 1 if a plugin crashed.

    \b
    Example:
      TF_LOG=TRACE TF_LOG_PATH=trace.log tofu apply
      tgdag tf providers trace.log
    """
    with console.progress("Reading the trace") as progress:
        report = api.providers(log, progress)
    console.answer(report, format, providers_data, render_providers)
    console.finish(report.findings)


tf = typer.Typer(
    help="Look inside a unit: resources, state, plans and providers.\n\n"
    "These commands read files that OpenTofu or Terraform wrote. They run neither tool, "
    "change no state and print no attribute values.\n\n"
    "Example: tgdag tf state terraform.tfstate",
    rich_markup_mode=None,
)
for _command in (graph, walk, moved, state, push_check, saved_plan, providers):
    tf.command(cls=Parser)(_command)
