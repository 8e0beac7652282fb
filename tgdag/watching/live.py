"""Where each unit of a run stands while its log is still being written.

Its result is that of `check`'s state machine. A live view adds two guesses: a unit is running from
its first line once its blockers are done, and a result is told after a moment of silence.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, TgdagError
from tgdag.invocation.command import Command
from tgdag.runlog import tagging
from tgdag.runlog.direction import Direction, given_direction
from tgdag.runlog.errors import inputs_of
from tgdag.runlog.evidence import Evidence, Trail
from tgdag.runlog.machine import WITH_PHRASES, Machine, Sighting
from tgdag.runlog.order import Judge
from tgdag.runlog.records import Record
from tgdag.runlog.roots import renamed
from tgdag.runlog.runs import Reader, expected_queue
from tgdag.terraform.apply_log import ApplyReader

State = Literal["waiting", "running", "succeeded", "failed", "blocked"]
OVER = ("succeeded", "failed", "blocked")
_SETTLED = {"succeeded": 0.1, "failed": 0.2}
"""Seconds after which the outputs, or the error, are taken to be whole."""
_IN_FULL = 3
"""Later violations take one line each."""
_RESOURCE = re.compile(r"(\S+): (?:Still )?(\w+)(?: state)?\.\.\.")


@dataclass(slots=True)
class Progress:
    """One unit. Times are on the log's clock."""

    state: State = "waiting"
    start: float = 0.0
    end: float = 0.0
    heard: float = 0.0
    doing: str = "starting"
    retry: Record | None = None


class Event(NamedTuple):
    kind: Literal[
        "started",
        "succeeded",
        "failed",
        "interrupted",
        "retrying",
        "silent",
        "warning",
        "violation",
    ]
    path: str
    seconds: float = 0.0
    changes: Mapping[str, int] | None = None
    """By `import`, `add`, `change` and `destroy`."""
    error: str | None = None
    blocked: tuple[str, ...] = ()
    finding: Finding | None = None
    at: float = 0.0
    resources: tuple[tuple[str, str], ...] = ()
    """What a plan `destroys` or `replaces`, and where there is `drift`."""


