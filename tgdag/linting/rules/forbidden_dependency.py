"""Edges against a boundary."""

from __future__ import annotations

from tgdag.base import paths
from tgdag.linting.project import Project
from tgdag.linting.rule import Outcomes, Rule
from tgdag.linting.settings import Boundary


def check(project: Project) -> Outcomes:
    for boundary in project.settings.boundaries:
        for unit in project.units:
            if not boundary.sources.match(unit.directory):
                continue
            for edge in unit.edges:
                target = paths.join(project.files.root, edge.target)
                if not boundary.targets.match(target) or boundary.exceptions.match(target):
                    continue
                for declaration in edge.declarations:
                    yield RULE.finding(
                        f"{unit.path} may not depend on {edge.target}",
                        declaration.location,
                        unit.path,
                        details=(_wording(boundary),),
                        help=boundary.reason,
                    )


def _wording(boundary: Boundary) -> str:
    sources, targets = (", ".join(side.texts) for side in (boundary.sources, boundary.targets))
    return f"the boundary at {boundary.location} keeps {sources} from {targets}"


RULE = Rule(
    "forbidden-dependency",
    "error",
    summary="An edge crosses a boundary set in tgdag.toml.",
    why="One copied path is enough to make production read from a test environment, and "
    "Terragrunt follows it like any other.",
    fix="Point the edge at a unit on its own side. If it is meant, add the target to the "
    "boundary's except.",
    check=check,
)
