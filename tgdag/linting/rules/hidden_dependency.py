"""State that is read behind the graph's back."""

from __future__ import annotations

from tgdag.base import paths
from tgdag.linting.project import Project
from tgdag.linting.remote_states import states_read
from tgdag.linting.rule import Outcomes, Rule, Unjudged


def check(project: Project) -> Outcomes:
    reads = []
    for unit in (variant for each in project.units for variant in each.variants):
        code = unit.module
        if code.doubt:
            yield Unjudged(unit.path, code.doubt)
        if not any(module.remote_states for module, _ in unit.tree.modules.reachable(code.module)):
            continue
        for read in states_read(unit.instance):
            if read.address is None:
                yield Unjudged(unit.path, f'the state that "{read.name}" reads is unknown')
            elif owners := project.state_owners.get(read.address):
                reads.append((unit, read, [owner.unit for owner in owners]))
    for unit, read, units in reads:
        if waits := project.waits_for(unit.path, [owner.path for owner in units]):
            continue
        if waits is None:
            yield Unjudged(unit.path, "the units that it waits for are not all known")
            continue
        way = paths.relative(units[0].directory, unit.directory)
        yield RULE.finding(
            f'terraform_remote_state "{read.name}" reads the state of {units[0].path}, '
            f"which {unit.path} does not wait for",
            unit.module.placed(read.location),
            unit.path,
            help=f'add "{way}" to dependencies.paths in {unit.location.file}',
        )


RULE = Rule(
    "hidden-dependency",
    "warning",
    summary="A terraform_remote_state reads a unit that the graph does not put first.",
    why="Terragrunt does not look inside modules, so it can run both units at once. The reader "
    "fails on a first apply, and later gets outputs from before the run.",
    fix="Add the other unit to dependencies.paths, or replace the data source with a dependency "
    "block.",
    check=check,
)
