"""Step three of reading a run: one state machine for each unit, for `check`, `watch` and `logs`.

    waiting -> ready -> running -> planned -> changing -> done      by the unit's lines
       \\-> unready          \\-> erred                               until a retry takes that back
    succeeded, failed, early exit, excluded                          by Terragrunt's word

It takes the unit's tagged lines in order of time. A fetch can only move a unit that has not begun.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tgdag.invocation.releases import Release
from tgdag.runlog.dialects import dialect_of
from tgdag.runlog.direction import Direction
from tgdag.runlog.evidence import Evidence, Trail
from tgdag.runlog.records import Record
from tgdag.runlog.tagging import Tag

Basis = Literal["debug", "report", "output", "starts", "nothing"]
"""`debug` gives the times of slots, `report` nearly so, `output` those of the tool's first and
last line, and `starts` only the order in which units are first mentioned."""

Result = Literal["succeeded", "failed", "unfinished", "ran", "early exit", "excluded", "not seen"]
"""`ran` is a unit whose outcome the log does not show; `not seen` one that is only queued."""

WITH_PHRASES = ("plan", "apply", "destroy", "validate")

_RACE = 1.0
"""Seconds by which the tool's stdout may trail its stderr, on a clock of whole seconds too."""
_IDLE = {"waiting", "ready", "unready", "retrying"}
_BUSY = _IDLE | {"running", "planned", "changing", "erred"}
_OPEN = _BUSY | {"done"}
# For each tag, the states that it leaves and the one that it enters. Where lines of two streams
# have one time, they are taken in this order.
_MOVES: dict[Tag, tuple[set[str], str]] = {
    "start": (_IDLE, "running"),
    "init_error": ({"waiting", "retrying"}, "unready"),
    "initialised": (_IDLE, "ready"),
    "work": (_IDLE, "running"),
    "planned": (_BUSY - {"changing"}, "planned"),
    "changing": (_BUSY - {"erred"}, "changing"),
    "error": (_BUSY, "erred"),
    "hook_error": (_OPEN, "erred"),
    "retry": ({"erred", "unready"}, "retrying"),
    "done": (_BUSY, "done"),
    "unready": ({"waiting", "retrying"}, "unready"),
    "succeeded": (_OPEN, "succeeded"),
    "failed": (_OPEN | {"succeeded"}, "failed"),
    "skipped": (_OPEN | {"failed"}, "early exit"),
    "excluded": (_OPEN | {"succeeded"}, "excluded"),
}
_RANKS = {tag: number for number, tag in enumerate(_MOVES)}
_RESULTS: dict[str, Result] = {
    **dict.fromkeys(("done", "succeeded"), "succeeded"),
    **dict.fromkeys(("erred", "unready", "failed"), "failed"),
    **{same: same for same in ("early exit", "excluded")},
}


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
    state: str = "waiting"
    trail: Trail = field(default_factory=Trail, compare=False, repr=False)


