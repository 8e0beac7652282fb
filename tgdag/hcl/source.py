"""A file's text, and the way from offsets in it to lines and columns."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from tgdag.base.diagnostics import InputError, LimitError, Location
from tgdag.hcl.scanning import Fault, PastLimit

_HEREDOC = re.compile(r"<<-?([\w-]+)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"(?<=^unexpected )(?!end |line break)\w.*|(?<=heredoc with ).*")
"""The part of a fault's message that is taken from the file."""


class HclSyntaxError(InputError):
    rule = "syntax-error"


class Source:
    __slots__ = ("_heredocs", "_line_starts", "_may_quote", "_quotable", "name", "path", "text")

    def __init__(
        self, path: str, name: str, text: str, may_quote: Callable[[str], bool] | None = None
    ) -> None:
        """No line is ever shown unless `may_quote` allows it for `path`."""
        self._may_quote = may_quote
        self.path = path
        self.name = name
        """The path as it is shown."""
        self.text = text
        self._quotable = False
        """The answer of `may_quote`, from the first `locate` on."""
        self._line_starts: list[int] | None = None
        self._heredocs: list[range] | None = None

    def locate(self, start: int, end: int) -> Location:
        """The place of a span, cut at the end of its first line."""
        if (starts := self._line_starts) is None:
            starts = self._line_starts = [
                0,
                *accumulate([len(x) + 1 for x in self.text.split("\n")]),
            ]
            self._quotable = self._may_quote is not None and self._may_quote(self.path)
        line = bisect_right(starts, start, 0, len(starts) - 1)
        first, last = starts[line - 1], starts[line] - 1
        column, end_column = start - first + 1, max(min(end, last), start + 1) - first + 1
        return Location(self.name, line, column, end_column, self.text[first:last] * self._quotable)

    def locate_safely(self, start: int, end: int, *, keep_marked: bool = False) -> Location:
        """For a line that may hold a secret, as any in `inputs` may."""
        if self._heredocs is None:
            self._heredocs = [range(*found.span(2)) for found in _HEREDOC.finditer(self.text)]
        in_heredoc = any(start in span for span in self._heredocs)
        return masked(self.locate(start, end), in_heredoc=in_heredoc, keep_marked=keep_marked)

    def error(self, fault: Fault, offset: int = 0) -> InputError:
        """The error for a fault in the part of the text that begins at `offset`."""
        place = self.locate_safely(offset + fault.start, offset + fault.end)
        if isinstance(fault, PastLimit):
            return LimitError(fault.message, place)
        return HclSyntaxError(
            fault.message if self._quotable else _WORD.sub("text", fault.message), place
        )


_HARMLESS = re.compile(r'\s*(?:(?:config_path|paths?)\s*=|\w+(?: +"[\w-]+"?)+\s*\{?\s*$)').match
_TELLING = re.compile(r'[^\s"${}()\[\],=]')


def masked(place: Location, *, in_heredoc: bool, keep_marked: bool = False) -> Location:
    """With `*` for the line's text from its first quote to its last, so that columns still hold.

    One line does not show where strings nest, and on a broken one they may not end at all.
    """
    line = place.text
    if in_heredoc:
        start, end = 0, len(line)
    elif '"' in line and not _HARMLESS(line):
        start = line.index('"')
        end = len(line) if line.replace('\\"', "").count('"') % 2 else line.rindex('"')
    else:
        return place
    kept = range(place.column - 1, place.end_column - 1) if keep_marked else range(0)

    def mask(found: re.Match[str]) -> str:
        return "*" if start <= found.start() < end and found.start() not in kept else found[0]

    return replace(place, text=_TELLING.sub(mask, line))
