"""Holding observed spans of time against a graph of any named nodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tgdag.base import dag


class Moment(NamedTuple):
    """A time in seconds. `line` orders equal times; leave it 0 where they cannot be ordered."""

    time: float
    line: int = 0


class Span(NamedTuple):
    """A node was certainly running from `start` to `end`."""

    start: Moment
    end: Moment


class Link(NamedTuple):
    waiter: str
    blocker: str


class Judgement(NamedTuple):
    """Every direct edge of the graph, in the graph's order, by what was seen of it."""

    respected: tuple[Link, ...]
    violated: tuple[Link, ...]
    unchecked: tuple[Link, ...]


class Peak(NamedTuple):
    """The first moment at which the most nodes were running, and those nodes."""

    at: Moment
    nodes: tuple[str, ...]


def judge(needs: dag.Needs, spans: Mapping[str, Span]) -> Judgement:
    """An edge is violated if its waiter started before its blocker ended."""
    respected, violated, unchecked = [], [], []
    for waiter, blockers in needs.items():
        for blocker in blockers:
            if waiter not in spans or blocker not in spans:
                unchecked.append(Link(waiter, blocker))
            elif spans[waiter].start < spans[blocker].end:
                violated.append(Link(waiter, blocker))
            else:
                respected.append(Link(waiter, blocker))
    return Judgement(tuple(respected), tuple(violated), tuple(unchecked))


def peak(spans: Mapping[str, Span]) -> Peak:
    """A lower bound on concurrency: a node that starts as another ends does not overlap it."""
    ending, instant, starting = range(3)
    events = []
    for span in spans.values():
        if span.end > span.start:
            events += [(span.start, starting), (span.end, ending)]
        else:
            events.append((span.start, instant))
    running, most, when = 0, 0, (Moment(0.0), starting)
    for moment, kind in sorted(events):
        if kind != ending and running + 1 > most:
            most, when = running + 1, (moment, kind)
        running += {ending: -1, instant: 0, starting: 1}[kind]
    at, kind = when
    if kind == starting:
        return Peak(at, tuple(node for node, span in spans.items() if span.start <= at < span.end))
    around = [node for node, span in spans.items() if span.start < at < span.end]
    brief = next(node for node, span in spans.items() if span.end <= span.start == at)
    return Peak(at, (*around, brief))


def inversions_across_gaps(needs: dag.Needs, spans: Mapping[str, Span]) -> list[tuple[str, ...]]:
    """Chains `waiter, absent..., blocker` whose ends ran out of order; one per waiter.

    The nodes in between have no span. The graph is acyclic.
    """
    latest: dict[str, str] = {}  # for an absent node: the last to end of those that it waits for
    step: dict[str, str] = {}  # and the next node on the way there

    def last_to_end(node: str) -> Moment:
        return spans[latest.get(node, node)].end

    chains = []
    for node in dag.order(needs):
        ways = [way for way in needs[node] if way in latest or (node not in spans and way in spans)]
        if not ways:
            continue
        way = max(ways, key=last_to_end)
        if node not in spans:
            latest[node], step[node] = latest.get(way, way), way
        elif spans[node].start < last_to_end(way) and latest[way] not in needs[node]:
            chain = [node, way]
            while chain[-1] in step:
                chain.append(step[chain[-1]])
            chains.append(tuple(chain))
    return chains
