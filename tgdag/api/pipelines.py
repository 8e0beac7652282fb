"""A CI pipeline: the work packed within a system's limits, and written in its format."""

import os
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, get_args

from tgdag.api.durations import read_durations
from tgdag.api.loading import change_settings, duration_files, for_command, options_of
from tgdag.api.options import EVALUATION, SELECTION, TIMING, Options, flags_of, terragrunt_flags
from tgdag.base import dag, paths, textio
from tgdag.base.diagnostics import Finding, InputError, Location, Progress, advise
from tgdag.base.limits import MIB
from tgdag.base.textio import StrPath
from tgdag.graph.unit_graph import UnitGraph
from tgdag.pipelines import atlantis, github, gitlab
from tgdag.pipelines.commands import Script, default_command
from tgdag.pipelines.jobs import Job
from tgdag.pipelines.packing import pack_levels, pack_needs
from tgdag.pipelines.settings import Settings, read_settings
from tgdag.pipelines.work import plan_work
from tgdag.runs.durations import check_sources, time_units
from tgdag.runs.run_queue import RunQueue
from tgdag.units.tree import Tree

System = Literal["github", "gitlab", "atlantis"]
GITHUB_JOBS, GITLAB_JOBS, GITLAB_NEEDS = 256, 500, 50
LOCAL_ACTION = "./.github/actions/tgdag"

_FOR_EACH_JOB = ("features", "experiments", "experiment_mode", "config")
_WORKFLOW_LEVELS = 30
_GITHUB_OUTPUT, _GITLAB_ARTIFACT = MIB // 2, 5 * MIB
"""In characters. GitHub counts its megabyte in UTF-16."""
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
_FLAG_ORDER = (
    *("filters", "filters_file", "features", "env_files", "assume", "source_map"),
    *("terragrunt_version", "experiments", "include_dirs", "exclude_dirs", "units_reading"),
    *("excludes_file", "filter_affected", "no_filters_file", "external", "no_hidden"),
)
"""Any other order would make committed workflows out of date. Further flags follow these."""
_ENV_LEFT_OUT = Finding(
    "env-left-out",
    "warning",
    "the values of --env may be secret, so they are not written into the workflow",
    help="set them under env in --job-settings",
)


class Pipeline(NamedTuple):
    system: System
    text: str
    """In the system's own format."""
    jobs: tuple[Job, ...]
    seconds: float | None
    """With a free machine for every job. None without durations."""
    queue: RunQueue
    findings: list[Finding]


def pipeline(
    graph: UnitGraph,
    system: System,
    *,
    command: str | None = None,
    template: str | None = None,
    job_settings: StrPath | None = None,
    max_jobs: int | None = None,
    max_needs: int | None = None,
    workflow: bool = False,
    levels: int | None = None,
    action: str | None = None,
    depends_on: bool = False,
    repo_root: StrPath | None = None,
    progress: Progress | None = None,
) -> Pipeline:
    """Jobs that keep the run's order across machines. Raises `IncompleteError` rather than guess.

    Durations come from the graph's options, since a workflow has to name their files again.
    """
    given = (template, max_jobs, max_needs, workflow, levels, action, job_settings, depends_on)
    _check_call(system, dict(zip(_ONLY_FOR, given, strict=True)))
    files = duration_files(graph)
    graph, run = for_command(graph, command)
    options = options_of(graph)
    findings = _check_filters_file(options)
    work = plan_work(graph, run)
    sources = read_durations(graph, files, command=str(run), progress=progress)
    findings += [*work.findings, *check_sources(sources, graph.whole.units, str(run))]
    seconds = time_units(work.needs, sources, options.default_duration).seconds
    top = _top(graph.tree, repo_root)
    directory = paths.relative(graph.tree.root, top)
    # A job gets the flags that decide the graph, so that Terragrunt sees the same one.
    usual = default_command(directory, terragrunt_flags(options, "run", _FOR_EACH_JOB))
    script = Script(usual if template is None else template, directory, run.words)

    def settings(reserved: Sequence[str]) -> Settings:
        return read_settings(os.fspath(job_settings), reserved) if job_settings else {}

    if system == "atlantis":
        from tgdag.changes.patterns import watch_patterns

        packing = pack_needs(work.needs, seconds, len(work.needs), len(work.needs))
        units = (graph.units[path] for path in work.needs)
        patterns = watch_patterns(graph.tree, units, top, change_settings(options))
        projects = atlantis.projects_of(packing, graph, top, patterns)
        text = atlantis.render_atlantis(projects, settings(atlantis.RESERVED), depends_on)
        findings += atlantis.generated_projects(graph, work.needs)
    elif system == "gitlab":
        packing = pack_needs(
            work.needs, seconds, max_jobs or GITLAB_JOBS, max_needs or GITLAB_NEEDS
        )
        text = gitlab.render_gitlab(packing, script, settings(gitlab.RESERVED))
        findings += _oversized(text, _GITLAB_ARTIFACT, "GitLab takes for a child")
    else:
        most = min(max_jobs or GITHUB_JOBS, GITHUB_JOBS)
        if workflow and not levels:
            # From the whole tree, so that the committed workflow suits any selection.
            depth = max(dag.levels(graph.whole.needs()).values(), default=0) + 1
            levels = min(depth, _WORKFLOW_LEVELS, most)
        packing = pack_levels(work.needs, seconds, most, levels or most)
        text = github.render_matrices(packing, script, levels)
        findings += _oversized(text, _GITHUB_OUTPUT, "GitHub takes as the outputs of a job")
        if workflow and levels:
            own = {"--working-dir": None if directory == "." else directory, "--as": run}
            words = _repeated(own | {"--command": template, "--max-jobs": max_jobs}, options, top)
            words += ["--levels", str(levels)]
            text = github.render_workflow(
                str(run), words, levels, action or LOCAL_ACTION, settings(github.RESERVED)
            )
            findings += [_ENV_LEFT_OUT] if "env" in options.given else []
    timed = sources or options.default_duration is not None
    total = packing.seconds if timed else None
    return Pipeline(system, text, packing.jobs, total, work.queue, findings)


