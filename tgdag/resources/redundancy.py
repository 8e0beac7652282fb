"""The entries of `depends_on` that order nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_

from tgdag.base import dag
from tgdag.base.diagnostics import Finding
from tgdag.resources.wiring import Wire, Wiring

_SOME, _ALL = 0b01, 0b10
_MOST_TRIED = 200
"""Of a block's other wires, in the search for one to name as the reason."""


def redundant_depends_on(wiring: Wiring, needs: dag.Needs) -> list[Finding]:
    """All of the entries found can be removed together without changing what waits for what."""
    if not any(wire.kind == "explicit" for wires in wiring.wires.values() for wire in wires):
        return []
    # What a vertex reaches is a bitset with two bits a resource, since `a[0].id` waits for some
    # of `a` and `depends_on = [a]` for all of it.
    shift = {address: 2 * index for index, address in enumerate(wiring.resources)}
    reach: dict[str, int] = {}
    findings = []
    for vertex in dag.order(needs):
        wires = [wire for wire in wiring.wires[vertex] if wire.firm]
        brings = [reach[wire.target] | _own_bits(wire, shift) for wire in wires]
        reach[vertex] = reduce(or_, brings, 0)
        # On a data source, `depends_on` also puts the read off until the apply.
        if vertex not in wiring.resources or wiring.resources[vertex].mode == "managed":
            findings += [_finding(vertex, *pair) for pair in _implied(wires, brings)]
    return sorted(findings, key=lambda finding: finding.location or ())


def _own_bits(wire: Wire, shift: Mapping[str, int]) -> int:
    if wire.target not in shift:
        return 0
    return (_SOME | _ALL if wire.key is None else _SOME) << shift[wire.target]


def _implied(wires: Sequence[Wire], brings: Sequence[int]) -> Iterator[tuple[Wire, Wire | None]]:
    """Each needless entry, with another wire that implies it, if one is found."""
    entries = [i for i, wire in enumerate(wires) if wire.kind == "explicit" and wire.key is None]
    kept = sorted(set(range(len(wires))) - set(entries))
    covered = reduce(or_, (brings[index] for index in kept), 0)
    earlier = [0, *accumulate((brings[index] for index in entries), or_)]
    needless = []
    for position, index in reversed(list(enumerate(entries))):
        if brings[index] & ~(covered | earlier[position]):
            covered |= brings[index]
            kept.append(index)
        elif brings[index]:
            needless.append(index)
    same = {(wires[i].target, wires[i].key): wires[i] for i in reversed(kept)}
    for index in needless:
        wider = (wires[i] for i in kept[:_MOST_TRIED] if not brings[index] & ~brings[i])
        yield wires[index], same.get((wires[index].target, None)) or next(wider, None)


def _finding(vertex: str, entry: Wire, implied_by: Wire | None) -> Finding:
    if implied_by is None:
        reason = "its other edges already wait for all of that"
    elif implied_by.target == entry.target:
        reason = f"it already waits for it ({implied_by.location})"
    else:
        reason = f"it already waits through {implied_by.target} ({implied_by.location})"
    return Finding(
        "redundant-depends-on",
        "note",
        f"depends_on {entry.target} adds no order to {vertex.removesuffix(' (start)')}",
        entry.location,
        details=(reason,),
    )
