"""What `--queue-include-dir` and its like selected, before they became spellings of filters."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tgdag.base import globs, paths
from tgdag.config.settings import GENERATED_DIRECTORY
from tgdag.graph.filters import Chosen, FilterError, Not, Query
from tgdag.graph.selection import with_dependencies
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit


class IncludeFlags(NamedTuple):
    include_dirs: Sequence[str]
    strict_include: bool
    units_including: Sequence[str]
    units_reading: Sequence[str]
    exclude_dirs: Sequence[str]
    external: bool
    exclude_external: bool


def queries_of(flags: IncludeFlags, tree: Tree) -> list[Query]:
    flags = flags._replace(
        external=flags.external and not flags.exclude_external, exclude_external=False
    )
    if not any(flags):
        return []
    units = with_dependencies(tree, tree.units.values())
    excluded = _matching(flags.exclude_dirs, units, tree)
    queries: list[Query] = [(Not(_chosen(excluded)),)]
    units = [unit for unit in units if unit not in excluded]  # they are not even read
    if any(flags._replace(exclude_dirs=())):
        kept = (
            unit for unit in _included(flags, units, tree) if flags.external or not unit.external
        )
        queries.append((_chosen(kept),))
    return queries


def _included(flags: IncludeFlags, units: list[Unit], tree: Tree) -> set[Unit]:
    """Without `strict_include`, Terragrunt goes through the units once, in path order, and adds the
    dependencies of those that are in. So with c -> b -> a, including c brings b but not a, which
    was passed before b came in. With a -> b -> c, including a brings both."""
    included = _matching(flags.include_dirs, units, tree)
    for unit in () if flags.strict_include else units:
        if unit in included:
            included.update(filter(None, map(tree.unit_at, unit.dependencies)))
    read = {paths.join(tree.root, file) for file in flags.units_reading}
    shared = read | {paths.join(tree.root, file) for file in flags.units_including}
    users = {
        unit
        for unit in (units if shared else ())
        if any(include.path in shared for include in unit.includes)
        or (read and not read.isdisjoint(unit.reading))
    }
    if not (flags.include_dirs or flags.strict_include):
        return users if shared else set(units)
    return (
        included & users if shared and not tree.release.unites_include_flags else included | users
    )


def _matching(patterns: Iterable[str], units: list[Unit], tree: Tree) -> set[Unit]:
    """Patterns were expanded on the disk, before any stack was generated. `**/` stood for any
    number of directories, and any other `**` for `*`."""
    found = set()
    for written in patterns:
        pattern = re.sub(r"\*\*+(?!/)", "*", paths.join(tree.root, written))
        try:
            matches = globs.matcher(pattern, spanning_nothing=True)
        except globs.GlobError as error:
            raise FilterError(f"in the pattern {written}, {error}") from None
        for unit in units:
            named = unit.directory == pattern and f"/{GENERATED_DIRECTORY}/" in pattern
            named = named and tree.release.names_generated_units
            if named or (matches(unit.directory) and tree.files.disk.kind(unit.directory)):
                found.add(unit)
    return found


def _chosen(units: Iterable[Unit]) -> Chosen:
    return Chosen(frozenset(unit.path for unit in units))
