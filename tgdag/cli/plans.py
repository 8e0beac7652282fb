"""`tgdag plans`."""

import os
from dataclasses import replace
from typing import Annotated, Literal

import typer

from tgdag.base import paths
from tgdag.base.diagnostics import Exit, InputError, TgdagError
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, reads_tree
from tgdag.config.command import Command
from tgdag.plan_review.gates import Gates
from tgdag.plan_review.review import Review, review_plan
from tgdag.render.formats.json import render_json
from tgdag.render.plans import plans_data, render_github, render_markdown, render_text
from tgdag.terraform.plan import read_plan

Format = Literal["text", "json", "markdown", "github"]


def register(app: typer.Typer) -> None:
    app.command("plans")(plans)


@reads_tree
def plans(
    tree: TreeOptions,
    path: Annotated[
        str,
        typer.Argument(
            metavar="PATH", help="The run's --json-out-dir, or one plan's JSON (- for stdin)."
        ),
    ],
    out_dir: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The run's saved plans, to check generated files too."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="GATES", help="Exit 1 on any of: destroy,replace,drift,change."),
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="[UNIT:]GLOB", help="Addresses that pass the gates. Repeatable."),
    ] = None,
    detailed_exitcode: Annotated[
        bool,
        typer.Option(
            "--detailed-exitcode",
            "-detailed-exitcode",
            help="Exit 0 for no changes, 2 for changes, else 1.",
        ),
    ] = False,
    format: Annotated[Format, typer.Option(help="The output format.")] = "text",
    command: As = "plan",
) -> None:
    """Sum up and gate the plans of a whole run.

    Counts each unit's changes, gives the reason for every destroy and replace, and finds plans
    that are missing, hold a mock output or are already out of date.

    \b
    Example:
      terragrunt run --all --out-dir plans --json-out-dir json -- plan
      tgdag plans json --out-dir plans --fail-on destroy --allow 'random_*'
    """
    try:
        check_files(tree, [path, out_dir])
        gates = Gates.parse(fail_on or (), allow or ())
        if path != "-" and os.path.isdir(path):
            review, top = _review_tree(tree, path, out_dir, Command.parse(command), gates)
        else:
            review, top = _review_file(path, out_dir, gates), "."
        console.emit(_render(review, format, top), annotations=format == "github")
    except TgdagError as error:
        if not detailed_exitcode:
            raise
        console.finish(replace(finding, exit=Exit.FINDING) for finding in error.findings)
    if not detailed_exitcode:
        console.finish(review.findings)
    console.report(review.findings)
    raise typer.Exit(review.detailed_exitcode)


def _review_file(path: str, out_dir: str | None, gates: Gates) -> Review:
    plan = read_plan(path, brief=True)
    if out_dir is not None:
        raise InputError("--out-dir goes with a directory of plans, not with one plan")
    return review_plan(plan.file, plan, gates)


def _review_tree(
    tree: TreeOptions, path: str, out_dir: str | None, command: Command, gates: Gates
) -> tuple[Review, str]:
    """The review, and the way from the repository's root to the tree, for annotations."""
    from tgdag.plan_review.directories import PlanDirectories
    from tgdag.plan_review.tree_review import review_tree
    from tgdag.runs.run_queue import build_queue

    directories = PlanDirectories(path, out_dir)
    planning = Command(("plan", "-destroy") if command.destroys else ("plan",))
    # The checks need whole configurations, so edges found in other processes would be found twice.
    graph = load_graph(tree, planning, edges=False)
    with console.progress("Reading plans") as update:
        review = review_tree(graph, build_queue(graph, planning), directories, gates, update)
    return review, paths.relative(graph.tree.root, graph.tree.checkout)


def _render(review: Review, format: Format, top: str) -> str:
    match format:
        case "text":
            return render_text(review, console.painter())
        case "json":
            return render_json(plans_data(review))
        case "markdown":
            return render_markdown(review)
        case "github":
            return render_github(review, top)
