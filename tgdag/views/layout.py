"""Where boxes and arrows go: in columns, with what is awaited on the left.

fast-sugiyama orders and places each connected part. This module gives it an acyclic graph of a
size that it can manage, and packs the parts onto one sheet.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from tgdag.graph import dag

BOX_HEIGHT = 38
_ROW = BOX_HEIGHT + 14
_COLUMN_GAP = 64
_PART_GAP = 28
_LANE = 0.25
"""The share of a row that an arrow takes as it passes between two boxes."""
_MOST_LANES = 30_000
"""Past this many, the longest arrows go straight instead of around the boxes."""
_MOST_POLISHED = 1_500
"""The most edges for which the library's slower, tidier passes are worth their time."""

Pair = tuple[str, str]


class Box(NamedTuple):
    """`x` is the left side and `y` the middle."""

    x: float
    y: float
    width: float


class Layout(NamedTuple):
    width: float
    height: float
    boxes: dict[str, Box]
    lanes: dict[Pair, list[Box]]
    """For an edge that spans columns, the gaps that it passes through, from right to left."""


def lay_out(needs: dag.Needs, widths: Mapping[str, float]) -> Layout:
    """Boxes are at least `widths` wide. The graph may have cycles."""
    routed = _within_budget(_acyclic(needs))
    parts = [_place(dag_part, widths) for dag_part in _connected_parts(routed)]
    return _pack(sorted(parts, key=lambda part: len(part.boxes) == 1))


def _acyclic(needs: dag.Needs) -> dict[str, list[str]]:
    """The graph with the edges that close cycles turned round."""
    rank: dict[str, tuple[str, int]] = {}
    for knot in dag.knots(needs):
        inside = dag.restrict({node: needs[node] for node in knot}, set(knot))
        reached = dict.fromkeys([knot[0], *dag.distances(inside, [knot[0]])])
        rank.update({node: (knot[0], position) for position, node in enumerate(reached)})
    turned: dict[str, dict[str, None]] = {node: {} for node in needs}
    for node, targets in needs.items():
        for target in targets:
            same_knot = node in rank and target in rank and rank[node][0] == rank[target][0]
            if not same_knot or rank[node] < rank[target]:
                turned[node][target] = None
            elif node != target:
                turned[target][node] = None
    return {node: list(targets) for node, targets in turned.items()}


def _within_budget(needs: dag.Needs) -> dict[str, list[str]]:
    """An edge takes a lane in each column that it spans, which is quadratic in a deep graph."""
    level = dag.levels(needs)
    spans = sorted(level[node] - level[target] - 1 for node in needs for target in needs[node])
    totals = zip(spans, accumulate(spans), strict=True)
    too_long = next((span for span, total in totals if total > _MOST_LANES), math.inf)
    return {
        node: [target for target in targets if level[node] - level[target] - 1 < too_long]
        for node, targets in needs.items()
    }


def _connected_parts(needs: dag.Needs) -> Iterator[dag.Needs]:
    waiters = dag.reverse(needs)
    neighbours = {node: [*needs[node], *waiters[node]] for node in needs}
    first: dict[str, str] = {}
    parts: dict[str, dict[str, Sequence[str]]] = {}
    for node in needs:
        if node not in first:
            first.update(dict.fromkeys([node, *dag.distances(neighbours, [node])], node))
        parts.setdefault(first[node], {})[node] = needs[node]
    yield from parts.values()


def _place(needs: dag.Needs, widths: Mapping[str, float]) -> Layout:
    names = list(needs)
    spots, steps = _solve(needs)
    depths = sorted({depth for _, depth in spots.values()})
    wide = dict.fromkeys(depths, 0.0)
    for number, name in enumerate(names):
        depth = spots[number][1]
        wide[depth] = max(wide[depth], widths[name])
    top = min(across for across, _ in spots.values()) - BOX_HEIGHT / 2
    height = max(across for across, _ in spots.values()) + BOX_HEIGHT / 2 - top
    # In a tall part, wider gaps keep the arrows from running nearly upright.
    gap = min(max(height / 12, _COLUMN_GAP), 3 * _COLUMN_GAP)
    sides = [0.0, *accumulate(wide[depth] + gap for depth in depths)]
    left = dict(zip(depths, sides, strict=False))
    placed = {
        number: Box(left[depth], across - top, wide[depth])
        for number, (across, depth) in spots.items()
    }
    lanes = {
        (names[source], names[target]): [placed[lane] for lane in passed]
        for source, *passed, target in _long_edges(steps, len(names))
    }
    boxes = {name: placed[number] for number, name in enumerate(names)}
    return Layout(sides[-1] - gap, height, boxes, lanes)


def _long_edges(steps: Sequence[tuple[int, int]], first_lane: int) -> Iterator[list[int]]:
    """Each chain of steps that leads from a node through lanes to another node."""
    onward = {source: target for source, target in steps if source >= first_lane}
    for source, target in steps:
        if source < first_lane <= target:
            chain = [source, target]
            while chain[-1] in onward:
                chain.append(onward[chain[-1]])
            yield chain


def _solve(needs: dag.Needs) -> tuple[dict[int, tuple[float, float]], list[tuple[int, int]]]:
    """Each node's place across and along the columns, and the steps between adjacent columns.

    Nodes are numbered in key order, and lanes get the numbers after them.
    """
    from fast_sugiyama import from_edges

    if len(needs) == 1:
        return {0: (0, 0)}, []
    # Numbers, unlike names, hash alike in every process, and so give the same picture.
    number = {name: position for position, name in enumerate(needs)}
    edges = [(number[node], number[target]) for node in needs for target in needs[node]]
    polished = len(edges) <= _MOST_POLISHED
    [(spots, _, _, steps)] = from_edges(
        edges,
        vertex_spacing=_ROW,
        dummy_size=_LANE,
        ranking_type="minimize" if polished else "down",
        transpose=polished,
    )
    return (
        {int(node): spot for node, spot in spots},
        [(int(source), int(target)) for source, target in steps or ()],
    )


def _pack(parts: Sequence[Layout]) -> Layout:
    """Shelves of parts, on a sheet about as wide as a screen is for its height."""
    area = sum((part.width + _PART_GAP) * (part.height + _PART_GAP) for part in parts)
    room = max([math.sqrt(area * 2), *(part.width for part in parts)])
    boxes: dict[str, Box] = {}
    lanes: dict[Pair, list[Box]] = {}
    x = y = width = height = 0.0
    for part in parts:
        if x + part.width > room:
            x, y = 0.0, height + _PART_GAP
        boxes.update({name: _moved(box, x, y) for name, box in part.boxes.items()})
        for pair, passed in part.lanes.items():
            lanes[pair] = [_moved(lane, x, y) for lane in passed]
        width, height = max(width, x + part.width), max(height, y + part.height)
        x += part.width + _PART_GAP
    return Layout(width, height, boxes, lanes)


def _moved(box: Box, x: float, y: float) -> Box:
    return Box(box.x + x, box.y + y, box.width)
