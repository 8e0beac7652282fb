"""The anyio driver: a dispatcher, and one task for each running node, on a virtual clock."""

from __future__ import annotations

import asyncio
from collections.abc import Container, Sequence
from functools import partial
from heapq import heappop, heappush

import anyio
from anyio.from_thread import start_blocking_portal

from tgdag.schedule.policy import Policy, Queue, Rules, new_policy
from tgdag.schedule.trace import Trace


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


class Alarm:
    """One instant, shared by all the tasks that sleep until it."""

    def __init__(self) -> None:
        self.sleepers = 0
        self._rung = anyio.Event()
        self._heard = anyio.Event()

    async def sleep(self) -> None:
        await self._rung.wait()
        self.sleepers -= 1
        if not self.sleepers:
            self._heard.set()

    async def ring(self) -> None:
        """Returns once every sleeper has woken and run on to its next wait, or to its end."""
        self._rung.set()
        await self._heard.wait()


class VirtualClock:
    """It jumps to the next alarm instead of waiting for it."""

    def __init__(self) -> None:
        self.now = 0
        self._alarms: dict[int, Alarm] = {}
        self._due: list[int] = []

    def alarm(self, ticks: int) -> Alarm:
        """For one task to sleep on. It counts from now, however late the task gets to run."""
        due = self.now + ticks
        if due not in self._alarms:
            self._alarms[due] = Alarm()
            heappush(self._due, due)
        self._alarms[due].sleepers += 1
        return self._alarms[due]

    async def advance(self) -> bool:
        """Jump to the next alarm and wake its sleepers. False if there is none."""
        if not self._due:
            return False
        self.now = heappop(self._due)
        await self._alarms.pop(self.now).ring()
        return True
