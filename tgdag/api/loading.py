"""From options to a workspace, and to the graph of the selected units."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from tgdag.base.diagnostics import Finding, Progress, advise
from tgdag.base.textio import StrPath
from tgdag.graph import listing
from tgdag.graph.listing import Listing, shown_order
from tgdag.invocation.options import FIELDS, Invocation
from tgdag.invocation.resolving import resolve
from tgdag.units.tree import Tree
from tgdag.workspace.loading import LoadedGraph, Workspace

if TYPE_CHECKING:
    from tgdag.units.parallel import Purpose as Purpose

__all__ = [
    "LoadedGraph",
    "Workspace",
    "list_units",
    "load",
    "open_workspace",
    "parse_ahead",
    "shown_order",
]


def load(
    working_dir: StrPath | None = None,
    *,
    command: str | None = None,
    hidden: bool = True,
    expand_stacks: bool = True,
    list_stacks: bool = False,
    may_be_empty: bool = False,
    **options: object,
) -> LoadedGraph:
    """Find the units below `working_dir`, and select those that the filters ask for.

    The `options` are those of the command line, by their `tgdag.toml` keys, and that file gives
    the defaults. `command` is what `get_terraform_command()` gives. Units are parsed when first
    asked, so look at `findings` or `complete` before trusting the edges. Raises `InputError`.
    """
    options = {"working_dir": working_dir, "no_hidden": not hidden or None, **options}
    options["untrusted"] = options.get("untrusted") or None  # no keyword undoes TGDAG_UNTRUSTED
    given = {name: _keyword(name, value) for name, value in options.items() if value is not None}
    invocation = resolve(given, os.environ, "run", ["untrusted"])
    return open_workspace(invocation, listing=list_stacks, expand_stacks=expand_stacks).graph(
        command, may_be_empty=may_be_empty
    )


def open_workspace(invocation: Invocation, **view: Any) -> Workspace:
    return Workspace(invocation, _units_in_range, **view)


def list_units(graph: LoadedGraph, **asked: Any) -> Listing:
    """What `list` and `find` show. Where all is well, no time is spent on what is live."""
    found = listing.list_units(graph, **asked)
    if not (found.parsed and any(each.severity != "note" for each in found.findings)):
        return found
    from tgdag.workspace.leaving_out import with_one_finding

    return found._replace(findings=with_one_finding(graph, found.findings))


def parse_ahead(graph: LoadedGraph, progress: Progress, purpose: Purpose) -> None:
    """Work out every edge now, on several cores. A `purpose` adds what it will ask."""
    from tgdag.units.parallel import parse_units

    parse_units(list(graph.units.values()), progress, purpose)


def _keyword(name: str, value: Any) -> object:
    known = [key for key, row in FIELDS.items() if row.effect != "listing"]
    if name not in known:
        raise TypeError(f"load() has no keyword {name!r}: {advise(name, known)}")
    row = FIELDS[name]
    if row.kind == "list":
        value = (value,) if isinstance(value, str | os.PathLike) else tuple(value)
    return os.fspath(value) if row.kind == "text" else row.with_paths(value, os.fspath)


def _units_in_range(
    workspace: Workspace, tree: Tree, base: str | None, head: str
) -> tuple[list[str], list[Finding]]:
    from tgdag.changes.ranges import units_in_range

    return units_in_range(workspace, tree, base, head)
