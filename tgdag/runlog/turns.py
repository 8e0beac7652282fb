"""Lines beside the tool's own that show a unit's turn: its `init`, its download and its hooks.

The same lines come under its prefix when a dependent fetches its outputs, so the tree has to tell
them apart. With app -> db -> vpc, each by a `dependency` block:

    forward   `[db] Initializing` first comes in db's turn, since app's is later
    reverse   it last comes in db's turn, since app's is earlier
    either    `[app] Initializing` is always app's, since nothing fetches from it
              `[db] Executing hook: x` is db's, unless x is set to run for `init` or `output`

If db is left out of the run, app fetches from it and so from vpc at any time.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from tgdag.base import dag
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runlog.records import Record
from tgdag.runlog.runs import Run

_IN_A_FETCH = frozenset({"init", "init-from-module", "output", "terragrunt-read-config"})


class Turns:
    """It reads units only for a line that would change the verdict."""

    def __init__(self, run: Run, whole: UnitGraph) -> None:
        self._run = run
        self._tree, self._units = whole.tree, whole.units
        self._ran = {path for path, x in run.units.items() if x.first or x.result == "failed"}

    def overlap(self, waiter: str, blocker: str) -> tuple[Record, Record] | None:
        """A line in the waiter's turn, and a later one in the blocker's."""
        run, moment = self._run, self._run.moment
        if run.basis != "output" or run.jobs > 1 or run.strangers:
            return None
        if waiter not in self._ran or blocker not in self._ran:
            return None
        early, late = list(self._lines(waiter, 0)), list(self._lines(blocker, 1))
        for start, start_kind in early:
            for end, end_kind in late:
                if (
                    moment(start) < moment(end)
                    and self._is_own(waiter, start_kind, ordered=not run.direction.reverse)
                    and self._is_own(blocker, end_kind, ordered=run.direction.reverse)
                ):
                    return start, end
        return None

    def _lines(self, path: str, side: int) -> Iterator[tuple[Record, str | bool]]:
        """The first or the last of each kind: True for the tool's own, or the name of a hook."""
        unit = self._run.units[path]
        if own := (unit.first, unit.last)[side]:
            yield own, True
        if trail := unit.trail:
            yield from ((records[side], name) for name, records in trail.hooks.items())
            # The blocker's `init` comes before its command, so only a hook can end it later.
            if "turn" in trail and not (side and own):
                yield trail["turn"][side], False
            yield from ((record, False) for record in (() if side else trail.mocked.values()))

    def _is_own(self, path: str, kind: str | bool, *, ordered: bool) -> bool:
        """`ordered` is true for the end of the turn at which no fetch of a valid run can lie."""
        if kind is True or path not in self._fetched[ordered]:
            return True
        commands = self._units[path].hook_commands(kind) if kind else None
        return commands is not None and _IN_A_FETCH.isdisjoint(commands)

    @cached_property
    def _fetched(self) -> tuple[set[str], set[str]]:
        """The units that may be fetched from at all, and at a time that no edge orders."""
        asks: dict[str, list[str]] = {}
        unordered = []
        pending = list(self._ran)
        while pending:
            if (path := pending.pop()) in asks:
                continue
            unit = self._units[path]
            blocks = (*unit.dependency_blocks, *unit.borrowed_blocks, *unit.exposed_blocks)
            asks[path] = [x for block in blocks for x in self._targets(block.target)]
            edges = set(unit.dependencies) if path in self._ran else ()
            unordered += [x for x in asks[path] if x not in self._ran or x not in edges]
            pending += asks[path]
        fetched = {target for targets in asks.values() for target in targets}
        return fetched, {*unordered, *dag.distances(asks, unordered)}

    def _targets(self, path: str | None) -> list[str]:
        members = self._tree.units_of_stack(path)
        return [x for x in (members.values() if members else [path or ""]) if x in self._units]
