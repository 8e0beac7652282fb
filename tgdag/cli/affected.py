"""`tgdag affected`."""

import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from tgdag.base import paths
from tgdag.base.diagnostics import InputError, some
from tgdag.changes.affected import Answer, Impact, answer, impact_of, with_lost_order
from tgdag.changes.comparison import Changes, Comparison, compare, named_changes
from tgdag.changes.file_list import parse_file_list
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import As, TreeOptions, reads_tree
from tgdag.config.command import Command
from tgdag.config.context import STACK_FILE, UNIT_FILE
from tgdag.graph.unit_graph import UnitGraph
from tgdag.render import affected as render
from tgdag.render.formats.json import render_json
from tgdag.render.formats.terminal import PLAIN

_Format = Literal["text", "json", "markdown", "filters"]


def register(app: typer.Typer) -> None:
    app.command("affected", cls=_Command)(affected)


class _Command(TyperCommand):
    """typer has no option with any number of values, nor one whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(_spelled_out(args)))


def _spelled_out(words: Sequence[str]) -> Iterator[str]:
    flag, values = "", 0
    for word in words:
        if word.startswith("-") and word != "-":
            flag, equals, value = word.partition("=")
            values = len(equals)
            yield from (flag, "--depth", value) if flag == "--dependents" and equals else (word,)
            continue
        if flag == "--files" and values:
            yield flag
        elif flag == "--dependents" and not values:
            yield "--depth"
        values += 1
        yield word


@reads_tree
def affected(
    tree: TreeOptions,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF", help="Compare from the merge base with REF. Default: the default branch."
        ),
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare up to REF, not the working tree.")
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH...", help="The changed files, instead of Git; - for stdin."),
    ] = None,
    dependents: Annotated[
        bool, typer.Option("--dependents", help="Add the units downstream of those affected.")
    ] = False,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Add dependents only N edges away; 0 is any number."),
    ] = None,
    keep_order: Annotated[
        bool,
        typer.Option("--keep-order", help="Add the units that lie between; never for a destroy."),
    ] = False,
    as_: As = "apply",
    format: Annotated[_Format, typer.Option(help="filters is for --filters-file.")] = "text",
    why: Annotated[bool, typer.Option("--why", help="Give the reasons on a pipe too.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not stdout.")
    ] = None,
) -> None:
    """List the units that a change touches, in run order, and why.

    A unit is affected by its own files, all that it includes or reads, its local modules and its
    stack. Uncommitted and untracked files count, unless --head is given.

    \b
    Examples:
      tgdag affected --base origin/main --dependents
      tgdag affected --files modules/vpc/main.tf
      tgdag affected --format filters --keep-order -o affected.txt
    """
    check_files(tree, ["-"] if "-" in (files or ()) else (), output)
    command = Command.parse(as_)
    if files and (base is not None or head is not None):
        raise InputError("--files takes the place of Git, so it cannot go with --base or --head")
    # Each unit's reads are worked out in this process, so workers would only parse it twice.
    if files:
        graph = load_graph(tree, command, edges=False)
        changes = _named(files, graph)
    else:
        changes = compare(paths.absolute(tree.working_dir), Comparison(base, head))
        graph = load_graph(
            tree, command, disk=changes.after, edges=False, may_be_empty=_removes_units(changes)
        )
    impact = impact_of(changes, graph.tree, graph.units.values())
    reach = 0 if dependents and depth is None else depth
    removed = _selected_removals(impact, tree, command)
    result = answer(impact, graph, removed, command, dependents=reach, keep_order=keep_order)
    if format == "filters" or keep_order:
        result = with_lost_order(result, graph, command)
    _write(result, format, why, output)
    console.finish(result.findings)


def _named(given: Sequence[str], graph: UnitGraph) -> Changes:
    names = [name for name in given if name != "-"]
    if "-" in given:
        names += parse_file_list(sys.stdin.buffer.read())
    if not names:
        console.say("The list of changed files is empty.")
    if "" in names:
        raise InputError("--files was given an empty path", help="is a variable unset?")
    root = graph.tree.root
    top = graph.tree.context.repository_root(root) or root
    changes = named_changes(names, [paths.absolute("."), root, top])
    if gone := [path for path, status in changes.files.items() if status == "deleted"]:
        console.say(f"Not there, so taken as deleted: {some([*map(graph.tree.files.shown, gone)])}")
    return changes


def _removes_units(changes: Changes) -> bool:
    deleted = (path for path, status in changes.files.items() if status == "deleted")
    return any(paths.name(path) in (UNIT_FILE, STACK_FILE) for path in deleted)


def _selected_removals(impact: Impact, tree: TreeOptions, command: Command) -> Collection[str]:
    """The filters judge a removed unit as it was."""
    if not (impact.removed and impact.before):
        return set(impact.removed)
    earlier = load_graph(tree, command, disk=impact.changes.before, edges=False, may_be_empty=True)
    return earlier.units.keys() & impact.removed


def _write(result: Answer, format: _Format, why: bool, output: str | None) -> None:
    on_terminal = output is None and sys.stdout.isatty()
    if format == "json":
        console.emit(render_json(render.affected_data(result)), output)
    elif format == "markdown":
        console.emit(render.render_markdown(result), output)
    elif format == "text" and (why or on_terminal):
        paint = console.painter() if on_terminal else PLAIN
        console.emit(render.render_explained(result, paint), output)
    else:
        bare = render.render_filters if format == "filters" else render.render_paths
        console.emit(bare(result), output)
        if result.removed:
            console.say(render.removed_remark(result))
