"""Recovering the time that a node held its slot before it showed itself.

A report stamps `Started` after parsing and fetching outputs; a log shows nothing of a unit before
its command prints. But Terragrunt never leaves a slot idle while a unit is ready, so each unit
took its slot at the first moment at which its blockers had ended and a slot was free.

With one slot, and `app` waiting for `vpc`:

    unit   seen    ready   took the slot            held it
    vpc    0-4     0       0                        4
    dns    5-7     0       4, when vpc freed it     3
    app    9-12    4       7, when dns freed it     5
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Mapping
from heapq import heappop, heappush

from tgdag.base import dag

Spans = Mapping[str, tuple[float, float]]


def slot_seconds(
    needs: dag.Needs,
    spans: Spans,
    parallelism: int | None = None,
    *,
    began: float | None = None,
    open_ended: Collection[str] = (),
) -> dict[str, float]:
    """How long each node of one run held its slot, from the (start, end) that was seen of it.

    `spans` must hold the whole run, or the gaps count as hidden time; `needs` may lack nodes.
    The run had the fewest slots that explain the spans, but no fewer than `parallelism`.
    `began` is when dispatch began; without it the first node to start hid nothing. The `open_ended`
    nodes ran on unseen after their spans, so that time is not charged to those that follow them.
    """
    if not spans:
        return {}
    first = min(start for start, _ in spans.values())
    arrivals = _arrivals(needs, spans, first if began is None else min(began, first))
    counts = range(min(parallelism or 1, len(spans)), len(spans) + 1)
    fewest = bisect_left(counts, True, key=lambda slots: bool(_taken(arrivals, spans, slots)))
    taken = _taken(arrivals, spans, counts[fewest])
    false_ends = {spans[name][1] for name in open_ended}
    for name, (start, _) in spans.items():
        if taken[name] in false_ends or any(each in open_ended for each in needs.get(name, ())):
            taken[name] = start
    return {name: round(max(end - taken[name], 0.0), 6) for name, (_, end) in spans.items()}


def _arrivals(needs: dag.Needs, spans: Spans, began: float) -> list[tuple[float, str]]:
    """When each node was ready: when its blockers had ended, or when it was seen, if sooner."""

    def ready(name: str) -> float:
        ends = (spans[blocker][1] for blocker in needs.get(name, ()) if blocker in spans)
        return min(max(ends, default=began), spans[name][0])

    return sorted((ready(name), name) for name in spans)


def _taken(arrivals: list[tuple[float, str]], spans: Spans, slots: int) -> dict[str, float]:
    """When each node got one of `slots`; nothing if one was seen before it could have had any."""
    coming = arrivals[::-1]
    waiting: list[tuple[tuple[float, float], str]] = []
    busy: list[float] = []
    taken = {}
    now = coming[-1][0]
    while coming or waiting:
        if len(busy) == slots:
            now = max(now, heappop(busy))
        if not waiting:
            now = max(now, coming[-1][0])
        while coming and coming[-1][0] <= now:
            name = coming.pop()[1]
            heappush(waiting, (spans[name], name))
        (start, end), name = heappop(waiting)
        if start < now:
            return {}
        taken[name] = now
        heappush(busy, end)
    return taken
