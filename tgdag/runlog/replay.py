"""An observed run beside what the scheduler makes of the same durations."""

from __future__ import annotations

from dataclasses import dataclass

from tgdag.base import dag
from tgdag.runlog.runs import Run
from tgdag.schedule.judging import judge
from tgdag.schedule.policy import Rules
from tgdag.schedule.slot_time import slot_seconds
from tgdag.schedule.timeline import Schedule, schedule

_TOGETHER = 0.1
"""Seconds within which two starts are a race, whose order means nothing."""


@dataclass(frozen=True, slots=True)
class Replay:
    """Times are seconds from the start of the run, as in `Run.seconds`."""

    needs: dag.Needs
    """Among the units that ran, in the run's direction."""
    seconds: dict[str, float]
    """How long each unit held its slot, with the time before it showed itself."""
    schedule: Schedule
    assumed_parallelism: bool
    """Whether the schedule's parallelism is only the peak that was seen."""
    makespan: float
    """As observed."""
    out_of_turn: tuple[str, ...]
    """Those that did not wait for a blocker, or for a unit dispatched clearly earlier."""

    @property
    def slots(self) -> int:
        return min(self.schedule.rules.parallelism or len(self.seconds), len(self.seconds))

    def idle(self, makespan: float) -> float:
        """The slot-seconds that no unit held, in a run that takes `makespan`."""
        return round(max(self.slots * makespan - self.schedule.work, 0.0), 6)


def held_slots(run: Run, needs: dag.Needs, parallelism: int | None) -> dict[str, float]:
    """Only a debug log shows when a unit took its slot; elsewhere the gaps between spans tell."""
    if run.basis == "debug":
        return {path: round(end - start, 6) for path, (start, end) in run.seconds.items()}
    # A report does not hold a failed unit's true end.
    open_ended = {
        path
        for path, (start, end) in run.seconds.items()
        if run.units[path].result == "unfinished"
        or (run.units[path].result == "failed" and run.basis == "report" and start == end)
    }
    # The time for which Terragrunt waited for an answer is no unit's.
    began = None if "asked" in run.evidence.facts else 0.0
    return slot_seconds(needs, run.seconds, parallelism, began=began, open_ended=open_ended)


def replay(run: Run, needs: dag.Needs, parallelism: int | None, peak: int) -> Replay:
    """`needs` is acyclic and has the units of the tree in path order. `run` is timed."""
    others = sorted(run.spans.keys() - needs.keys())
    ran: dag.Needs = {**dag.restrict(needs, run.spans), **dict.fromkeys(others, ())}
    slots = parallelism or peak
    seconds = held_slots(run, ran, slots)
    predicted = schedule(ran, seconds, Rules(parallelism=slots, legacy=not run.dialect.pool))
    taken = {path: end - seconds[path] for path, (_, end) in run.seconds.items()}
    makespan = max(end for _, end in run.seconds.values()) - min(taken.values())
    slack = max(_TOGETHER, run.form.tick if run.form else 0)
    # The legacy scheduler picks among ready units at random, so no order is out of turn.
    early = _out_of_turn(predicted, taken, slack) if run.dialect.pool else set()
    early |= {link.waiter for link in judge(ran, run.spans).violated}
    out_of_turn = tuple(path for path in run.spans if path in early)
    return Replay(ran, seconds, predicted, parallelism is None, round(makespan, 6), out_of_turn)


def _out_of_turn(predicted: Schedule, taken: dict[str, float], slack: float) -> set[str]:
    early = set()
    latest, passed = float("-inf"), 0
    for turn in predicted.turns:
        while predicted.turns[passed].start < turn.start - slack:
            latest = max(latest, taken[predicted.turns[passed].name])
            passed += 1
        if taken[turn.name] < latest - slack:
            early.add(turn.name)
    return early
