"""The slowest chain of a graph, which no number of slots can shorten, and each node's slack."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from tgdag.base import dag
from tgdag.schedule.policy import Queue
from tgdag.schedule.trace import in_seconds, in_ticks


@dataclass(frozen=True, slots=True)
class CriticalPath:
    names: tuple[str, ...]
    """In run order. Of equally slow chains, the one that ends first in the queue."""
    seconds: float
    slack: Mapping[str, float]
    """How much longer each node may take before a chain through it is the slowest."""


def critical_path(needs: dag.Needs, seconds: Mapping[str, float]) -> CriticalPath:
    queue = Queue.of(needs)
    ticks = in_ticks(queue, seconds)
    nodes = range(len(ticks))
    through = list(ticks)  # the slowest chain that ends with a node
    beyond = [0] * len(ticks)  # and the slowest that follows it
    for node in nodes:
        through[node] += max((through[blocker] for blocker in queue.blockers[node]), default=0)
    for node in reversed(nodes):
        beyond[node] = max((ticks[w] + beyond[w] for w in queue.waiters[node]), default=0)
    chain = []
    choices = [node for node in nodes if not queue.waiters[node]]
    while choices:
        chain.append(max(choices, key=through.__getitem__))
        choices = sorted(queue.blockers[chain[-1]])
    total = max(through, default=0)
    return CriticalPath(
        tuple(queue.names[node] for node in reversed(chain)),
        in_seconds(total),
        {queue.names[node]: in_seconds(total - through[node] - beyond[node]) for node in nodes},
    )
