"""Mocks that can reach real infrastructure."""

from __future__ import annotations

from tgdag.base.diagnostics import Finding
from tgdag.config.model import Mocks
from tgdag.hcl.values import Unknown
from tgdag.linting.project import Project
from tgdag.linting.rule import Outcomes, Rule, Unjudged

_LIST = "mock_outputs_allowed_terraform_commands"


def check(project: Project) -> Outcomes:
    for unit in project.units:
        for block in unit.dependency_blocks:
            mocks = block.mocks
            # The list has no say over a disabled block, and `{}` holds nothing to apply.
            if mocks is None or block.enabled is False or mocks.outputs == {}:
                continue
            allowed = mocks.allowed_for("apply")
            if allowed is None or (allowed and isinstance(mocks.outputs, Unknown)):
                yield Unjudged(unit.path, f'the mocks of "{block.name}" cannot be worked out')
            elif allowed:
                yield _finding(unit.path, block.name, mocks)


def _finding(unit: str, name: str, mocks: Mocks) -> Finding:
    advice = f'set {_LIST} = ["validate", "plan"]'
    if mocks.allowed_commands:
        cause, advice = "the list of commands names it", 'take "apply" off the list'
    elif mocks.allowed_location:
        cause = "an empty list allows every command"
    else:
        cause = "no list limits the commands"
    return RULE.finding(
        f'the mocks of "{name}" are allowed for apply: {cause}',
        mocks.allowed_location or mocks.location,
        unit,
        help=advice,
    )


RULE = Rule(
    "mock-on-apply",
    "warning",
    summary="Mock outputs are allowed for apply.",
    why="If the dependency has no outputs yet, or is left out of the run, the mock values are "
    "applied to real infrastructure and the run succeeds.",
    fix=f'Set {_LIST} = ["validate", "plan"]. An empty list allows every command.',
    check=check,
)
