"""A file's text, and the way from offsets in it to lines and columns."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from tgdag.diagnostics import InputError, LimitError, Location
from tgdag.hcl.scanning import Fault, PastLimit


class HclSyntaxError(InputError):
    rule = "syntax-error"


class Source:
    __slots__ = ("_line_starts", "name", "path", "text")

    def __init__(self, path: str, name: str, text: str) -> None:
        self.path = path
        self.name = name
        """The path as it is shown."""
        self.text = text
        self._line_starts: list[int] | None = None

    def locate(self, start: int, end: int) -> Location:
        """The place of a span, cut at the end of its first line."""
        if self._line_starts is None:
            self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        line = bisect_right(self._line_starts, min(start, len(self.text)))
        first, last = self._line_starts[line - 1], self._line_starts[line] - 1
        column, end_column = start - first + 1, max(min(end, last), start + 1) - first + 1
        return Location(self.name, line, column, end_column, self.text[first:last])

    def error(self, fault: Fault, offset: int = 0) -> InputError:
        """The error for a fault in the part of the text that begins at `offset`."""
        place = self.locate(offset + fault.start, offset + fault.end)
        return (LimitError if isinstance(fault, PastLimit) else HclSyntaxError)(
            fault.message, place
        )
