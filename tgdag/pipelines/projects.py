"""Atlantis projects: one for each unit, since Atlantis itself picks those that a change touches."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, Location, merge_repeats
from tgdag.graph.unit_graph import UnitGraph
from tgdag.pipelines.jobs import Packing, slug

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
