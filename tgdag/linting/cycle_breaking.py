"""Chooses few edges whose removal leaves no cycle.

The edges that point forward in any order of the nodes are such a set, so the task is to find a
good order. The best one is NP-hard to find: small graphs get it, and large ones a greedy one.
"""

from __future__ import annotations

import heapq
from collections.abc import Container

from tgdag.base import dag
from tgdag.base.dag import Needs

Link = tuple[str, str]
"""A node, and one that it waits for."""

_EXACT_NODES = 10
_PRUNING_STEPS = 5_000_000
_COST = 1000
"""Of one removal. A cheap edge costs one less, so cheapness only breaks ties."""


def edges_to_remove(needs: Needs, cheap: Container[Link] = ()) -> list[Link]:
    """In key order. Of equally small sets, a small graph gets that with most `cheap` edges."""
    loopless = {node: [other for other in needs[node] if other != node] for node in needs}
    exact = len(needs) <= _EXACT_NODES
    order = _best_order(loopless, cheap) if exact else _greedy_order(loopless)
    position = {node: index for index, node in enumerate(order)}
    forward = [
        (node, target)
        for node, targets in needs.items()
        for target in targets
        if position[target] >= position[node]
    ]
    return forward if exact else _pruned(needs, forward)


def _best_order(needs: Needs, cheap: Container[Link]) -> tuple[str, ...]:
    """Finds the best order of every subset of the nodes, from those of the smaller subsets."""
    bit = {node: 1 << index for index, node in enumerate(needs)}
    waiters = {
        node: [(bit[waiter], _COST - ((waiter, node) in cheap)) for waiter in found]
        for node, found in dag.reverse(needs).items()
    }
    best: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    for subset in range(1, 1 << len(needs)):
        choices = []
        for last in needs:
            if subset & bit[last]:
                cost, order = best[subset ^ bit[last]]
                cost += sum(price for waiter, price in waiters[last] if subset & waiter)
                choices.append((cost, (*order, last)))
        best.append(min(choices))
    return best[-1][1]


def _greedy_order(needs: Needs) -> list[str]:
    """The heuristic of Eades, Lin and Smyth.

    A node that waits for nothing goes to the front, and one that nothing waits for to the back.
    Failing both, the node with most waiters and fewest needs goes to the front.
    """
    targets = {node: set(found) for node, found in needs.items()}
    waiters = {node: set(found) for node, found in dag.reverse(needs).items()}

    def rank(node: str) -> tuple[bool, int, str]:
        return bool(targets[node] and waiters[node]), len(targets[node]) - len(waiters[node]), node

    front: list[str] = []
    back: list[str] = []
    queue = sorted(map(rank, needs))
    while queue:
        entry = heapq.heappop(queue)
        node = entry[2]
        if node not in targets or entry != rank(node):
            continue
        (front if waiters[node] else back).append(node)
        for near, far in ((targets, waiters), (waiters, targets)):
            for neighbour in near.pop(node):
                far[neighbour].remove(node)
                heapq.heappush(queue, rank(neighbour))
    return front + back[::-1]


def _pruned(needs: Needs, removed: list[Link]) -> list[Link]:
    """Puts back each edge that closes no cycle, unless that would take too long."""
    if len(removed) * sum(map(len, needs.values())) > _PRUNING_STEPS:
        return removed
    gone = set(removed)
    kept = {node: [other for other in needs[node] if (node, other) not in gone] for node in needs}
    needed = []
    for node, target in removed:
        if node == target or node in dag.distances(kept, [target]):
            needed.append((node, target))
        else:
            kept[node].append(target)
    return needed
