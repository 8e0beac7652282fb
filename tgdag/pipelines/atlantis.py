"""An `atlantis.yaml`."""

from __future__ import annotations

from collections.abc import Iterable

from tgdag.pipelines.projects import Project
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
