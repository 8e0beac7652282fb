"""Outputs that are fetched for nothing."""

from __future__ import annotations

from tgdag.linting.project import Project
from tgdag.linting.rule import Outcomes, Rule


def check(project: Project) -> Outcomes:
    unused = []
    # A block in a shared file is needed if any unit reads it, selected or not.
    needed = set()
    for unit in project.all_units:
        for block in unit.dependency_blocks:
            if block.enabled is not True or block.skip_outputs is not False:
                continue
            if project.may_read(unit, block.name):
                needed.add(block.location)
            else:
                unused.append((unit.path, block))
    linted = {unit.path for unit in project.units}
    for path, block in unused:
        if path in linted and block.location not in needed:
            yield RULE.finding(
                f'the outputs of "{block.name}" are fetched but never read',
                block.location,
                path,
                help="for the order alone, list the path in dependencies.paths",
            )


RULE = Rule(
    "unused-dependency",
    "note",
    summary="A dependency's outputs are fetched but never read.",
    why="Fetching outputs takes time on every command, and fails the unit while the dependency "
    "has none, even though nothing uses them.",
    fix="Move the path to dependencies.paths or set skip_outputs = true. If the order does not "
    "matter either, remove the block.",
    check=check,
)
