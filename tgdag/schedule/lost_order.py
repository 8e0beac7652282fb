"""Order that a run loses: A needs B needs C, and with B left out nothing holds A back for C."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from tgdag.base import dag


@dataclass(frozen=True, slots=True)
class LostOrder:
    pairs: int
    """How many pairs of kept nodes are joined through left-out nodes, and in no other way."""
    chains: tuple[tuple[str, ...], ...]
    """The first few of those pairs, each as `waiter, left out..., blocker`."""
    bridges: tuple[str, ...]
    """If order is lost: all the left-out nodes between kept ones. Keeping them restores it."""


def lost_order(needs: dag.Needs, kept: Collection[str], most: int = 10) -> LostOrder:
    """What a queue of only the `kept` nodes loses. It passes over nodes that wait for a cycle."""
    kept = set(kept)
    order = dag.order(needs) if len(kept) < len(needs) else []
    behind_gaps = {t for node in order if node not in kept for t in needs[node] if t in kept}
    blockers = [node for node in order if node in behind_gaps]
    bit = {node: 1 << position for position, node in enumerate(blockers)}

    # Bitsets of `blockers`: those that a kept node waits for in the queue, however indirectly,
    # and the nearest that a left-out node leads to.
    reach: dict[str, int] = {}
    lost: dict[str, int] = {}
    for node in order:
        through_kept = through_gaps = 0
        for target in needs[node]:
            if target not in kept:
                through_gaps |= reach[target]
            else:
                through_kept |= bit.get(target, 0) | (reach[target] if node in kept else 0)
        reach[node] = through_kept if node in kept else through_kept | through_gaps
        if node in kept and through_gaps & ~through_kept:
            lost[node] = through_gaps & ~through_kept
    if not lost:
        return LostOrder(0, (), ())

    gaps = {node: found for node, found in reach.items() if node not in kept}
    chains = (
        _chain(needs, gaps, waiter, blockers[position], position)
        for waiter, found in lost.items()
        for position in _positions(found)
    )
    needed = dag.distances(needs, kept)
    return LostOrder(
        sum(found.bit_count() for found in lost.values()),
        tuple(islice(chains, most)),
        tuple(node for node in needs if gaps.get(node) and node in needed),
    )


def _positions(bits: int) -> Iterator[int]:
    return (position for position in range(bits.bit_length()) if bits >> position & 1)


def _chain(
    needs: dag.Needs, gaps: Mapping[str, int], waiter: str, blocker: str, position: int
) -> tuple[str, ...]:
    chain = [waiter]
    while blocker not in needs[chain[-1]]:
        chain.append(next(t for t in needs[chain[-1]] if gaps.get(t, 0) >> position & 1))
    return (*chain, blocker)