class Machine:
    """The rules for the units of one run, by its dialect and by what its capture holds."""

    def __init__(self, run: Evidence, direction: Direction, release: Release) -> None:
        shown, verb = run.shown(), direction.verb
        self._run, self.direction = run, direction
        of_init = verb in (None, "init") and "init" in shown and "command" not in shown
        # On 0.67 a fetch keeps its prefix even if the tool's stdout is forwarded.
        forwarded = bool(run.unprefixed["init_done"])
        self._of_init = of_init and not forwarded
        loud = "init" in shown and not self._of_init
        self.dialect = dialect_of(run.dialect, release, init_at_stdout=loud)
        legacy = run.dialect is not None and not run.dialect.pool
        self.announces = legacy and any(
            "end" in x and "failed" in x and "skipped" not in x for x in run.trails.values()
        )
        """Every failure is announced, so any other error is a fetch's."""
        self.has_phrases = "command" in shown and verb in (None, *WITH_PHRASES)
        # The older releases also print at STDOUT what a hook has the tool say, even in a fetch.
        self._own: Tag = "command" if self.has_phrases and (legacy or loud) else "work"
        self._mixed = {"forward", "destroy"} <= shown
        hooks_only = legacy and (verb in WITH_PHRASES or forwarded) and "command" not in shown
        self.basis: Basis = "nothing" if direction.reverse else "starts"
        if run.is_report or "start" in shown:
            self.basis = "report" if run.is_report else "debug"
        elif ("work" in shown and not hooks_only) or self._of_init:
            self.basis = "output"
        self.prefixed = self.basis not in ("starts", "nothing")
        """Whether a unit's lines show both ends of its command."""

    def sighting(self, trail: Trail, *, queued: bool = True) -> Sighting:
        """What the unit's own lines say so far. `settling` adds what the end of the run does."""
        first, last = self._span(trail, queued=queued)
        state, line = self._walk(trail, placed=first is not None)
        result = _RESULTS.get(state, "ran" if first else "not seen")
        if state == "planned" and self.direction.verb == "plan":
            result = "succeeded"
        if not queued and first is None:
            result = "not seen"  # its outputs were only fetched
        if self._mixed and "destroy" in trail:
            first = last = None  # an edge between a destroyed and an applied unit blocks neither
        sure = self.basis != "starts" or bool(first and first.text.startswith("Downloading"))
        outcome = None if result in ("ran", "not seen") else line
        return Sighting(result, first, last, outcome, sure, state, trail)

    def _span(self, trail: Trail, *, queued: bool) -> tuple[Record | None, Record | None]:
        if not self.prefixed:
            counts = self.basis == "starts" and queued and "skipped" not in trail
            return (first := trail.first("setup") if counts else None), first
        own: list[Tag] = ["start", self._own]
        if self._of_init:
            own = ["start", "init"] if queued else ["start"]
        if self.dialect.loud_fetches:
            errs = self._may_have_failed(trail) and "work" in trail and "done" not in trail
        else:
            errs = self._may_have_failed(trail) or not self._of_init
        own += ["error"] if errs else []
        # A log's line beside a report has a coarser time, which would put a start too early.
        first = trail.first("start") or (None if self.basis == "report" else trail.first(*own))
        return first, (trail.last("end") or trail.last(*own)) if first else None

    def _may_have_failed(self, trail: Trail) -> bool:
        return not self.announces or "failed" in trail

    def _walk(self, trail: Trail, *, placed: bool) -> tuple[str, Record | None]:
        moves = dict(_MOVES)
        if self.basis not in ("output", "debug") or not placed:
            del moves["work"]  # a hook's
        if self.direction.reverse:  # its own `init` comes after those of all fetches
            moves["init_error"] = (_IDLE, "unready")
        if self._of_init:
            moves["initialised"] = (_BUSY - {"erred"}, "done")  # after an error it is a fetch's
        if self.dialect.loud_fetches and not placed:
            moves["error"] = moves["init_error"]
        if placed:
            del moves["skipped"]
        if not self._may_have_failed(trail):
            del moves["error"], moves["init_error"], moves["hook_error"], moves["unready"]
        by_line = self._run.in_line_order
        steps = [(line, tag) for tag in moves for line in trail.get(tag, ())]
        steps.sort(key=lambda step: (step[0].time, by_line * step[0].line, _RANKS[step[1]]))
        state, cause = "waiting", None
        for line, tag in steps:
            leaves, enters = moves[tag]
            if (state, tag) == ("erred", "planned") and cause and line.time - cause.time <= _RACE:
                continue  # the partial plan that goes with the error, and no retry
            if state in leaves and state != enters:
                # The line that first showed the result says more than Terragrunt's word on it.
                same = _RESULTS.get(state) == _RESULTS.get(enters, "")
                state, cause = enters, cause if same else line
        return state, cause