def staleness(path: str, wanted: str) -> list[Finding]:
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


def _check_call(system: str, given: Mapping[str, object]) -> None:
    if system not in get_args(System):
        raise InputError(f"there is no system {system}", help=advise(system, get_args(System)))
    modes = {system, f"{system} --workflow" if given["--workflow"] else system}
    for flag, value in given.items():
        if value and modes.isdisjoint(_ONLY_FOR[flag]):
            raise InputError(f"{flag} is only for tgdag ci {' or '.join(_ONLY_FOR[flag])}")
        if type(value) is int and value < (least := 2 if flag == "--max-needs" else 1):
            raise InputError(f"{flag} must be at least {least}")
        if flag == "--levels" and isinstance(value, int) and value > GITHUB_JOBS:
            raise InputError(f"{flag} must be at most {GITHUB_JOBS}")


def _check_filters_file(options: Options) -> list[Finding]:
    if not (name := options.filters_file):
        return []
    path = os.path.join(options.working_dir, name)
    if not os.path.exists(path):
        message = "there is no such filters file, and without it every unit would run"
        raise InputError(message, Location(name), help="it starts at --working-dir")
    if not os.path.isfile(path) or os.path.getsize(path):
        return []
    message = "this filters file is empty, so it leaves no unit out"
    advice = "write it with tgdag affected --format filters, which can select nothing"
    return [Finding("empty-filters", "warning", message, Location(name), help=advice)]


def _top(tree: Tree, given: StrPath | None) -> str:
    """Outside a repository, the current directory if the tree is in it."""
    if given is not None and not paths.is_within(tree.root, paths.absolute(given)):
        raise InputError(f"the working directory is not in --repo-root {given}")
    top = paths.absolute(given or tree.context.repository_root(tree.root) or ".")
    return top if paths.is_within(tree.root, top) else tree.root


def _oversized(text: str, most: int, who: str) -> list[Finding]:
    if len(text) <= most:
        return []
    message = f"the pipeline has {len(text):,} characters, more than the {most:,} that {who}"
    return [Finding("pipeline-size", "warning", message, help="select fewer units with --filter")]


def _repeated(own: Mapping[str, object], options: Options, top: str) -> list[str]:
    """The flags with which the workflow asks for its matrices, with paths from the top."""
    if "-" in options.durations:
        raise InputError("a workflow cannot read its durations from stdin", help="name a file")
    names = dict.fromkeys((*TIMING, *_FLAG_ORDER, *EVALUATION, *SELECTION))
    del names["working_dir"], names["env"]
    words = [word for flag, v in own.items() if v is not None for word in (flag, str(v))]
    return words + flags_of(options, names, lambda path: paths.relative(paths.absolute(path), top))
