"""From a directory and options to the graph of the selected units."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from tgdag.base import limits, paths, textio
from tgdag.base.boundary import Boundary, refuse_links_out
from tgdag.base.diagnostics import Finding, InputError
from tgdag.base.files import Disk
from tgdag.config import assumptions
from tgdag.config.context import Settings
from tgdag.config.releases import choose_release
from tgdag.graph.filters import FilterError, Not, Query, parse_query
from tgdag.graph.selection import Selection
from tgdag.graph.unit_graph import UnitGraph
from tgdag.units.tree import Tree

FILTERS_FILE = ".terragrunt-filters"
EXCLUDES_FILE = ".terragrunt-excludes"


def load(
    working_dir: textio.StrPath = ".",
    *,
    filters: Iterable[str | Query] = (),
    filters_file: textio.StrPath | None = FILTERS_FILE,
    excludes_file: textio.StrPath | None = EXCLUDES_FILE,
    features: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    assume: Mapping[str, str] | None = None,
    source_map: Mapping[str, textio.StrPath] | None = None,
    terragrunt_version: str | None = None,
    experiments: Iterable[str] = (),
    command: str = "apply",
    hidden: bool = True,
    expand_stacks: bool = True,
    list_stacks: bool = False,
    allow_incomplete: bool = False,
    untrusted: bool = False,
    disk: Disk | None = None,
) -> UnitGraph:
    """Find the units below `working_dir`, and select those that the filters ask for.

    The keywords follow the command line's options. `env` is laid over the process's environment,
    and `command` is what `get_terraform_command()` gives. Units are parsed when first asked, so
    look at `findings` or `complete` before trusting the edges. Raises `InputError`.
    """
    root = paths.absolute(working_dir)
    if not os.path.isdir(root):
        problem = "is not a directory" if os.path.exists(root) else "does not exist"
        raise InputError(f"the working directory {os.fspath(working_dir)} {problem}")
    copies = {url: paths.absolute(local) for url, local in (source_map or {}).items()}
    boundary = Boundary(root, untrusted, copies.values())
    if untrusted:
        for named in (working_dir, *(source_map or {}).values()):
            refuse_links_out(named)
    given = [filters] if isinstance(filters, str) else filters
    queries = [parse_query(query) if isinstance(query, str) else query for query in given]
    queries += _queries_in(root, filters_file, boundary)
    queries += map(_exclusion, _queries_in(root, excludes_file, boundary))
    settings = Settings(
        choose_release(terragrunt_version, frozenset(experiments), root, untrusted),
        {**({} if untrusted else os.environ), **(env or {})},
        features or {},
        assumptions.normalized(assume or {}),
        copies,
        tuple(command.split()) or ("apply",),
        hidden,
        expand_stacks,
        boundary,
    )
    tree = Tree(root, settings, disk)
    selection = Selection(tree, queries, _units_in_range)
    gaps = [gap.finding for gap in tree.gaps if selection.may_reach(gap.directory)]
    return UnitGraph(
        tree,
        [unit for unit in selection.units if list_stacks or unit.kind == "unit"],
        gaps + selection.doubts,
        allow_incomplete=allow_incomplete,
        traversed=selection.traversed,
    )


def _units_in_range(tree: Tree, base: str | None, head: str) -> tuple[list[str], list[Finding]]:
    from tgdag.changes.ranges import units_in_range

    return units_in_range(tree, base, head)


def _exclusion(query: Query) -> Query:
    first, *rest = query
    return (first.term if isinstance(first, Not) else Not(first), *rest)


def _queries_in(root: str, file: textio.StrPath | None, boundary: Boundary) -> list[Query]:
    """Like Terragrunt, it ignores a missing file."""
    if file is None or not os.path.exists(path := os.path.join(root, file)):
        return []
    if boundary.untrusted:
        refuse_links_out(path)
    lines = enumerate(map(str.strip, textio.read_text(path, limits.FILE_SIZE).split("\n")), 1)
    name = paths.slashed(file)
    try:
        return [parse_query(line, name, at) for at, line in lines if line and line[0] != "#"]
    except FilterError as error:
        if error.location and not boundary.holds(paths.absolute(path)):
            raise FilterError("this is not a filter", error.location.bare) from None
        raise
