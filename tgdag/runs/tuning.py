"""What would make a run shorter: more slots, a faster unit or fewer edges."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Exit, Finding, InputError, Progress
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

_FASTER = 0.5
_EDGE_COST = 3
"""Removing an edge means building the queue again, which costs about this many runs."""


class UnitSaving(NamedTuple):
    """The run is `saves` seconds shorter if the unit takes half its time."""

    path: str
    saves: float


class EdgeSaving(NamedTuple):
    """The run is `saves` seconds shorter without the edge, and those that go with it."""

    dependent: str
    edge: Edge
    saves: float
    also: tuple[tuple[str, Edge], ...]
    """Those that the same line makes, or its twins in other environments."""
    parallelism: int
    """What the saving needs."""


class _Cut(NamedTuple):
    saves: float
    parallelism: int


class Observed(NamedTuple):
    """The median total of the past runs that had this many units at once."""

    parallelism: int
    makespan: float
    runs: int


@dataclass(frozen=True, slots=True)
class Tuning:
    queue: RunQueue
    timing: Timing
    curve: tuple[Point, ...]
    recommended: Point | None
    """The smallest parallelism within 5% of the best on the curve. None if no time is known."""
    critical_path: CriticalPath
    schedule: Schedule
    """The run that the savings shorten: at the parallelism asked for, else the recommended one."""
    unit_savings: tuple[UnitSaving, ...]
    edge_savings: tuple[EdgeSaving, ...]
    """Both hold only what saves time, the most first. Each saving is for that change alone."""
    units_tried: int
    edges_tried: int
    findings: tuple[Finding, ...]
    observed: tuple[Observed, ...] = ()

    @property
    def measured_levels(self) -> tuple[int, ...]:
        """The fewest and the most units at once in the past runs. Beyond them, it extrapolates."""
        levels = self.timing.crowding.levels or [x.peak for x in self.timing.records if x.peak]
        return (min(levels), max(levels)) if levels else ()

    def is_extrapolated(self, parallelism: int) -> bool:
        levels = self.measured_levels
        return not (levels and levels[0] <= parallelism <= levels[1])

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
    queue, timing = timed.queue, timed.timing
    if rules.ignore_order:
        queue = replace(queue, needs=dict.fromkeys(queue.needs, ()))
    sweeper = Sweeper(queue.needs, timing.seconds_at, rules, progress)
    useful = schedule(queue.needs, timing.seconds, replace(rules, parallelism=None)).peak or 1
    curve = sweep_parallelism(sweeper, min(useful, max_parallelism or useful))
    recommended = smallest_near_best(curve)

    slots = rules.parallelism or recommended.parallelism
    seconds = timing.seconds_at(slots)
    base = schedule(queue.needs, seconds, replace(rules, parallelism=slots))
    critical = critical_path(queue.needs, seconds)
    tries = sweeper.affordable if timing.is_known else 0
    units = _likely_units(seconds, critical, slots)[:tries]
    links = _likely_links(queue.needs, critical, base)
    edges = {link: found for link in links if (found := _edge_of(graph, queue, link))}
    changes = _edge_changes(edges, tries // _EDGE_COST)
    # The recommended slots are just enough for today's graph. With fewer edges it can use more.
    roomy = rules.parallelism or slots * 2
    before = {slots: base.makespan, roomy: min(base.makespan, sweeper.with_slots(roomy))}
    sweeper.plan(len(units) + len(changes) * len(before))
    faster = {unit: sweeper.with_faster(unit, _FASTER, slots) for unit in units}
    cut = {change: _best_without(sweeper, change, before) for change in changes}
    return Tuning(
        queue,
        timing,
        tuple(curve),
        recommended if timing.is_known or not queue.needs else None,
        critical,
        base,
        tuple(_unit_savings(faster, base)),
        tuple(_edge_savings(edges, cut)),
        len(units),
        min(len(links), tries // _EDGE_COST),
        (*timed.findings, *_without_times(timed)),
        _observed(timed),
    )


def _without_times(timed: TimedQueue) -> Iterator[Finding]:
    if timed.queue.needs and not timed.timing.is_known:
        message = "cannot recommend anything: no unit has a duration"
        help = "give past runs with --durations, or what it will do with --plans or --fresh"
        yield Finding("no-durations", "error", message, help=help, exit=Exit.UNDECIDED)


def _observed(timed: TimedQueue) -> tuple[Observed, ...]:
    """Only runs of exactly these units can stand beside the curve."""
    totals: dict[int, list[float]] = {}
    for record in timed.timing.records:
        same = record.is_whole and record.units.keys() == timed.queue.needs.keys()
        if same and record.peak and record.seconds is not None:
            totals.setdefault(record.peak, []).append(record.seconds)
    return tuple(Observed(n, round(median(totals[n]), 6), len(totals[n])) for n in sorted(totals))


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


def _unit_savings(makespans: Mapping[str, float], base: Schedule) -> list[UnitSaving]:
    """The most first."""
    saved = (UnitSaving(unit, round(base.makespan - total, 6)) for unit, total in makespans.items())
    return sorted((each for each in saved if each.saves > 0), key=lambda each: -each.saves)


def _edge_of(graph: UnitGraph, queue: RunQueue, link: Link) -> tuple[str, Edge] | None:
    """With its dependent. A wait through a unit that does not run is no edge of its own."""
    dependent, dependency = link[::-1] if queue.reverse else link
    edge = graph.units[dependent].edges_by_target.get(dependency)
    return (dependent, edge) if edge else None


def _edge_changes(edges: Mapping[Link, tuple[str, Edge]], most: int) -> list[tuple[Link, ...]]:
    """The first `most` edges alone; then as many groups of edges that people would remove together.

    Where staging and prod are alike, removing `prod/app -> prod/db` alone saves nothing, because
    `staging/app -> staging/db` takes as long. They go together if one line of a shared include
    makes both, or if they have the same names below different directories.
    """
    groups: dict[object, list[Link]] = {}
    for link, (dependent, edge) in edges.items():
        shared = len(posixpath.commonpath(map(posixpath.dirname, (dependent, edge.target))))
        lines = frozenset(each.location for each in edge.declarations)
        below = (dependent[shared:].lstrip("/"), edge.target[shared:].lstrip("/"), "below")
        for key in (lines, below, (posixpath.basename(dependent), posixpath.basename(edge.target))):
            groups.setdefault(key, []).append(link)
    several = dict.fromkeys(tuple(sorted(group)) for group in groups.values() if group[1:])
    return [*[(link,) for link in edges][:most], *list(several)[:most]]


def _best_without(sweeper: Sweeper, links: Sequence[Link], before: Mapping[int, float]) -> _Cut:
    """`before` has the totals with the links, by parallelism. Of equal savings the first wins."""
    cuts = (
        _Cut(round(total - sweeper.without(set(links), slots), 6), slots)
        for slots, total in before.items()
    )
    return max(cuts, key=lambda cut: cut.saves)


def _edge_savings(
    edges: Mapping[Link, tuple[str, Edge]], cuts: Mapping[tuple[Link, ...], _Cut]
) -> Iterator[EdgeSaving]:
    """The most first. A group counts only if it saves more than any part of it."""
    useful = {links: cut for links, cut in cuts.items() if cut.saves > 0}
    for links, (saves, slots) in sorted(useful.items(), key=lambda each: -each[1].saves):
        whole, better = set(links), (x for x, cut in useful.items() if cut.saves >= saves)
        if not (links[1:] and any(whole > set(part) for part in better)):
            first, *also = sorted((edges[link] for link in links), key=lambda each: each[0])
            yield EdgeSaving(*first, saves, tuple(also), slots)
