"""Shell commands for what only the old revision can do. They start at the top of the repository."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from tgdag.base import paths
from tgdag.changes.impact import Impact
from tgdag.changes.states import StateMove
from tgdag.config.stacks import generated_by
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

WHERE = "with the change committed, from the top of the repository"
_BACK = "git switch -"
_INIT = "terragrunt init -reconfigure"


def destroy_commands(impact: Impact, units: Sequence[str]) -> tuple[str, ...]:
    before = impact.before
    if not (before and units):
        return ()
    return (
        _switch(impact.changes.merge_base),
        *_generate(before, units),
        *(_in(before, path, "terragrunt destroy") for path in units),
        _BACK,
        *_tidy(impact, before, units),
    )


def migrate_commands(impact: Impact, moves: Sequence[StateMove]) -> tuple[str, ...]:
    """All are read before any is written, and the old states stay, since a unit needs the outputs
    of its dependencies in both revisions. `moves` are in run order."""
    before, after, head = impact.before, impact.after, impact.changes.head
    if not (before and moves):
        return ()
    files = {move: f"moved-{number}.tfstate" for number, move in enumerate(moves, 1)}
    pull, push = f"{_INIT} >&2 && terragrunt state pull", f"{_INIT} && terragrunt state push -"
    old = [move.old_unit for move in moves]
    return (
        _switch(impact.changes.merge_base),
        *_generate(before, old),
        *(f"{_in(before, x.old_unit, pull)} > {files[x]}" for x in moves),
        _BACK,
        *([_switch(head)] if head else ()),
        *_generate(after, (move.unit for move in moves)),
        *(f"{_in(after, x.unit, push)} < {files[x]} && rm {files[x]}" for x in moves),
        *([_BACK] if head else ()),
        *_tidy(impact, before, old),
    )


def _tidy(impact: Impact, before: Tree, done: Sequence[str]) -> list[str]:
    """What the old stacks have generated would run again. A directory that may still hold the only
    copy of a state stays."""
    if not _generate(before, done):
        return []
    units = filter(None, map(before.unit_at, impact.removed))
    stale = (x for x in units if x.generated_by and (x.path in done or _is_elsewhere(x)))
    in_use = {x for path in impact.after.context.generated for x in paths.ancestors(path)}
    ways = (_way(before, unit.path) for unit in stale if unit.directory not in in_use)
    return [f"git --literal-pathspecs clean -fdx -- {way}" for way in ways]


def _is_elsewhere(unit: Unit) -> bool:
    backend = unit.backend
    if backend is None or backend.type != "local":
        return backend is not None
    return bool(backend.address and not paths.is_within(backend.address.parts[0], unit.directory))


def as_script(commands: Sequence[str], indent: str = "") -> list[str]:
    """Lines to paste, which stop at the first command that fails."""
    return [f"{indent}{command} &&" for command in commands[:-1]] + [indent + commands[-1]]


def _switch(commit: str | None) -> str:
    assert commit is not None
    return f"git switch --detach {commit[:12]}"


def _generate(tree: Tree, units: Iterable[str]) -> list[str]:
    members = (generated_by(tree.context, paths.join(tree.root, path)) for path in units)
    stacks = dict.fromkeys(each[-1].file.config.directory for each in members if each)
    return [_in(tree, stack, "terragrunt stack generate") for stack in stacks]


def _in(tree: Tree, path: str, command: str) -> str:
    return f"(cd {_way(tree, path)} && {command})"


def _way(tree: Tree, path: str) -> str:
    way = paths.relative(paths.join(tree.root, path), tree.checkout)
    return shlex.quote("./" * way.startswith("-") + way)
