"""The time axis that a run's charts share, so that they line up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tgdag.render.formats.terminal import duration
from tgdag.render.pages.markup import element

WIDTH = 960
LEFT = 44
RIGHT = WIDTH - 24
LABEL_HEIGHT = 22

_ROUND_SECONDS = (
    0.01,
    0.02,
    0.05,
    0.1,
    0.2,
    0.5,
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
)
_HOUR = 3600


def round_times(end: float, most: int) -> list[float]:
    """From 0 to `end`, in at most `most` steps of a length that people count time in."""
    hours = math.ceil(end / most / _HOUR)
    step = next((step for step in _ROUND_SECONDS if step * most >= end), hours * _HOUR)
    return [step * count for count in range(int(end / step + 1e-9) + 1)]


class TimeAxis:
    def __init__(self, end: float) -> None:
        self.end = end or 1
        self._ticks = round_times(self.end, 10)

    def x(self, time: float) -> float:
        return LEFT + (RIGHT - LEFT) * time / self.end

    def labels(self, y: float = LABEL_HEIGHT - 8) -> Iterator[Element]:
        for time in self._ticks:
            yield element("text", "tick middle", duration(time), x=self.x(time), y=y)

    def grid(self, height: float) -> Iterator[Element]:
        for time in self._ticks:
            yield element("line", "grid", x1=self.x(time), x2=self.x(time), y2=height)


def chart(classes: str, description: str, height: float, *content: Element | None) -> Element:
    """A chart for a page, which scales it to its own width."""
    box = f"0 0 {WIDTH} {math.ceil(height)}"
    return element("svg", classes, *content, viewBox=box, role="img", aria_label=description)
