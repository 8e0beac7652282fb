"""The rest of a run that is under way."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from tgdag.schedule.policy import Policy, Queue, Rules, new_policy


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
    over: Sequence[str],
) -> Rest:
    """`seconds` is what each node that is not `over` still needs. `over` is in order of end."""
    if rules.parallelism and len(running) > rules.parallelism:
        rules = replace(rules, parallelism=len(running))
    names, seen = queue.names, queue.nodes(running)
    policy, under_way = _replayed(queue, rules, over)
    if not (under_way and seen <= under_way):
        policy, under_way = new_policy(queue, rules), set(seen)
        policy.resume(seen, queue.nodes(over))
    ends = [(seconds[names[node]], node) for node in under_way]
    heapify(ends)
    origin: dict[int, str | None] = {node: names[node] for node in under_way}
    now, cause, starts = 0.0, None, [names[node] for node in sorted(under_way - seen)]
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


def _replayed(queue: Queue, rules: Rules, over: Sequence[str]) -> tuple[Policy, set[int]]:
    """The ends so far give the batch that is being worked through, and who has a slot already.

    No node does if the run has not gone as the policy would have it.
    """
    policy, position = new_policy(queue, rules), {name: n for n, name in enumerate(queue.names)}
    holding = set(policy.take())
    for node in map(position.__getitem__, over):
        if node not in holding:
            return policy, set()
        holding.remove(node)
        policy.done(node)
        holding.update(policy.take())
    return policy, holding
