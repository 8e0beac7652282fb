"""`# tgdag:ignore RULE` comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, Location
from tgdag.hcl.files import HclFiles
from tgdag.hcl.outline import Body

_MARK = "tgdag:ignore"
_COMMENT = re.compile(rf"(?:#|//|/\*)[ \t]*{_MARK}[ \t]+([\w-]+(?:[ \t,]+\w[\w-]*)*)")
_ONLY_COMMENT = re.compile(r"\s*(?:#|//|/\*)").match


class Suppressions:
    def __init__(self, files: HclFiles) -> None:
        self._files = files
        self._comments: dict[str, _Comments | None] = {}

    def named_at(self, finding: Finding) -> list[str]:
        """The words of the comments that apply to any line that the finding stands on."""
        places = filter(None, (finding.location, *finding.related))
        return [word for place in places for word in self._at(place)]

    def _at(self, place: Location) -> list[str]:
        if place.file not in self._comments:
            body = self._files.body(paths.join(self._files.root, place.file))
            self._comments[place.file] = _Comments(body) if _MARK in body.source.text else None
        comments = self._comments[place.file]
        return comments.at(place) if comments else []


class _Comments:
    """Those of one file, by the line that each is about."""

    def __init__(self, body: Body) -> None:
        self._words = dict(_words_by_line(body.source.text))
        items = [(block.location.line, True) for block in body.blocks]
        items += [(attribute.location.line, False) for attribute in body.attributes.values()]
        self._items = sorted(items)

    def at(self, place: Location) -> list[str]:
        if not place.column:  # about the whole file
            return [word for words in self._words.values() for word in words]
        lines = [place.line]
        if index := bisect_right(self._items, (place.line, True)):
            head, is_block = self._items[index - 1]
            lines += [head] if is_block else []
        return [word for line in lines for word in self._words.get(line, ())]


def _words_by_line(text: str) -> Iterator[tuple[int, list[str]]]:
    """A comment on a line of its own is about the first line below it that is no comment."""
    words: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        for listed in _COMMENT.findall(line):
            words += listed.replace(",", " ").split()
        if words and not _ONLY_COMMENT(line):
            yield number, words
            words = []
