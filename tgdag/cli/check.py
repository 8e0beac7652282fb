"""`tgdag check`."""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from tgdag.base import paths
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import TreeOptions, parallelism_option, reads_tree
from tgdag.cli.run_report import Html, report_check
from tgdag.render.check import render_check
from tgdag.render.check_data import check_data, check_suites, render_check_markdown
from tgdag.render.formats.github import render_annotations
from tgdag.render.formats.json import render_json
from tgdag.render.formats.junit import render_junit
from tgdag.runlog.check import Check, check
from tgdag.units.tree import Tree

_Format = Literal["text", "json", "junit", "github", "markdown"]


def register(app: typer.Typer) -> None:
    app.command("check")(check_command)


@reads_tree
def check_command(
    tree: TreeOptions,
    logs: Annotated[
        list[str],
        typer.Argument(metavar="LOG...", help="Logs or reports of run --all; - for stdin."),
    ],
    command: Annotated[
        str | None,
        typer.Option(
            "--as",
            "--queue-construct-as",
            metavar="COMMAND",
            help="The run's command, such as 'plan -destroy'. Default: what the log shows.",
        ),
    ] = None,
    parallelism: Annotated[
        int | None, parallelism_option("The run's parallelism: more units at once is an error.")
    ] = None,
    one_run: Annotated[
        bool, typer.Option("--one-run", help="Judge the logs of separate CI jobs as one run.")
    ] = False,
    run: Annotated[
        int | None, typer.Option("--run", metavar="N", help="Judge only the Nth of several runs.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on warnings about the run too.")
    ] = False,
    format: Annotated[_Format, typer.Option("--format", help="The output format.")] = "text",
    html: Html = None,
) -> None:
    """Check that a captured run respected the graph.

    It also replays the run's durations through the scheduler. Exit codes: 0 no violation is
    visible, 1 a violation, 2 unusable input, 3 the log shows no order.

    \b
    Example:
      terragrunt run --all -- apply 2>&1 | tee run.log
      tgdag check run.log
    """
    check_files(tree, logs, html, page=True)
    graph = load_graph(tree, command or "apply")
    with console.progress("Reading the log") as progress:
        result = check(
            graph,
            logs,
            command=command,
            parallelism=parallelism,
            one_run=one_run,
            run=run,
            strict=strict,
            progress=progress,
        )
    console.emit(_rendered(result, format, graph.tree), annotations=format == "github")
    if html:
        report_check(html, graph, result)
    console.finish(result.findings)


def _rendered(result: Check, format: _Format, tree: Tree) -> str:
    match format:
        case "text":
            return render_check(result, console.painter())
        case "json":
            return render_json(check_data(result))
        case "junit":
            return render_junit("tgdag check", check_suites(result))
        case "markdown":
            return render_check_markdown(result)
        case "github":
            return _annotations(result, tree)


def _annotations(result: Check, tree: Tree) -> str:
    """A log is no file of the repository, so its place goes into the message."""
    logs = {file for checked in result.runs for file in checked.run.files}
    findings = [
        replace(finding, location=None, message=f"{finding.location}: {finding.message}")
        if finding.location and finding.location.file in logs
        else finding
        for finding in result.findings
    ]
    return render_annotations(findings, paths.relative(tree.root, tree.checkout))
