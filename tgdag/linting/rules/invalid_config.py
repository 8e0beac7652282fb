"""Configurations that parse, but that Terragrunt refuses."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from tgdag.base.diagnostics import Finding, Location
from tgdag.hcl.outline import Attribute, Block, Body, once_per_body
from tgdag.linting.project import Project, edges_are_known, failing_units
from tgdag.linting.rule import Outcomes, Rule
from tgdag.linting.schema import BLOCKS, TOP_LEVEL
from tgdag.units.unit import Unit

_LIKENESS = 0.8
"""A name that is less like any known one may be from a newer release."""


def check(project: Project) -> Outcomes:
    return [*project.failures.get(RULE.name, ()), *project.results(_of_units)]


def _of_units(project: Project) -> Outcomes:
    # Where an edge is unknown, another finding already names the cause.
    judged = () if project.graph.tree.release.may_have_more else project.units
    for unit in filter(edges_are_known, judged):
        for file in (unit.config.own, *unit.config.includes):
            for name, meant, place in _misspelt_in(file.body):
                message, advice = f"Terragrunt knows no {name} here", f"did you mean {meant}?"
                yield RULE.finding(message, place, unit.path, help=advice)
        yield from _blocks_without_path(unit)
        yield from _reads_beside_outputs(unit)


@once_per_body
def _misspelt_in(body: Body) -> list[tuple[str, str, Location]]:
    return list(_misspelt(body))


def _misspelt(top: Body) -> Iterator[tuple[str, str, Location]]:
    bodies = [(top, TOP_LEVEL), *((x.body, BLOCKS[x.type]) for x in top.blocks if x.type in BLOCKS)]
    for body, known in bodies:
        if not body.blocks and all(map(known.__contains__, body.attributes)):
            continue
        items: dict[str, Attribute | Block] = {block.type: block for block in body.blocks}
        for name, item in (items | body.attributes).items():
            if name not in known and (close := get_close_matches(name, known, 1, _LIKENESS)):
                yield name, close[0], item.location.bare


def _blocks_without_path(unit: Unit) -> Iterator[Finding]:
    blocks = [block for _, block in unit.config.blocks("dependency")]
    placed = {block.label for block in blocks if "config_path" in block.body.attributes}
    for block in blocks:
        if block.label not in placed:
            message = f'dependency "{block.label}" has no config_path'
            yield RULE.finding(message, block.location, unit.path)


def _reads_beside_outputs(unit: Unit) -> Iterator[Finding]:
    for file, use in unit.dependency_uses:
        # `inputs` has a rule of its own.
        if use.steps[1:2] not in ((), ("outputs",), ("inputs",)) and use.must_succeed(file):
            message = f"dependency.{use.name} has no {use.steps[1]}"
            advice = f"read dependency.{use.name}.outputs.NAME"
            yield RULE.finding(message, use.location, unit.path, help=advice)


RULE = Rule(
    "invalid-config",
    "warning",
    summary="A name is misspelt, or a dependency has no config_path.",
    why="Listings pass over what they do not know, so a misspelt dependency block makes no edge. "
    "The run then fails on it, often only when the unit's turn comes.",
    fix="Correct the name, or add what is missing. A dependency offers only its outputs.",
    check=check,
    steps=(failing_units, _of_units),
)
