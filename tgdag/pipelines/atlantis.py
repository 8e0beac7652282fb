"""An `atlantis.yaml`: a project for each unit, since Atlantis picks those that a change touches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, Location, merge_repeats
from tgdag.graph.unit_graph import UnitGraph
from tgdag.pipelines.atlantis_locals import read_locals
from tgdag.pipelines.jobs import Packing, slug
from tgdag.pipelines.settings import JobSettings, Settings, merged, only, overlaid, without
from tgdag.render.formats.yaml import render_yaml

RESERVED = ("name", "dir", "execution_order_group", "depends_on")

_OF_THE_FILE = (
    "automerge",
    "parallel_plan",
    "parallel_apply",
    "workflows",
    "allowed_regexp_prefixes",
)
KEYS = (
    *_OF_THE_FILE,
    *("workflow", "workspace", "branch", "autoplan", "terraform_version", "terraform_distribution"),
    *("plan_requirements", "apply_requirements", "import_requirements", "repo_locks"),
    *("repo_locking", "delete_source_branch_on_merge", "custom_policy_check", "policy_check"),
    "silence_pr_comments",
)
"""Atlantis rejects any other, and a profile's `job` may be meant for another system too."""


def render_atlantis(projects: Iterable[Project], settings: JobSettings, depends_on: bool) -> str:
    """Settings that only the whole file can have go there, and the rest to each project."""
    document = {
        "version": 3,
        # Otherwise an empty list would make Atlantis look for projects by itself.
        "autodiscover": {"mode": "disabled"},
        "abort_on_execution_order_fail": True,
        "parallel_plan": True,
        "parallel_apply": True,
        **only(overlaid([*settings.profiles.values(), settings.shared]), *_OF_THE_FILE),
        "projects": [_project(project, settings, depends_on) for project in projects],
    }
    return render_yaml(document, "tgdag ci atlantis")


def _project(project: Project, settings: JobSettings, depends_on: bool) -> Settings:
    own = {
        "name": project.name,
        "dir": project.directory,
        "autoplan": {"enabled": True, "when_modified": list(project.when_modified)},
        "execution_order_group": project.group,
        **({"depends_on": list(project.depends_on)} if depends_on and project.depends_on else {}),
    }
    chosen = overlaid([settings.of(project.profile), project.settings])
    return merged(own, without(chosen, *_OF_THE_FILE))


_URL_SAFE = re.compile(r"(?!.*__)[A-Za-z0-9][\w./-]*", re.ASCII)


class Project(NamedTuple):
    name: str
    directory: str
    """From the top of the repository."""
    when_modified: Sequence[str]
    group: int
    depends_on: Sequence[str]
    profile: str | None
    settings: Settings
    findings: Sequence[Finding]


def projects_of(
    packing: Packing, graph: UnitGraph, top: str, patterns: Mapping[str, Sequence[str]]
) -> list[Project]:
    """`packing` has a job for each unit, and no other."""
    directories = {job.id: _directory(graph, job.units[0], top) for job in packing.jobs}
    names = {
        job: path if _URL_SAFE.fullmatch(path) else slug(path) for job, path in directories.items()
    }
    projects = []
    for job in packing.jobs:
        unit = graph.units[job.units[0]]
        own = read_locals(unit)
        extra = (f"{top}/**/*",) if own.watched is None else own.watched
        ways = (paths.relative(paths.join(unit.directory, x), unit.directory) for x in extra)
        watched = list(dict.fromkeys([*patterns[unit.path], *ways]))
        needs = sorted(names[need] for need in job.needs)
        place = names[job.id], directories[job.id]
        projects.append(
            Project(*place, watched, job.level, needs, job.profile, own.settings, own.findings)
        )
    return projects


def _directory(graph: UnitGraph, unit: str, top: str) -> str:
    directory = paths.relative(graph.units[unit].directory, top)
    if found := re.search(r"\.\.|[*?[]", directory):  # it would expand the last three as a glob
        raise InputError(
            f"Atlantis takes no project directory with `{found[0]}` in it, as {directory} has",
            help="leave the unit out with --filter, or check --repo-root",
        )
    return directory


def generated_projects(graph: UnitGraph, units: Iterable[str]) -> list[Finding]:
    message = "Atlantis needs the directory of each project, and a stack has to generate this one"
    advice = "run terragrunt stack generate in a pre-workflow hook"
    return merge_repeats(
        Finding(
            "generated-project", "warning", message, Location(blocks[-1].file), path, help=advice
        )
        for path in units
        if (blocks := graph.units[path].generated_by)
    )
