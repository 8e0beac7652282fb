"""The plain driver: a heap of finishes. It serves sweeps, which need thousands of runs."""

from __future__ import annotations

from collections.abc import Container, Sequence
from heapq import heappop, heappush

from tgdag.schedule.policy import Queue, Rules, new_policy
from tgdag.schedule.trace import Trace


def run_events(
    queue: Queue, ticks: Sequence[int], rules: Rules, failing: Container[int] = ()
) -> Trace:
    policy = new_policy(queue, rules)
    starts: list[tuple[int, int]] = []
    cancellations: list[tuple[int, int, int]] = []
    running: list[tuple[int, int, int]] = []
    now = 0
    while True:
        for node in policy.take():
            heappush(running, (now + ticks[node], len(starts), node))
            starts.append((now, node))
        if not running:
            return Trace(starts, cancellations, now)
        now = running[0][0]
        while running and running[0][0] == now:
            node = heappop(running)[2]
            for cancelled in policy.done(node, node in failing):
                cancellations.append((now, cancelled, node))
