"""What would make a run shorter: more slots, a faster unit or one edge fewer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, InputError, Progress
from tgdag.config.model import Edge
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.durations import Timing
from tgdag.runs.run_queue import RunQueue
from tgdag.runs.simulation import TimedQueue
from tgdag.schedule.critical_path import CriticalPath, critical_path
from tgdag.schedule.judging import Link
from tgdag.schedule.policy import Rules
from tgdag.schedule.sweeps import Point, Sweeper, smallest_near_best, sweep_parallelism
from tgdag.schedule.timeline import Schedule, schedule

_Change = TypeVar("_Change")

_FASTER = 0.5
_EDGE_COST = 3
"""Removing an edge means building the queue again, which costs about this many runs."""


class UnitSaving(NamedTuple):
    """The run is `saves` seconds shorter if the unit takes half its time."""

    path: str
    saves: float


class EdgeSaving(NamedTuple):
    """The run is `saves` seconds shorter without the edge."""

    dependent: str
    edge: Edge
    saves: float


@dataclass(frozen=True, slots=True)
class Tuning:
    queue: RunQueue
    timing: Timing
    curve: tuple[Point, ...]
    recommended: Point
    """The smallest parallelism within 5% of the best on the curve."""
    critical_path: CriticalPath
    schedule: Schedule
    """The run that the savings shorten: at the parallelism asked for, else the recommended one."""
    unit_savings: tuple[UnitSaving, ...]
    edge_savings: tuple[EdgeSaving, ...]
    """Both hold only what saves time, the most first. Each saving is for that change alone."""
    units_tried: int
    edges_tried: int
    findings: tuple[Finding, ...]

    @property
    def best(self) -> Point:
        return min(self.curve, key=lambda point: point.makespan)


def find_savings(
    graph: UnitGraph,
    timed: TimedQueue,
    rules: Rules,
    max_parallelism: int | None,
    progress: Progress | None,
) -> Tuning:
    if max_parallelism is not None and max_parallelism < 1:
        raise InputError(f"the highest parallelism must be 1 or more, not {max_parallelism}")
    queue, seconds = timed.queue, timed.timing.seconds
    if rules.ignore_order:
        queue = replace(queue, needs=dict.fromkeys(queue.needs, ()))
    sweeper = Sweeper(queue.needs, seconds, rules, progress)
    useful = schedule(queue.needs, seconds, replace(rules, parallelism=None)).peak or 1
    curve = sweep_parallelism(sweeper, min(useful, max_parallelism or useful))
    recommended = smallest_near_best(curve)

    slots = rules.parallelism or recommended.parallelism
    base = schedule(queue.needs, seconds, replace(rules, parallelism=slots))
    critical = critical_path(queue.needs, seconds)
    units = _likely_units(seconds, critical, slots)[: sweeper.affordable]
    links = _likely_links(queue.needs, critical, base)[: sweeper.affordable // _EDGE_COST]
    sweeper.plan(len(units) + len(links))
    faster = {unit: sweeper.with_faster(unit, _FASTER, slots) for unit in units}
    cut = {link: sweeper.without_edge(*link, slots) for link in links}
    return Tuning(
        queue,
        timed.timing,
        tuple(curve),
        recommended,
        critical,
        base,
        tuple(UnitSaving(*each) for each in _ranked(faster, base)),
        tuple(_edge_savings(graph, queue.reverse, _ranked(cut, base))),
        len(units),
        len(links),
        timed.findings,
    )


def _likely_units(seconds: Mapping[str, float], critical: CriticalPath, slots: int) -> list[str]:
    """A faster unit helps by shortening the slowest chain, or by freeing its share of the slots."""

    def promise(unit: str) -> float:
        gain = seconds[unit] * (1 - _FASTER)
        return max(gain - critical.slack[unit], gain / slots)

    return sorted(seconds, key=promise, reverse=True)


def _likely_links(needs: dag.Needs, critical: CriticalPath, base: Schedule) -> list[Link]:
    """First those whose blocker is the last to end, between units with little slack."""
    turns = {turn.name: turn for turn in base.turns}

    def doubt(link: Link) -> tuple[bool, float, float]:
        waiter, blocker = turns[link.waiter], turns[link.blocker]
        slack = max(critical.slack[link.waiter], critical.slack[link.blocker])
        return blocker.end < waiter.ready, slack, -blocker.seconds

    return sorted((Link(name, each) for name in needs for each in needs[name]), key=doubt)


def _ranked(makespans: Mapping[_Change, float], base: Schedule) -> list[tuple[_Change, float]]:
    """The changes that save time, with the seconds saved, the most first."""
    saved = ((change, round(base.makespan - total, 6)) for change, total in makespans.items())
    return sorted((each for each in saved if each[1] > 0), key=lambda each: -each[1])


def _edge_savings(
    graph: UnitGraph, reverse: bool, links: Iterable[tuple[Link, float]]
) -> Iterator[EdgeSaving]:
    for (waiter, blocker), saves in links:
        dependent, dependency = (blocker, waiter) if reverse else (waiter, blocker)
        # A wait through a unit that does not run is no edge of its own.
        if edge := graph.units[dependent].edges_by_target.get(dependency):
            yield EdgeSaving(dependent, edge, saves)
