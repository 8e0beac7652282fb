"""A file's text, and the way from offsets in it to lines and columns."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from tgdag.diagnostics import InputError, LimitError, Location
from tgdag.hcl.masking import masked
from tgdag.hcl.scanning import Fault, PastLimit

_HEREDOC = re.compile(r"<<-?([\w-]+)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)


class HclSyntaxError(InputError):
    rule = "syntax-error"


class Source:
    __slots__ = ("_heredocs", "_line_starts", "name", "path", "text")

    def __init__(self, path: str, name: str, text: str) -> None:
        self.path = path
        self.name = name
        """The path as it is shown."""
        self.text = text
        self._line_starts: list[int] | None = None
        self._heredocs: list[range] | None = None

    def locate(self, start: int, end: int) -> Location:
        """The place of a span, cut at the end of its first line."""
        if self._line_starts is None:
            self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        line = bisect_right(self._line_starts, min(start, len(self.text)))
        first, last = self._line_starts[line - 1], self._line_starts[line] - 1
        column, end_column = start - first + 1, max(min(end, last), start + 1) - first + 1
        return Location(self.name, line, column, end_column, self.text[first:last])

    def locate_safely(self, start: int, end: int, *, keep_marked: bool = False) -> Location:
        """For a line that may hold a secret, as any in `inputs` may."""
        if self._heredocs is None:
            self._heredocs = [range(*found.span(2)) for found in _HEREDOC.finditer(self.text)]
        in_heredoc = any(start in span for span in self._heredocs)
        return masked(self.locate(start, end), in_heredoc=in_heredoc, keep_marked=keep_marked)

    def error(self, fault: Fault, offset: int = 0) -> InputError:
        """The error for a fault in the part of the text that begins at `offset`."""
        place = self.locate_safely(offset + fault.start, offset + fault.end)
        return (LimitError if isinstance(fault, PastLimit) else HclSyntaxError)(
            fault.message, place
        )
