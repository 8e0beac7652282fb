"""The units that a change touches."""

import sys
from collections.abc import Collection, Iterable, Sequence

from tgdag.api.loading import for_command, refuse_empty, reload
from tgdag.base import paths
from tgdag.base.diagnostics import InputError
from tgdag.base.textio import StrPath, several
from tgdag.changes.affected import Affected, Impact, answer, impact_of, with_lost_order
from tgdag.changes.comparison import Changes, Comparison, compare, named_changes
from tgdag.changes.file_list import parse_file_list
from tgdag.config.settings import STACK_FILE, UNIT_FILE
from tgdag.graph.unit_graph import UnitGraph


def affected(
    graph: UnitGraph,
    *,
    base: str | None = None,
    head: str | None = None,
    files: StrPath | Iterable[StrPath] | None = None,
    dependents: bool = False,
    depth: int | None = None,
    keep_order: bool = False,
    check_order: bool = False,
    command: str | None = None,
) -> Affected:
    """The selected units that the changes from `base` to `head`, or the `files`, affect.

    `check_order` warns wherever Terragrunt, given just these units, would lose their order.
    """
    graph, run = for_command(graph, command)
    if files is None:
        changes = compare(graph.tree.root, Comparison(base, head))
        graph = reload(graph, disk=changes.after)
    elif base is None and head is None:
        changes = _named(several(files), graph)
    else:
        raise InputError("--files takes the place of Git, so it cannot go with --base or --head")
    if not (changes.before and _removes_units(changes)):
        refuse_empty(graph)
    impact = impact_of(changes, graph.tree, graph.units.values())
    reach = 0 if dependents and depth is None else depth
    removed = _selected_removals(impact, graph)
    result = answer(impact, graph, removed, run, dependents=reach, keep_order=keep_order)
    return with_lost_order(result, graph, run) if check_order or keep_order else result


def _named(given: Sequence[str], graph: UnitGraph) -> Changes:
    names = [name for name in given if name != "-"]
    if "-" in given:
        names += parse_file_list(sys.stdin.buffer.read())
    if "" in names:
        raise InputError("--files was given an empty path", help="is a variable unset?")
    root = graph.tree.root
    top = graph.tree.context.repository_root(root) or root
    return named_changes(names, [paths.absolute("."), root, top])


def _removes_units(changes: Changes) -> bool:
    deleted = (path for path, status in changes.files.items() if status == "deleted")
    return any(paths.name(path) in (UNIT_FILE, STACK_FILE) for path in deleted)


def _selected_removals(impact: Impact, graph: UnitGraph) -> Collection[str]:
    """The filters judge a removed unit as it was."""
    if not (impact.removed and impact.before):
        return set(impact.removed)
    return reload(graph, disk=impact.changes.before).units.keys() & impact.removed
