"""`tgdag ci`."""

import os
from itertools import zip_longest
from typing import Annotated, Any, Literal

import typer

from tgdag.base import paths, textio
from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.cli import console
from tgdag.cli.ci_systems import GITHUB_JOBS, LOCAL_ACTION, WRITERS, Request
from tgdag.cli.durations import DefaultDuration, DurationsOption, read_durations
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, reads_tree
from tgdag.config.command import Command
from tgdag.pipelines.work import plan_work
from tgdag.render.formats.json import render_json
from tgdag.render.pipeline import pipeline_data, pipeline_summary
from tgdag.runs.durations import check_sources, time_units
from tgdag.units.tree import Tree

_System = Literal["github", "gitlab", "atlantis"]
_ONLY_FOR = {
    "--command": ("github", "gitlab"),
    "--max-jobs": ("github", "gitlab"),
    "--max-needs": ("gitlab",),
    "--workflow": ("github",),
    "--levels": ("github",),
    "--action": ("github --workflow",),
    "--job-settings": ("github --workflow", "gitlab", "atlantis"),
    "--depends-on": ("atlantis",),
}


def register(app: typer.Typer) -> None:
    app.command("ci")(ci)


def _option(flag: str, metavar: str | None, help: str, *aliases: str, **extra: Any) -> Any:
    return typer.Option(flag, *aliases, metavar=metavar, help=help, **extra)


@reads_tree
def ci(
    tree: TreeOptions,
    system: Annotated[_System, typer.Argument(metavar="SYSTEM", help="github, gitlab or atlantis")],
    as_: As = "apply",
    template: Annotated[
        str | None,
        _option(
            "--command",
            "TEMPLATE",
            "A unit's command, with {filter}, {unit}, {id}, {dir}, {command}.",
        ),
    ] = None,
    job_settings: Annotated[
        str | None, _option("--job-settings", "FILE", "YAML to merge into each job.")
    ] = None,
    durations: DurationsOption = None,
    default_duration: DefaultDuration = None,
    max_jobs: Annotated[
        int | None, _option("--max-jobs", "N", "Default: 256 on GitHub, 500 on GitLab.", min=1)
    ] = None,
    max_needs: Annotated[
        int | None, _option("--max-needs", "N", "GitLab: needs per job. Default: 50.", min=2)
    ] = None,
    workflow: Annotated[
        bool, _option("--workflow", None, "GitHub: write the workflow, not its matrices.")
    ] = False,
    levels: Annotated[
        int | None,
        _option("--levels", "N", "GitHub: fit the run into N matrices.", min=1, max=GITHUB_JOBS),
    ] = None,
    action: Annotated[
        str | None,
        _option(
            "--action", "USES", f"GitHub: the action that installs tgdag. Default: {LOCAL_ACTION}."
        ),
    ] = None,
    depends_on: Annotated[
        bool, _option("--depends-on", None, "Atlantis: also write depends_on.")
    ] = False,
    repo_root: Annotated[
        str | None, _option("--repo-root", "DIR", "Where a job starts. Default: the Git root.")
    ] = None,
    format: Annotated[
        Literal["native", "json"], typer.Option(help="json is the plan of jobs.")
    ] = "native",
    output: Annotated[
        str | None, _option("--output", "FILE", "Write here, not stdout.", "-o")
    ] = None,
    check: Annotated[
        str | None, _option("--check", "FILE", "Write nothing; exit 1 if FILE is out of date.")
    ] = None,
) -> None:
    """Write a CI pipeline that keeps the order across machines.

    gitlab is a child pipeline; github is a matrix for each level, for $GITHUB_OUTPUT; atlantis is
    an atlantis.yaml. The order is kept through units that are not selected.

    \b
    Examples:
      tgdag ci gitlab --filter '...[origin/main...HEAD]' -o units.yml
      tgdag ci github --workflow --as plan -o .github/workflows/plan.yml
      tgdag ci atlantis --check atlantis.yaml
    """
    given = (template, max_jobs, max_needs, workflow, levels, action, job_settings, depends_on)
    _check_options(
        system, workflow, [f for f, value in zip(_ONLY_FOR, given, strict=True) if value]
    )
    if check and output:
        raise InputError("--check writes nothing, so it cannot go with --output")
    check_files(tree, [job_settings, check, *(durations or ())], output)
    command = Command.parse(as_)
    findings = _check_filters_file(tree.working_dir, tree.filters_file) if tree.filters_file else []
    graph = load_graph(tree, command, for_run=True)
    work = plan_work(graph, command)
    sources = read_durations(durations, graph, str(command))
    findings += [*work.findings, *check_sources(sources, graph.whole.units, str(command))]
    request = Request(
        tree=tree,
        graph=graph,
        work=work,
        seconds=time_units(work.needs, sources, default_duration).seconds,
        top=_top(graph.tree, repo_root),
        template=template,
        settings_file=job_settings,
        durations=durations or (),
        default_duration=default_duration,
        max_jobs=max_jobs,
        max_needs=max_needs,
        levels=levels,
        workflow=workflow,
        action=action,
        depends_on=depends_on,
    )
    written = WRITERS[system](request)
    findings += written.findings
    timed = bool(sources) or default_duration is not None
    text = written.text
    if format == "json":
        text = render_json(pipeline_data(system, written.pipeline, work, timed, findings))
    if check:
        findings += _staleness(check, text)
    else:
        console.emit(text, output)
        console.say(pipeline_summary(written.pipeline, work, timed))
    console.finish(findings)


def _check_options(system: str, workflow: bool, flags: list[str]) -> None:
    modes = {system, f"{system} --workflow" if workflow else system}
    for flag in flags:
        if modes.isdisjoint(_ONLY_FOR[flag]):
            raise InputError(f"{flag} is only for tgdag ci {' or '.join(_ONLY_FOR[flag])}")


def _check_filters_file(working_dir: str, name: str) -> list[Finding]:
    path = os.path.join(working_dir, name)
    if not os.path.exists(path):
        message = "there is no such filters file, and without it every unit would run"
        raise InputError(message, Location(name), help="it starts at --working-dir")
    if not os.path.isfile(path) or os.path.getsize(path):
        return []
    message = "this filters file is empty, so it leaves no unit out"
    advice = "write it with tgdag affected --format filters, which can select nothing"
    return [Finding("empty-filters", "warning", message, Location(name), help=advice)]


def _top(tree: Tree, given: str | None) -> str:
    """Outside a repository, the current directory if the tree is in it."""
    if given is not None and not paths.is_within(tree.root, paths.absolute(given)):
        raise InputError(f"the working directory is not in --repo-root {given}")
    top = paths.absolute(given or tree.context.repository_root(tree.root) or ".")
    return top if paths.is_within(tree.root, top) else tree.root


def _staleness(path: str, wanted: str) -> list[Finding]:
    message, place = "it does not exist", Location(path)
    if os.path.exists(path):
        pairs = zip_longest(
            textio.read_text(path).rstrip().split("\n"), wanted.rstrip().split("\n")
        )
        line = next((number for number, (a, b) in enumerate(pairs, 1) if a != b), None)
        if line is None:
            return []
        message, place = "it is out of date, from this line on", Location(path, line)
    advice = f"run the same command with --output {path} in place of --check"
    return [Finding("out-of-date", "error", message, place, help=advice)]
