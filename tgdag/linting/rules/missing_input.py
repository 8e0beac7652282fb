"""Required variables that nothing sets."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase

from tgdag.linting.project import Project, whole_file
from tgdag.linting.rule import Outcomes, Rule, Unjudged
from tgdag.units.root_module import UNREADABLE_PART
from tgdag.units.texts import exported_variables
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit


def check(project: Project) -> Outcomes:
    for unit in project.applied:
        if unit.module.doubt:
            yield Unjudged(unit.path, unit.module.doubt)
        # A file that cannot be read may add variables, but those that are known stay required.
        for name in _unset(unit, project) if unit.module.doubt in (None, UNREADABLE_PART) else ():
            if doubt := unit.variables.doubt:
                yield Unjudged(unit.path, doubt)
            elif name not in project.once(_exported) and not _may_be_set_elsewhere(unit, name):
                declared = unit.module.module.variables
                spare = [each for each in unit.inputs.values if each not in declared]
                near = get_close_matches(name, spare, 1, 0.8)
                help = f"is the input {near[0]} meant for it?" if near else _HELP
                if _has_local(unit, name):
                    help = f"a local is not passed by itself: add {name} = local.{name} to inputs"
                written = unit.config.own.bind(unit.config.own.body, "inputs")
                yield RULE.finding(
                    f"nothing sets the required variable {name}",
                    written.location.bare if written else whole_file(unit),
                    unit.path,
                    details=(f"it is declared at {unit.module.placed(declared[name].location)}",),
                    help=help,
                )


def _exported(tree: Tree) -> Collection[str]:
    return exported_variables(tree.root)


_HELP = "add it to inputs; if CI supplies it, list it under supplied_variables in tgdag.toml"


def _unset(unit: Unit, project: Project) -> Iterator[str]:
    environment = unit.tree.context.settings.environment
    for name, variable in unit.module.module.variables.items():
        if "default" in variable.attributes or name in unit.inputs.values:
            continue
        hidden = (variable.attributes.get(key) for key in ("sensitive", "ephemeral"))
        secret = any(each and each.text != "false" for each in hidden)
        # A secret mostly comes from outside; but a local of its name was meant to be passed.
        if (secret and not _has_local(unit, name)) or f"TF_VAR_{name}" in environment:
            continue
        allowed = any(fnmatchcase(name, x) for x in project.settings.supplied_variables)
        if not allowed and not any(each == name for each, _, _ in unit.variables.overrides):
            yield name


def _has_local(unit: Unit, name: str) -> bool:
    return any(name in body.attributes for body in unit.config.own.locals_bodies)


def _may_be_set_elsewhere(unit: Unit, name: str) -> bool:
    """The configuration expects the variable, or gives the input in another environment."""
    if any(f"TF_VAR_{name}" in file.body.source.text for file in unit.config.files):
        return True
    twin = unit.twin
    return bool(twin and any(value is not None for value in twin.variables.values(name)))


RULE = Rule(
    "missing-input",
    "warning",
    summary="A required variable has no input.",
    why="The unit fails in its turn, or stops to ask. Inputs, var files, -var and TF_VAR_ "
    "variables all count, and a sensitive variable is passed over unless the unit has a local "
    "of its name.",
    fix="Add the input, or give the variable a default. If CI supplies it, list it under "
    "supplied_variables in tgdag.toml.",
    check=check,
    steps=(check,),
)
