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

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tgdag.base import dag, paths
from tgdag.config.model import Dependency
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runlog.records import Record
from tgdag.runlog.runs import Run
from tgdag.units.unit import Unit

_IN_A_FETCH = frozenset({"init", "init-from-module", "output", "terragrunt-read-config"})
_OPEN_CONFIGS = ("read_terragrunt_config", "include")
_TERRAGRUNT = re.compile(r'["\s/]terragrunt(?:"| (?:run|output|init|render|-))').search


class Turns:
    """It reads units only for a line that would change the verdict."""

    def __init__(self, run: Run, whole: UnitGraph) -> None:
        self._run = run
        self._tree, self._units = whole.tree, whole.units
        self._ran = {path for path, x in run.units.items() if x.first or x.result == "failed"}

    def overlap(self, waiter: str, blocker: str) -> tuple[Record, Record] | None:
        """A line in the waiter's turn, and a later one in the blocker's."""
        run, moment = self._run, self._run.moment
        if run.basis != "output" or run.evidence.jobs > 1 or run.strangers:
            return None
        if waiter not in self._ran or blocker not in self._ran:
            return None
        reverse = run.direction.reverse
        for start, start_kind in self._lines(waiter, first=True):
            for end, end_kind in self._lines(blocker, first=False):
                if (
                    moment(start) < moment(end)
                    and self._is_own(waiter, start, start_kind, ordered=not reverse)
                    and self._is_own(blocker, end, end_kind, ordered=reverse)
                ):
                    return start, end
        return None

    def may_be_read_early(self, path: str) -> bool:
        """Terragrunt keeps what a fetch has found, so an early one can starve a unit that waits."""
        return not self._run.strangers and path in self._fetches[1]

    def _lines(self, path: str, *, first: bool) -> Iterator[tuple[Record, str | bool]]:
        """Those that may be its first, or last: with True if surely its own, or a hook's name."""
        unit = self._run.units[path]
        trail = unit.trail
        if own := (unit.first if first else unit.last) or trail.last("end"):
            yield own, True
        yield from ((line, name) for name, lines in trail.named("hook").items() for line in lines)
        if first or not own:  # `init` comes before the command, so only a hook ends a turn later
            yield from ((line, False) for tag in ("setup", "error") for line in trail.get(tag, ()))
        if first:
            yield from ((line, False) for line, _ in trail.named("mocked").values())

    def _is_own(self, path: str, line: Record, kind: str | bool, *, ordered: bool) -> bool:
        """`ordered` is true for the end of the turn beyond which a valid run has no fetch."""
        if kind is True:
            return True
        at_any_time = self._fetches[1]
        if path not in at_any_time and (ordered or not self._may_be_fetching(path, line)):
            return True
        commands = self._units[path].hook_commands(kind) if kind else None
        return commands is not None and _IN_A_FETCH.isdisjoint(commands)

    def _may_be_fetching(self, path: str, line: Record) -> bool:
        """A unit fetches before anything else. In a destroy, indirect dependents have finished."""
        askers = self._fetches[0]
        pending, seen = [path], set[str]()
        while pending:
            fresh = set(askers.get(pending.pop(), ())) - seen
            if not all(self._was_under_way(x, line) for x in fresh):
                return True
            seen |= fresh
            pending += () if self._run.direction.reverse else fresh
        return False

    def _was_under_way(self, path: str, line: Record) -> bool:
        unit = self._run.units[path]
        began = unit.first if path in self._fetches[0] else unit.trail.first("setup")
        return began is not None and self._run.moment(began) < self._run.moment(line)

    @cached_property
    def _fetches(self) -> tuple[dict[str, list[str]], set[str]]:
        """Who may fetch from each unit, and those for which no edge says when."""
        asks: dict[str, list[str]] = {}
        unordered = []
        # A log that is cut short, or has no header, does not show all the units that had a turn.
        queued = {path for path, x in self._run.units.items() if x.result == "not seen"} | self._ran
        pending = list(queued if self._run.header else self._units)
        while pending:
            if (path := pending.pop()) in asks:
                continue
            unit = self._units[path]
            blocks = (*unit.dependency_blocks, *unit.borrowed_blocks, *unit.exposed_blocks)
            asks[path] = [x for block in blocks for x in self._targets(block.target)]
            if _may_fetch_anything(unit, blocks):
                return {}, set(self._units)
            # Lines of a file that is read carry the prefix of the unit that it belongs to.
            read = (x.path for x in unit.reads if x.function == "read_terragrunt_config")
            owners = (self._tree.files.shown(paths.parent(file)) for file in read)
            unordered += [x for x in owners if x in self._units and x != path]
            edges = set(unit.dependencies) if path in queued else ()
            unordered += [x for x in asks[path] if x not in queued or x not in edges]
            pending += asks[path]
        askers = {path: others for path, others in dag.reverse(asks).items() if others}
        return askers, {*unordered, *dag.distances(asks, asks.keys() & unordered)}

    def _targets(self, path: str | None) -> list[str]:
        members = self._tree.units_of_stack(path)
        return [x for x in (members.values() if members else [path or ""]) if x in self._units]


def _may_fetch_anything(unit: Unit, blocks: Iterable[Dependency]) -> bool:
    """Through a path that is not known, or a hook or command that starts Terragrunt again."""
    return (
        any(block.target is None for block in blocks)
        or any(x.kind in ("unknown", "pattern") and x.function in _OPEN_CONFIGS for x in unit.reads)
        or any(_TERRAGRUNT(file.body.source.text) for file in unit.config.files)
    )
