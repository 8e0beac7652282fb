"""What `tgdag ci` does for each system: pack the work within its limits, and write its format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tgdag.api.options import EVALUATION, SELECTION, flags_of, terragrunt_flags
from tgdag.base import dag, paths
from tgdag.base.diagnostics import Finding, InputError
from tgdag.base.limits import MIB
from tgdag.cli.options import TreeOptions
from tgdag.graph.unit_graph import UnitGraph
from tgdag.pipelines.commands import Script, default_command
from tgdag.pipelines.jobs import Pipeline
from tgdag.pipelines.packing import pack_levels, pack_needs
from tgdag.pipelines.projects import generated_projects, projects_of
from tgdag.pipelines.settings import Settings, read_settings
from tgdag.pipelines.work import Work
from tgdag.render import atlantis, github_actions, gitlab

GITHUB_JOBS, GITLAB_JOBS, GITLAB_NEEDS = 256, 500, 50
LOCAL_ACTION = "./.github/actions/tgdag"

_FOR_EACH_JOB = ("features", "experiments", "experiment_mode", "config")
_WORKFLOW_LEVELS = 30
_GITHUB_OUTPUT, _GITLAB_ARTIFACT = MIB // 2, 5 * MIB
"""In characters. GitHub counts its megabyte in UTF-16."""


@dataclass(frozen=True, slots=True)
class Request:
    tree: TreeOptions
    graph: UnitGraph
    work: Work
    seconds: Mapping[str, float]
    top: str
    """The directory in which a job starts."""
    template: str | None
    settings_file: str | None
    durations: Sequence[str]
    default_duration: float | None
    max_jobs: int | None
    max_needs: int | None
    levels: int | None
    workflow: bool
    action: str | None
    depends_on: bool

    @property
    def directory(self) -> str:
        return self.from_top(self.graph.tree.root)

    def from_top(self, path: str) -> str:
        return paths.relative(paths.absolute(path), self.top)

    def settings(self, reserved: Sequence[str]) -> Settings:
        return read_settings(self.settings_file, reserved) if self.settings_file else {}

    def script(self) -> Script:
        """A job gets the flags that decide the graph, so that Terragrunt sees the same one."""
        flags = terragrunt_flags(self.tree, "run", _FOR_EACH_JOB)
        template = (
            default_command(self.directory, flags) if self.template is None else self.template
        )
        return Script(template, self.directory, self.work.queue.command.words)


@dataclass(frozen=True, slots=True)
class Written:
    pipeline: Pipeline
    text: str
    findings: Sequence[Finding] = ()


def _github(request: Request) -> Written:
    max_jobs = min(request.max_jobs or GITHUB_JOBS, GITHUB_JOBS)
    levels = request.levels
    if request.workflow and not levels:
        # From the whole tree, so that the committed workflow suits any selection.
        depth = max(dag.levels(request.graph.whole.needs()).values(), default=0) + 1
        levels = min(depth, _WORKFLOW_LEVELS, max_jobs)
    pipeline = pack_levels(request.work.needs, request.seconds, max_jobs, levels or max_jobs)
    text = github_actions.render_matrices(pipeline, request.script(), levels)
    findings = _oversized(text, _GITHUB_OUTPUT, "GitHub takes as the outputs of a job")
    if request.workflow and levels:
        text = github_actions.render_workflow(
            str(request.work.queue.command),
            [*_repeated_options(request), "--levels", str(levels)],
            levels,
            request.action or LOCAL_ACTION,
            request.settings(github_actions.RESERVED),
        )
        if request.tree.env:
            message = "the values of --env may be secret, so they are not written into the workflow"
            advice = "set them under env in --job-settings"
            findings.append(Finding("env-left-out", "warning", message, help=advice))
    return Written(pipeline, text, findings)


def _gitlab(request: Request) -> Written:
    limits = request.max_jobs or GITLAB_JOBS, request.max_needs or GITLAB_NEEDS
    pipeline = pack_needs(request.work.needs, request.seconds, *limits)
    text = gitlab.render_gitlab(pipeline, request.script(), request.settings(gitlab.RESERVED))
    return Written(pipeline, text, _oversized(text, _GITLAB_ARTIFACT, "GitLab takes for a child"))


def _atlantis(request: Request) -> Written:
    from tgdag.changes.patterns import watch_patterns

    graph, needs = request.graph, request.work.needs
    pipeline = pack_needs(needs, request.seconds, len(needs), len(needs))
    patterns = watch_patterns(graph.tree, (graph.units[path] for path in needs), request.top)
    projects = projects_of(pipeline, graph, request.top, patterns)
    text = atlantis.render_atlantis(
        projects, request.settings(atlantis.RESERVED), request.depends_on
    )
    return Written(pipeline, text, generated_projects(graph, needs))


WRITERS: Mapping[str, Callable[[Request], Written]] = {
    "github": _github,
    "gitlab": _gitlab,
    "atlantis": _atlantis,
}


def _oversized(text: str, most: int, who: str) -> list[Finding]:
    if len(text) <= most:
        return []
    message = f"the pipeline has {len(text):,} characters, more than the {most:,} that {who}"
    return [Finding("pipeline-size", "warning", message, help="select fewer units with --filter")]


def _each(flag: str, values: Sequence[object] | None) -> Iterator[str]:
    for value in values or ():
        if value is not None:
            yield from (flag, str(value))


def _repeated_options(request: Request) -> list[str]:
    """The options with which the workflow asks for its matrices, with paths from the top."""
    tree, command = request.tree, str(request.work.queue.command)
    if "-" in request.durations:
        raise InputError("a workflow cannot read its durations from stdin", help="name a file")
    valued: dict[str, Sequence[object] | None] = {
        "--working-dir": [None if request.directory == "." else request.directory],
        "--as": [command],
        "--command": [request.template],
        "--max-jobs": [request.max_jobs],
        "--durations": [*map(request.from_top, request.durations)],
        "--default-duration": [request.default_duration],
    }
    words = [word for flag, values in valued.items() for word in _each(flag, values)]
    # The values of --env may be secret.
    names = [name for name in (*EVALUATION, *SELECTION) if name not in ("working_dir", "env")]
    return words + flags_of(tree, names, request.from_top)
