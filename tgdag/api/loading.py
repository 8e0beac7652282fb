"""From a directory and options to the graph of the selected units."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from tgdag import limits, paths, textio
from tgdag.diagnostics import Finding, InputError
from tgdag.discovery import assumptions
from tgdag.discovery.context import Settings
from tgdag.discovery.releases import choose_release
from tgdag.discovery.tree import Tree
from tgdag.files import Disk
from tgdag.graph.filters import Not, Query, parse_query
from tgdag.graph.selection import Selection
from tgdag.graph.unit_graph import UnitGraph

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
    given = [filters] if isinstance(filters, str) else filters
    queries = [parse_query(query) if isinstance(query, str) else query for query in given]
    queries += [parse_query(*line) for line in _lines(root, filters_file)]
    queries += [_exclusion(*line) for line in _lines(root, excludes_file)]
    settings = Settings(
        choose_release(terragrunt_version, frozenset(experiments), root),
        {**os.environ, **(env or {})},
        features or {},
        assumptions.normalized(assume or {}),
        {url: paths.absolute(local) for url, local in (source_map or {}).items()},
        tuple(command.split()) or ("apply",),
        hidden,
        expand_stacks,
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


def _exclusion(text: str, file: str, line: int) -> Query:
    first, *rest = parse_query(text, file, line)
    return (first.term if isinstance(first, Not) else Not(first), *rest)


def _lines(root: str, file: textio.StrPath | None) -> list[tuple[str, str, int]]:
    """The queries of a file, each with its place. Like Terragrunt, it ignores a missing file."""
    if file is None or not os.path.exists(path := os.path.join(root, file)):
        return []
    lines = textio.read_text(path, limits.FILE_SIZE).split("\n")
    return [
        (line.strip(), paths.slashed(file), number)
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
