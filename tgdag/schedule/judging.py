"""Holding observed spans of time against a graph of any named nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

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
    unchecked: Sequence[Link]


class Rest(Sequence[Link]):
    """`every` less `taken`. Its length and its first few cost little, however large the graph."""

    def __init__(self, every: Sequence[Link], taken: Set[Link]) -> None:
        self._every, self._taken = every, taken

    def __len__(self) -> int:
        return len(self._every) - len(self._taken)

    def __iter__(self) -> Iterator[Link]:
        return (link for link in self._every if link not in self._taken)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


class Peak(NamedTuple):
    """The first moment at which the most nodes were running, and those nodes."""

    at: Moment
    nodes: tuple[str, ...]


def links(needs: dag.Needs) -> list[Link]:
    return [Link(waiter, blocker) for waiter, blockers in needs.items() for blocker in blockers]


def judge(needs: dag.Needs, spans: Mapping[str, Span]) -> Judgement:
    """An edge is violated if its waiter started before its blocker ended."""
    respected, violated, unchecked = [], [], []
    for link in links(needs):
        if link.waiter not in spans or link.blocker not in spans:
            unchecked.append(link)
        elif spans[link.waiter].start < spans[link.blocker].end:
            violated.append(link)
        else:
            respected.append(link)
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
