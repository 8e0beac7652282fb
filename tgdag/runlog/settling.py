"""What the end of a run, or the lack of one, says about its units. Success needs evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tgdag.base import dag
from tgdag.runlog.evidence import Evidence, when
from tgdag.runlog.machine import Machine, Result, Sighting
from tgdag.runlog.records import Record

_AT_ONCE = 0.1
"""Seconds within which a unit's next line follows, such as that of its `after_hook`."""


class Settled:
    """`has_after_hook` needs the tree. Without it, only the log can tell."""

    def __init__(
        self,
        run: Evidence,
        machine: Machine,
        needs: dag.Needs,
        has_after_hook: Callable[[str], bool] | None = None,
    ) -> None:
        self._run, self._machine, self._needs = run, machine, needs
        self._has_after_hook = has_after_hook
        self._prefixed = machine.basis not in ("starts", "nothing")
        legacy = bool(run.header) and not machine.dialect.pool
        self._summarises = bool(run.header) and not legacy
        self.whole = run.has_ended or "alone" in run.facts or legacy
        """Whether it has the end that its dialect prints."""
        self.units = {name: Sighting("not seen") for name in run.queue}
        for name, trail in run.trails.items():
            sighting = machine.sighting(trail, queued=not run.queue or name in run.queue)
            if sighting.result != "not seen" or name in self.units:
                self.units[name] = sighting
        all_closed, cut = self._unprefixed_closings()
        self._settle_by_end(all_closed=all_closed)
        self._settle_by_report()
        self._settle_by_summary(Counter(run.tally))
        self._mark((x for x in self._having("ran") if cut or self._stops_short(x)), "unfinished")
        broke = bool(self._having("failed", "unfinished", "early exit"))
        if not run.has_ended:
            short = self._summarises or broke or bool(self._prefixed and self._having("not seen"))
            self._mark(self._not_over(short=short), "unfinished" if short else "ran")
        self.silent = (run.closed and not broke) if self._prefixed else not cut
        """Whether a unit may have run and left no line."""
        self.basis = machine.basis if any(x.first for x in self.units.values()) else "nothing"

    def _having(self, *results: Result) -> list[str]:
        return [name for name, unit in self.units.items() if unit.result in results]

    def _mark(self, names: Iterable[str], result: Result) -> None:
        self.units |= {x: replace(self.units[x], result=result, outcome=None) for x in names}

    def _may_have_succeeded(self) -> list[str]:
        """Where the tool's lines have a prefix, a unit with none has not."""
        return self._having("ran") if self._prefixed else self._having("ran", "not seen")

    def _unprefixed_closings(self) -> tuple[bool, bool]:
        """Whether forwarded stdout closes once for each unit, and whether it is cut short."""
        run, said, size = self._run, self._run.unprefixed, len(self.units)
        fewest = most = said["applied"] + said["destroyed"] + said["valid"]
        if self._machine.direction.verb == "plan":  # it may have two closing lines, or none
            fewest, most = (said["unchanged"] + said[x] for x in ("plan_end", "planned"))
        if self._prefixed or not (most or said["opening"] or said["refreshing"]):
            return False, False
        all_closed = self.whole and fewest >= size and not run.shows("retry")
        return all_closed, not run.has_ended and (self._summarises or most < size)

    def _settle_by_end(self, *, all_closed: bool) -> None:
        """Units that print no closing line of their own have succeeded if the exit code says so,
        or if every failure was announced. So have those that an announced failure waited for."""
        facts, failed = self._run.facts, self._having("failed")
        announced = self._machine.announces and "gave_up" in facts and "interrupted" not in facts
        vouched = "exited well" in facts and not failed and (self._prefixed or self._run.unprefixed)
        if (all_closed or announced or vouched) and not self._machine.has_phrases:
            self._mark(self._may_have_succeeded(), "succeeded")
        elif self._machine.announces and not self._prefixed:
            before = dag.distances(self._needs, self._needs.keys() & failed)
            self._mark(before.keys() & self._may_have_succeeded(), "succeeded")

    def _settle_by_report(self) -> None:
        """A report may call a failure an early exit. A log's closing list names the true ones."""
        run, units = self._run, self.units
        skipped = self._having("early exit")
        reported = [x for x in skipped if all(map(_is_row, units[x].trail["skipped"]))]
        if self._machine.dialect.pool and "gave_up" in run.facts:
            self._mark(reported, "failed")
        elif reported and self._machine.direction.reverse:
            self._settle_by_closing_order(reported)

    def _settle_by_closing_order(self, skipped: list[str]) -> None:
        """Rows are closed in the order of the queue, so what stopped a unit is closed before it.

        An early exit that nothing stopped has failed, unless `--fail-fast` took it from the queue.
        That cannot be if it is the only unit that may have failed, if one that waits for it ran, or
        if it waits for none and no failure is ahead of it. Otherwise the report does not tell.
        """
        needs, failed = self._needs, self._having("failed")
        closed = {x: when(line) for x in (*failed, *skipped) if (line := self.units[x].outcome)}
        free = [
            x
            for x in skipped
            if all(closed.get(y, closed[x]) >= closed[x] for y in needs.get(x, ()))
        ]
        # Only a unit with a halted dependency is given the wrong name.
        misnamed = {x for name in closed for x in needs.get(name, ())}
        suspects = [x for x in free if x in misnamed or not failed]
        overtaken = {x for name in failed for x in needs.get(name, ())}
        reached = max((closed[x] for x in failed if x in closed), default=min(closed.values()))
        for x in suspects:
            sure = x in overtaken or (not needs.get(x) and closed[x] <= reached)
            self._mark([x], "failed" if sure or [x] == failed + suspects else "not seen")

    def _settle_by_summary(self, tally: Counter[str]) -> None:
        """Its counts settle the units for which they leave no choice. It calls some failed units
        early exits, so those two are counted together."""
        if not tally:
            return
        counted = tally["Failed"] + tally["Early Exits"]
        inits = [name for name, unit in self.units.items() if _failed_in_init(unit)]
        if 0 < counted <= len(self._having("failed", "early exit")) - len(inits):
            for name in inits:  # it counts only the other failures, so these were in fetches
                self._mark([name], "ran" if self.units[name].first else "not seen")
        good = tally["Succeeded"] - len(self._having("succeeded"))
        bad = counted - len(self._having("failed", "early exit"))
        able = self._having("ran") if self._machine.has_phrases else self._having("ran", "not seen")
        if good == len(able) and (self._run.queue or not bad):
            self._mark(able, "succeeded")
        all_skipped_known = tally["Early Exits"] <= len(self._having("early exit"))
        unsure = self._having("ran", "not seen")
        if bad == len(unsure) and (all_skipped_known or "gave_up" in self._run.facts):
            self._mark(unsure, "failed")

    def _stops_short(self, name: str) -> bool:
        """Whether the line that would have ended the unit is missing."""
        run, machine, state = self._run, self._machine, self.units[name].state
        may_be_plan = state == "planned" and not (run.header or machine.direction.verb)
        lacks_closing = state == "changing" or not (run.closed or may_be_plan)
        return machine.basis == "debug" or (machine.has_phrases and lacks_closing)

    def _not_over(self, *, short: bool) -> Iterator[str]:
        """The units whose command has ended, but whose turn may not have. The end of a hook leaves
        no line, so only the start of a waiter shows it."""
        end, has_notes, followed = self._run.latest, self._run.shows("done"), set()
        for name, unit in self.units.items():
            if start := unit.first or unit.trail.first("setup"):
                for blocker in self.units.keys() & self._needs.get(name, ()):
                    closing = self.units[blocker].outcome
                    if closing is None or closing.time <= start.time:
                        followed.add(blocker)
        for name in self._having("succeeded"):
            unit = self.units[name]
            if name in followed or unit.state == "succeeded":
                continue
            at_end = end - (unit.last.time if unit.last else end) < _AT_ONCE
            may_begin = (
                self._has_after_hook(name) if self._has_after_hook else at_end and self._summarises
            )
            hooks = unit.trail.hooks.values()
            has_begun = any(unit.outcome and last.time >= unit.outcome.time for _, last in hooks)
            # A plan with changes may have a closing note to come, if other units' plans have one.
            may_go_on = unit.state == "planned" and (short or (unit.trail.changes and has_notes))
            if has_begun or may_begin or (at_end and may_go_on):
                yield name


def _is_row(record: Record) -> bool:
    return record.form is not None and record.form.is_report


def _failed_in_init(unit: Sighting) -> bool:
    """Or for want of outputs. Either may have happened in a fetch."""
    complaint = unit.trail.complaint
    return unit.state == "unready" and bool(complaint.title or not complaint.listed)
