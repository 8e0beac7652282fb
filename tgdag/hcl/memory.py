"""Counts what evaluation builds, so that values under the limits on size cannot add up to too much.

Each configuration has a small allowance. What it builds beyond that comes out of the memory of the
whole tree, so once that is used up the ordinary units still load.
"""

from __future__ import annotations

from sys import getsizeof

from tgdag.base import limits
from tgdag.hcl.values import Value

_ALLOWANCE = 64 * 1024
_SMALL = 100
"""A string with fewer characters costs no more than the expression that makes it."""
_LARGE = 1024
"""A value of this many bytes is remembered, and costs nothing when it is made again."""


class Memory:
    """One for a tree."""

    def __init__(self) -> None:
        self.room = limits.VALUE_MEMORY.maximum
        self.exhausted = False
        self.strings: dict[str, str] = {}
        self.collections: dict[int, Value] = {}
        """By `id`, which stays unique for as long as the value is held here."""


class Allowance:
    """One for a configuration or a module. Its methods raise `LimitError`."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._left = _ALLOWANCE
        self._refused = False

    def check(self) -> None:
        """After one refusal, no time is spent on building more."""
        if self._refused:
            raise limits.VALUE_MEMORY.error()

    def spend(self, size: int) -> None:
        if size <= self._left:
            self._left -= size
        elif size <= self._memory.room:
            self._memory.room -= size
        else:
            self._refused = self._memory.exhausted = True
            self.check()

    def text(self, text: str) -> str:
        """The string to keep: a file that every unit reads is held, and paid for, once."""
        if len(text) < _SMALL:
            return text
        if known := self._memory.strings.get(text):
            return known
        self.spend(size := getsizeof(text))
        if size >= _LARGE:
            self._memory.strings[text] = text
        return text

    def collection(self, value: list[Value] | dict[str, Value], *, fresh: bool) -> None:
        """What it holds is paid for too if that is `fresh`."""
        if id(value) not in self._memory.collections:
            self.spend(size := _deep_size(value) if fresh else getsizeof(value))
            if size >= _LARGE:
                self._memory.collections[id(value)] = value


def _deep_size(value: Value) -> int:
    size = 0
    pending = [value]
    while pending:
        size += getsizeof(item := pending.pop())
        if isinstance(item, (list, dict)):
            pending += item
        if isinstance(item, dict):
            pending += item.values()
    return size
