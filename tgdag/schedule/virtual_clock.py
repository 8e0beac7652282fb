"""A clock for anyio tasks that jumps to the next alarm instead of waiting for it."""

from __future__ import annotations

from heapq import heappop, heappush

import anyio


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
