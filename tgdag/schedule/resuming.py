"""The rest of a run that is under way."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from tgdag.schedule.policy import Queue, Rules, new_policy


class Rest(NamedTuple):
    seconds: float
    starts: list[str]
    """The nodes that have yet to start, in order."""
    deciding: str | None
    """The running node from which the chain of waits leads to the end, if one does."""


def rest_of(
    queue: Queue,
    rules: Rules,
    seconds: Mapping[str, float],
    running: Collection[str],
    over: Collection[str],
) -> Rest:
    """`seconds` is what each node that is not `over` still needs."""
    if rules.parallelism and len(running) > rules.parallelism:
        rules = replace(rules, parallelism=len(running))
    policy, names = new_policy(queue, rules), queue.names
    under_way = queue.nodes(running)
    policy.resume(under_way, queue.nodes(over))
    ends = [(seconds[names[node]], node) for node in under_way]
    heapify(ends)
    origin: dict[int, str | None] = {node: names[node] for node in under_way}
    now, cause, starts = 0.0, None, []
    while True:
        for node in policy.take():
            heappush(ends, (now + seconds[names[node]], node))
            origin[node] = cause
            starts.append(names[node])
        if not ends:
            return Rest(now, starts, cause)
        now, node = heappop(ends)
        cause = origin[node]
        policy.done(node)
