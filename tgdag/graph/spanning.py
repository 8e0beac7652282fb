"""The order of some units, kept through the units that lie between them."""

from __future__ import annotations

from collections.abc import Collection

from tgdag.base import dag
from tgdag.graph.unit_graph import UnitGraph


def spanning_needs(
    whole: UnitGraph, kept: Collection[str], reverse: bool = False
) -> dict[str, list[str]]:
    """For each kept unit, the nearest kept ones that it must wait for.

    Raises `CycleError` for a cycle among or between them, but not for one elsewhere.
    """
    needs, kept = whole.needs(), set(kept)
    between = dag.distances(needs, kept).keys() & dag.distances(dag.reverse(needs), kept).keys()
    span = whole.narrowed(kept | between)
    span.order()
    return dag.contract(span.needs(reverse), kept)
