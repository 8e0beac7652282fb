"""A clock for anyio tasks that jumps to the next alarm instead of waiting for it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from heapq import heappop, heappush

import anyio
from anyio.abc import TaskGroup


class VirtualClock:
    """Time moves only in `advance`, and only once every task of the clock sleeps or has ended."""

    def __init__(self, group: TaskGroup) -> None:
        self.now = 0
        self._group = group
        self._alarms: dict[int, list[anyio.Event]] = {}
        self._due: list[int] = []
        self._awake = 0
        self._quiet = anyio.Event()

    def start(self, task: Callable[[], Awaitable[None]]) -> None:
        async def tracked() -> None:
            await task()
            self._rest()

        self._awake += 1
        self._group.start_soon(tracked)

    async def sleep(self, ticks: int) -> None:
        alarm, due = anyio.Event(), self.now + ticks
        if due not in self._alarms:
            heappush(self._due, due)
        self._alarms.setdefault(due, []).append(alarm)
        self._rest()
        await alarm.wait()

    async def advance(self) -> bool:
        """Jump to the next alarm and let all who wake then act. False if no task is left."""
        await self._settle()
        if not self._due:
            return False
        self.now = heappop(self._due)
        for alarm in self._alarms.pop(self.now):
            self._awake += 1
            alarm.set()
        await self._settle()
        return True

    def _rest(self) -> None:
        self._awake -= 1
        if not self._awake:
            self._quiet.set()

    async def _settle(self) -> None:
        if self._awake:
            self._quiet = anyio.Event()
            await self._quiet.wait()
