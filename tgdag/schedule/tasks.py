"""The anyio driver: a dispatcher, and one task for each running node, on a virtual clock."""

from __future__ import annotations

import asyncio
from collections.abc import Container, Sequence
from functools import partial

import anyio
from anyio.from_thread import start_blocking_portal

from tgdag.schedule.policy import Policy, Queue, Rules, new_policy
from tgdag.schedule.trace import Trace
from tgdag.schedule.virtual_clock import Alarm, VirtualClock


def run_tasks(
    queue: Queue, ticks: Sequence[int], rules: Rules, failing: Container[int] = ()
) -> Trace:
    dispatch = partial(_dispatch, new_policy(queue, rules), ticks, failing)
    if not _inside_event_loop():
        return anyio.run(dispatch)
    with start_blocking_portal() as portal:  # as in a notebook, whose thread has a loop already
        return portal.call(dispatch)


def _inside_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


async def _dispatch(policy: Policy, ticks: Sequence[int], failing: Container[int]) -> Trace:
    clock = VirtualClock()
    starts: list[tuple[int, int]] = []
    cancellations = []
    ended: list[tuple[int, int]] = []

    async def work(turn: int, node: int, finish: Alarm) -> None:
        await finish.sleep()
        ended.append((turn, node))

    async with anyio.create_task_group() as group:
        while True:
            for node in policy.take():
                group.start_soon(work, len(starts), node, clock.alarm(ticks[node]), name="turn")
                starts.append((clock.now, node))
            if not await clock.advance():
                break
            for _, node in sorted(ended):
                for cancelled in policy.done(node, node in failing):
                    cancellations.append((clock.now, cancelled, node))
            ended.clear()
    return Trace(starts, cancellations, clock.now)
