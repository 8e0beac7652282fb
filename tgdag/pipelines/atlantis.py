"""An `atlantis.yaml`: a project for each unit, since Atlantis picks those that a change touches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, Location, merge_repeats
from tgdag.graph.unit_graph import UnitGraph
from tgdag.pipelines.jobs import Packing, slug
from tgdag.pipelines.settings import Settings, merged, only, without
from tgdag.render.formats.yaml import render_yaml

RESERVED = ("name", "dir", "execution_order_group", "depends_on")

_OF_THE_FILE = (
    "automerge",
    "parallel_plan",
    "parallel_apply",
    "workflows",
    "allowed_regexp_prefixes",
)


def render_atlantis(projects: Iterable[Project], settings: Settings, depends_on: bool) -> str:
    """Settings that only the whole file can have go there, and the rest to each project."""
    shared = without(settings, *_OF_THE_FILE)
    document = {
        "version": 3,
        # Otherwise an empty list would make Atlantis look for projects by itself.
        "autodiscover": {"mode": "disabled"},
        "abort_on_execution_order_fail": True,
        "parallel_plan": True,
        "parallel_apply": True,
        **only(settings, *_OF_THE_FILE),
        "projects": [merged(_project(project, depends_on), shared) for project in projects],
    }
    return render_yaml(document, "tgdag ci atlantis")


def _project(project: Project, depends_on: bool) -> Settings:
    return {
        "name": project.name,
        "dir": project.directory,
        "autoplan": {"enabled": True, "when_modified": list(project.when_modified)},
        "execution_order_group": project.group,
        **({"depends_on": list(project.depends_on)} if depends_on and project.depends_on else {}),
    }


_URL_SAFE = re.compile(r"(?!.*__)[A-Za-z0-9][\w./-]*", re.ASCII)


class Project(NamedTuple):
    name: str
    directory: str
    """From the top of the repository."""
    when_modified: Sequence[str]
    group: int
    depends_on: Sequence[str]


def projects_of(
    packing: Packing, graph: UnitGraph, top: str, patterns: Mapping[str, Sequence[str]]
) -> list[Project]:
    """`packing` has a job for each unit, and no other."""
    directories = {job.id: _directory(graph, job.units[0], top) for job in packing.jobs}
    names = {
        job: path if _URL_SAFE.fullmatch(path) else slug(path) for job, path in directories.items()
    }
    return [
        Project(
            names[job.id],
            directories[job.id],
            patterns[job.units[0]],
            job.level,
            sorted(names[need] for need in job.needs),
        )
        for job in packing.jobs
    ]


def _directory(graph: UnitGraph, unit: str, top: str) -> str:
    directory = paths.relative(graph.units[unit].directory, top)
    if ".." in directory:
        raise InputError(
            f"Atlantis takes no project directory with `..` in it, as {directory} has",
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
