"""Shell commands for what only the old revision can do. They start at the top of the repository."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from tgdag.base import paths
from tgdag.changes.states import StateMove
from tgdag.config.stacks import generated_by
from tgdag.units.tree import Tree

_BACK = "git switch -"
_INIT = "terragrunt init -reconfigure"


def destroy_commands(before: Tree, commit: str, units: Sequence[str]) -> tuple[str, ...]:
    destroys = [_in(before, path, "terragrunt destroy") for path in units]
    return (_switch(commit), *_generate(before, units), *destroys, _BACK) if units else ()


def migrate_commands(
    before: Tree, after: Tree, commit: str, moves: Sequence[StateMove]
) -> tuple[str, ...]:
    """All are read before any is written, and the old states stay, since a unit needs the outputs
    of its dependencies in both revisions. `moves` are in run order."""
    if not moves:
        return ()
    files = {move: f"moved-{number}.tfstate" for number, move in enumerate(moves, 1)}
    pull, push = "terragrunt state pull", "terragrunt state push -"
    return (
        _switch(commit),
        *_generate(before, (move.old_unit for move in moves)),
        *(f"{_in(before, x.old_unit, f'{_INIT} >&2 && {pull}')} > {files[x]}" for x in moves),
        _BACK,
        *_generate(after, (move.unit for move in moves)),
        *(
            f"{_in(after, x.unit, f'{_INIT} && {push}')} < {files[x]} && rm {files[x]}"
            for x in moves
        ),
    )


def as_script(commands: Sequence[str], indent: str = "") -> list[str]:
    """Lines to paste, which stop at the first command that fails."""
    return [f"{indent}{command} &&" for command in commands[:-1]] + [indent + commands[-1]]


def _switch(commit: str) -> str:
    return f"git switch --detach {commit[:12]}"


def _generate(tree: Tree, units: Iterable[str]) -> list[str]:
    members = (generated_by(tree.context, paths.join(tree.root, path)) for path in units)
    stacks = dict.fromkeys(each[-1].file.config.directory for each in members if each)
    return [_in(tree, stack, "terragrunt stack generate") for stack in stacks]


def _in(tree: Tree, path: str, command: str) -> str:
    way = paths.relative(paths.join(tree.root, path), tree.checkout)
    return f"(cd {shlex.quote('./' * way.startswith('-') + way)} && {command})"
