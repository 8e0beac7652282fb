"""A graph without its parents and templates, and the settings that leave them out of a run."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from tgdag.base import paths
from tgdag.base.diagnostics import (
    Exit,
    Finding,
    InputError,
    Location,
    TgdagError,
    counted,
    exit_code,
    some,
)
from tgdag.config.stacks import generated_by
from tgdag.graph.unit_graph import UnitGraph
from tgdag.invocation.exact_filter import exact_filter
from tgdag.invocation.writing import spelled
from tgdag.units.failures import lacks_values
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit
from tgdag.workspace.roles import Role, Roles, is_set_apart
from tgdag.workspace.stages import rank

RULE = "not-live"
_Graph = TypeVar("_Graph", bound=UnitGraph)


def roles_of(graph: UnitGraph) -> Roles:
    return Roles(graph.tree.expanded(), graph.whole.units.values())


def live_part(graph: _Graph, *, may_be_empty: bool = False) -> tuple[_Graph, dict[str, Role]]:
    """The graph of the live units, and those of the selected ones that it lacks."""
    roles = roles_of(graph)
    if not roles.idle:
        return graph, {}
    if not may_be_empty:
        refuse_nothing_live(graph.tree, roles.idle)
    idle = {path: role for path, role in roles.idle.items() if path in graph.units}
    gaps = of_idle_stacks(graph.tree, roles)
    return graph.without(roles.idle, lambda each: (each.location, each.message) in gaps), idle


def refuse_nothing_live(tree: Tree, idle: Mapping[str, Role]) -> None:
    """A gate that has looked at no unit must not pass, any more than in a tree without units."""
    if tree.units and tree.units.keys() <= idle.keys():
        first = next(iter(tree.units))
        raise InputError(
            "every configuration here is a parent or a template, so nothing would run "
            f"({first}: {idle[first].reason})",
            help="run this in the live tree, or put # tgdag:live in a unit that is run here",
        )


def of_idle_stacks(tree: Tree, roles: Roles) -> set[tuple[Location | None, str]]:
    """The place and message of each gap that only templates have, and none of their live copies."""
    gaps = [((x.finding.location, x.finding.message), roles.covers(x.directory)) for x in tree.gaps]
    return {gap for gap, idle in gaps if idle} - {gap for gap, idle in gaps if not idle}


def in_words(idle: Mapping[str, Role]) -> str:
    """`10 templates and 1 parent`."""
    names = [role.name for role in idle.values()]
    return " and ".join(counted(names.count(x), x) for x in ("template", "parent") if x in names)


def left_out_note(tree: Tree, idle: Mapping[str, Role]) -> list[Finding]:
    """The one line of a command that leaves them out."""
    if not idle:
        return []
    message = f"left out, as not live: {in_words(idle)} ({some(patterns_for(tree, idle), 3)})"
    return [Finding(RULE, "note", message)]


def patterns_for(tree: Tree, idle: Iterable[str], kept: Iterable[str] | None = None) -> list[str]:
    """The fewest paths that name them and nothing that is `kept`, by default all the others.

    `catalog/**` is what lies below `catalog`. As in a filter, it does not match `catalog` itself.
    """
    idle = list(idle)
    stacks = {path for path, unit in tree.units.items() if unit.kind == "stack"}
    kept = tree.units.keys() - idle - stacks if kept is None else kept
    taken = {folder for path in kept for folder in _folders(path)}
    found: dict[str, None] = {}
    for path in idle:
        folder = _widest(path, [x for x in _folders(path) if x not in taken])
        found[path if folder is None else f"{folder}/**"] = None
    return list(found)


def _widest(path: str, free: Sequence[str]) -> str | None:
    """Of the `free` folders above a path, the one to leave out whole.

    A filter outlives today's tree. For `prod/_template/app` it is `prod/_template`, even while
    `prod` holds nothing else, or the first unit that is put there would be left out too.
    """
    if named := next((x for x in (*free, path) if is_set_apart(paths.name(x))), None):
        return None if named == path else named
    return free[0] if free and rank(paths.name(free[0])) is None else None


def _folders(path: str) -> list[str]:
    """`a`, `a/b` for `a/b/c`. Never the working directory, where live units may yet come."""
    names = path.split("/")
    return ["/".join(names[:end]) for end in range(1, len(names)) if names[end - 1] != ".."]


def filter_for(pattern: str) -> str:
    """The query that selects one of `patterns_for`."""
    folder = pattern.removesuffix("/**")
    plain = all(x.isalnum() or x in "_-./" for x in folder) and "..." not in folder
    if plain and pattern != ".":
        return f"./{pattern}"
    # Of the terms for a name that holds a `}`, the first is near enough.
    exact = exact_filter(folder).partition("} | !{")[0].removesuffix("}")
    return exact + pattern[len(folder) :] + "}"


def stack_filters(graph: UnitGraph) -> list[str]:
    """What keeps Terragrunt from generating the stacks that are templates.

    It generates every stack below its working directory, whichever units are selected, and stops
    at one that it cannot. Only a filter that says `type=stack` has a say in that.
    """
    tree = graph.tree
    negations = [f"!{filter_for(stack.path)}" for stack in _template_stacks(graph)]
    if not (negations and tree.release.has_filters):
        return []
    if tree.release.narrows_negations:  # each query selects, so they have to be one
        return [" | ".join([*negations, "type=stack"])]
    return [f"{negation} | type=stack" for negation in negations]


def _template_stacks(graph: UnitGraph) -> list[Unit]:
    stacks = [x for x in graph.tree.units.values() if x.kind == "stack"]
    written = [x for x in stacks if not generated_by(graph.tree.context, x.directory)]
    idle = roles_of(graph).idle if written else {}
    return [stack for stack in written if stack.path in idle]


def stacks_in_the_way(graph: UnitGraph) -> Iterator[Finding]:
    """Before filters, nothing keeps Terragrunt from a template that it cannot generate."""
    release = graph.tree.release
    stacks = () if release.has_filters or not release.has_run_command else _template_stacks(graph)
    for stack in filter(lacks_values, stacks):
        message = f"Terragrunt {release} stops at this template in any run --all from above it"
        help = "move it out of the working directory, or use Terragrunt 0.97 or later"
        yield Finding("template-stack", "warning", message, stack.location, help=help)


def with_one_finding(graph: UnitGraph, findings: Sequence[Finding]) -> list[Finding]:
    """For a command that stays true to Terragrunt: one finding in place of all those about
    parents and templates. It makes of the exit code what they did."""
    roles, tree = roles_of(graph), graph.tree
    gaps = of_idle_stacks(tree, roles)
    kept, replaced = [], []
    for each in findings:
        units = [unit for unit in (each.unit, *each.other_units) if unit is not None]
        live = [unit for unit in units if unit not in roles.idle]
        if not live and (units or (each.location, each.message) in gaps):
            replaced.append(each)
        elif each.unit in roles.idle or live == units:
            kept.append(each)  # its message may name its first unit
        else:
            kept.append(replace(each, other_units=tuple(x for x in live if x != each.unit)))
    idle = {path: role for path, role in roles.idle.items() if path in graph.units}
    idle = idle or (roles.idle if replaced else {})
    if not idle:
        return kept
    # Ahead of a closing note, and of what would push it off the screen.
    return [_finding(graph, roles, idle, replaced), *kept]


@contextmanager
def one_finding_in_errors(graph: UnitGraph) -> Iterator[None]:
    """The same for a run that Terragrunt would refuse."""
    try:
        yield
    except TgdagError as error:
        if any(each.unit for each in error.findings):
            error.args = error.findings = tuple(with_one_finding(graph, error.findings))
        raise


def _finding(
    graph: UnitGraph, roles: Roles, idle: Mapping[str, Role], replaced: Sequence[Finding]
) -> Finding:
    tree = graph.tree
    inside = [path for path in roles.idle if path in tree.units]
    patterns = patterns_for(tree, inside, tree.units.keys() - roles.idle.keys())
    filters = [f"!{filter_for(pattern)}" for pattern in patterns]
    if tree.release.has_filters:
        option = {"filters": [*filters, *stack_filters(graph)]}
    else:
        option = {"exclude_dirs": [x.replace("/**", "/**/*") for x in patterns]}
    first, code = next(iter(idle)), exit_code(replaced)
    details = [f"{first}: {idle[first].reason}"]
    if errors := [each for each in replaced if each.severity == "error"]:
        details.append(f"they cannot be evaluated in place, as at {errors[0].location or first}")
    details.append(f"Terragrunt leaves them out with {shlex.join(spelled(option, tree.release))}")
    unit = tree.unit_at(first)
    return Finding(
        RULE,
        "warning" if code == Exit.OK else "error",
        f"Terragrunt also queues {in_words(idle)}, which nobody means to run",
        unit.location if unit else None,
        details=tuple(details),
        help=f"run tgdag init, or put filters = {json.dumps(filters, ensure_ascii=False)} in "
        "tgdag.toml",
        exit=Exit.FINDING if code == Exit.OK else code,
    )