class LiveRun:
    """It follows one `Evidence`, which `check`'s collector fills."""

    def __init__(
        self, reader: Reader, part: Evidence, command: Command | None, ignore_errors: bool = False
    ) -> None:
        self.part = part
        self.units: dict[str, Progress] = {}
        self.needs: dag.Needs = {}
        self.direction = Direction(False, "assumed")
        self.names: dict[str, dict[str, None]] = {}
        """How the log spells each unit."""
        self._reader, self._command, self._ignore_errors = reader, command, ignore_errors
        self._machine = Machine(part, self.direction, reader.graph.tree.release)
        self._waiters: dag.Needs = {}
        self._paths: dict[str, str] = {}
        self._heard: dict[str, str | None] = {}
        self._unsettled: list[str] = []
        self._suspected: set[tuple[str, str, bool]] = set()
        self._violated: set[tuple[str, str]] = set()
        self._listed = -1

    @property
    def is_pool(self) -> bool:
        return self._machine.dialect.pool

    @property
    def is_over(self) -> bool:
        ended = bool(self.units) and all(unit.state in OVER for unit in self.units.values())
        return self.part.has_ended or (ended and bool(self.part.header) and not self.is_pool)

    def reader_of(self, path: str) -> ApplyReader | None:
        """It has the unit's plan and operations so far."""
        printed = [x for name in self.names.get(path, ()) for x in self.part.trails[name].printed]
        return printed[-1].reader if printed else None

    def hear(self, record: Record) -> None:
        name, text = record.unit or ".", record.text
        self._heard[name] = (text[:1].strip() and _doing(text[:500])) or self._heard.get(name)

    def update(self, now: float, *, last: bool = False) -> list[Event]:
        """What has happened since the last call. After the `last`, no line will come."""
        # The closing list names units in lines that have no prefix.
        heard = dict.fromkeys(self.part.trails if last else ()) | self._heard
        heard, self._heard = {x: y for x, y in heard.items() if x in self.part.trails}, {}
        self._lay_out([*heard])
        touched = {}
        for name, doing in heard.items():
            if (path := self.path_of(name)) in self.units:
                self.names.setdefault(path, {})[name] = None
                unit = touched[path] = self.units[path]
                unit.heard, unit.doing = now, doing or unit.doing
        pending, self._unsettled = [*self._unsettled, *touched], []
        events: list[Event] = []
        for path in pending:  # it grows by the waiters of a unit that ends
            before = len(events)
            events += self._advance(path, now, last=last or self.part.closed)
            if len(events) > before and self.units[path].state in OVER:
                pending += [x for x in self._waiters[path] if x in self.names]
        events.sort(key=lambda event: event.at)
        return [*events, *self._violations(list(touched))]

    def path_of(self, name: str) -> str | None:
        return self._paths.get(posixpath.normpath(name))

    def _lay_out(self, heard: list[str]) -> None:
        """Work out the names, the direction and the queue, as far as the log has told more."""
        part, reader, before = self.part, self._reader, self.direction
        grown = len(part.queue) != self._listed or not all(map(self.path_of, heard))
        unsure = before.basis == "assumed" or before.verb is None
        unsure = unsure or (before.verb == "plan" and part.shows("changing"))
        if grown or (heard and unsure):
            found, self._listed = reader.roots.find(part).paths, len(part.queue)
            self._paths = {posixpath.normpath(name): path for name, path in found.items()}
            named, release = renamed(part, found), reader.graph.tree.release
            given = self._command and given_direction(self._command, part, release)
            self.direction = given or reader.direction(named)
            if grown or before.reverse != self.direction.reverse:
                needs = reader.needs(named, self.direction.reverse)
                queue = named.queue or expected_queue(reader.graph, self._command or Command())
                self.needs = dag.restrict(needs, queue or named.trails)
                self._waiters = dag.reverse(self.needs)
                self.units = {path: self.units.get(path) or Progress() for path in self.needs}
        if heard:
            self._machine = Machine(part, self.direction, reader.graph.tree.release)

    def _trail(self, path: str) -> Trail:
        trail = Trail()
        for name in self.names.get(path, ()):
            trail.absorb(self.part.trails[name])
        return trail

    def _advance(self, path: str, now: float, *, last: bool) -> Iterator[Event]:
        unit, trail = self.units[path], self._trail(path)
        seen = self._machine.sighting(trail)
        if unit.state in ("waiting", "blocked"):
            if (start := self._start(path, seen, now)) is None:
                return
            yield from self._end_blockers(path, start)
            unit.state, unit.start = "running", start
            yield Event("started", path, at=start)
        if (retry := trail.last("retry")) and retry is not unit.retry:
            unit.retry = retry
            yield Event("retrying", path, at=self._time(retry, now))
        state: State = seen.result if seen.result in ("succeeded", "failed") else "running"
        if state == unit.state or (state == "running" and unit.state == "succeeded" and not retry):
            return
        end = self._time(trail.last("end") or seen.outcome, unit.heard)
        quiet_for = now - (unit.heard if state == "failed" else end)
        if quiet_for < _SETTLED.get(state, -inf) and not last:
            self._unsettled.append(path)
            return
        before, unit.state, unit.end = unit.state, state, max(end, unit.start)
        blocked = self._block() if "failed" in (state, before) else set()
        event = Event("succeeded", path, unit.end - unit.start, at=unit.end)
        if state == "succeeded":
            named = (x for x in trail.resources if self.direction.verb == "plan" or x[0] == "drift")
            yield event._replace(changes=trail.changes, resources=tuple(named))
        elif state == "failed":
            yield event._replace(
                kind="interrupted" if "interrupted" in self.part.facts else "failed",
                error=trail.complaint.text(inputs_of(self._reader.roots.units.get(path))),
                blocked=tuple(x for x in dag.distances(self._waiters, [path]) if x in blocked),
            )

    def _time(self, record: Record | None, otherwise: float) -> float:
        return record.time if record and record.form and self.part.clock != "none" else otherwise

    def _start(self, path: str, seen: Sighting, now: float) -> float | None:
        blockers = [self.units[other] for other in self.needs[path]]
        free = all(each.state in OVER for each in blockers) or not self._has_closing_lines
        if self.direction.reverse and self.units[path].state == "blocked":
            free = False  # its `init` is a dependent's fetch
        ready = max((each.end for each in blockers), default=-inf)
        own = seen.trail.first("start", "work", "error", "failed")
        turns = (line for line in seen.trail.get("setup", ()) if free and line.time >= ready)
        if seen.result != "early exit" and (line := next(turns, own)):
            return min(self._time(line, now), self._time(own, now))
        return now if free and seen.result == "failed" else None

    @property
    def _has_closing_lines(self) -> bool:
        # An error with no prefix may be a hook's, and so shows no forwarded output.
        prefixed = self._machine.prefixed or self.part.unprefixed.keys() <= {"error"}
        return self.direction.verb in (None, "init", *WITH_PHRASES) and prefixed

    def _end_blockers(self, path: str, start: float) -> Iterator[Event]:
        """A command such as `output` prints nothing at its end, so a waiter's start has to tell."""
        for other in () if self._has_closing_lines else self.needs[path]:
            if (unit := self.units[other]).state == "running":
                unit.state, unit.end = "succeeded", start
                yield Event("succeeded", other, start - unit.start, at=start)

    def _block(self) -> set[str]:
        failed = [path for path, unit in self.units.items() if unit.state == "failed"]
        reached = () if self._ignore_errors else dag.distances(self._waiters, failed)
        for path, unit in self.units.items():
            if unit.state in ("waiting", "blocked"):
                unit.state = "blocked" if path in reached else "waiting"
        return {path for path in reached if self.units[path].state == "blocked"}

    def _violations(self, touched: list[str]) -> Iterator[Event]:
        """`check` itself judges the run so far, once for each edge and kind of line in doubt."""
        doubts = {
            (waiter, path, bool(own and own.time < end.time))
            for path in touched
            if (end := self._trail(path).last("work", "end"))
            for waiter in self._waiters[path]
            if waiter in self.names and (waiter, path) not in self._violated
            for trail in [self._trail(waiter)]
            for own in [trail.first("start", "work")]
            if (start := trail.first("start", "work", "setup")) and start.time <= end.time
            if own or not self.direction.reverse
        }
        if doubts <= self._suspected or self.direction.basis == "assumed":
            return
        self._suspected |= doubts
        with suppress(TgdagError):  # it is said at the end
            (run,) = self._reader.runs([self.part], self._command)
            checked = Judge(self._reader.graph, None).run(run)
            found = (each for each in checked.findings if each.rule == "order-violation")
            for violation, finding in zip(checked.violations, found, strict=True):
                if (link := (violation.waiter, violation.blocker)) not in self._violated:
                    self._violated.add(link)
                    if len(self._violated) > _IN_FULL:
                        place = finding.location and finding.location.bare
                        finding = replace(finding, location=place, details=(), help=None)
                    yield Event("violation", violation.waiter, finding=finding)


def _doing(text: str) -> str | None:
    """From set phrases only, since any other line may hold a value."""
    if resource := _RESOURCE.match(text):
        return f"{resource[2].lower()} {resource[1]}"
    if said := tagging.ABOUT_UNIT.match(text):
        words = {"hook": f"hook {said['hook_name']}", "download": "downloading"}
        return words.get(said.lastgroup or "")
    said = tagging.TOOL.match(text)
    kind = (said and said.lastgroup) or ""
    return "init" if kind.startswith("init") else "planning" if kind == "opening" else None
