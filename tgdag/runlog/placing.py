"""The evidence rules: which signs place a unit in time, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from tgdag.runlog.direction import Direction
from tgdag.runlog.evidence import Evidence, Sign, Trail
from tgdag.runlog.records import Record

Basis = Literal["debug", "report", "output", "starts", "nothing"]
"""`debug` gives the times of slots, `report` nearly so, `output` those of the tool's first and
last line, and `starts` only the order in which units are first mentioned."""

Result = Literal["succeeded", "failed", "unfinished", "ran", "early exit", "excluded", "not seen"]
"""`ran` is a unit whose outcome the log does not show; `not seen` one that is only queued."""

WITH_PHRASES = ("plan", "apply", "destroy", "validate")


@dataclass(frozen=True, slots=True)
class Sighting:
    """One unit in one run. It was certainly running from `first` to `last`, if it has them."""

    result: Result
    first: Record | None = None
    last: Record | None = None
    outcome: Record | None = None
    """The line that shows the result."""
    sure_start: bool = True
    """False if `first` may belong to a dependent's fetch of the unit's outputs."""
    trail: Trail | None = field(default=None, compare=False, repr=False)


def sightings(run: Evidence, direction: Direction) -> tuple[Basis, dict[str, Sighting]]:
    rules = _Rules(run, direction)
    found = {name: Sighting("not seen") for name in run.queue}
    for name, trail in run.trails.items():
        sighting = rules.sighting(name, trail)
        if sighting.result != "not seen":
            found[name] = sighting
    # A unit whose fetch of outputs fails may leave no line at all, but the summary counts it.
    results = [sighting.result for sighting in found.values()]
    if run.tally.get("Failed") == results.count("failed") + results.count("not seen"):
        found |= {name: _as_failed(run, name) for name in found if found[name].result == "not seen"}
    # If the summary counts only the other failures, an `init` that failed did so in a fetch.
    unsure = {name: each for name, each in found.items() if _is_only_unready(each)}
    others = results.count("failed") + results.count("early exit") - len(unsure)
    if 0 < run.tally.get("Failed", 0) + run.tally.get("Early Exits", 0) <= others:
        for name, each in unsure.items():
            found[name] = replace(each, result="ran" if each.first else "not seen", outcome=None)
    placed = any(sighting.first for sighting in found.values())
    return rules.basis if placed else "nothing", found


def _as_failed(run: Evidence, name: str) -> Sighting:
    return Sighting("failed", trail=run.trails.get(name))


def _is_only_unready(unit: Sighting) -> bool:
    return bool(unit.trail and unit.outcome and unit.outcome == unit.trail.first("unready"))


class _Rules:
    def __init__(self, run: Evidence, direction: Direction) -> None:
        self._run = run
        self._reverse = direction.reverse
        self._verb = verb = direction.verb
        self._init_run = verb in (None, "init") and run.shows("init") and not run.shows("command")
        # Before 0.71 a fetch prints at STDOUT and STDERR, under the dependency's prefix.
        self._loud_fetches = run.shows("init") and not self._init_run
        # Before the runner pool every failure is announced, so any other error is a fetch's.
        self._announces = run.pool is False and any(
            "end" in x and "failed" in x and "skipped" not in x for x in run.trails.values()
        )
        self._has_phrases = run.shows("command") and verb in (None, *WITH_PHRASES)
        self._applies = verb in ("apply", "destroy") or run.shows("changing")
        self._mixed = run.shows("forward") and run.shows("destroy")
        hooks_only = run.pool is False and verb in WITH_PHRASES and not run.shows("command")
        self.basis: Basis = "nothing" if direction.reverse else "starts"
        if run.is_report:
            self.basis = "report"
        elif run.shows("start"):
            self.basis = "debug"
        elif (run.shows("work") and not hooks_only) or self._init_run:
            self.basis = "output"

    def sighting(self, name: str, trail: Trail) -> Sighting:
        first, last = self._span(name, trail)
        result, outcome = self._result(trail, placed=first is not None)
        if self._run.queue and name not in self._run.queue and first is None:
            result, outcome = "not seen", None  # its outputs were only fetched
        if self._mixed and "destroy" in trail:
            first = last = None  # an edge between a destroyed and an applied unit blocks neither
        sure = self.basis != "starts" or first == trail.first("download")
        return Sighting(result, first, last, outcome, sure, trail)

    def _span(self, name: str, trail: Trail) -> tuple[Record | None, Record | None]:
        queued = not self._run.queue or name in self._run.queue
        if self.basis == "nothing":
            return None, None
        if self.basis == "starts":
            first = trail.first("mention") if queued and "skipped" not in trail else None
            return first, first
        # The older releases also print at STDOUT what a hook has the tool say, even in a fetch.
        by_phrases = self._has_phrases and (self._run.pool is False or self._loud_fetches)
        own: list[Sign] = ["start", "command" if by_phrases else "work"]
        if self._init_run:
            own = ["start", "init"] if queued else ["start"]
        could_fail = "work" in trail and "succeeded" not in trail and self._may_have_failed(trail)
        in_fetch = self._loud_fetches or (self._init_run and not self._may_have_failed(trail))
        if not in_fetch or could_fail:
            own.append("error")
        first = trail.first("start") or trail.first(*own)
        return first, (trail.last("end") or trail.last(*own)) if first else None

    def _result(self, trail: Trail, *, placed: bool) -> tuple[Result, Record | None]:
        if "excluded" in trail:
            return "excluded", trail.first("excluded")
        if "skipped" in trail and not placed:
            return "early exit", trail.first("skipped")
        if failure := self._failure(trail, placed=placed):
            return "failed", failure
        if not placed:
            return "not seen", None
        if success := trail.last("succeeded") or (None if self._applies else trail.last("planned")):
            return "succeeded", success
        if self._init_run and (success := trail.last("initialised")):
            return "succeeded", success
        cut_off = self._has_phrases and "forgiven" not in trail
        if self.basis == "debug" or (cut_off and ("changing" in trail or not self._run.closed)):
            return "unfinished", None
        return "ran", None

    def _may_have_failed(self, trail: Trail) -> bool:
        return not self._announces or "failed" in trail

    def _failure(self, trail: Trail, *, placed: bool) -> Record | None:
        if not self._may_have_failed(trail):
            return None
        error, recovery = trail.last("error"), trail.last("forgiven", "planned")
        stands = error and (recovery is None or recovery.time < error.time)
        if stands and "succeeded" not in trail and (placed or not self._loud_fetches):
            return trail.first("error")
        ran = placed and (self.basis != "starts" or "initialised" in trail)
        # In reverse a unit's own `init` comes after those of all fetches.
        done, refused = trail.last("initialised"), trail.last("init_error")
        ran = ran or bool(self._reverse and done and refused and refused.time < done.time)
        ran = ran and not (self._init_run and error)
        return trail.first("failed") or (None if ran else trail.first("unparsed", "unready"))
