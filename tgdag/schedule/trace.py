"""What a driver records of a run, and its unit of time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tgdag.schedule.policy import Queue

TICKS_PER_SECOND = 1_000_000
"""Time is whole microseconds, so that 0.1 + 0.2 seconds end at the same instant as 0.3."""


class Trace(NamedTuple):
    starts: list[tuple[int, int]]
    """(tick, node), in dispatch order."""
    cancellations: list[tuple[int, int, int]]
    """(tick, node, the node whose failure cancelled it)."""
    end: int


def in_ticks(queue: Queue, seconds: Mapping[str, float]) -> list[int]:
    """The duration of each node of `queue`."""
    return [round(seconds[name] * TICKS_PER_SECOND) for name in queue.names]


def in_seconds(ticks: int) -> float:
    return ticks / TICKS_PER_SECOND
